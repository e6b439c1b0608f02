package files

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"io"
	"os"
	"path/filepath"
)

var preprocessingFiles = []string{
	"tokenizer.json", "tokenizer_config.json", "preprocessor_config.json", "config.json", "modules.json",
	"1_Pooling/config.json", "sentence_bert_config.json", "config_sentence_transformers.json",
}

// onnxFiles returns a model, its external data, and its tokenizer or settings for pictures, which
// may lie beside it or in top.
func onnxFiles(top, model string) ([]string, error) {
	file, err := os.Open(model)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	names, err := locations(file)
	if err != nil {
		return nil, err
	}
	// Names that lead out of the folder, or to no file, are left for the server to refuse.
	files := append([]string{model}, present(filepath.Dir(model), only(isLocal, names)...)...)
	for _, folder := range []string{top, filepath.Dir(model)} {
		if len(present(folder, "tokenizer.json", "preprocessor_config.json")) > 0 {
			files = append(files, present(folder, preprocessingFiles...)...)
		}
	}
	return files, checkLinks(top, model, files)
}

// locations finds the names of a model's external files without parsing it, or holding all of it.
func locations(model io.Reader) ([]string, error) {
	// A tensor's entry for its file starts with these bytes. The name's length and the name follow.
	marker := []byte("\x0a\x08location\x12")
	const maxNameBytes = 4096
	const overlap = 2 * maxNameBytes
	reader := bufio.NewReaderSize(model, chunkBytes)
	var names []string
	seen := map[string]bool{}
	for {
		window, err := reader.Peek(chunkBytes)
		if err != nil && err != io.EOF {
			return nil, err
		}
		for rest, found := window, true; found; {
			_, rest, found = bytes.Cut(rest, marker)
			length, used := binary.Uvarint(rest)
			if used <= 0 || length > maxNameBytes || used+int(length) > len(rest) {
				continue
			}
			if name := string(rest[used:][:length]); !seen[name] {
				names, seen[name] = append(names, name), true
			}
		}
		if err == io.EOF {
			return names, nil
		}
		// An entry that the window cuts off is whole in the next one.
		if _, err := reader.Discard(chunkBytes - overlap); err != nil {
			return nil, err
		}
	}
}
