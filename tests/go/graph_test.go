package tests

import (
	"math"
	"sync"
	"testing"

	tw "tensorweir"
	"tensorweir/op"
)

func TestEachTypeIsFedHeldAndFetched(t *testing.T) {
	_, g, session := open(t)
	for _, value := range []tw.Value{
		tw.Vector(true, false), tw.Vector[int8](-128, 1), tw.Vector[int16](-300), tw.Scalar[int32](7),
		tw.Vector[int64](math.MinInt64), tw.Vector[uint8](255), tw.Vector[uint16](65535),
		tw.Vector[uint32](math.MaxUint32), tw.Vector[uint64](math.MaxUint64), tw.Vector[tw.Half](0x3c00),
		tw.Vector[tw.BHalf](0x3f80), tw.NewTensor([]float32{1, 2, 3, 4, 5, 6}, 2, 3), tw.Vector(0.1),
		tw.NewTensor([]float32{}, 2, 0), tw.Vector("Ünï", ""), tw.Vector("\xff\x00"),
	} {
		x := op.Placeholder(g, value.DType())
		got := must(session.Run(ctx, tw.Feeds{x: value}, op.Identity(g, x), g.Convert(value)))
		equal(t, got, []tw.Value{value, value})
	}
}

func TestComplexNumbers(t *testing.T) {
	_, g, session := open(t)
	x := op.Placeholder(g, tw.Complex64)
	got := must(session.Run(ctx, tw.Feeds{x: tw.Vector[complex64](1+2i, 3i)}, op.Mul(g, x, x), op.Mul(g, 2+1i, 1i)))
	equal(t, got, []tw.Value{tw.Vector[complex64](-3+4i, -9), tw.Scalar(-1 + 2i)})
}

func TestHalvesConvertAsTheServerDoes(t *testing.T) {
	_, g, session := open(t)
	var halves []tw.Half
	var bhalves []tw.BHalf
	for bits := 0; bits < 1<<16; bits++ {
		halves, bhalves = append(halves, tw.Half(bits)), append(bhalves, tw.BHalf(bits))
	}
	first := must(tw.Fetch[float32](ctx, session, nil, op.Cast(g, tw.Vector(halves...), tw.Float32)))
	second := must(tw.Fetch[float32](ctx, session, nil, op.Cast(g, tw.Vector(bhalves...), tw.Float32)))
	same := func(a, b float32) bool {
		// The server takes the subnormal numbers of float32 for zeros.
		return math.Abs(float64(a-b)) < 2e-38 || a == b || math.IsNaN(float64(a)) && math.IsNaN(float64(b))
	}
	for i := range halves {
		if !same(halves[i].Float32(), first.Data[i]) || !same(bhalves[i].Float32(), second.Data[i]) {
			t.Fatalf("the bits %#x convert wrongly", i)
		}
	}
}

func TestLiteralsTakeTheTypeThatIsNeeded(t *testing.T) {
	_, g, session := open(t)
	doubles := g.Convert(tw.Vector(1.0, 2.0))
	for output, want := range map[tw.Output]tw.Value{
		op.Mul(g, 0.1, doubles):                             tw.Vector(0.1, 0.2),
		op.AddV2(g, 1, 2):                                   tw.Scalar[int32](3),
		op.AddV2(g, 1, 1<<40):                               tw.Scalar[int64](1<<40 + 1),
		op.AddV2(g, int64(1), 2):                            tw.Scalar[int64](3),
		op.Range(g, 0, 1, 0.5):                              tw.Vector[float32](0, 0.5),
		op.Sum(g, [][]int{{1, 2}, {3, 4}}, 1):               tw.Vector[int32](3, 7),
		op.Reshape(g, []string{"a"}, []int{}):               tw.Scalar("a"),
		op.ConcatV2(g, []tw.Input{[]int{7}, doubles}, 0):    tw.Vector(7.0, 1.0, 2.0),
		op.Const(g, tw.Vector[uint8](1)):                    tw.Vector[uint8](1),
		op.Max(g, doubles, 0, op.MaxKeepDims(true)):         tw.Vector(2.0),
		op.AddN(g, op.Inputs(op.Split(g, 0, doubles, 2))):   tw.Vector(3.0),
		op.Shape(g, [][2]bool{}, op.ShapeOutType(tw.Int64)): tw.Vector[int64](0, 2),
	} {
		equal(t, must(session.Run(ctx, nil, output))[0], want)
	}
	_, indices := op.TopKV2(g, []float32{1, 9, 5}, 2)
	equal(t, must(tw.Fetch[int32](ctx, session, nil, indices)).Data, []int32{1, 2})
}

