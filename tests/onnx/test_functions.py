"""A model's own functions, and nodes that are out of order."""

import numpy as np
import onnx
import pytest
from oracle import assert_same, expected_of, normal, parse

import tensorweir as tw

X = {"x": normal(4)}
HEAD = '<domain: "local", opset_import: ["": 21, "local": 1]>'


def with_functions(nodes, *functions):
    return parse(f"g (float[4] x) => (y) {{ {nodes} }}" + "".join(HEAD + f for f in functions))


def test_attributes_are_passed_on_and_have_defaults(check):
    model = with_functions(
        """a = local.Outer<slope = 0.5>(x) b = local.Outer(a) c = local.Inner(b)
           y = local.Bare(c)""",
        "Outer <slope: float = 0.25> (u) => (v) { v = local.Inner<rate: float = @slope>(u) }",
        "Inner <rate: float = 3.0> (u) => (v) { v = LeakyRelu<alpha: float = @rate>(u) }",
        "Bare <rate> (u) => (v) { v = LeakyRelu<alpha: float = @rate>(u) }",
    )
    check(model, X, tolerance=1e-7)


def test_inputs_and_outputs_may_be_left_out(check):
    model = with_functions(
        "zero = Constant<value_float = 0.0>() a = local.F(x) b, y = local.F(a, zero)",
        "F (u, low) => (v, w) { v = Clip(u, low) w = Cos(v) }",
    )
    model.graph.node[1].output.append("")
    check(model, X)


def test_overloads_are_told_apart(check):
    model = with_functions(
        "a = local.F(x) y = local.F(a)",
        "F (u) => (v) { v = Sin(u) }",
        "F (u) => (v) { v = Exp(u) }",
    )
    model.functions[1].overload = model.graph.node[1].overload = "other"
    check(model, X)


def test_a_body_in_a_function_sees_its_attributes(check):
    model = with_functions(
        "a = local.F<count = 2>(x) y = local.F<count = 3>(a)",
        """F <count> (u) => (v) {
            n = Constant<value_int: int = @count>()
            v = Loop(n, "", u) <body = b (int64 i, bool c, float[4] s) => (bool go, float[4] t) {
                go = Identity(c)
                k = Constant<value_int: int = @count>()
                scale = CastLike(k, u)
                p = Mul(u, scale)
                t = Add(s, p) }> }""",
    )
    check(model, X)


def test_a_graph_that_is_passed_reads_the_values_of_its_caller(load):
    model = with_functions(
        """u = Exp(x) c = Greater(x, u) first = ReduceMax<keepdims = 0>(c)
           y = local.Pick<no = a () => (out) { out = Sin(u) }>(first, x)""",
        """Pick <no> (c, u) => (v) {
            w = If(c) <then_branch = b () => (u) {}, else_branch: graph = @no>
            v = Add(w, u) }""",
    )
    assert_same(load(model).run("y", X), np.sin(np.exp(X["x"])) + X["x"])


def test_a_loop_in_a_function_keeps_the_rank_of_each_call(load):
    model = with_functions(
        "m = Constant<value = float[1, 1] {2}>() a = local.F(m) b = local.F(x) y = Add(a, b)",
        """F (u) => (v) {
            n = Constant<value_int = 2>()
            v = Loop(n, "", u) <body = b (i, c, s) => (c, t) { t = Add(s, u) }> }""",
    )
    session = load(model)
    assert session.shape("y") == (1, 4)
    assert_same(session.run("y", X), 6 + 3 * X["x"][None])


@pytest.mark.parametrize(
    "functions",
    [
        ["F (u) => (v) { v = local.F(u) }"],
        ["F (u) => (v) { v = local.G(u) }", "G (u) => (v) { a = local.F(u) v = local.F(a) }"],
        ["F (u) => (v) { v = SequenceMap(u) <body = b (s) => (t) { t = local.F(s) }> }"],
    ],
)
def test_recursion_is_refused(load, functions):
    with pytest.raises(tw.Error, match="may not call itself"):
        load(with_functions("y = local.F(x)", *functions))


def test_calls_that_multiply_are_refused_before_they_are_expanded(load):
    chain = [
        f"F{k} (u) => (v) {{ a = local.F{k + 1}(u) v = local.F{k + 1}(a) }}" for k in range(50)
    ]
    with pytest.raises(tw.Error, match="with its functions"):
        load(with_functions("y = local.F0(x)", *chain, "F50 (u) => (v) { v = Neg(u) }"))


def test_graphs_that_multiply_are_refused_before_they_are_expanded(load):
    twice = "If(c) <then_branch: graph = @g, else_branch: graph = @g>"
    chain = [
        f"F{k} <g> (c) => (v) {{ v = local.F{k + 1}<g = b () => (w) {{ w = {twice} }}>(c) }}"
        for k in range(28)
    ]
    nodes = "c = Cast<to = 9>(x) y = local.F0<g = b () => (x) {}>(c)"
    with pytest.raises(tw.Error, match="the model has more than the"):
        load(with_functions(nodes, *chain, f"F28 <g> (c) => (v) {{ v = {twice} }}"))


def test_an_op_that_is_missing_in_a_default_graph_is_named(load):
    model = with_functions(
        "y = local.F(x)",
        """F <g: graph = b (s) => (t) { t = local.Absent(s) }> (u) => (v) {
            v = Scan(u) <num_scan_inputs = 1, body: graph = @g> }""",
    )
    with pytest.raises(tw.Error, match=r"lacks: 'local\.Absent'"):
        load(model).run("y", X)


def test_nodes_may_come_in_any_order(load):
    model = with_functions(
        """a = Sin(x) top = ReduceMax<keepdims = 0>(x) low = ReduceMin<keepdims = 0>(x)
           c = Less(low, top)
           y = If(c) <then_branch = b () => (out) { p = local.F(a) out = Mul(p, x) },
                      else_branch = d () => (out) { out = Neg(x) }>""",
        "F (u) => (v) { w = Exp(u) v = Add(w, u) }",
    )
    expected = expected_of(model, X)["y"]
    for nodes in (
        model.graph.node[-1].attribute[0].g.node,
        model.functions[0].node,
        model.graph.node,
    ):
        nodes.reverse()
    assert_same(load(model).run("y", X), expected)


def test_a_cycle_is_refused(load):
    with pytest.raises(tw.Error, match="gives the value"):
        load(with_functions("a = Add(x, y) y = Neg(a)"))


def test_a_body_may_list_its_initializers_among_its_inputs(load):
    model = with_functions(
        "y = Scan(x) <num_scan_inputs = 1, body = b (s, k) => (t) { t = Mul(s, k) }>"
    )
    body = model.graph.node[0].attribute[1].g
    body.initializer.append(onnx.numpy_helper.from_array(np.array(3, "float32"), "k"))
    assert_same(load(model).run("y", X), 3 * X["x"])
