"""Activation functions in a matmul's epilogue, against the same graph in float64."""

import numpy as np
import pytest
from activations import FUNCTIONS, layer
from numpy.testing import assert_allclose, assert_array_equal

import tensorweir as tw
from tensorweir import ops


@pytest.mark.parametrize("name", FUNCTIONS)
@pytest.mark.parametrize("sizes", [(1, 40, 70), (20, 600, 130), (333, 64, 200), (9000, 3, 1)])
def test_an_activation_is_a_part_of_its_matmul(session, name, sizes):
    (y, feeds), exact = (layer(dtype, name, *sizes) for dtype in ("float32", "float64"))
    session.initialize()
    assert_allclose(session.run(y, feeds), session.run(*exact), 1e-5, 1e-5)
    plan = session.explain(y, feeds)
    assert "Map on" not in plan and "not fused" not in plan


@pytest.mark.parametrize("precision", ["float32", "bfloat16", "int8"])
@pytest.mark.parametrize("rows", [1, 16, 300])
def test_fusing_changes_no_bit(target, precision, rows):
    random = np.random.default_rng(rows)
    x, residual = (ops.placeholder("float32", shape=[rows, n]) for n in (700, 130))
    feeds = {x: random.standard_normal((rows, 700)), residual: random.random((rows, 130))}
    sums = x @ tw.Variable(random.standard_normal((700, 130), "float32") / 20) + residual
    y = FUNCTIONS["gelu"](sums)
    with tw.Session(target, precision=precision) as session:
        session.initialize()
        assert "Map on" in session.explain([y, sums], feeds)
        assert_array_equal(session.run(y, feeds), session.run([y, sums], feeds)[0])


@pytest.mark.parametrize(("side", "window"), [(24, 3), (9, 1)])
def test_a_convolution_takes_one_too(session, side, window):
    random = np.random.default_rng(0)
    image = random.standard_normal((2, side, side, 32))
    taps = random.standard_normal((window, window, 32, 80)) / 16

    def build(dtype):
        x = ops.placeholder(dtype, shape=image.shape)
        sums = ops.conv2d(x, taps.astype(dtype), "SAME", [1, 1, 1, 1])
        return FUNCTIONS["silu"](sums), {x: image}

    assert "Map on" not in session.explain(*build("float32"))
    assert_allclose(session.run(*build("float32")), session.run(*build("float64")), 1e-5, 1e-5)
