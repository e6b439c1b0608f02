"""What one rank's failure, silence or death does to the others."""

import os
import re
import signal
from pathlib import Path

import numpy as np
import pytest
from job import HOSTS, Job
from networks import ROWS, embedding, losses, of_each_rank, perceptron, prepare, values
from servers import refused, until

import tensorweir as tw
from tensorweir import ops


def assert_in_step(session, ranks):
    assert of_each_rank(session, ops.collective_rank()[0]).tolist() == list(range(ranks))


def is_last_rank():
    rank, size, _ = ops.collective_rank()
    return ops.equal(rank, size - 1)


def spin_while(condition):
    """A loop that ends only if `condition` is false from the start."""
    return tw.while_loop(lambda go, _: go, lambda go, i: (go, i + 1), [condition, 0])[1]


@pytest.mark.parametrize("row", [0, ROWS - 1])
def test_a_bad_row_fails_the_step_on_all_ranks_and_changes_nothing(session, ranks, row):
    loss, columns = embedding()
    words = next(iter(columns))
    step = prepare(session, loss, columns, tw.Adam(0.01))
    before = values(session)
    spoiled = columns[words].copy()
    spoiled[row] = 50
    session.upload_dataset("bad", columns | {words: spoiled})
    with refused("INVALID_ARGUMENT", f"step 1: rank {ranks - 1 if row else 0}: .*50"):
        list(session.train("bad", step, batch_size=ROWS, shuffle=False))
    np.testing.assert_equal(values(session), before)
    assert len(losses(session, step, loss, steps=3)) == 3


def test_a_failure_between_two_buckets_changes_nothing(session, ranks):
    x = ops.placeholder("float32", shape=[None, 300])
    first, second = (tw.get_variable(name, [300, 300]) for name in "ab")
    # The square root of zero is finite, and its gradient is not.
    inner = ops.check_numerics(x @ first, message="inner")
    loss = ops.mean(ops.sqrt(ops.square(inner)) @ second, [0, 1])
    rows = np.ones((6, 300))
    rows[-1] = 0
    step = prepare(session, loss, {x: rows}, tw.SGD(0.1))
    before = values(session)
    with refused("INVALID_ARGUMENT", f"rank {ranks - 1}: .*the gradient of inner"):
        losses(session, step, loss, shuffle=False)
    np.testing.assert_equal(values(session), before)
    assert_in_step(session, ranks)


def test_ranks_that_disagree_fail_together(session, ranks):
    rank = ops.collective_rank()[0]
    uneven = ops.collective_all_reduce(ops.fill([rank + 1], 1.0))
    with refused("FAILED_PRECONDITION", "has another shape"):
        session.run(uneven, all_ranks=True)
    lone = tw.cond(is_last_rank(), lambda: ops.collective_all_reduce(rank), lambda: rank)
    with refused("FAILED_PRECONDITION", "rank 0 finished the step without this op"):
        session.run(lone, all_ranks=True)
    with refused("INVALID_ARGUMENT", f"the last rank is {ranks - 1}"):
        session.run(ops.collective_broadcast(rank, root=ranks), all_ranks=True)
    assert_in_step(session, ranks)


def test_a_failure_stops_a_rank_that_would_never_finish(session, ranks):
    endless = spin_while(ops.logical_not(is_last_rank()))
    failing = ops.check_numerics(
        1 / ops.cast(ops.logical_not(is_last_rank()), "float32"), message="x"
    )
    with refused("INVALID_ARGUMENT", f"rank {ranks - 1}: "):
        session.run([endless, failing], all_ranks=True)
    assert_in_step(session, ranks)


def test_a_client_that_gives_up_stops_the_other_ranks(session, job, ranks):
    request = session._run_request(spin_while(is_last_rank()), None)
    request.all_ranks = True
    session.sync()
    with pytest.raises(Exception, match="DEADLINE_EXCEEDED"):
        session._stub.Run(request, timeout=0.3)
    assert_in_step(session, ranks)


def test_closed_sessions_leave_the_other_ranks_memory(job):
    def resident_mib():
        return int(Path(f"/proc/{job.pid(1)}/statm").read_text().split()[1]) * 4096 >> 20

    large = tw.Variable(ops.fill([50 << 20], 1.0))
    with tw.Session(job.target, data_parallel=True) as session:
        session.initialize()
        assert session.run(ops.max(large, 0), all_ranks=True) == 1
        held = resident_mib()
    until(lambda: resident_mib() < held - 150)


