package tensorweir

import (
	"errors"
	"fmt"
	"math"
	"reflect"
)

// An Input is what an op can read: an [Output], a [Variable], a [Name], a [Value], or a literal.
//
// A literal is a Go number, bool or string, or nested slices of those. It takes the type that the
// op needs, or that of the op's other inputs, so that op.Mul(g, x, 2) suits any x. Otherwise an int
// is an int32 and a float64 is a float32. A Value always keeps its type.
type Input = any

func isLiteral(input Input) bool {
	switch input.(type) {
	case Ref, Value:
		return false
	}
	return true
}

// Convert returns the input as a tensor of the graph, and adds a constant if it is not one yet.
func (g *Graph) Convert(input Input) Output {
	switch input := input.(type) {
	case Output:
		return input
	case Variable:
		// The declaration's own read is not ordered after the view's nodes.
		if len(g.controls) > 0 {
			return input.Read(g)
		}
		return input.Output
	case Name:
		return Output{g.record, input.Name()}
	case Node:
		err := fmt.Errorf("%q is a node, where one of its outputs is needed", input.Name())
		return g.fail(g.nodeName("Const"), err).Output(0)
	case Value:
		return g.Add("Const", Attrs{"value": input, "dtype": input.DType()}).Output(0)
	}
	exact, err := exactValue(input)
	if err != nil {
		return g.fail(g.nodeName("Const"), err).Output(0)
	}
	return g.Convert(narrowed(input, exact))
}

// ConvertLike is like [Graph.Convert], but gives a literal the type of like. The server refuses a
// number that the type cannot hold.
func (g *Graph) ConvertLike(input Input, like Input) Output {
	if !isLiteral(input) {
		return g.Convert(input)
	}
	exact, err := exactValue(input)
	if err != nil {
		return g.fail(g.nodeName("Literal"), err).Output(0)
	}
	return g.Add("Literal", Attrs{"value": exact}, like).Output(0)
}

// ConvertAlike converts inputs that must have one type. The literals take that of a tensor among
// them, or else that of the most particular literal.
func (g *Graph) ConvertAlike(inputs ...Input) []Output {
	leader, highest := 0, 0
	for i, input := range inputs {
		if rank := typeRank(input); rank > highest {
			leader, highest = i, rank
		}
	}
	outputs := make([]Output, len(inputs))
	if len(inputs) > 0 {
		outputs[leader] = g.Convert(inputs[leader])
	}
	for i, input := range inputs {
		if i != leader {
			outputs[i] = g.ConvertLike(input, outputs[leader])
		}
	}
	return outputs
}

// typeRank is highest for a tensor. Then come a literal of a type that the caller has chosen, a
// float64, an int that needs 64 bits, and any other int.
func typeRank(input Input) int {
	if !isLiteral(input) {
		return 5
	}
	exact, err := exactValue(input)
	switch {
	case err != nil:
		return 0
	case exact.DType() == Float64:
		return 3
	case leafKind(input, exact) != reflect.Int:
		return 4
	case narrowed(input, exact).DType() == Int64:
		return 2
	}
	return 1
}

// ConvertTo is like [Graph.ConvertLike], for a type that is known here.
func (g *Graph) ConvertTo(input Input, dtype DType) Output {
	element, isTensor := elementTypes[dtype]
	if !isLiteral(input) || !isTensor {
		return g.Convert(input)
	}
	return g.ConvertLike(input, element.tensor(nil, []int{0}))
}

// exactValue returns a literal's elements as they are, with an int as an int64.
func exactValue(literal any) (Value, error) {
	if literal == nil {
		return nil, errors.New("nil is not an input")
	}
	value := reflect.ValueOf(literal)
	leaf, shape := value.Type(), []int(nil)
	for first := value; leaf.Kind() == reflect.Slice || leaf.Kind() == reflect.Array; leaf = leaf.Elem() {
		size := 0
		if leaf.Kind() == reflect.Array {
			size = leaf.Len()
		} else if first.IsValid() {
			size = first.Len()
		}
		if shape = append(shape, size); first.IsValid() && size > 0 {
			first = first.Index(0)
		} else {
			first = reflect.Value{}
		}
	}
	if leaf.Kind() == reflect.Int {
		leaf = reflect.TypeOf(int64(0))
	}
	for _, element := range elementTypes {
		if reflect.TypeOf(element.zero) != leaf {
			continue
		}
		flat, isEven := flatten(reflect.Zero(reflect.SliceOf(leaf)), value, shape)
		if !isEven {
			return nil, fmt.Errorf("the rows of a %T differ in length", literal)
		}
		return element.tensor(flat.Interface(), shape), nil
	}
	return nil, fmt.Errorf("a %T is not an input", literal)
}

// flatten appends the elements of value to flat, and reports whether value has the shape.
func flatten(flat, value reflect.Value, shape []int) (reflect.Value, bool) {
	if len(shape) == 0 {
		return reflect.Append(flat, value.Convert(flat.Type().Elem())), true
	}
	isEven := value.Len() == shape[0]
	for i := 0; isEven && i < shape[0]; i++ {
		flat, isEven = flatten(flat, value.Index(i), shape[1:])
	}
	return flat, isEven
}

// narrowed gives Go's default types of constants the default types of graphs. Ints stay 64 bits
// wide if one needs that.
func narrowed(literal any, exact Value) Value {
	switch exact := exact.(type) {
	case Tensor[float64]:
		return NewTensor(converted[float32](exact.Data), exact.Shape...)
	case Tensor[int64]:
		fits := leafKind(literal, exact) == reflect.Int
		for _, number := range exact.Data {
			fits = fits && number >= math.MinInt32 && number <= math.MaxInt32
		}
		if fits {
			return NewTensor(converted[int32](exact.Data), exact.Shape...)
		}
	}
	return exact
}

// leafKind returns the Go kind of a literal's elements.
func leafKind(literal any, exact Value) reflect.Kind {
	leaf := reflect.TypeOf(literal)
	for range exact.Dims() {
		leaf = leaf.Elem()
	}
	return leaf.Kind()
}
