"""Ranks together against one server alone. A session that is not data-parallel is the latter."""

import json
import subprocess
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from job import Job
from networks import (
    ROWS,
    embedding,
    losses,
    of_each_rank,
    perceptron,
    prepare,
    values,
)
from servers import refused

import tensorweir as tw
from tensorweir import ops


def assert_follows_one_server(target, network, optimizer, **options):
    loss, columns = network()
    variables = list(tw.get_default_graph().variables.values())
    gathered = [ops.collective_all_gather(variable[None]) for variable in variables]
    with tw.Session(target, seed=1) as alone:
        expected = losses(alone, prepare(alone, loss, columns, optimizer), loss, **options)
        weights = alone.run(variables)
    with tw.Session(target, seed=1, data_parallel=True) as session:
        step = prepare(session, loss, columns, optimizer)
        assert losses(session, step, loss, **options) == pytest.approx(expected, abs=1e-4)
        for copies, wanted in zip(session.run(gathered, all_ranks=True), weights, strict=True):
            assert len(copies) > 1
            assert len({copy.tobytes() for copy in copies}) == 1
            np.testing.assert_allclose(copies[0], wanted, atol=1e-3)
    assert min(expected[-10:]) < expected[0]


@pytest.mark.parametrize("network", [perceptron, embedding])
@pytest.mark.parametrize(
    "optimizer",
    [tw.SGD(0.1), tw.Adam(0.003), tw.Adagrad(0.1), tw.Momentum(0.05, global_clip_norm=0.3)],
    ids=lambda optimizer: type(optimizer).__name__,
)
def test_ranks_follow_one_server(job, network, optimizer):
    """The last batch of each epoch has one row, which leaves the other ranks none."""
    assert ROWS % 35 == 1
    assert_follows_one_server(job.target, network, optimizer, batch_size=35, steps=100)


def test_ranks_on_opencl_follow_one_server(binary):
    with Job(binary, 2, "--opencl_devices=all", "--evaluators=opencl") as job:
        assert_follows_one_server(job.target, embedding, tw.Adagrad(0.1), batch_size=35, steps=20)
        with tw.Client(job.target) as client:
            assert client.list_devices()[1].usage.launches > 0
        assert "rank 1 of 2: /device:GPU:0" in job.log()


def test_each_rank_gets_its_rows_and_its_share(session, ranks):
    x = ops.placeholder("float64", shape=[None])
    rank, size, share = ops.collective_rank()
    own = ops.pack([ops.cast(rank, "float64"), ops.cast(size, "float64"), share, ops.min(x, 0)])
    seen = tw.Variable(np.zeros((ranks, 4)))
    session.initialize()
    session.upload_dataset("rows", {x: np.arange(7.0)})
    keep = seen.assign(ops.collective_all_gather(own[None]))
    (report,) = session.train("rows", keep, metrics=x, batch_size=7, shuffle=False)
    parts = np.array_split(np.arange(7), ranks)
    expected = [[i, ranks, len(part) / 7, part[0]] for i, part in enumerate(parts)]
    np.testing.assert_allclose(session.run(seen), expected)
    assert list(report.metrics.values()) == pytest.approx([3])
    assert session.list_sessions()[0].ranks == ranks


def test_collective_ops(session, ranks):
    rank = ops.collective_rank()[0]
    x = ops.cast(rank, "float32") + [1, -2]
    rows = np.arange(ranks)[:, None] + [1, -2]
    oracles = {"sum": np.sum, "mean": np.mean, "product": np.prod, "min": np.min, "max": np.max}
    for reduction, oracle in oracles.items():
        for dtype in ["float16", "float32", "float64"] + ["int32", "int64"] * (reduction != "mean"):
            reduced = ops.collective_all_reduce(ops.cast(x, dtype), reduction=reduction)
            np.testing.assert_allclose(
                session.run(reduced, all_ranks=True), oracle(rows, 0), atol=1e-6
            )
    fetches = [
        ops.collective_all_gather(ops.fill([rank], rank)),
        ops.collective_all_gather(ops.fill([2, 0], True)),
        ops.collective_broadcast(x, root=ranks - 1),
        ops.collective_done(ops.collective_start(x, merge="max"), x),
    ]
    ragged, empty, last, greatest = session.run(fetches, all_ranks=True)
    assert ragged.tolist() == np.repeat(range(ranks), range(ranks)).tolist()
    assert empty.shape == (2 * ranks, 0)
    assert last.tolist() == greatest.tolist() == rows[-1].tolist()
    assert session.run(fetches[3]).tolist() == rows[0].tolist()


@pytest.mark.parametrize("way", ["sum", "mean", "gather", "broadcast"])
def test_gradients_flow_through_a_collective_op(job, way):
    def centered():
        x = ops.placeholder("float32", shape=[None, 3])
        y = ops.tanh(x @ tw.get_variable("w", [3, 2]))
        center = {
            "sum": lambda: ops.collective_all_reduce(ops.sum(y, 0) / 20),
            "mean": lambda: ops.collective_all_reduce(ops.mean(y, 0), reduction="mean"),
            "gather": lambda: ops.sum(ops.square(ops.collective_all_gather(y)), 0) / 20,
            "broadcast": lambda: ops.collective_broadcast(ops.cos(tw.get_variable("c", [2]))),
        }[way]()
        loss = ops.mean(ops.square(y * center - x[:, :2]), [0, 1])
        return loss, {x: np.random.default_rng(3).normal(1, size=(ROWS, 3))}

    assert_follows_one_server(job.target, centered, tw.SGD(0.1), batch_size=35, steps=30)


