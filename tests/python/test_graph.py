"""Default graphs, scopes, blocks, conditionals and loops."""

from concurrent.futures import ThreadPoolExecutor

import pytest

import tensorweir as tw
from tensorweir import ops


def test_default_graph_is_per_thread_and_nests(graph):
    with tw.Graph().as_default() as inner, ThreadPoolExecutor(1) as pool:
        assert tw.constant(1).graph is inner
        assert pool.submit(tw.get_default_graph).result() not in (graph, inner)
        with pytest.raises(RuntimeError, match="as_default"):
            tw.reset_default_graph()
    assert tw.constant(1).graph is graph


def test_node_goes_to_the_graph_of_its_inputs(session):
    with tw.Graph().as_default() as other:
        x = tw.constant(1, name="x")
    assert ops.reshape(x + 1, [1]).graph is other
    with pytest.raises(ValueError, match="different graphs"):
        x + tw.constant(1)
    with pytest.raises(ValueError, match="not in this session's graph"):
        session.run(x)


def test_names_nest_and_are_unique():
    with tw.name_scope("a"):
        names = [tw.constant(1, name=name).name for name in ("x", "X", "x_2", "x")]
        with tw.name_scope("b"):
            names.append(tw.constant(1).name)
            with tw.name_scope(None):
                names.append(tw.constant(1).name)
    with tw.name_scope("a"):
        names.append(tw.constant(1).name)
    assert names == ["a/x", "a/X_1", "a/x_2", "a/x_3", "a/b/Const", "Const", "a_1/Const"]


def test_device_blocks_nest(session):
    with tw.device("/cpu:0"):
        with tw.device("/device:CPU:0"):
            inner = tw.constant(1)
        with tw.device(None):
            free = tw.constant(1)
        outer = tw.constant(1)
    devices = [info.node.device for info in session.get_nodes(inner, free, outer)]
    assert devices == ["/device:CPU:0", "", "/cpu:0"]


def test_control_dependencies_nest(session):
    a, b = ops.no_op(name="a"), ops.no_op(name="b")
    with tw.control_dependencies([a]):
        with tw.control_dependencies([b]):
            both = ops.no_op()
        with tw.control_dependencies(None):
            neither = ops.no_op()
        one = ops.no_op()
    inputs = [list(info.node.input) for info in session.get_nodes(both, neither, one)]
    assert inputs == [["^a", "^b"], [], ["^a"]]


def test_variable_is_read_after_its_control_dependencies(session):
    v = tw.Variable(1.0)
    with tw.control_dependencies([v.assign_add(2)]):
        doubled = v * 2
    session.initialize()
    assert [session.run(doubled) for _ in range(2)] == [6, 10]


def test_variable_scopes_nest_and_share(session):
    def weights(**options):
        with tw.variable_scope("net", initializer="ones", **options), tw.variable_scope("layer"):
            return tw.get_variable("w", [2])

    with pytest.raises(ValueError, match="no variable net/layer/w"):
        weights(reuse=True)
    w = weights(reuse=tw.AUTO_REUSE)
    assert w.name == "net/layer/w"
    assert weights(reuse=True) is weights(reuse=tw.AUTO_REUSE) is w
    with pytest.raises(ValueError, match="net/layer/w exists"):
        weights()
    with tw.variable_scope("net/layer", reuse=True), pytest.raises(ValueError, match=r"\(3,\)"):
        tw.get_variable("w", [3])
    session.initialize()
    assert session.run(w).tolist() == [1, 1]


def test_cond_runs_only_the_chosen_branch(session):
    p = ops.placeholder("bool", shape=[])
    count = tw.Variable(0)
    effect = tw.cond(p, lambda: count.assign_add(1), lambda: None)
    x = tw.constant(3.0)
    pair = tw.cond(p, lambda: (x * 2, 1), lambda: (x, 2))
    session.initialize()
    assert session.run([effect, pair], {p: False}) == [True, [3, 2]]
    assert session.run(count) == 0
    assert session.run([effect, pair], {p: True}) == [True, [6, 1]]
    assert session.run(count) == 1


def test_cond_nests_in_a_loop(session):
    def collatz(n, steps):
        return tw.cond(ops.equal(n % 2, 0), lambda: n // 2, lambda: 3 * n + 1), steps + 1

    start = ops.placeholder("int64", shape=[])
    result = tw.while_loop(lambda n, _: n > 1, collatz, [start, 0])
    assert session.run(result, {start: 27}) == [1, 111]


def test_loop_has_a_gradient_for_a_variable_made_inside(session):
    def body(i, product):
        return i + 1, product * tw.Variable(2.0, name="w")

    _, cube = tw.while_loop(lambda i, _: i < 3, body, [0, 1.0])
    assert session.initialize() == ["w"]
    assert session.run([cube, *session.gradients(cube, "w")]) == [8, 12]


def test_loop_waits_for_outer_control_dependencies(session):
    v = tw.Variable(1)
    with tw.control_dependencies([v.assign(5)]):
        (total,) = tw.while_loop(lambda t: t < 7, lambda t: t + v.read(), [0])
    session.initialize()
    assert session.run(total) == 10


def test_mismatched_bodies_leave_no_nodes(session):
    with pytest.raises(ValueError, match="2 variables, but its body gives 1"):
        tw.while_loop(lambda a, b: a < b, lambda a, b: a + 1, [0, 5])
    with pytest.raises(ValueError, match="give 1 and 2 values"):
        tw.cond(True, lambda: [1], lambda: [1, 2])
    assert session.get_nodes() == []