func TestAConstantKeepsTheValueThatItWasMadeWith(t *testing.T) {
	_, g, session := open(t)
	data := []float32{1, 2}
	constant := g.Convert(tw.Vector(data...))
	data[0] = 9
	equal(t, must(tw.Fetch[float32](ctx, session, nil, constant)).Data, []float32{1, 2})
}

func TestAMistakeIsReportedOnceAndSparesTheRest(t *testing.T) {
	_, g, session := open(t)
	ints := g.Convert([]int{1})
	for message, build := range map[string]func(*tw.Graph){
		"differ in length":   func(g *tw.Graph) { g.Convert([][]int{{1}, {}}) },
		"is not an input":    func(g *tw.Graph) { g.Convert(struct{}{}) },
		"nil is not":         func(g *tw.Graph) { op.Mul(g, nil, ints) },
		"unset":              func(g *tw.Graph) { op.Neg(g, tw.Output{}) },
		"do not fill":        func(g *tw.Graph) { g.Convert(tw.NewTensor([]int32{1}, 2)) },
		"in another graph":   func(g *tw.Graph) { op.Neg(g, tw.NewGraph().Convert(1)) },
		"not an attribute":   func(g *tw.Graph) { g.Add("NoOp", tw.Attrs{"a": nil}) },
		"one of its outputs": func(g *tw.Graph) { op.Neg(g, op.NoOp(g)) },
		"'wrong":             func(g *tw.Graph) { op.Mul(g.Named("wrong"), ints, tw.Scalar(1.0)) },
		"0.5":                func(g *tw.Graph) { op.Mul(g, ints, 0.5) },
	} {
		build(g)
		after := op.Neg(g, ints)
		fails(t, session.Sync(ctx), nil, message)
		equal(t, must(tw.Fetch[int32](ctx, session, nil, after)).Data, []int32{-1})
	}
}

func TestViewsNameAndOrderNodes(t *testing.T) {
	_, g, session := open(t)
	layer := g.Scope("layer")
	count := layer.VariableFrom("count", 10)
	named := layer.Named("y")
	equal(t, []string{count.Name(), op.Mul(named, count, 2).Name(), op.Neg(named, 1).Name()},
		[]string{"layer/count", "layer/y", "layer/y_1"})
	bump := count.AssignAdd(g, 5)
	check(session.Initialize(ctx))
	equal(t, must(session.Run(ctx, nil, bump, op.Identity(g.After(bump), count))), []tw.Value{nil, tw.Scalar[int32](15)})
	must(session.Run(ctx, nil, g.Group(count.AssignSub(g, 1))))
	equal(t, must(tw.Fetch[int32](ctx, session, nil, tw.Name("layer/y"))).At(), int32(28))
}

func TestControlFlowCountsCollatzSteps(t *testing.T) {
	_, g, session := open(t)
	start := op.Placeholder(g, tw.Int64, op.PlaceholderShape(tw.Shape{}))
	last := g.While([]tw.Input{start, 0},
		func(g *tw.Graph, values []tw.Output) tw.Input { return op.Greater(g, values[0], 1) },
		func(g *tw.Graph, values []tw.Output) []tw.Input {
			n := values[0]
			next := g.Cond(op.Equal(g, op.FloorMod(g, n, 2), 0),
				func(g *tw.Graph) []tw.Input { return []tw.Input{op.FloorDiv(g, n, 2)} },
				func(g *tw.Graph) []tw.Input { return []tw.Input{op.AddV2(g, op.Mul(g, n, 3), 1)} })
			return []tw.Input{next[0], op.AddV2(g, values[1], g.VariableFrom("one", 1))}
		})
	check(session.Initialize(ctx))
	equal(t, must(tw.Fetch[int32](ctx, session, tw.Feeds{start: tw.Scalar[int64](27)}, last[1])).At(), int32(111))
}

func TestGoroutinesShareAGraphAndASession(t *testing.T) {
	_, g, session := open(t)
	var wait sync.WaitGroup
	squares := make([]int32, 16)
	for i := range squares {
		wait.Add(1)
		go func(i int) {
			defer wait.Done()
			squares[i] = must(tw.Fetch[int32](ctx, session, nil, op.Square(g, i))).At()
		}(i)
	}
	wait.Wait()
	for i, square := range squares {
		equal(t, square, int32(i*i))
	}
}
