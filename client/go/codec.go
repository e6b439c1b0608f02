// Elements are sent as they lie in memory, and the wire is little-endian.

//go:build 386 || amd64 || arm || arm64 || loong64 || mips64le || mipsle || ppc64le || riscv64 || wasm

package tensorweir

import (
	"errors"
	"fmt"
	"unsafe"

	pb "tensorweir/tensorweirpb"
)

func converted[To, From int | int32 | int64 | float32 | float64](numbers []From) []To {
	var result []To
	for _, number := range numbers {
		result = append(result, To(number))
	}
	return result
}

// memoryOf must not be given strings.
func memoryOf[T Element](elements []T) []byte {
	if len(elements) == 0 {
		return nil
	}
	return unsafe.Slice((*byte)(unsafe.Pointer(&elements[0])), len(elements)*int(unsafe.Sizeof(elements[0])))
}

func (t Tensor[T]) encode(start, end int, shape []int) *pb.Tensor {
	proto := &pb.Tensor{Dtype: pb.DataType(t.DType()), Shape: converted[int64](shape)}
	if texts, ok := any(t.Data[start:end]).([]string); ok {
		for _, text := range texts {
			proto.Blobs = append(proto.Blobs, []byte(text))
		}
	} else {
		proto.Data = memoryOf(t.Data[start:end])
	}
	return proto
}

func (t Tensor[T]) bytesOf(start, end int) int {
	texts, ok := any(t.Data[start:end]).([]string)
	if !ok {
		return len(memoryOf(t.Data[start:end]))
	}
	const framingBytes = 6
	bytes := 0
	for _, text := range texts {
		bytes += framingBytes + len(text)
	}
	return bytes
}

func checkValue(value Value) error {
	if value == nil {
		return errors.New("the value is nil")
	}
	return value.check()
}

func encodeValue(value Value) (*pb.Tensor, error) {
	if err := checkValue(value); err != nil {
		return nil, err
	}
	return value.encode(0, elementCount(value.Dims()), value.Dims()), nil
}

// sendRows cuts a checked value, taken under shape, along its first axis into parts of about
// chunkBytes. It sends at least one part.
func sendRows(value Value, shape []int, send func(*pb.Tensor) error) error {
	rows, size := shape[0], elementCount(shape[1:])
	for first := 0; ; {
		end := first
		for bytes := 0; end < rows && bytes < chunkBytes; {
			// Rows of numbers are all alike, so many are taken at once.
			step, each := 1, value.bytesOf(end*size, (end+1)*size)
			if value.DType() != String {
				step = 1 + chunkBytes/(each+1)
			}
			bytes, end = bytes+step*(each+1), end+step
		}
		if end > rows {
			end = rows
		}
		part := value.encode(first*size, end*size, append([]int{end - first}, shape[1:]...))
		if err := send(part); err != nil || end == rows {
			return err
		}
		first = end
	}
}

// A builder is a pointer to a Tensor that is being received, in the raw form.
type builder interface {
	extend(shape []int64, elements *pb.Tensor) error
	finish() (Value, error)
}

func newBuilder(dtype pb.DataType) (builder, error) {
	element, ok := elementTypes[DType(dtype)]
	if !ok {
		return nil, errorf("this client has no tensor of %v", dtype)
	}
	return element.empty(), nil
}

func (t *Tensor[T]) extend(shape []int64, elements *pb.Tensor) error {
	if t.Data == nil {
		t.Shape = converted[int](shape)
		count := elementCount(t.Shape)
		if count < 0 {
			return errorf("the server sent a tensor of shape %v", shape)
		}
		t.Data = make([]T, 0, count)
	}
	if texts, ok := any(&t.Data).(*[]string); ok {
		*texts = append(*texts, elements.GetStrings()...)
		for _, blob := range elements.GetBlobs() {
			*texts = append(*texts, string(blob))
		}
		return nil
	}
	data := elements.GetData()
	room := t.Data[len(t.Data):cap(t.Data)]
	if copy(memoryOf(room), data) < len(data) {
		return errorf("the server sent too many elements for the shape %v", t.Shape)
	}
	t.Data = t.Data[:len(t.Data)+len(data)/int(unsafe.Sizeof(room[0]))]
	return nil
}

func (t *Tensor[T]) finish() (Value, error) {
	if err := t.check(); err != nil {
		return nil, errorf("the server's reply is malformed: %w", err)
	}
	return *t, nil
}

func decodeOutputs(protos map[string]*pb.Tensor) (map[string]Value, error) {
	outputs := assembly{}
	for name, proto := range protos {
		if err := outputs.add(&pb.OutputPart{Name: name, Shape: proto.Shape, Elements: proto}); err != nil {
			return nil, err
		}
	}
	return outputs.finish()
}

// An assembly joins the parts of named outputs.
type assembly struct {
	builders map[string]builder
	pieces   []byte // This is the start of a string that the next part continues.
}

func (a *assembly) add(parts ...*pb.OutputPart) error {
	if a.builders == nil {
		a.builders = map[string]builder{}
	}
	for _, part := range parts {
		elements := part.Elements
		if part.Continues || a.pieces != nil {
			if len(elements.GetBlobs()) != 1 {
				return errorf("the server broke off a string of %q", part.Name)
			}
			if a.pieces = append(a.pieces, elements.Blobs[0]...); part.Continues {
				continue
			}
			elements.Blobs[0], a.pieces = a.pieces, nil
		}
		if a.builders[part.Name] == nil {
			made, err := newBuilder(elements.GetDtype())
			if err != nil {
				return fmt.Errorf("%w, which %q is", err, part.Name)
			}
			a.builders[part.Name] = made
		}
		if err := a.builders[part.Name].extend(part.Shape, elements); err != nil {
			return err
		}
	}
	return nil
}

func (a *assembly) finish() (map[string]Value, error) {
	values := make(map[string]Value, len(a.builders))
	for name, each := range a.builders {
		value, err := each.finish()
		if err != nil {
			return nil, err
		}
		values[name] = value
	}
	return values, nil
}
