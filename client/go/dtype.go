package tensorweir

import (
	"math"

	pb "tensorweir/tensorweirpb"
)

// A DType is the type of a tensor's elements.
type DType int32

// These are the types that a [Tensor] can have, and the two that stay on the server.
const (
	Bool       = DType(pb.DataType_DT_BOOL)
	Int8       = DType(pb.DataType_DT_INT8)
	Int16      = DType(pb.DataType_DT_INT16)
	Int32      = DType(pb.DataType_DT_INT32)
	Int64      = DType(pb.DataType_DT_INT64)
	Uint8      = DType(pb.DataType_DT_UINT8)
	Uint16     = DType(pb.DataType_DT_UINT16)
	Uint32     = DType(pb.DataType_DT_UINT32)
	Uint64     = DType(pb.DataType_DT_UINT64)
	Float16    = DType(pb.DataType_DT_HALF)
	BFloat16   = DType(pb.DataType_DT_BFLOAT16)
	Float32    = DType(pb.DataType_DT_FLOAT)
	Float64    = DType(pb.DataType_DT_DOUBLE)
	Complex64  = DType(pb.DataType_DT_COMPLEX64)
	Complex128 = DType(pb.DataType_DT_COMPLEX128)
	String     = DType(pb.DataType_DT_STRING)
	Resource   = DType(pb.DataType_DT_RESOURCE)
	Variant    = DType(pb.DataType_DT_VARIANT)
)

// Element lists the Go types of elements. A string may hold any bytes.
type Element interface {
	bool | int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64 |
		Half | BHalf | float32 | float64 | complex64 | complex128 | string
}

// A Half is the bits of a [Float16] element.
type Half uint16

// A BHalf is the bits of a [BFloat16] element.
type BHalf uint16

// Float32 returns the same number.
func (h Half) Float32() float32 {
	exponent, fraction := int(h>>10&0x1f), float64(h&0x3ff)
	var size float64
	switch {
	case exponent == 0:
		size = math.Ldexp(fraction, -24)
	case exponent < 0x1f:
		size = math.Ldexp(1024+fraction, exponent-25)
	case fraction == 0:
		size = math.Inf(1)
	default:
		size = math.NaN()
	}
	if h>>15 == 1 {
		size = -size
	}
	return float32(size)
}

// Float32 returns the same number.
func (h BHalf) Float32() float32 { return math.Float32frombits(uint32(h) << 16) }

type elementType struct {
	name  string
	zero  any
	empty func() builder
	// tensor takes a slice of the element type, or nil.
	tensor func(data any, shape []int) Value
}

func describe[T Element](name string) elementType {
	var zero T
	return elementType{
		name:  name,
		zero:  zero,
		empty: func() builder { return new(Tensor[T]) },
		tensor: func(data any, shape []int) Value {
			elements, _ := data.([]T)
			return NewTensor(elements, shape...)
		},
	}
}

var elementTypes = map[DType]elementType{
	Bool:       describe[bool]("bool"),
	Int8:       describe[int8]("int8"),
	Int16:      describe[int16]("int16"),
	Int32:      describe[int32]("int32"),
	Int64:      describe[int64]("int64"),
	Uint8:      describe[uint8]("uint8"),
	Uint16:     describe[uint16]("uint16"),
	Uint32:     describe[uint32]("uint32"),
	Uint64:     describe[uint64]("uint64"),
	Float16:    describe[Half]("float16"),
	BFloat16:   describe[BHalf]("bfloat16"),
	Float32:    describe[float32]("float32"),
	Float64:    describe[float64]("float64"),
	Complex64:  describe[complex64]("complex64"),
	Complex128: describe[complex128]("complex128"),
	String:     describe[string]("string"),
}

var dtypesByZero = map[any]DType{}

func init() {
	for dtype, element := range elementTypes {
		dtypesByZero[element.zero] = dtype
	}
}

// DTypeOf returns the type of a tensor that has elements of the Go type T.
func DTypeOf[T Element]() DType {
	var zero T
	return dtypesByZero[zero]
}

func (d DType) String() string {
	if element, ok := elementTypes[d]; ok {
		return element.name
	}
	return pb.DataType(d).String()
}