def test_a_loss_that_cannot_be_followed_gives_one_servers_result(job):
    def chosen():
        x = ops.placeholder("float32", shape=[None, 3])
        total = ops.sum(ops.square(x @ tw.get_variable("w", [3, 2]) - x[:, :2]), [0, 1])
        loss = ops.select_v2(total < 50, total, total / 2)
        return loss, {x: np.random.default_rng(3).normal(1, size=(ROWS, 3))}

    assert_follows_one_server(job.target, chosen, tw.SGD(0.001), batch_size=35, steps=10)


def test_ranks_see_what_rank_0_is_given(session, ranks):
    """Variables, tables, strings, and nodes that come later."""
    word = ops.placeholder("string", shape=[None])
    table = ops.mutable_hash_table_v2(key_dtype="string", value_dtype="float32")
    gain = tw.Variable(1.0)
    session.initialize()
    session.upload_dataset("rows", {word: ["a", "b", "b", "c", "c", "c"]})
    value = gain * ops.lookup_table_find_v2(table, word, 0.0)
    assert session.evaluate("rows", [value]) == [0]
    session.run(ops.lookup_table_insert_v2(table, ["a", "b", "c"], [6.0, 3.0, 2.0]))
    assert session.evaluate("rows", [value]) == pytest.approx([3])
    session.write_variable(gain, 2.0)
    assert session.evaluate("rows", [value]) == pytest.approx([6])
    session.upload_dataset("rows", {word: ["a"] * 6})
    assert session.evaluate("rows", [value + 1]) == pytest.approx([13])


def test_a_rank_keeps_its_own_writes_until_the_next_train(session, ranks):
    x = ops.placeholder("float32", shape=[None])
    own = tw.Variable(0.0)
    mark = own.assign(ops.cast(ops.collective_rank()[0], "float32"))
    gathered = ops.collective_all_gather(own[None])
    session.initialize()
    session.upload_dataset("rows", {x: np.zeros(6)})
    session.run(mark, all_ranks=True)
    assert session.run(gathered, all_ranks=True).tolist() == list(range(ranks))
    assert session.evaluate("rows", [own]) == [0]


def test_ranks_draw_different_numbers(session, ranks):
    assert len(set(of_each_rank(session, ops.random_uniform([], dtype="float64")))) == ranks


def test_writes_during_training_reach_every_rank(session, job):
    loss, columns = perceptron()
    weights = tw.get_default_graph().variables["w0"]
    spread = ops.collective_all_reduce(weights, reduction="max") - weights
    step = prepare(session, loss, columns, tw.SGD(0.01))
    reports = session.train("rows", step, metrics=ops.abs(spread), steps=1 << 30, report_every=5)
    with tw.Session(job.target, tw.Graph(), name=session.name, attach=True) as other:
        for fill in range(20):
            other.write_variable("w0", np.full((20, 256), fill / 100))
            assert list(next(reports).overall_metrics.values()) == [0]
    written = session.list_sessions()[0].run_count
    assert next(each for each in reports if each.step > written).overall_metrics.popitem()[1] == 0
    reports.close()


def test_sessions_take_turns(job):
    loss, columns = embedding()
    graph = tw.get_default_graph()

    def train(seed, data_parallel):
        with tw.Session(job.target, graph, seed=seed, data_parallel=data_parallel) as session:
            return losses(session, prepare(session, loss, columns, tw.SGD(0.1)), loss, steps=50)

    with ThreadPoolExecutor(3) as pool:
        together = list(pool.map(train, [1, 2, 3], [True] * 3))
    np.testing.assert_allclose(together, [train(seed, False) for seed in [1, 2, 3]], atol=1e-4)


def test_rank_0_saves_what_a_new_session_resumes(session, job):
    loss, columns = perceptron()
    step = prepare(session, loss, columns, tw.Adam(0.003))
    losses(session, step, loss, steps=10)
    session.save("resumed/model")
    expected = losses(session, step, loss, steps=10, first_step=10)
    with tw.Graph().as_default(), tw.Session(job.target, data_parallel=True) as again:
        loss, columns = perceptron()
        step = prepare(again, loss, columns, tw.Adam(0.003))
        again.restore("resumed/model")
        assert losses(again, step, loss, steps=10, first_step=10) == expected
        np.testing.assert_equal(values(again), values(session))


def test_a_step_that_averages_nothing_is_refused(session):
    x = ops.placeholder("float32", shape=[None])
    total = tw.Variable(0.0)
    session.initialize()
    session.upload_dataset("rows", {x: np.ones(6)})
    with refused("FAILED_PRECONDITION", "Minimize"):
        list(session.train("rows", total.assign_add(ops.sum(x, 0))))


def test_the_command_line_trains_on_all_ranks(job, root):
    def train(*flags):
        data = [f"--data={name}={root}/examples/line.csv:{name}" for name in "xy"]
        command = [root / "bin/tensorweir", "--target", job.target, "train", *data, *flags]
        more = ["--graph", root / "examples/line.json", "--epochs=20", "--json"]
        return subprocess.check_output([*command, *more], text=True)

    assert json.loads(train("--data_parallel"))["loss"] == pytest.approx(
        json.loads(train())["loss"]
    )
