"""Convolution and pooling, with any number of spatial axes and with free or fixed sizes."""

import numpy as np
import pytest
from onnx.reference import ReferenceEvaluator
from oracle import assert_same, normal, one_node, parse

import tensorweir as tw

CONVOLUTIONS = [
    ((2, 4, 23), (6, 4, 5), {"strides": [5]}),
    ((2, 32, 9), (32, 16, 12), {"group": 2, "pads": [6, 6]}),
    ((1, 8, 20), (8, 1, 3), {"group": 8, "dilations": [3], "pads": [3, 3]}),
    ((2, 3, 9, 8), (5, 3, 3, 2), {"pads": [2, 0, 1, 1], "strides": [2, 1], "dilations": [1, 2]}),
    ((2, 4, 8, 7), (8, 1, 3, 3), {"group": 4, "auto_pad": "SAME_UPPER", "strides": [2, 2]}),
    ((2, 4, 8, 7), (6, 2, 3, 2), {"group": 2, "auto_pad": "SAME_LOWER", "strides": [2, 3]}),
    ((1, 6, 5, 6), (48, 2, 3, 3), {"group": 3, "pads": [1, 1, 1, 1]}),
    ((1, 2, 2, 2), (3, 2, 1, 1), {"pads": [9, 0, 0, 9]}),
    ((2, 2, 5, 6, 4), (3, 2, 3, 2, 3), {"pads": [1, 0, 1, 0, 2, 1], "strides": [1, 2, 1]}),
    ((1, 4, 5, 4, 4), (4, 1, 3, 3, 3), {"group": 4, "auto_pad": "SAME_UPPER"}),
    ((1, 4, 3, 4, 3, 4), (2, 2, 2, 2, 2, 3), {"group": 2, "pads": [1, 0, 0, 1, 0, 1, 0, 0]}),
]
TRANSPOSED = [
    ((2, 4, 7), (4, 3, 16), {"strides": [8], "pads": [4, 4]}),
    ((2, 4, 7), (4, 3, 3), {"dilations": [2], "pads": [1, 0]}),
    ((2, 3, 4, 5), (3, 2, 4, 6), {"strides": [2, 3], "pads": [1, 2, 1, 0]}),
    ((1, 3, 4, 5), (3, 2, 3, 3), {"strides": [2, 2], "pads": [1] * 4, "output_padding": [1, 1]}),
    ((1, 4, 3, 3), (4, 3, 2, 3), {"strides": [3, 2], "group": 2, "output_padding": [2, 1]}),
    ((1, 2, 3, 4), (2, 2, 3, 4), {"strides": [2, 1], "auto_pad": "SAME_UPPER"}),
    ((1, 2, 3, 4), (2, 2, 3, 4), {"strides": [2, 1], "auto_pad": "SAME_LOWER"}),
    ((1, 2, 3, 3), (2, 2, 3, 3), {"strides": [3, 2], "output_shape": [10, 6]}),
    ((2, 2, 3, 2, 3), (2, 3, 2, 2, 2), {"strides": [2, 2, 2]}),
    ((1, 2, 3, 2, 3), (2, 3, 3, 2, 2), {"strides": [2, 1, 2], "group": 2, "pads": [1, 0, 0] * 2}),
    ((1, 2, 2, 3, 2, 2), (2, 3, 2, 2, 1, 2), {"strides": [2, 1, 1, 2]}),
]
WINDOWS = [
    ((2, 3, 11), {"kernel_shape": [3], "strides": [2], "pads": [1, 2]}),
    ((2, 9, 8, 7), {"kernel_shape": [3, 3], "pads": [1, 1, 1, 1]}),
    ((2, 9, 8, 7), {"kernel_shape": [3, 3], "strides": [2, 2], "pads": [1] * 4, "ceil_mode": 1}),
    ((1, 2, 5, 4), {"kernel_shape": [2, 1], "strides": [3, 2], "ceil_mode": 1}),
    ((1, 2, 8, 7), {"kernel_shape": [3, 2], "strides": [2, 2], "auto_pad": "SAME_UPPER"}),
    ((1, 2, 8, 7), {"kernel_shape": [3, 2], "strides": [2, 2], "auto_pad": "SAME_LOWER"}),
    ((1, 2, 8, 7), {"kernel_shape": [2, 3], "dilations": [3, 2], "pads": [1, 0, 1, 2]}),
    ((2, 2, 5, 6, 4), {"kernel_shape": [2, 3, 2], "strides": [2, 2, 1], "pads": [1, 1, 0] * 2}),
    ((1, 2, 5, 6, 4), {"kernel_shape": [3, 3, 3], "strides": [2, 2, 2], "ceil_mode": 1}),
    ((1, 2, 5, 6, 4), {"kernel_shape": [2, 2, 2], "dilations": [2, 2, 1]}),
]


