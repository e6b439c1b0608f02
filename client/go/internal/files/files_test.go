package files

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"sort"
	"strings"
	"testing"

	pb "tensorweir/tensorweirpb"
)

func location(name string) string { return "\x0a\x08location\x12" + string(rune(len(name))) + name }

// layOut makes files, each of which holds content, and links, which are written "name>target".
func layOut(t *testing.T, content, names string) string {
	top := t.TempDir()
	for _, name := range strings.Fields(names) {
		name, target, isLink := strings.Cut(name, ">")
		path := filepath.Join(top, name)
		err := os.MkdirAll(filepath.Dir(path), 0o700)
		if err == nil && isLink {
			err = os.Symlink(filepath.Join(top, target), path)
		} else if err == nil {
			err = os.WriteFile(path, []byte(content), 0o600)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return top
}

func TestOnlyWhatBelongsIsSent(t *testing.T) {
	model, examples := (*Manifest).AddModel, (*Manifest).AddExamples
	for _, c := range []struct {
		add                 func(*Manifest, string) (string, error)
		has, path, is, sent string
	}{
		{model, "m/config.json m/model.safetensors m/model.bin m/1_Pooling/config.json m/other/a.json", "m", "m",
			"m/1_Pooling/config.json m/config.json m/model.safetensors"},
		{model, "blobs/a blobs/b m/config.json>blobs/a m/model.safetensors>blobs/b", "m", "m", "m/config.json m/model.safetensors"},
		{model, "m/net.onnx m/data m/notes.txt m/config.json secret", "m/net.onnx", "net.onnx", "data net.onnx"},
		{model, "m/onnx/model.onnx m/onnx/int8.onnx m/tokenizer.json m/config.json", "m", "m", "m/config.json m/onnx/model.onnx m/tokenizer.json"},
		{model, "m/2/model.onnx m/10/saved_model.pb m/10/assets/a m/10/notes m/11/empty", "m", "10", "10/assets/a 10/saved_model.pb"},
		{model, "w.index w.data-0 w2.index", "w", "w", "w.data-0 w.index"},
		{examples, "p/readme p/cat/1.png p/cat/.hidden p/.git/a p/dog/more/2.png", "p", "p", "p/cat/1.png p/dog/more/2.png"},
	} {
		var manifest Manifest
		top := layOut(t, location("data")+location("../secret"), c.has)
		name, err := c.add(&manifest, filepath.Join(top, c.path))
		sort.Strings(manifest.names)
		if sent := strings.Join(manifest.names, " "); err != nil || name != c.is || sent != c.sent {
			t.Errorf("of %q it sends %q as %q (%v)", c.has, sent, name, err)
		}
	}
}

func TestALinkOutOfAModelIsRefused(t *testing.T) {
	for _, has := range []string{
		"m/config.json m/model.safetensors m/vocab.txt>own/secret",
		"m/model.onnx m/data>own/secret",
		"m/saved_model.pb m/assets>own",
		"m/saved_model.pb m/assets/again>m/assets",
	} {
		top := layOut(t, location("data"), "own/secret "+has)
		if _, err := new(Manifest).AddModel(filepath.Join(top, "m")); !errors.Is(err, fs.ErrPermission) {
			t.Errorf("%q gives %v", has, err)
		}
	}
}

func TestAFailedDownloadLeavesNothing(t *testing.T) {
	for _, second := range []string{"../outside", "m/a", "m/b"} {
		top := t.TempDir()
		err := Receive(filepath.Join(top, "into"), func(take func(*pb.FileChunk) error) error {
			for _, name := range []string{"m/a", second} {
				if err := take(&pb.FileChunk{Name: name, Data: []byte("x")}); err != nil {
					return err
				}
			}
			return errors.New("broken off")
		})
		left, _ := filepath.Glob(filepath.Join(top, "*", "*"))
		if err == nil || (err.Error() == "broken off") != (second == "m/b") || len(left) > 0 {
			t.Errorf("%q gives %v, and leaves %v", second, err, left)
		}
	}
}

func FuzzLocations(f *testing.F) {
	for _, offset := range []uint32{0, chunkBytes - 8200, chunkBytes - 12, chunkBytes - 3, chunkBytes} {
		f.Add(offset, []byte("\x0a\x08location\x12\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01"))
	}
	f.Fuzz(func(t *testing.T, offset uint32, tail []byte) {
		model := append(make([]byte, offset%(2*chunkBytes)), location("weights")...)
		names, err := locations(bytes.NewReader(append(model, tail...)))
		if err != nil || len(names) == 0 || names[0] != "weights" {
			t.Fatalf("got %q, %v", names, err)
		}
	})
}
