package tensorweir

import (
	"context"

	pb "tensorweir/tensorweirpb"
)

// A Variable is a tensor that keeps its value between runs. [Session.Initialize] gives it the first.
type Variable struct{ Output }

// Initializer chooses a variable's first value by name: "zeros", "ones", "uniform", "normal",
// "truncated_normal", "glorot_uniform", "glorot_normal", "he_uniform" or "he_normal".
func Initializer(name string) Attrs { return Attrs{"initializer": name} }

// Frozen keeps optimizers from choosing a variable by themselves.
func Frozen() Attrs { return Attrs{"trainable": false} }

// Variable declares a variable. The options are attributes of the op DeclareVariable, such as
// [Initializer] and Attrs{"stddev": 0.1}. By default a floating-point variable starts as
// "glorot_uniform", and any other as zeros.
func (g *Graph) Variable(name string, dtype DType, shape []int, options ...Attrs) Variable {
	attrs := Attrs{"dtype": dtype, "shape": append(Shape{}, shape...)}
	return g.outsideBodies().declare(name, append([]Attrs{attrs}, options...))
}

// VariableFrom declares a variable that has the type and shape of its first value.
func (g *Graph) VariableFrom(name string, initial Input, options ...Attrs) Variable {
	outside := g.outsideBodies()
	return outside.declare(name, options, outside.Convert(initial))
}

func (g *Graph) declare(name string, options []Attrs, initial ...Output) Variable {
	attrs := Attrs{}
	for _, option := range options {
		for key, value := range option {
			attrs[key] = value
		}
	}
	name = g.uniqueName(name)
	g.record.reserve(name+"/handle", name+"/initial_value", name+"/Assign")
	return Variable{g.addNode(name, "DeclareVariable", attrs, initial...).Output(0)}
}

// Handle returns the input for ops that update the variable, such as op.ResourceScatterAdd.
func (v Variable) Handle() Output { return Output{v.record, v.name + "/handle"} }

// Read adds a read of the variable, which waits for the nodes of [Graph.After].
func (v Variable) Read(g *Graph) Output { return g.Add("ReadVariableOp", nil, v.Handle()).Output(0) }

// Assign adds a node that replaces the variable's value.
func (v Variable) Assign(g *Graph, value Input) Node { return v.update(g, "AssignVariableOp", value) }

// AssignAdd adds a node that adds value to the variable.
func (v Variable) AssignAdd(g *Graph, value Input) Node {
	return v.update(g, "AssignAddVariableOp", value)
}

// AssignSub adds a node that subtracts value from the variable.
func (v Variable) AssignSub(g *Graph, value Input) Node {
	return v.update(g, "AssignSubVariableOp", value)
}

func (v Variable) update(g *Graph, op string, value Input) Node {
	return g.Add(op, nil, v.Handle(), g.Named("").ConvertLike(value, v.Output))
}

// Initialize gives these variables, or all, their first values.
func (s *Session) Initialize(ctx context.Context, variables ...Ref) error {
	r := s.resolver()
	request := &pb.InitializeVariablesRequest{Session: s.name, Variables: r.names(variables)}
	_, err := ask(ctx, s, r, s.client.stub.InitializeVariables, request)
	return err
}

// Variables describes the session's variables, in the order in which they were declared.
func (s *Session) Variables(ctx context.Context) ([]*pb.VariableInfo, error) {
	reply, err := ask(ctx, s, s.resolver(), s.client.stub.ListVariables, &pb.ListVariablesRequest{Session: s.name})
	return reply.GetVariables(), err
}

// ReadVariable returns a variable's value, which may have any size.
func (s *Session) ReadVariable(ctx context.Context, variable Ref) (Value, error) {
	r := s.resolver()
	request := &pb.ReadVariableRequest{Session: s.name, Variable: r.name(variable), Raw: true}
	ctx, err := s.prepare(ctx, r)
	if err != nil {
		return nil, err
	}
	var parts assembly
	err = download(ctx, s.client.stub.ReadVariable, request, func(chunk *pb.VariableChunk) error {
		return parts.add(&pb.OutputPart{Name: request.Variable, Shape: chunk.Shape, Elements: chunk.Elements})
	})
	if err != nil {
		return nil, err
	}
	values, err := parts.finish()
	return values[request.Variable], err
}

// WriteVariable replaces a variable's value, which may have any size, wholly or not at all.
func (s *Session) WriteVariable(ctx context.Context, variable Ref, value Value) error {
	r := s.resolver()
	name := r.name(variable)
	r.fail(checkValue(value))
	ctx, err := s.prepare(ctx, r)
	if err != nil {
		return err
	}
	_, err = upload[*pb.WriteVariableRequest, *pb.WriteVariableResponse](ctx, s.client.stub.WriteVariable, func(send func(*pb.WriteVariableRequest) error) error {
		return sendRows(value, []int{elementCount(value.Dims())}, func(part *pb.Tensor) error {
			chunk := &pb.VariableChunk{Shape: converted[int64](value.Dims()), Elements: part}
			return send(&pb.WriteVariableRequest{Session: s.name, Variable: name, Chunk: chunk})
		})
	})
	return err
}