def with_fixed_sizes(model, feeds):
    for value in model.graph.input:
        for dim, size in zip(
            value.type.tensor_type.shape.dim, feeds[value.name].shape, strict=True
        ):
            dim.dim_value = size
    return model, feeds


@pytest.mark.parametrize(
    ("op", "image", "kernel", "attrs"),
    [("Conv", *case) for case in CONVOLUTIONS] + [("ConvTranspose", *case) for case in TRANSPOSED],
)
def test_convolutions(check, op, image, kernel, attrs):
    results = kernel[0] if op == "Conv" else kernel[1] * attrs.get("group", 1)
    inputs = [normal(*image), normal(*kernel), normal(results)]
    check(*one_node(op, inputs, **attrs), tolerance=1e-4)
    check(*one_node(op, inputs, constants=[1, 2], **attrs), tolerance=1e-4)
    check(*with_fixed_sizes(*one_node(op, inputs[:2], constants=[1], **attrs)), tolerance=1e-4)


@pytest.mark.parametrize(("dtype", "tolerance"), [("float16", 2e-3), ("float64", 1e-12)])
@pytest.mark.parametrize("op", ["Conv", "ConvTranspose"])
@pytest.mark.parametrize("axes", [1, 2, 3])
def test_convolutions_in_other_types(load, op, axes, dtype, tolerance):
    inputs = [normal(*shape, dtype=dtype) for shape in [(1, 2, *[4] * axes), (2, 2, *[2] * axes)]]
    exact, feeds = one_node(op, [x.astype("float64") for x in inputs], strides=[2] * axes)
    (want,) = ReferenceEvaluator(exact).run(None, feeds)
    model, feeds = one_node(op, inputs, strides=[2] * axes)
    assert_same(load(model).run("out0", feeds), want.astype(dtype), tolerance)


@pytest.mark.parametrize(("image", "attrs"), WINDOWS)
@pytest.mark.parametrize(
    ("op", "options"),
    [
        ("MaxPool", {"outputs": 2}),
        ("MaxPool", {"outputs": 2, "storage_order": 1}),
        ("AveragePool", {}),
        ("AveragePool", {"count_include_pad": 1}),
        ("LpPool", {"p": 3}),
    ],
)
def test_pooling(check, op, options, image, attrs):
    model, feeds = one_node(op, [normal(*image)], **options, **attrs)
    check(model, feeds)
    check(*with_fixed_sizes(model, feeds))


def test_padding_never_wins_a_maximum(check):
    x = np.full((1, 1, 4, 4), -128, "int8")
    check(*one_node("MaxPool", [x], kernel_shape=[2, 2], dilations=[2, 2], pads=[1] * 4))


@pytest.mark.parametrize("op", ["GlobalAveragePool", "GlobalMaxPool", "GlobalLpPool"])
@pytest.mark.parametrize("shape", [(2, 3, 5), (2, 3, 4, 2, 3)])
def test_global_pooling(check, op, shape):
    check(*one_node(op, [normal(*shape)]))


def test_unpooling_puts_maxima_back(check):
    model = parse("""g (float[N, 2, H, W] x) => (float[N, 2, H, W] y, float[N, 2, H, W] z) {
        m, i = MaxPool<kernel_shape = [2, 2], strides = [2, 2]>(x)
        y = MaxUnpool<kernel_shape = [2, 2], strides = [2, 2]>(m, i)
        s = Shape(x)
        z = MaxUnpool<kernel_shape = [2, 2], strides = [2, 2]>(m, i, s)
    }""")
    check(model, {"x": normal(2, 2, 4, 6)})


