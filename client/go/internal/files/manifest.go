// Package files finds the local files of models and examples, and moves files to and from a server.
package files

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	pb "tensorweir/tensorweirpb"
)

const chunkBytes = 1 << 20

// A Manifest lists local files, each under its name on the server. The zero value is empty. Its Add
// methods return what the server is to call their path, and add nothing for an empty one.
type Manifest struct {
	names []string
	paths map[string]string
}

// add names each of the files by its place in folder, after prefix. It returns that name of path.
func (m *Manifest) add(prefix, folder, path string, files []string) (string, error) {
	if len(files) == 0 {
		return "", fmt.Errorf("there is no file to send in or at %s: %w", path, fs.ErrNotExist)
	}
	if m.paths == nil {
		m.paths = map[string]string{}
	}
	nameOf := func(file string) string {
		return filepath.ToSlash(filepath.Join(prefix, strings.TrimPrefix(file[len(folder):], string(filepath.Separator))))
	}
	for _, file := range files {
		if name := nameOf(file); m.paths[name] == "" {
			m.names, m.paths[name] = append(m.names, name), file
		}
	}
	return nameOf(path), nil
}

// AddExamples adds a table, or a folder that has a subfolder of pictures for each class.
func (m *Manifest) AddExamples(path string) (string, error) {
	if path == "" {
		return "", nil
	}
	top, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	files := []string{top}
	if !isFile(top) {
		// The server says what is wrong with pictures that lie one folder too deep.
		if files, err = filesAtDepths(top, 2, 3); err != nil {
			return "", err
		}
	}
	return m.add("", filepath.Dir(top), top, files)
}

// Send reads the files, and gives their pieces to send, one message's at a time.
func (m *Manifest) Send(send func([]*pb.FileChunk) error) error {
	for _, name := range m.names {
		if err := sendFile(name, m.paths[name], send); err != nil {
			return err
		}
	}
	return nil
}

func sendFile(name, path string, send func([]*pb.FileChunk) error) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	for {
		// gRPC may still use a message after it has been sent, so each has memory of its own.
		data, err := io.ReadAll(io.LimitReader(file, chunkBytes))
		if err != nil {
			return err
		}
		if err := send([]*pb.FileChunk{{Name: name, Data: data}}); err != nil || len(data) < chunkBytes {
			return err
		}
		name = ""
	}
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// visibleEntries returns the paths in a folder but for hidden ones, and none for a file.
func visibleEntries(folder string) ([]string, error) {
	if !isFolder(folder) {
		return nil, nil
	}
	entries, err := os.ReadDir(folder)
	var paths []string
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), ".") {
			paths = append(paths, filepath.Join(folder, entry.Name()))
		}
	}
	return paths, err
}

// filesAtDepths returns the visible files that lie from least to most levels below path.
func filesAtDepths(path string, least, most int) ([]string, error) {
	if least <= 0 && isFile(path) {
		return []string{path}, nil
	}
	if most == 0 {
		return nil, nil
	}
	entries, err := visibleEntries(path)
	var files []string
	for i := 0; err == nil && i < len(entries); i++ {
		var below []string
		below, err = filesAtDepths(entries[i], least-1, most-1)
		files = append(files, below...)
	}
	return files, err
}

func only(keep func(string) bool, paths []string) []string {
	var kept []string
	for _, path := range paths {
		if keep(path) {
			kept = append(kept, path)
		}
	}
	return kept
}

// present returns those of the named files that the folder has.
func present(folder string, names ...string) []string {
	var paths []string
	for _, name := range names {
		paths = append(paths, filepath.Join(folder, name))
	}
	return only(isFile, paths)
}

// isLocal reports whether a relative name stays inside its folder.
func isLocal(name string) bool {
	name = filepath.Clean(name)
	first, _, _ := strings.Cut(name, string(filepath.Separator))
	return first != "" && first != "." && first != ".." && filepath.VolumeName(name) == ""
}
