package tensorweir

import "fmt"

// Cond returns what then gives if the predicate holds, and else what otherwise gives. The nodes
// that each adds to the graph that it is given run only if it is chosen.
func (g *Graph) Cond(predicate Input, then, otherwise func(g *Graph) []Input) []Output {
	name := g.nodeName("cond")
	chooser := g.Named("").Convert(predicate)
	whole, commit := g.together()
	defer commit()
	branch := func(scope string, build func(*Graph) []Input) []Output {
		inner := whole.inside(name + scope)
		return inner.convertAll(build(inner))
	}
	first, second := branch("/then/", then), branch("/else/", otherwise)
	if len(first) != len(second) {
		err := fmt.Errorf("its branches give %d and %d values", len(first), len(second))
		return whole.fail(name, err).Outputs(len(first))
	}
	inputs := append(append([]Output{chooser}, first...), second...)
	return whole.addNode(name, "Cond", nil, inputs...).Outputs(len(first))
}

// While starts from the initial values, and replaces them with what body gives for as long as
// condition holds. It returns the last values. Both functions must add to the graph that they are
// given.
func (g *Graph) While(
	initial []Input,
	condition func(g *Graph, values []Output) Input,
	body func(g *Graph, values []Output) []Input,
) []Output {
	name := g.nodeName("while")
	firsts := g.Named("").convertAll(initial)
	whole, commit := g.together()
	defer commit()
	inner := whole.inside(name + "/")
	var current []Output
	for _, first := range firsts {
		current = append(current, inner.Add("LoopVariable", nil, first).Output(0))
	}
	inputs := append([]Output{inner.Convert(condition(inner, current))}, current...)
	next := body(inner, current)
	if len(next) != len(current) {
		err := fmt.Errorf("it has %d values, but its body gives %d", len(current), len(next))
		return whole.fail(name, err).Outputs(len(current))
	}
	for i, value := range next {
		inputs = append(inputs, inner.ConvertLike(value, current[i]))
	}
	return whole.addNode(name, "Loop", nil, inputs...).Outputs(len(current))
}

func (g *Graph) convertAll(inputs []Input) []Output {
	var outputs []Output
	for _, input := range inputs {
		outputs = append(outputs, g.Convert(input))
	}
	return outputs
}

// together returns a view whose nodes join the graph as one addition, when commit is called.
func (g *Graph) together() (view *Graph, commit func()) {
	if g.body != nil {
		return g, func() {}
	}
	view = g.Named("")
	view.body = &body{outerScope: g.scope}
	return view, func() { g.append(view.body.addition) }
}

// inside drops the control inputs, since the Cond or Loop node takes them for the whole body.
func (g *Graph) inside(scope string) *Graph {
	view := g.Named("")
	view.scope, view.controls = scope, nil
	return view
}

// outsideBodies returns the view in which a variable is declared.
func (g *Graph) outsideBodies() *Graph {
	view := g.Named("")
	if g.body != nil {
		view.scope = g.body.outerScope
	}
	view.body, view.controls = nil, nil
	return view
}