@pytest.mark.parametrize(("shape", "size"), [((2, 6, 3, 2), 3), ((6, 6, 3), 4), ((5, 5), 1)])
def test_local_response_normalization(load, shape, size):
    x = normal(*shape)
    model, feeds = one_node("LRN", [x], size=size, alpha=0.5, bias=2.0)
    near = [x[:, max(c - (size - 1) // 2, 0) : c + size // 2 + 1] for c in range(shape[1])]
    sums = np.stack([(part**2).sum(1) for part in near], 1)
    assert_same(load(model).run("out0", feeds), x / (2 + 0.5 / size * sums) ** 0.75)


@pytest.mark.parametrize(
    ("op", "image", "kernel", "attrs"),
    [("Conv", *case) for case in CONVOLUTIONS] + [("ConvTranspose", *case) for case in TRANSPOSED],
)
def test_gradients_by_matmuls_match_those_by_im2col(load, op, image, kernel, attrs):
    def gradients(dtype):
        inputs = [normal(*shape).astype(dtype) for shape in (image, kernel)]
        model, feeds = one_node(op, inputs, **attrs)
        session = load(model)
        return session.run(session.gradients("out0", list(feeds), grad_ys=["out0"]), feeds)

    for got, want in zip(gradients("float32"), gradients("float64"), strict=True):
        np.testing.assert_allclose(got, want, rtol=0, atol=1e-5 * np.abs(want).max())


@pytest.mark.parametrize("size", [(6, 5), (1, 1), (9,)])
def test_a_depthwise_convolution_with_an_epilogue(check, size):
    kind = f"float{[2, 8, *size]}"
    model = parse(
        f"""g ({kind} x) => ({kind} y) {{
            c = Conv<group = 8, auto_pad = "SAME_UPPER">(x, w, b)
            y = Relu(c)
        }}""",
        w=normal(8, 1, *[3] * len(size)),
        b=normal(8),
    )
    feeds = {"x": normal(2, 8, *size)}
    assert " Depthwise " in check(model, feeds).explain("y", feeds)


def test_an_epilogue_fuses_and_weights_are_packed_once(check):
    model = parse(
        """g (float[N, 16, H, W] x) => (float[N, 80, H, W] y) {
            c = Conv<pads = [1, 1, 1, 1]>(x, w, b)
            y = Relu(c)
        }""",
        w=normal(80, 16, 3, 3),
        b=normal(80),
    )
    feeds = {"x": normal(1, 16, 6, 6)}
    plan = str(check(model, feeds, tolerance=1e-4).explain("y", feeds))
    (product,) = [line for line in plan.splitlines() if " MatMul " in line]
    assert "BiasAdd" in product
    assert "Relu" in product
    assert "Reuse" in plan


@pytest.mark.parametrize(
    ("op", "attrs", "message"),
    [
        ("Conv", {"strides": [0, 1]}, "'strides' must have numbers from 1"),
        ("Conv", {"pads": [1, 1]}, "'pads' must have 4 numbers"),
        ("Conv", {"group": 2}, "does not fit a filter"),
        ("Conv", {"kernel_shape": [2, 2]}, r"\[2, 2, 3, 3\]"),
        ("Conv", {"auto_pad": "SAME"}, "'auto_pad' is"),
        ("ConvTranspose", {"pads": [3, 3, 4, 4]}, "is not inside shape"),
        ("ConvTranspose", {"dilations": [2**31 - 1] * 2}, "has more than"),
    ],
)
def test_a_wrong_window_is_refused(load, op, attrs, message):
    inputs = [normal(1, 2, 4, 4), normal(2, 2, 3, 3)]
    model, _ = with_fixed_sizes(*one_node(op, inputs, constants=[1], **attrs))
    with pytest.raises(tw.Error, match=message):
        load(model)
