// Package op has a function for each of the server's ops, which adds a node to a graph.
//
// Each takes the graph, the op's inputs, and the attributes that have no default. The other
// attributes are options that are named after the op:
//
//	y := op.MatMul(g.Named("y"), x, w, op.MatMulTransposeB(true))
//
// An input may be a Go literal, as [tensorweir.Input] explains.
package op

import tw "tensorweir"

type option struct {
	name  string
	value any
}

// An argument is one input of an op's signature, which may be a list.
type argument struct {
	inputs []tw.Input
	// Either the op fixes the type, or the arguments of one type attribute share theirs.
	dtype    tw.DType
	typeAttr string
}

func fixed(dtype tw.DType, inputs ...tw.Input) argument {
	return argument{inputs: inputs, dtype: dtype}
}

func typed(typeAttr string, inputs ...tw.Input) argument {
	return argument{inputs: inputs, typeAttr: typeAttr}
}

// mixed is for a list whose tensors may differ in type.
func mixed(inputs ...tw.Input) argument { return argument{inputs: inputs} }

// Inputs turns a slice of outputs or variables into the list that an op takes.
func Inputs[T any](items []T) []tw.Input {
	inputs := make([]tw.Input, len(items))
	for i, item := range items {
		inputs[i] = item
	}
	return inputs
}

// openTypes tells the server the length of a list, and leaves it to infer the types.
func openTypes(count int) []tw.DType { return make([]tw.DType, count) }

func apply[Option ~struct {
	name  string
	value any
}](g *tw.Graph, op string, attrs tw.Attrs, options []Option, arguments ...argument) tw.Node {
	for _, each := range options {
		attrs[option(each).name] = option(each).value
	}
	unnamed := g.Named("")
	alike := map[string][]tw.Output{}
	var tensors []tw.Input
	for _, arg := range arguments {
		if _, isDone := alike[arg.typeAttr]; arg.typeAttr != "" && !isDone {
			alike[arg.typeAttr] = unnamed.ConvertAlike(inputsOf(arguments, arg.typeAttr)...)
		}
		for _, input := range arg.inputs {
			if arg.typeAttr != "" {
				input, alike[arg.typeAttr] = alike[arg.typeAttr][0], alike[arg.typeAttr][1:]
			}
			tensors = append(tensors, unnamed.ConvertTo(input, arg.dtype))
		}
	}
	return g.Add(op, attrs, tensors...)
}

func inputsOf(arguments []argument, typeAttr string) []tw.Input {
	var inputs []tw.Input
	for _, arg := range arguments {
		if arg.typeAttr == typeAttr {
			inputs = append(inputs, arg.inputs...)
		}
	}
	return inputs
}
