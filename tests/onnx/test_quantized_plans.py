"""Weights that are stored narrow stay so, and give what their floats would."""

import numpy as np
import pytest
from oracle import assert_same, expected_of, normal, parse
from reference import integers


def kept_types(session, feeds):
    """The types in which the plan keeps its matrices."""
    lines = [line for line in session.explain("y", feeds).splitlines() if "Reuse" in line]
    kept = [line.split("-> ")[1].split("]")[0] for line in lines]
    return [each.split("[")[0] for each in kept if each.count(",") >= 2]


def weights(*shape, dtype="int8"):
    return (np.clip(30 * normal(*shape), -127, 127) + (128 if dtype == "uint8" else 0)).astype(
        dtype
    )


@pytest.mark.parametrize(
    ("dtype", "zero", "kept"),
    [("int8", 0, "int8"), ("uint8", 128, "int8"), ("uint8", 99, "bfloat16")],
)
@pytest.mark.parametrize(("depth", "columns"), [(64, 40), (1500, 130)])
@pytest.mark.parametrize("precision", ["float32", "bfloat16", "int8"])
def test_a_dynamically_quantized_product_is_one_exact_kernel(
    load, dtype, zero, kept, depth, columns, precision
):
    w = weights(depth, columns, dtype=dtype)
    w[0, 0] = np.iinfo(dtype).max
    model = parse(
        "g (uint8[N, K] x, uint8 z) => (y) { y = MatMulInteger(x, w, z, wz) }",
        w=w,
        wz=np.array(zero, dtype),
    )
    session = load(model, precision=precision)
    for rows in (1, 37):
        feeds = {"x": integers(rows, depth), "z": np.uint8(200)}
        expected = (feeds["x"].astype(int) - 200) @ (w.astype(int) - zero)
        np.testing.assert_array_equal(session.run("y", feeds), expected)
        assert kept_types(session, feeds) == [kept]


@pytest.mark.parametrize("transposed", [0, 1])
@pytest.mark.parametrize("scales", ["one", "columns", "depth"])
@pytest.mark.parametrize("quantizes_input", [False, True])
def test_a_scale_moves_past_the_product_unless_it_varies_along_the_depth(
    check, transposed, scales, quantizes_input
):
    axis = transposed if scales == "depth" else 1 - transposed
    rows = "q = QuantizeLinear(x, xs, xz) a = DequantizeLinear(q, xs, xz)"
    model = parse(
        f"""g (float[N, 300] x) => (y) {{
            {rows if quantizes_input else "a = Identity(x)"}
            v = DequantizeLinear<axis = {axis}>(w, ws)
            h = Gemm<transB = {transposed}>(a, v, b)
            y = Relu(h)
        }}""",
        w=weights(300, 300),
        ws=np.float32(0.01) if scales == "one" else 0.01 * abs(normal(300)),
        b=normal(300),
        xs=np.float32(0.03),
        xz=np.uint8(100),
    )
    feeds = {"x": normal(5, 300)}
    session = check(model, feeds, tolerance=1e-4)
    assert kept_types(session, feeds) == ["float32" if scales == "depth" else "int8"]


@pytest.mark.parametrize(("size", "pad"), [(1, 0), (1, 2), (3, 1)])
def test_a_convolution_between_quantized_tensors(check, size, pad):
    model = parse(
        f"""g (float[N, 272, 9, 9] x) => (y) {{
            q = QuantizeLinear(x, xs, xz)
            a = DequantizeLinear(q, xs, xz)
            v = DequantizeLinear<axis = 0>(w, ws)
            y = Conv<pads = [{pad}, {pad}, {pad}, {pad}]>(a, v, b)
        }}""",
        w=weights(272, 272, size, size),
        ws=0.001 * abs(normal(272)),
        b=normal(272),
        xs=np.float32(0.03),
        xz=np.uint8(100),
    )
    feeds = {"x": normal(2, 272, 9, 9)}
    session = check(model, feeds, tolerance=1e-4)
    assert size > 1 or kept_types(session, feeds) == ["int8"]


def test_an_integer_convolution_as_large_as_winograds_is_exact(load):
    w = weights(128, 64, 3, 3)
    model = parse(
        "g (uint8[N, 64, 16, 16] x) => (y) { y = ConvInteger<pads = [1, 1, 1, 1]>(x, w) }",
        w=(w.astype(int) // 2 + 25).clip(0).astype("uint8"),
    )
    feeds = {"x": 255 - integers(2, 64, 16, 16, below=9)}
    session = load(model)
    assert_same(session.run("y", feeds), expected_of(model, feeds)["y"])
    assert "float64" not in session.explain("y", feeds)
