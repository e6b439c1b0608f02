"""A server without MPI is a job of one rank. tests/cluster has those of several."""

import re
from pathlib import Path

import numpy as np
import pytest
from servers import refused

import tensorweir as tw
from tensorweir import ops


@pytest.fixture
def parallel(target, graph):
    with tw.Session(target, seed=1, data_parallel=True) as session:
        yield session


def test_it_loads_no_mpi(launch):
    process, target = launch()
    with tw.Session(target, data_parallel=True) as session:
        assert session.run(ops.collective_rank(), all_ranks=True) == (0, 1, 1)
        assert session.list_sessions()[0].ranks == 1
    assert "libmpi" not in Path(f"/proc/{process.pid}/maps").read_text()


def test_a_library_that_is_not_open_mpi_is_named(refusal):
    assert re.search("absent.so.*--mpi_library", refusal("--mpi", "--mpi_library=absent.so"))
    assert "it is not Open MPI" in refusal("--mpi", "--mpi_library=libc.so.6")


def test_collective_ops_give_back_their_input(session):
    x = ops.placeholder("float32", shape=[None, 2])
    results = [
        *(ops.collective_all_reduce(x, reduction=each) for each in ("sum", "mean", "min")),
        ops.collective_all_gather(x),
        ops.collective_broadcast(x),
        ops.collective_done(ops.collective_start(x), x),
    ]
    rows = [[1, -2], [3, 4]]
    assert [each.tolist() for each in session.run(results, {x: rows})] == [rows] * 6
    with refused("INVALID_ARGUMENT", "the root is 1, but the last rank is 0"):
        session.run(ops.collective_broadcast(x, root=1), {x: rows})
    with refused("INVALID_ARGUMENT", "does not fit what was started"):
        session.run(ops.collective_done(ops.collective_start(x), x[:1]), {x: rows})


def test_only_a_data_parallel_session_runs_on_all_ranks(session):
    with refused("INVALID_ARGUMENT", "data-parallel"):
        session.run(ops.square(2), all_ranks=True)


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
def test_averaging_changes_no_step(session, parallel, dtype):
    """One gradient is sparse, one fills a bucket, and two share one."""
    words = ops.placeholder("int64", shape=[None])
    x = ops.embedding_lookup([tw.get_variable("table", [9, 256], dtype)], words)
    for layer, shape in enumerate([(256, 256), (256, 3), (3, 2)]):
        x = ops.tanh(x @ tw.get_variable(f"w{layer}", shape, dtype))
    loss = ops.mean(ops.square(x - 0.5), [0, 1])
    weights = []
    for each in (session, parallel):
        step = each.minimize(loss, tw.SGD(0.1))
        each.initialize()
        each.upload_dataset("rows", {words: [1, 4, 4, 8, 0]})
        list(each.train("rows", step, batch_size=3, steps=6))
        weights.append(each.run(list(tw.get_default_graph().variables.values())))
    for alone, averaged in zip(*weights, strict=True):
        np.testing.assert_allclose(averaged, alone, atol=8 * np.finfo(dtype).eps)


def test_a_gradient_sets_out_before_the_next_is_computed(parallel):
    x = rows = ops.placeholder("float32", shape=[None, 256])
    for layer in range(3):
        x = ops.tanh(x @ tw.get_variable(f"w{layer}", [256, 256]))
    step = parallel.minimize(ops.mean(x, [0, 1]), tw.SGD(0.1))
    parallel.initialize()
    plan = parallel.explain(step, {rows: np.ones((4, 256))})
    kinds = {"CollectiveStart": "s", "CollectiveDone": "d", "MatMul": "m"}
    steps = re.findall(r"^ *\d+  .*", plan, re.MULTILINE)
    lines = (re.search("|".join(kinds), line) for line in steps)
    order = "".join(kinds[found[0]] for found in lines if found)
    assert re.fullmatch("m+s(m+s){2}ddd", order), plan


def test_a_durable_session_stays_data_parallel(launch, tmp_path):
    process, target = launch(f"--state_dir={tmp_path}")
    tw.Session(target, name="fit", durable=True, data_parallel=True).close()
    process.terminate()
    assert process.wait() == 0
    _, target = launch(f"--state_dir={tmp_path}")
    assert tw.Client(target).list_sessions()[0].ranks == 1
