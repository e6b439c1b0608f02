package files

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	pb "tensorweir/tensorweirpb"
)

// Receive puts the files that download gives to take in folder. They appear only once all are whole,
// and nothing that is there already is replaced.
func Receive(folder string, download func(take func(*pb.FileChunk) error) error) error {
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return err
	}
	stage, err := os.MkdirTemp(folder, ".tensorweir-download-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(stage)
	writer := &stageWriter{stage: stage}
	err = download(writer.take)
	if closeErr := writer.close(); err == nil {
		err = closeErr
	}
	if err != nil {
		return err
	}
	entries, err := os.ReadDir(stage)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		path := filepath.Join(folder, entry.Name())
		if _, err := os.Lstat(path); err == nil {
			return &fs.PathError{Op: "export", Path: path, Err: fs.ErrExist}
		}
	}
	for _, entry := range entries {
		if err := os.Rename(filepath.Join(stage, entry.Name()), filepath.Join(folder, entry.Name())); err != nil {
			return err
		}
	}
	return nil
}

type stageWriter struct {
	stage string
	file  *os.File
}

func (w *stageWriter) take(chunk *pb.FileChunk) error {
	if chunk.Name != "" {
		if err := w.open(chunk.Name); err != nil {
			return err
		}
	}
	if w.file == nil {
		return errors.New("the server sent a file without a name")
	}
	_, err := w.file.Write(chunk.Data)
	return err
}

func (w *stageWriter) open(name string) (err error) {
	if !isLocal(name) {
		return fmt.Errorf("the server named the file %q, which is outside the model", name)
	}
	if err := w.close(); err != nil {
		return err
	}
	path := filepath.Join(w.stage, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	w.file, err = os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	return err
}

func (w *stageWriter) close() error {
	file := w.file
	if w.file = nil; file == nil {
		return nil
	}
	if err := file.Sync(); err != nil {
		file.Close()
		return err
	}
	return file.Close()
}
