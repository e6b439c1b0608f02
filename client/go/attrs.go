package tensorweir

import (
	"fmt"
	"reflect"

	pb "tensorweir/tensorweirpb"
)

// Attrs are a node's attributes. A value is a bool, an int, an int64, a float32, a float64, a
// string, a [DType], a [Shape], a [Value], a [Func], or a slice of one of those.
type Attrs map[string]any

// A Shape is what a graph knows of a tensor's dimensions. A size of -1 is unknown. A nil Shape has
// an unknown rank, whereas Shape{} is that of a scalar.
type Shape []int

// A Func names a function of the graph's library.
type Func string

func (s Shape) proto() *pb.TensorShapeProto {
	proto := &pb.TensorShapeProto{UnknownRank: s == nil}
	for _, size := range s {
		proto.Dim = append(proto.Dim, &pb.TensorShapeProto_Dim{Size: int64(size)})
	}
	return proto
}

// tensorProto copies the elements, since a graph is sent long after its nodes are made.
func tensorProto(value Value) (*pb.TensorProto, error) {
	tensor, err := encodeValue(value)
	if err != nil {
		return nil, err
	}
	return &pb.TensorProto{
		Dtype:         tensor.Dtype,
		TensorShape:   append(Shape{}, value.Dims()...).proto(),
		TensorContent: append([]byte(nil), tensor.Data...),
		StringVal:     tensor.Blobs,
	}, nil
}

func (attrs Attrs) encode() (map[string]*pb.AttrValue, error) {
	protos := make(map[string]*pb.AttrValue, len(attrs))
	for name, value := range attrs {
		proto, err := encodeAttr(value)
		if err != nil {
			return nil, fmt.Errorf("attribute %q: %w", name, err)
		}
		protos[name] = proto
	}
	return protos, nil
}

func encodeAttr(value any) (*pb.AttrValue, error) {
	proto := &pb.AttrValue{}
	switch value := value.(type) {
	case bool:
		proto.Value = &pb.AttrValue_B{B: value}
	case int:
		proto.Value = &pb.AttrValue_I{I: int64(value)}
	case int64:
		proto.Value = &pb.AttrValue_I{I: value}
	case float32:
		proto.Value = &pb.AttrValue_F{F: value}
	case float64:
		proto.Value = &pb.AttrValue_F{F: float32(value)}
	case string:
		proto.Value = &pb.AttrValue_S{S: []byte(value)}
	case DType:
		proto.Value = &pb.AttrValue_Type{Type: pb.DataType(value)}
	case Shape:
		proto.Value = &pb.AttrValue_Shape{Shape: value.proto()}
	case Func:
		proto.Value = &pb.AttrValue_Func{Func: &pb.NameAttrList{Name: string(value)}}
	case Value:
		tensor, err := tensorProto(value)
		if err != nil {
			return nil, err
		}
		proto.Value = &pb.AttrValue_Tensor{Tensor: tensor}
	default:
		list, err := encodeList(reflect.ValueOf(value))
		if err != nil {
			return nil, err
		}
		proto.Value = &pb.AttrValue_List{List: list}
	}
	return proto, nil
}

func encodeList(items reflect.Value) (*pb.AttrValue_ListValue, error) {
	if items.Kind() != reflect.Slice {
		return nil, fmt.Errorf("a value of kind %v is not an attribute", items.Kind())
	}
	list := &pb.AttrValue_ListValue{}
	for i := 0; i < items.Len(); i++ {
		item, err := encodeAttr(items.Index(i).Interface())
		if err != nil {
			return nil, err
		}
		switch item := item.Value.(type) {
		case *pb.AttrValue_B:
			list.B = append(list.B, item.B)
		case *pb.AttrValue_I:
			list.I = append(list.I, item.I)
		case *pb.AttrValue_F:
			list.F = append(list.F, item.F)
		case *pb.AttrValue_S:
			list.S = append(list.S, item.S)
		case *pb.AttrValue_Type:
			list.Type = append(list.Type, item.Type)
		case *pb.AttrValue_Shape:
			list.Shape = append(list.Shape, item.Shape)
		case *pb.AttrValue_Func:
			list.Func = append(list.Func, item.Func)
		case *pb.AttrValue_Tensor:
			list.Tensor = append(list.Tensor, item.Tensor)
		default:
			return nil, fmt.Errorf("a %v is a list of lists", items.Type())
		}
	}
	return list, nil
}
