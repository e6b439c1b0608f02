"""Ops at the sizes and in the types for which they have code of their own, against NumPy."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from servers import refused

import tensorweir as tw
from tensorweir import ops

RANDOM = np.random.default_rng(5)


def run(session, function, *values):
    """Feeds the values, so that nothing is folded."""
    inputs = [ops.placeholder(value.dtype) for value in values]
    return session.run(function(*inputs), dict(zip(inputs, values, strict=True)))


@pytest.mark.parametrize("dtype", ["uint8", "int16", "float32", "int64"])
@pytest.mark.parametrize("shape", [(1, 301, 259), (3, 70, 515), (1, 5000, 67), (700, 3, 64)])
def test_transposes(session, dtype, shape):
    x = RANDOM.integers(100, size=shape).astype(dtype)
    flipped = x.transpose(0, 2, 1).copy()
    assert_array_equal(run(session, lambda x: ops.transpose(x, [0, 2, 1]), x), flipped)
    total = run(session, lambda x, y: ops.max(ops.transpose(x, [0, 2, 1]) + y, 2), x, flipped)
    assert_array_equal(total, (2 * flipped).max(2))


@pytest.mark.parametrize("width", [1, 2, 3, 4, 5, 8, 12, 16])
def test_gathers_of_short_rows(session, width):
    x = RANDOM.integers(256, size=(7, 50, width), dtype="uint8")
    picked = RANDOM.integers(50, size=9001)
    assert_array_equal(run(session, lambda x, i: ops.gather_v2(x, i, 1), x, picked), x[:, picked])


@pytest.mark.parametrize("position", [0, 65535, 65536, 69999])
def test_a_bad_index_is_found_wherever_it_is(session, position):
    picked = np.zeros(70000, "int32")
    picked[position] = -1
    with refused("INVALID_ARGUMENT", f"position {position} is -1"):
        run(session, lambda x, i: ops.gather_v2(x, i, 0), np.ones(3), picked)


@pytest.mark.parametrize("shape", [(), (0, 3), (1000,), (4, 1, 5, 6)])
@pytest.mark.parametrize("share", [0, 0.5, 1])
def test_where(session, shape, share):
    x = np.array(RANDOM.random(shape) < share)
    assert_array_equal(run(session, ops.where, x), np.argwhere(x))


@pytest.mark.parametrize("dtype", ["int8", "int32", "int64"])
def test_floor_division_at_the_ends_of_the_range(session, dtype):
    ends = np.iinfo(dtype)
    x, y = np.meshgrid(*[np.array([ends.min, -7, -2, -1, 1, 2, 7, ends.max], dtype)] * 2)
    with np.errstate(over="ignore"):
        assert_array_equal(run(session, ops.floor_div, x, y), x // y)


@pytest.mark.parametrize("multiplier", [1, 2])
def test_a_depthwise_convolution_in_float64(session, multiplier):
    def convolve(x, taps):
        return ops.depthwise_conv2d_native(x, taps, "SAME", [1, 2, 2, 1])

    x, taps = RANDOM.random((2, 9, 12, 5)), RANDOM.random((3, 4, 5, multiplier))
    single = run(session, convolve, x.astype("float32"), taps.astype("float32"))
    assert_allclose(run(session, convolve, x, taps), single, rtol=1e-5)


@pytest.mark.parametrize("channels", [1, 3])
def test_a_strided_convolutions_gradient_for_a_few_channels(session, channels):
    taps, dy = RANDOM.random((5, 3, channels, 32)), RANDOM.random((2, 5, 6, 32))
    padded = np.zeros((2, 13, 13, channels))
    for y, x in np.ndindex(5, 3):
        padded[:, y : y + 10 : 2, x : x + 12 : 2] += dy @ taps[y, x].T

    def gradient(taps, dy):
        return ops.conv2d_backprop_input([2, 13, 13, channels], taps, dy, "VALID", [1, 2, 2, 1])

    actual = run(session, gradient, taps.astype("float32"), dy.astype("float32"))
    assert_allclose(actual, padded, rtol=1e-5)


@pytest.mark.parametrize("origin", ["float32", "float16"])
def test_compressing_large_weights_changes_no_bit(session, origin):
    random = np.random.default_rng(0)
    weights = random.standard_normal((1024, 16 << 10), np.float32).astype(origin).astype("float32")
    x = ops.placeholder("float32", shape=[None, 1024])
    w = tw.Variable("zeros", weights.shape)
    y, narrower = ops.mat_mul(x, w), ops.mat_mul(x, w[:, :1024])
    session.write_variable(w, weights)
    rows = random.standard_normal((40, 1024), np.float32)
    assert "compressed" in session.explain(y, {x: rows[:1]})
    assert "compressed" not in session.explain(y, {x: rows})
    assert "compressed" not in session.explain(narrower, {x: rows[:1]})

    before = session.run(y, {x: rows})
    assert_allclose(before, rows @ weights, atol=1e-3)
    for i in range(len(rows)):
        assert_array_equal(session.run(y, {x: rows[i : i + 1]}), before[i : i + 1])
    assert_array_equal(session.run(y, {x: rows}), before)
    session.write_variable(w, -weights)
    assert_array_equal(session.run(y, {x: rows[:1]}), -before[:1])
