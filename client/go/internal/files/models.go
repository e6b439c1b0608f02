package files

import (
	"fmt"
	"io/fs"
	"path/filepath"
	"strconv"
	"strings"
)

// A server looks for these in this order.
var graphFiles = []string{"saved_model.pb", "saved_model.pbtxt", "model.onnx", "onnx/model.onnx"}

// AddModel adds only what a server may load of a model, since a download often has the same weights
// in several formats.
func (m *Manifest) AddModel(path string) (string, error) {
	if path == "" {
		return "", nil
	}
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	if isFolder(path) {
		return m.addModelFolder(path)
	}
	folder := filepath.Dir(path)
	if !isFile(path) || !strings.EqualFold(filepath.Ext(path), ".onnx") {
		return m.addPlain("", path)
	}
	if filepath.Base(folder) == "onnx" && isFile(filepath.Join(folder, "..", "config.json")) {
		folder = filepath.Dir(folder)
	}
	files, err := onnxFiles(folder, path)
	if err != nil {
		return "", err
	}
	return m.add("", folder, path, files)
}

// AddCheckpoint adds a checkpoint, under names that cannot be those of a model's files.
func (m *Manifest) AddCheckpoint(path string) (string, error) {
	if path == "" {
		return "", nil
	}
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return m.addPlain("(checkpoint)", path)
}

func (m *Manifest) addModelFolder(top string) (string, error) {
	files, err := huggingFaceFiles(top)
	if err != nil {
		return "", err
	}
	folder := top
	if len(files) == 0 {
		if folder, err = latestVersion(top); err != nil {
			return "", err
		}
	}
	// Only the server knows whether it builds an architecture, or needs the ONNX export.
	if graphs := present(folder, graphFiles...); len(graphs) > 0 && filepath.Ext(graphs[0]) == ".onnx" {
		exported, err := onnxFiles(folder, graphs[0])
		if err != nil {
			return "", err
		}
		files = append(files, exported...)
	}
	if len(files) == 0 {
		return m.addPlain("", folder)
	}
	return m.add("", filepath.Dir(folder), folder, files)
}

// latestVersion returns the numbered subfolder that a server would load, or else the folder itself.
func latestVersion(folder string) (string, error) {
	if len(present(folder, graphFiles...))+len(present(folder, "model.yaml")) > 0 {
		return folder, nil
	}
	entries, err := visibleEntries(folder)
	latest := uint64(0)
	for _, entry := range entries {
		number, notNumber := strconv.ParseUint(filepath.Base(entry), 10, 64)
		if notNumber == nil && number >= latest && len(present(entry, graphFiles...)) > 0 {
			latest, folder = number, entry
		}
	}
	return folder, err
}

// addPlain adds a whole folder, or a file, or the files of a bundle, which start alike.
func (m *Manifest) addPlain(prefix, path string) (string, error) {
	folder, name := filepath.Dir(path), filepath.Base(path)
	if isFolder(path) {
		folder = path
	}
	switch {
	case folder == path, name == "saved_model.pb", name == "saved_model.pbtxt", name == "model.meta", name == "checkpoint":
		files, err := filesOfFolder(folder)
		if err != nil {
			return "", err
		}
		return m.add(prefix, filepath.Dir(folder), path, files)
	}
	stem, _, _ := strings.Cut(strings.TrimSuffix(strings.TrimSuffix(name, ".index"), ".meta"), ".data-")
	entries, err := visibleEntries(folder)
	if err != nil {
		return "", err
	}
	shards := only(func(entry string) bool { return strings.HasPrefix(filepath.Base(entry), stem+".data-") }, entries)
	return m.add(prefix, folder, path, append(present(folder, name, stem+".index"), shards...))
}

// filesOfFolder returns a SavedModel's own files, or all the files of any other folder.
func filesOfFolder(folder string) ([]string, error) {
	graphs := present(folder, "saved_model.pb", "saved_model.pbtxt")
	if len(graphs) == 0 {
		return filesAtDepths(folder, 1, 1)
	}
	files := graphs
	for _, name := range []string{"variables", "assets", "assets.extra"} {
		own := filepath.Join(folder, name)
		if !isFolder(own) {
			continue
		}
		if err := checkLinks(folder, graphs[0], []string{own}); err != nil {
			return nil, err
		}
		// The separator makes the walk follow own, if that is a link. It follows no other.
		err := filepath.WalkDir(own+string(filepath.Separator), func(path string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() && isFolder(path) {
				return fmt.Errorf("%s is a link to a folder, which is not followed: %w", path, fs.ErrPermission)
			}
			if isFile(path) {
				files = append(files, path)
			}
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return files, checkLinks(folder, graphs[0], files)
}

// huggingFaceFiles returns the settings, vocabulary and safetensors, and none for a folder of another
// kind.
func huggingFaceFiles(folder string) ([]string, error) {
	config := filepath.Join(folder, "config.json")
	if !isFile(config) || len(present(folder, "model.safetensors", "model.safetensors.index.json")) == 0 ||
		len(present(folder, "model.onnx", "saved_model.pb", "saved_model.pbtxt")) > 0 {
		return nil, nil
	}
	files, err := filesAtDepths(folder, 1, 2)
	if err != nil {
		return nil, err
	}
	files = only(func(file string) bool {
		// The modules of sentence-transformers have folders such as "1_Pooling".
		parent, extension := filepath.Dir(file), filepath.Ext(file)
		return (parent == folder || strings.ContainsAny(filepath.Base(parent)[:1], "0123456789")) &&
			(extension == ".json" || extension == ".safetensors" || filepath.Base(file) == "vocab.txt")
	}, files)
	return files, checkLinks(folder, config, files)
}

// checkLinks keeps a model that somebody else has made from sending the user's other files. Links
// may lead into the model's folder, or the one where its main file really is, as in a hub's cache.
func checkLinks(folder, main string, files []string) error {
	realFolder, err := filepath.EvalSymlinks(folder)
	if err != nil {
		return err
	}
	realMain, err := filepath.EvalSymlinks(main)
	if err != nil {
		return err
	}
	for _, file := range files {
		real, err := filepath.EvalSymlinks(file)
		if err != nil {
			return err
		}
		if !contains(realFolder, real) && !contains(filepath.Dir(realMain), real) {
			return fmt.Errorf("%s leads out of the model's own files, by a link: %w", file, fs.ErrPermission)
		}
	}
	return nil
}

func contains(folder, path string) bool {
	relative, err := filepath.Rel(folder, path)
	return err == nil && isLocal(relative)
}