def test_a_slow_rank_fails_the_step_and_a_silent_one_ends_the_job(binary):
    with Job(binary, 2, "--mpi_timeout_seconds=1") as job:
        session = tw.Session(job.target, data_parallel=True)
        with refused("DEADLINE_EXCEEDED", "--mpi_timeout_seconds"):
            session.run(spin_while(is_last_rank()), all_ranks=True)
        assert_in_step(session, 2)
        os.kill(job.pid(1), signal.SIGSTOP)
        with refused("UNAVAILABLE", "the job has lost a rank"):
            assert_in_step(session, 2)
        assert job.process.wait(60) != 0


@pytest.mark.parametrize("victim", [0, 2])
def test_a_job_that_loses_a_rank_ends_and_then_resumes(binary, tmp_path, victim):
    loss, columns = perceptron()
    count = tw.Variable(np.int64(0), name="count", trainable=False)
    flags = [f"--state_dir={tmp_path}/state", f"--data_dir={tmp_path}/data"]
    (tmp_path / "data").mkdir()
    with Job(binary, 3, *flags, apart=bool(HOSTS)) as job:
        session = tw.Session(job.target, name="fit", seed=1, durable=True, data_parallel=True)
        step = session.minimize(loss, tw.Adam(0.003), global_step=count)
        session.initialize()
        session.upload_dataset("rows", columns)
        losses(session, step, loss, steps=10)
        session.save("model")
        session.set_durable()
        reports = session.train(
            "rows", step, loss=loss, steps=1 << 30, first_step=10, report_every=1
        )
        expected = [next(reports).loss for _ in range(10)]
        os.kill(job.pid(victim), signal.SIGKILL)
        with refused("UNAVAILABLE"):
            list(reports)
        assert job.process.wait(60) != 0
        assert re.search(f"rank {victim}|Peer host: +node{victim + 1}", job.log())
        survivors = [Path(f"/proc/{job.pid(rank)}/exe") for rank in range(3)]
        until(lambda: not any(each.exists() for each in survivors))

    with (
        Job(binary, 2, *flags) as job,
        tw.Session(job.target, tw.Graph(), name="fit", attach=True) as session,
    ):
        assert session.list_sessions()[0].ranks == 2
        assert session.run("count") >= 10
        session.restore("model")
        session.upload_dataset("rows", {key.name: rows for key, rows in columns.items()})
        resumed = losses(session, step.name, loss.name, steps=10, first_step=10)
        assert resumed == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("row", [0, 5])
@pytest.mark.parametrize("flaw", ["loss", "gradient", "reported loss"])
def test_a_bad_row_on_any_rank_changes_nothing(session, row, flaw):
    x, w = ops.placeholder("float32", shape=[None]), tw.Variable(1.0)
    plain, infinite = ops.mean(ops.square(x * w), 0), ops.mean(1 / x, 0)
    loss = {"loss": plain + infinite, "gradient": ops.mean(ops.sqrt(x * w), 0)}.get(flaw, plain)
    step = session.minimize(loss, tw.SGD(0.1))
    session.initialize()
    session.upload_dataset("rows", {x: [float(i != row) for i in range(6)]})
    reported = infinite if flaw == "reported loss" else ""
    with pytest.raises(tw.Error, match="OUT_OF_RANGE.*step 1"):
        list(session.train("rows", step, loss=reported, shuffle=False))
    assert session.run(w) == 1


def test_a_summed_loss_is_refused(session):
    x, w = ops.placeholder("float32", shape=[None]), tw.Variable(1.0)
    (gradient,) = session.gradients(ops.square(x * w, name="each"), w)
    steps = {
        "total": session.minimize(ops.sum(ops.square(x * w), 0, name="total"), tw.SGD()),
        "each": session.apply_gradients([(gradient, w)], tw.SGD()),
    }
    session.initialize()
    session.upload_dataset("rows", {x: [1.0, 2.0, 3.0, 4.0]})
    for name, step in steps.items():
        with pytest.raises(tw.Error, match=f"FAILED_PRECONDITION.*'{name}'.*Mean"):
            list(session.train("rows", step))
    assert session.run(w) == 1
