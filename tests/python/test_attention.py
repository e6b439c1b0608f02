"""Attention that runs by tiles, against the same graph in float64, which is never tiled."""

import re
from functools import partial

import numpy as np
import pytest

import tensorweir as tw
from tensorweir import ops

DEPTH = 16


def causal(scores, rows, columns, dtype):
    return scores + np.where(np.tri(rows, columns), 0, -1e9).astype(dtype)


def padded(scores, rows, columns, dtype):
    lengths = np.array([columns // 3, columns]).reshape(2, 1, 1, 1)
    return ops.select_v2(np.arange(columns) < lengths, scores, np.array(-1e9, dtype))


def capped(scores, rows, columns, dtype):
    return ops.tanh(scores) * 5.0


def biased(scores, rows, columns, dtype):
    return scores + np.linspace(-1, 1, 6 * rows * columns, dtype=dtype).reshape(2, 3, rows, -1)


def attend(dtype, rows, columns, change=None, batch=(2, 3), key_heads=None):
    """Returns the feeds, the result and the probabilities. Heads are interleaved, as in a model."""
    random = np.random.default_rng(1)
    feeds = {}

    def operand(length, heads):
        x = ops.placeholder(dtype)
        feeds[x] = random.standard_normal((batch[0], length, heads, DEPTH)).astype(dtype)
        return ops.transpose(x, [0, 2, 1, 3])

    queries = operand(rows, batch[1])
    keys, values = (operand(columns, key_heads or batch[1]) for _ in range(2))
    scores = ops.batch_mat_mul_v2(queries, keys, adj_y=True) * DEPTH**-0.5
    odds = ops.softmax(change(scores, rows, columns, dtype) if change else scores)
    return feeds, ops.transpose(ops.batch_mat_mul_v2(odds, values), [0, 2, 1, 3]), odds


def with_gradients(session, feeds, result):
    return [result, *session.gradients(ops.l2_loss(result), list(feeds))]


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


def grow_chain(session, dtype, seed):
    """Returns fetches and feeds for two products with random steps between and around them."""
    random = np.random.default_rng(seed)
    batch = [(2, 3), (1, 2), (5,), ()][random.integers(4)]
    rows = int(random.integers(370, 400) if len(batch) < 1 else random.integers(260, 290))
    columns = rows if random.random() < 0.6 else rows + 8
    shape, rank, feeds = (*batch, rows, columns), len(batch) + 2, {}
    swapped = [*range(rank - 2), rank - 1, rank - 2]

    def fed(*sizes, repeats=0):
        """Each of the first `repeats` axes may be broadcast."""
        sizes = [1 if i < repeats and random.random() < 0.4 else n for i, n in enumerate(sizes)]
        x = ops.placeholder(dtype, shape=sizes)
        feeds[x] = random.uniform(-1, 1, sizes).astype(dtype)
        return x

    def scores():
        if random.random() < 0.5:
            return ops.batch_mat_mul_v2(fed(*batch, rows, 8), fed(*batch, 8, columns))
        keys = fed(*batch, columns, 8, repeats=rank - 2)
        return ops.batch_mat_mul_v2(fed(*batch, 8, rows), keys, adj_x=True, adj_y=True)

    steps = [
        ops.softmax,
        ops.tanh,
        lambda x: x * 0.5,
        lambda x: x + fed(*shape, repeats=rank),
        lambda x: x * scores(),
        lambda x: x - ops.mean(x, -1, keep_dims=True),
        lambda x: x - ops.mean(x, int(random.integers(rank)), keep_dims=True),
        lambda x: x + ops.reverse_v2(x, [int(random.integers(rank))]),
        lambda x: x + ops.reshape(ops.transpose(x, swapped), shape),
        lambda x: ops.reshape(ops.softmax(ops.reshape(x, [-1, rows])), shape),
        lambda x: x * x[..., 3:4],
        lambda x: x * x[..., 3:4, :],
    ]
    values = [scores()]
    for step in random.integers(len(steps), size=random.integers(1, 4)):
        values.append(steps[step](values[-1]))
    result = ops.batch_mat_mul_v2(values[-1], fed(*batch, columns, 5, repeats=rank - 2))
    fetches = with_gradients(session, feeds, result) if random.random() < 0.5 else [result]
    summed = ops.batch_mat_mul_v2(values[-1], fed(*batch, rows, 5), adj_x=True)
    extras = [summed, values[random.integers(len(values))]]
    return fetches + [x for x in extras if random.random() < 0.3], feeds


def test_random_chains(session):
    plans = [assert_agree(session, partial(grow_chain, session, seed=seed)) for seed in range(40)]
    assert sum("Tiled" in plan for plan in plans) >= 10
