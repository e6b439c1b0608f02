package tensorweir

import (
	"fmt"
	"strconv"
	"strings"
	"sync"

	pb "tensorweir/tensorweirpb"
)

// A Graph records nodes, which each session sends to its server when it next needs them.
//
// Adding a node returns no error. The server infers types and shapes, so a mistake is reported by
// the session's next call, once. The nodes that do not depend on the mistake remain usable.
//
// [Graph.Scope], [Graph.Named], [Graph.OnDevice] and [Graph.After] return views that add to the
// same graph.
type Graph struct {
	record   *record
	scope    string // This is empty, or ends with "/".
	name     string
	device   string
	controls []Ref
	body     *body
}

// An addition is the least that a server can take alone: a node, or a whole Cond or While.
type addition struct {
	nodes []*pb.NodeDef
	err   error
}

type record struct {
	mutex     sync.Mutex
	additions []addition
	taken     map[string]int // It has the last suffix given to each name, in lower case.
}

// A body gathers the nodes of the outermost Cond or While. The record's mutex guards it.
type body struct {
	addition
	outerScope string
}

// A Ref names something in a graph. It is an [Output], a [Variable], a [Node] or a [Name].
type Ref interface {
	Name() string
	// owner is nil for a name that fits any graph.
	owner() *record
}

// A Name refers to a tensor that is known only by its name, such as one of a loaded model.
type Name string

// A Node is one op in a graph. Given to [Session.Run], it is run for its effect.
type Node struct {
	record *record
	name   string
}

// An Output is a tensor that a node computes.
type Output struct {
	record *record
	name   string
}

// Name returns the name as a string.
func (n Name) Name() string   { return string(n) }
func (n Name) owner() *record { return nil }

// Name returns the node's name in its graph.
func (n Node) Name() string   { return n.name }
func (n Node) owner() *record { return n.record }

// Name returns "node" for a node's first output, and "node:1" for its second.
func (o Output) Name() string   { return o.name }
func (o Output) owner() *record { return o.record }

// Output returns one of the node's outputs.
func (n Node) Output(index int) Output {
	if index == 0 {
		return Output(n)
	}
	return Output{n.record, n.name + ":" + strconv.Itoa(index)}
}

// Outputs returns the node's first outputs.
func (n Node) Outputs(count int) []Output {
	var outputs []Output
	for i := 0; i < count; i++ {
		outputs = append(outputs, n.Output(i))
	}
	return outputs
}

// NewGraph returns an empty graph.
func NewGraph() *Graph { return &Graph{record: &record{taken: map[string]int{}}} }

// Scope returns a view that puts "name/" before the names of new nodes.
func (g *Graph) Scope(name string) *Graph {
	view := *g
	view.scope, view.name = g.uniqueName(name)+"/", ""
	return &view
}

// Named returns a view whose nodes have this name, and not that of their op. A name that is taken
// gets a suffix such as "_1".
func (g *Graph) Named(name string) *Graph {
	view := *g
	view.name = name
	return &view
}

// OnDevice returns a view that places new nodes, such as on "/device:GPU:0". With "" the server
// chooses.
func (g *Graph) OnDevice(device string) *Graph {
	view := *g
	view.device = device
	return &view
}

// After returns a view whose nodes run only after these.
func (g *Graph) After(nodes ...Ref) *Graph {
	view := *g
	view.controls = append(append([]Ref(nil), g.controls...), nodes...)
	return &view
}

// Node refers to a node that is known only by its name, so that it can be run for its effect.
func (g *Graph) Node(name string) Node { return Node{g.record, name} }

// Add adds a node of any op or function. Package op has a typed function for each op.
func (g *Graph) Add(op string, attrs Attrs, inputs ...Input) Node {
	tensors := make([]Output, len(inputs))
	for i, input := range inputs {
		tensors[i] = g.Named("").Convert(input)
	}
	return g.addNode(g.nodeName(op), op, attrs, tensors...)
}

// Group adds a node that runs all of these.
func (g *Graph) Group(nodes ...Ref) Node { return g.After(nodes...).Add("NoOp", nil) }

func (g *Graph) addNode(name, op string, attrs Attrs, inputs ...Output) Node {
	node, err := g.nodeDef(name, op, attrs, inputs)
	if err != nil {
		return g.fail(name, err)
	}
	g.append(addition{nodes: []*pb.NodeDef{node}})
	return Node{g.record, name}
}

func (g *Graph) nodeDef(name, op string, attrs Attrs, inputs []Output) (*pb.NodeDef, error) {
	resolver := resolver{record: g.record}
	node := &pb.NodeDef{Name: name, Op: op, Device: g.device}
	for _, input := range inputs {
		node.Input = append(node.Input, resolver.name(input))
	}
	for _, control := range resolver.nodeNames(g.controls) {
		node.Input = append(node.Input, "^"+control)
	}
	if resolver.err != nil {
		return nil, resolver.err
	}
	var err error
	node.Attr, err = attrs.encode()
	return node, err
}

// fail records a node that could not be made, for sessions to report.
func (g *Graph) fail(name string, err error) Node {
	g.append(addition{err: errorf("node %q: %w", name, err)})
	return Node{g.record, name}
}

func (g *Graph) append(added addition) {
	g.record.mutex.Lock()
	defer g.record.mutex.Unlock()
	if g.body == nil {
		g.record.additions = append(g.record.additions, added)
		return
	}
	g.body.nodes = append(g.body.nodes, added.nodes...)
	if g.body.err == nil {
		g.body.err = added.err
	}
}

func (g *Graph) nodeName(fallback string) string {
	if g.name != "" {
		return g.uniqueName(g.name)
	}
	return g.uniqueName(fallback)
}

// uniqueName avoids names that differ only in letter case too, as the Python client does.
func (g *Graph) uniqueName(name string) string {
	g.record.mutex.Lock()
	defer g.record.mutex.Unlock()
	base, taken := g.scope+name, g.record.taken
	for unique := base; ; unique = fmt.Sprintf("%s_%d", base, taken[strings.ToLower(base)]) {
		if _, ok := taken[strings.ToLower(unique)]; !ok {
			taken[strings.ToLower(unique)] = 0
			return unique
		}
		taken[strings.ToLower(base)]++
	}
}

// reserve keeps uniqueName from returning names that the server has given out.
func (r *record) reserve(names ...string) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	for _, name := range names {
		r.taken[strings.ToLower(name)] += 0
	}
}

func (r *record) since(count int) []addition {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return r.additions[count:]
}
