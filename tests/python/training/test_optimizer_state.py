"""What optimizers keep: for 16-bit variables, for repeated rows, and from one step to the next."""

import json

import numpy as np
import pytest
from numpy.testing import assert_allclose

import tensorweir as tw
from tensorweir import ops

OPTIMIZERS = [tw.SGD, tw.Momentum, tw.Adam, tw.AdamW, tw.Adadelta, tw.Adagrad, tw.RMSProp]


@pytest.mark.parametrize("optimizer", OPTIMIZERS)
@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
@pytest.mark.parametrize("is_sparse", [False, True])
def test_16_bit_variables_follow_float32(session, optimizer, dtype, is_sparse):
    """The gradients are constants that both types hold, so only the optimizer can differ."""
    narrow, wide = tw.Variable("ones", [3], dtype), tw.Variable("ones", [3])
    steps = []
    for v in [narrow, wide]:
        rows = ops.embedding_lookup([v], [2, 0, 2]) if is_sparse else v
        loss = ops.sum(ops.cast(rows, "float32") * [2**-10, 0, -1], 0)
        steps.append(session.minimize(loss, optimizer(0.001)))
    session.initialize()
    for _ in range(50):
        session.run(steps)
    assert_allclose(
        session.read_variable(steps[0].slot("master", narrow))[::2], session.run(wide)[::2]
    )
    assert (session.run(narrow) == session.run(ops.cast(wide, dtype))).all()
    assert session.run(wide)[2] > 1


def test_a_master_weight_follows_a_written_variable(session):
    v = tw.Variable("ones", [2], "float16")
    step = session.minimize(ops.sum(ops.cast(v, "float32"), 0), tw.SGD(0.25))
    session.initialize()
    session.run(step)
    session.write_variable(v, np.float16([0.75, 8]))
    session.run(step)
    assert session.run(v).tolist() == [0.5, 7.75]


@pytest.mark.parametrize("count", [0, 1, 7, 300])
@pytest.mark.parametrize("in_branch", [False, True])
def test_sparse_apply_takes_a_step_for_each_repeat(session, count, in_branch):
    random = np.random.default_rng(count)
    listed, rows = random.integers(0, 4, count), random.normal(size=(count, 2))
    w, squares = tw.Variable(np.zeros((5, 2))), tw.Variable(np.ones((5, 2)))
    indices = ops.placeholder("int64", shape=[None])

    def apply():
        return ops.resource_sparse_apply_adagrad(w.handle, squares.handle, 0.5, rows, indices)

    step = tw.cond(w[0, 0] < 9, apply, lambda: None) if in_branch else apply()
    session.initialize()
    session.run(step, {indices: listed})
    wanted, sums = np.zeros((5, 2)), np.ones((5, 2))
    for index, row in zip(listed, rows, strict=True):
        sums[index] += row**2
        wanted[index] -= 0.5 * row / np.sqrt(sums[index])
    assert_allclose(session.run([w, squares]), [wanted, sums])
    if count > 0:
        with pytest.raises(tw.Error, match="outside"):
            session.run(step, {indices: [*listed[:-1], 5]})
        assert_allclose(session.run(w), wanted)


def test_an_exported_sparse_step_still_sums_its_rows(session, target):
    table = tw.Variable("ones", [2], name="table")
    step = session.minimize(ops.sum(ops.embedding_lookup([table], [1, 1]), 0), tw.Momentum(0.25))
    with tw.Session(target, tw.Graph()) as other:
        other.import_graph(session.get_graph(), "")
        other.initialize()
        other.run(tw.Node(other.graph, step.name))
        assert other.read_variable("table").tolist() == [1, 0.5]


def test_a_step_resumes_only_an_optimizer_like_its_own(session):
    v, other = tw.Variable(1.0), tw.Variable(1.0)
    first = session.minimize(v * other, tw.Momentum(), [v])
    session.initialize()
    session.run(first)
    for optimizer, variables in [(tw.RMSProp(), [v]), (tw.Momentum(), [v, other])]:
        step = session.minimize(v * other, optimizer, variables, resume=True)
        assert session.read_variable(step.slot("momentum", v)) == 0
    again = session.minimize(v * other, tw.Momentum(0.5), [v], resume=True)
    assert again.slot("momentum", v) == first.slot("momentum", v)
    assert session.read_variable(again.slot("momentum", v)) == 1


@pytest.mark.parametrize("optimizer", ["adam", "sgd"])
def test_two_train_commands_equal_one(cli, root, optimizer):
    graph, data = root / "examples/line.json", root / "examples/line.csv"
    train = ["train", "--data", data, "--optimizer", optimizer, "--warmup_steps", "20"]
    results = []
    for name, lengths in [("whole", ["12"]), ("parts", ["4", "4", "4"])]:
        for steps in lengths:
            opening = ["--graph", graph] if name not in cli("sessions") else []
            cli(*train, "--no_shuffle", "--session", name, "--steps", steps, *opening)
        results.append(json.loads(cli("--json", "run", "--session", name, "w", "b")))
        results.append(len(cli("vars", "--session", name).splitlines()))
        cli("sessions", "--close", name)
    assert results[:2] == results[2:]


def test_initializing_a_head_leaves_loaded_weights_alone(session, target, folder):
    w = tw.Variable(1.0, name="w")
    session.initialize()
    session.write_variable(w, 5.0)
    session.save(f"{folder.name}/c")
    session.export(f"{folder.name}/g.pb", on_server=True)
    options = {"checkpoint": f"{folder.name}/c", "on_server": True}
    with tw.Session.load(f"{folder.name}/g.pb", target, **options) as loaded:
        with loaded.graph.as_default():
            tw.Variable(2.0, name="head")
        assert loaded.initialize() == ["head"]
        assert loaded.run(["w", "head"]) == [5, 2]
        loaded.initialize("w")
        assert loaded.run("w") == 1
