"""Attention that runs by tiles, against the same graph in float64, which is never tiled."""

import re
from functools import partial

import numpy as np
import pytest
from attention import DEPTH, attend, biased, capped, causal, grow_chain, padded, with_gradients

import tensorweir as tw
from tensorweir import ops


def assert_agree(session, build):
    """`build` takes a type, and returns fetches and feeds. Returns the plan in float32."""
    expected = session.run(*build("float64"))
    fetches, feeds = build("float32")
    for actual, exact in zip(session.run(fetches, feeds), expected, strict=True):
        np.testing.assert_allclose(actual, exact, atol=2e-5 * max(abs(exact).max(), 0.1))
    return session.explain(fetches, feeds)


@pytest.mark.parametrize(
    "case",
    [
        {"rows": 160, "columns": 160},
        {"rows": 401, "columns": 333, "change": causal},
        {"rows": 301, "columns": 301, "change": padded},
        {"rows": 301, "columns": 200, "change": capped},
        {"rows": 301, "columns": 200, "change": biased},
        {"rows": 301, "columns": 200, "key_heads": 1},
        {"rows": 301, "columns": 200, "key_heads": 1, "batch": (1, 4)},
        {"rows": 700, "columns": 700, "change": causal, "batch": (1, 1)},
        {"rows": 100, "columns": 4200, "batch": (1, 2)},
    ],
    ids=str,
)
def test_results_and_gradients(session, case):
    def forward(dtype):
        feeds, result, _ = attend(dtype, **case)
        return [result], feeds

    def both(dtype):
        feeds, result, _ = attend(dtype, **case)
        return with_gradients(session, feeds, result), feeds

    plan = assert_agree(session, forward)
    assert plan.count("Tiled") == 1 and "MatMul on" not in plan
    assert "Tiled" in assert_agree(session, both)


@pytest.mark.parametrize("length", [2048, 2101])
def test_long_training_never_holds_all_the_scores(session, length):
    def build(dtype):
        feeds, result, _ = attend(dtype, length, length, causal, batch=(1, 4))
        return with_gradients(session, feeds, result), feeds

    working_bytes = int(re.search(r"(\d+) bytes", assert_agree(session, build))[1])
    assert working_bytes < 10 * 4 * length * DEPTH * 4


def test_the_probabilities_can_be_read_elsewhere(session):
    def build(dtype):
        feeds, result, odds = attend(dtype, 2048, 2048, batch=(2, 2))
        return [odds[1, 1], ops.sum(odds, [0, 2]), *with_gradients(session, feeds, result)], feeds

    assert "Tiled" in assert_agree(session, build)


def test_a_row_that_is_masked_whole_is_nan_and_spoils_no_other(session):
    def hide(scores, rows, columns, dtype):
        return scores + np.where(np.arange(rows) == 70, -np.inf, 0).astype(dtype)[:, None]

    feeds, result, _ = attend("float32", 300, 300, hide)
    assert "Tiled" in session.explain(result, feeds)
    is_nan = np.isnan(session.run(result, feeds))
    assert is_nan[:, 70].all() and not np.delete(is_nan, 70, 1).any()


def test_layers_train_as_they_do_without_the_passes(launch):
    random = np.random.default_rng(2)
    x = y = tw.constant(random.standard_normal((4, 2048, DEPTH), "float32"))
    for _ in range(2):
        weights = random.standard_normal((3, DEPTH, DEPTH), "float32") / 4
        queries, keys, values = (ops.batch_mat_mul_v2(y, tw.Variable(w)) for w in weights)
        odds = ops.softmax(ops.batch_mat_mul_v2(queries, keys, adj_y=True) / 4.0)
        y = y + ops.batch_mat_mul_v2(odds, values)
    loss = ops.mean(ops.square(y - x), [0, 1, 2])

    def losses(*flags):
        with tw.Session(launch(*flags)[1]) as session:
            step = session.minimize(loss, tw.SGD(0.5))
            session.initialize()
            return [session.run([loss, step])[0] for _ in range(2)]

    np.testing.assert_allclose(losses(), losses("--optimize=false"), rtol=1e-4)


def test_random_chains(session):
    plans = [assert_agree(session, partial(grow_chain, session, seed=seed)) for seed in range(40)]
    assert sum("Tiled" in plan for plan in plans) >= 10


@pytest.mark.parametrize("precision", ["float32", "bfloat16", "int8"])
@pytest.mark.parametrize(("heads", "depth"), [(12, 32), (11, 50), (3, 200)])
def test_the_projection_reads_the_heads_where_they_lie(target, precision, heads, depth):
    random = np.random.default_rng(3)
    x = ops.placeholder("float32", shape=[2, heads, 37, depth])
    feeds = {x: random.standard_normal((2, heads, 37, depth))}
    joined = ops.reshape(ops.transpose(x, [0, 2, 1, 3]), [-1, heads * depth])
    y = joined @ tw.Variable(random.standard_normal((heads * depth, 70), "float32"))
    with tw.Session(target, precision=precision) as session:
        session.initialize()
        assert "Map on" not in session.explain(y, feeds)
        # Fetching the joined heads makes their copy.
        np.testing.assert_array_equal(session.run(y, feeds), session.run([y, joined], feeds)[0])
