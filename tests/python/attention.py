"""Graphs of attention, and of random steps that look like it."""

import numpy as np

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
