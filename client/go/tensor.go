package tensorweir

import (
	"fmt"

	pb "tensorweir/tensorweirpb"
)

// A Tensor is an array of any rank. Data has its elements in row-major order, and no Shape means a
// scalar. A call refuses a tensor whose Data does not fill its Shape.
type Tensor[T Element] struct {
	Shape []int
	Data  []T
}

// A Value is a [Tensor] of any element type. [As] or a type switch gives the tensor back.
type Value interface {
	DType() DType
	Dims() []int

	check() error
	// encode returns the elements from start to end under a shape, and may share their memory.
	encode(start, end int, shape []int) *pb.Tensor
	// bytesOf returns about how much those elements take in a message.
	bytesOf(start, end int) int
}

// NewTensor returns a tensor of the given shape, which shares the memory of data.
func NewTensor[T Element](data []T, shape ...int) Tensor[T] { return Tensor[T]{shape, data} }

// Scalar returns a tensor of rank 0.
func Scalar[T Element](value T) Tensor[T] { return NewTensor([]T{value}) }

// Vector returns a tensor of rank 1.
func Vector[T Element](values ...T) Tensor[T] { return NewTensor(values, len(values)) }

// As returns the tensor that value is. It converts nothing, and fails if the elements are not T.
func As[T Element](value Value) (Tensor[T], error) {
	switch tensor := value.(type) {
	case Tensor[T]:
		return tensor, nil
	case nil:
		return Tensor[T]{}, errorf("there is no tensor, where one of %v is needed", DTypeOf[T]())
	}
	return Tensor[T]{}, errorf("the tensor has %v, not %v", value.DType(), DTypeOf[T]())
}

// DType returns the type of the elements.
func (t Tensor[T]) DType() DType { return DTypeOf[T]() }

// Dims returns the shape.
func (t Tensor[T]) Dims() []int { return t.Shape }

// At returns one element. Like the index of a slice, it panics if index is out of range.
func (t Tensor[T]) At(index ...int) T {
	fits, offset := len(index) == len(t.Shape), 0
	for axis := 0; fits && axis < len(index); axis++ {
		fits = index[axis] >= 0 && index[axis] < t.Shape[axis]
		offset = offset*t.Shape[axis] + index[axis]
	}
	if !fits {
		panic(fmt.Sprintf("tensorweir: index %v is out of range for shape %v", index, t.Shape))
	}
	return t.Data[offset]
}

// Row returns a slice along the first axis, which shares the tensor's memory.
func (t Tensor[T]) Row(i int) Tensor[T] {
	size := elementCount(t.Shape[1:])
	return NewTensor(t.Data[:len(t.Data):len(t.Data)][i*size:(i+1)*size:(i+1)*size], t.Shape[1:]...)
}

func (t Tensor[T]) check() error {
	if elementCount(t.Shape) != len(t.Data) {
		return fmt.Errorf("%d elements do not fill the shape %v", len(t.Data), t.Shape)
	}
	return nil
}

// elementCount returns -1 if a size is negative or the product overflows.
func elementCount(shape []int) int {
	count := 1
	for _, size := range shape {
		if size < 0 || (size > 0 && count*size/size != count) {
			return -1
		}
		count *= size
	}
	return count
}
