"""Quantized tensors, their products, and the ways in which they are packed."""

import numpy as np
import pytest
from onnx import TensorProto, helper
from oracle import normal, one_node, parse
from reference import check_by_reference, integers

import tensorweir as tw

X = 40 * normal(3, 10, 4)
GRANULARITIES = [
    ((), {}),
    ((1,), {}),
    ((10,), {}),
    ((3,), {"axis": -3}),
    ((3, 3, 4), {"block_size": 4}),
    ((3, 10, 2), {"block_size": 2, "axis": -1}),
    ((1, 10, 4), {"block_size": 1 << 40, "axis": 0}),
]


def scales(*shape, seed=0):
    return np.asarray(0.1 + abs(normal(*shape, seed=seed)), "float32")


@pytest.mark.parametrize(("shape", "attrs"), GRANULARITIES)
@pytest.mark.parametrize("dtype", ["uint8", "int8", "int16"])
def test_parameters_are_by_tensor_axis_or_block(check, shape, attrs, dtype):
    parameters = [scales(*shape), integers(*shape, dtype=dtype)]
    check(*one_node("QuantizeLinear", [X, *parameters], **attrs))
    codes = integers(*X.shape, dtype=dtype)
    check(*one_node("DequantizeLinear", [codes, *parameters], constants=[1, 2], **attrs))


def test_ties_go_to_even_before_the_zero_point_is_added(check):
    x = np.float32([-2.5, -1.5, 0.5, 1.5, 2.5, 1e30, -np.inf])
    check(*one_node("QuantizeLinear", [x, np.float32(1), np.int8(3)], opset=10))


@pytest.mark.parametrize("kind", ["INT4", "UINT4", "INT2", "UINT2"])
def test_weights_may_have_under_8_bits(load, kind):
    model = parse(
        "g () => (y) { y = DequantizeLinear<block_size = 2>(w, s, z) }", 25, s=scales(3, 3)
    )
    for name, shape in [("w", (3, 5)), ("z", (3, 3))]:
        codes = integers(*shape, dtype="int8", below=4) - (0 if kind[0] == "U" else 2)
        tensor = helper.make_tensor(name, getattr(TensorProto, kind), shape, codes.ravel())
        model.graph.initializer.append(tensor)
    check_by_reference(load, model, {})


@pytest.mark.parametrize("x", [X, abs(X), -abs(X), 0 * X])
def test_dynamic_quantization_spans_the_input_and_zero(check, x):
    check(*one_node("DynamicQuantizeLinear", [x], outputs=3))


@pytest.mark.parametrize("depth", [0, 258, 259, 515, 3001, 20001])
@pytest.mark.parametrize("constants", [[], [1, 3]])
@pytest.mark.parametrize(("dtype", "zero"), [("uint8", 0), ("int8", 0), ("int8", -128)])
def test_integer_products_are_exact_at_any_depth(load, depth, constants, dtype, zero):
    # Large terms of one sign make sums that float32 cannot hold.
    a = 255 - integers(3, depth, below=2)
    b = np.iinfo(dtype).max - integers(depth, 5, dtype=dtype, below=2)
    model, feeds = one_node("MatMulInteger", [a, b, None, np.array(zero, dtype)], constants)
    got = load(model).run("out0", feeds)
    assert got.dtype == "int32"
    np.testing.assert_array_equal(got, a.astype("int64") @ (b.astype("int64") - zero))


@pytest.mark.parametrize(
    ("a", "b", "a_zero", "b_zero"),
    [
        ((4, 4), (4, 4), (4,), (4,)),
        ((2, 3, 4), (2, 4, 5), (2, 3, 1), (2, 1, 5)),
        ((4,), (2, 4, 5), (), (1,)),
        ((3, 4), (4,), (), ()),
        ((4,), (4,), (), ()),
    ],
)
def test_zero_points_are_by_row_and_by_column(load, a, b, a_zero, b_zero):
    inputs = [integers(*shape, seed=i) for i, shape in enumerate([a, b, a_zero, b_zero])]
    model, feeds = one_node("MatMulInteger", inputs)
    a, b, a_zero, b_zero = (x.astype("int32") for x in inputs)
    want = (a - (a_zero[:, None] if a_zero.ndim == 1 else a_zero)) @ (b - b_zero)
    np.testing.assert_array_equal(load(model).run("out0", feeds), want, strict=True)


A = [integers(2, 3, 20), np.float32(0.02), np.uint8(120)]
B = [integers(20, 6, seed=1), scales(6), integers(6)]
RESULT = [np.float32(0.031), np.uint8(101)]


@pytest.mark.parametrize(
    ("op", "inputs", "attrs"),
    [
        ("QLinearMatMul", [*A, *B, np.float32(9.7), np.uint8(99)], {}),
        ("com.microsoft.DynamicQuantizeMatMul", [normal(2, 3, 20), *B, normal(6)], {}),
        ("com.microsoft.MatMulIntegerToFloat", [A[0], B[0], A[1], B[1], A[2], B[2], normal(6)], {}),
        ("com.microsoft.QLinearAdd", [*A, integers(20), np.float32(0.013), A[2], *RESULT], {}),
        ("com.microsoft.QLinearMul", [*A, integers(20), np.float32(0.013), A[2], *RESULT], {}),
        ("com.microsoft.QLinearGlobalAveragePool", [*A, *RESULT], {"channels_last": 0}),
        ("com.microsoft.QLinearGlobalAveragePool", [*A, *RESULT], {"channels_last": 1}),
    ],
)
def test_quantized_arithmetic(check, op, inputs, attrs):
    check(*one_node(op, inputs, **attrs), tolerance=1e-4)


def quantized(*shape, dtype="uint8", scale=0.0213):
    return [integers(*shape, dtype=dtype), np.float32(scale), np.array(101, dtype)]


@pytest.mark.parametrize("dtype", ["uint8", "int8"])
@pytest.mark.parametrize(
    ("op", "attrs"),
    [
        ("QLinearSigmoid", {}),
        ("QLinearLeakyRelu", {}),
        ("QLinearLeakyRelu", {"alpha": 0.3}),
        ("QLinearSoftmax", {"opset": 13}),
        ("QLinearSoftmax", {"opset": 13, "axis": 1}),
        ("QLinearSoftmax", {"opset": 11}),
        ("QLinearSoftmax", {"opset": 11, "axis": 2}),
        ("QLinearSoftmax", {"opset": 11, "axis": -2}),
        ("QLinearAveragePool", {"kernel_shape": [2, 3], "strides": [2, 2], "ceil_mode": 1}),
        ("QLinearAveragePool", {"kernel_shape": [3, 3], "pads": [1] * 4, "channels_last": 1}),
        ("QLinearAveragePool", {"kernel_shape": [3, 3], "pads": [1] * 4, "count_include_pad": 1}),
    ],
)
def test_layers_between_quantized_tensors(check, op, attrs, dtype):
    scale = 1 / 256 if op in ("QLinearSigmoid", "QLinearSoftmax") else 0.0317
    zero = np.iinfo(dtype).min + (0 if scale == 1 / 256 else 170)
    inputs = [*quantized(2, 3, 5, 4, dtype=dtype), np.float32(scale), np.array(zero, dtype)]
    model, feeds = one_node(f"com.microsoft.{op}", inputs)
    # one_node would take the attribute `opset` for the model's.
    model.graph.node[0].attribute.extend(helper.make_attribute(*item) for item in attrs.items())
    check(model, feeds)


def test_joining_tensors_of_different_scales(check, load):
    first, second = quantized(2, 3), quantized(2, 1, scale=0.0571)
    result = [np.float32(0.0317), np.uint8(90)]
    check(*one_node("com.microsoft.QLinearConcat", [*result, *first, *second], axis=-1))
    check(*one_node("com.microsoft.QLinearWhere", [normal(2, 3) > 0, *first, *second, *result]))
    with pytest.raises(tw.Error, match="3 for each tensor"):
        load(one_node("com.microsoft.QLinearConcat", [*result, *first[:2]], axis=0)[0])


@pytest.mark.parametrize("given", [6, 7, 9])
@pytest.mark.parametrize("by_column", [False, True])
@pytest.mark.parametrize("attrs", [{}, {"transB": 1, "alpha": 0.7}, {"transA": 1}])
def test_quantized_gemm(check, attrs, by_column, given):
    a = quantized(*((20, 3) if "transA" in attrs else (3, 20)))
    b = quantized(*((6, 20) if "transB" in attrs else (20, 6)))
    if by_column:
        b[1:] = scales(6) / 50, integers(6)
    bias = (normal(6) * 9000).astype("int32")
    inputs = [*a, *b, bias, np.float32(0.317), np.uint8(90)][:given]
    check(*one_node("com.microsoft.QGemm", inputs, **attrs), tolerance=1e-4)


@pytest.mark.parametrize(
    ("image", "filter_shape", "attrs"),
    [
        ((2, 3, 9), (4, 3, 2), {"pads": [2, 1], "strides": [2]}),
        ((1, 64, 24, 24), (64, 64, 3, 3), {"pads": [1, 1, 1, 1]}),
        ((1, 701, 3, 3), (5, 701, 1, 1), {}),
        ((1, 6, 7, 7), (6, 1, 3, 3), {"group": 6, "auto_pad": "SAME_UPPER"}),
        ((1, 200, 5, 5), (4, 100, 3, 3), {"group": 2, "dilations": [2, 1]}),
        ((1, 2, 4, 4, 4), (3, 2, 2, 2, 2), {}),
    ],
)
@pytest.mark.parametrize("constants", [[], [1, 2, 3]])
def test_integer_convolutions_are_exact(check, image, filter_shape, attrs, constants):
    x, w = 255 - integers(*image, below=40), 255 - integers(*filter_shape, below=40)
    check(*one_node("ConvInteger", [x, w, np.uint8(3), np.uint8(1)], constants, **attrs))


@pytest.mark.parametrize("shape", [(), (4,)])
def test_quantized_convolution_by_tensor_and_by_channel(load, shape):
    weights = [integers(4, 3, 2, 2, dtype="int8"), scales(*shape), integers(*shape, dtype="int8")]
    bias = np.int32([-9000, 0, 70, 12345])
    inputs = [integers(2, 3, 5, 5), *A[1:], *weights, np.float32(7.3), np.uint8(99), bias]
    check_by_reference(load, *one_node("QLinearConv", inputs, [3, 4, 5], pads=[1, 0, 0, 1]))


@pytest.mark.parametrize("bits", [2, 4, 8])
@pytest.mark.parametrize("has_zeros", [False, True])
def test_products_with_weights_in_blocks(check, bits, has_zeros):
    zeros = integers(5, -(-3 * bits // 8)) if has_zeros else None
    inputs = [normal(2, 3, 40), integers(5, 3, 2 * bits), scales(5, 3) / 50, zeros, None, normal(5)]
    attrs = {"K": 40, "N": 5, "bits": bits, "block_size": 16}
    check(*one_node("com.microsoft.MatMulNBits", inputs, [1, 2, 5], **attrs), tolerance=1e-4)


@pytest.mark.parametrize(
    "attrs",
    [
        {"bits": 1},
        {"bits": 5},
        {"bits": 8},
        {"radix": 3, "group_size": 5},
        {"radix": 3, "group_size": 39},
        {"radix": 127, "group_size": 9},
    ],
)
@pytest.mark.parametrize("word", [TensorProto.UINT8, TensorProto.UINT32])
@pytest.mark.parametrize("count", [0, 83])
def test_codes_are_packed_and_unpacked(load, attrs, word, count):
    codes = integers(2, count, 3, below=attrs.get("radix") or 1 << attrs["bits"])
    model, feeds = one_node("Pack", [codes], opset=29, axis=1, output_type=word, **attrs)
    check_by_reference(load, model, feeds)
    words = load(model).run("out0", feeds)
    model, feeds = one_node("Unpack", [words, np.int64(count)], opset=29, axis=-2, **attrs)
    np.testing.assert_array_equal(load(model).run("out0", feeds), codes, strict=True)


# Each format has these numbers of elements and of bytes in a block.
FORMATS = """q1_0 128 18, q2_0 64 18, q4_0 32 18, q4_1 32 20, q5_0 32 22, q5_1 32 24, q8_0 32 34,
    q8_1 32 36, q2_k 256 84, q3_k 256 110, q4_k 256 144, q5_k 256 176, q6_k 256 210, q8_k 256 292,
    iq4_nl 32 18, iq4_xs 256 136, tq1_0 256 54, tq2_0 256 66, mxfp4 32 17, nvfp4 64 36"""


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize(("name", "elements", "size"), [f.split() for f in FORMATS.split(",")])
@pytest.mark.parametrize("rows", [0, 20])
def test_blocks_of_gguf_are_decoded(load, name, elements, size, rows):
    attrs = {"format": f"gguf:{name}", "shape": [rows, 2 * int(elements)]}
    model, feeds = one_node("DequantizePacked", [integers(rows * 2 * int(size))], opset=29, **attrs)
    check_by_reference(load, model, feeds, tolerance=0)


@pytest.mark.parametrize(
    ("op", "inputs", "attrs", "message"),
    [
        ("QuantizeLinear", [X, scales()], {"output_dtype": TensorProto.INT4}, "lacks"),
        ("QuantizeLinear", [X, scales()], {"output_dtype": TensorProto.INT64}, "8 or 16 bits"),
        ("QuantizeLinear", [X, scales(3)], {"axis": 3}, "axis"),
        ("DequantizeLinear", [A[0], scales(), np.int8(0)], {}, "zero point"),
        ("DequantizeLinear", [A[0], scales(2, 3, 6)], {"axis": 2, "block_size": 4}, "shape"),
        ("MatMulInteger", [np.int32([[1]]), np.int32([[1]])], {}, "int8 or uint8"),
        ("Pack", [A[0]], {"radix": 2, "group_size": 1 << 62}, "fit int64"),
        ("Unpack", [A[0], np.int64(99)], {"bits": 3}, "shape"),
        ("DequantizePacked", [integers(66)], {"format": "gguf:iq2_xxs", "shape": [256]}, "lacks"),
    ],
)
def test_what_cannot_be_computed_is_refused(load, op, inputs, attrs, message):
    model, feeds = one_node(op, inputs, opset=29, **attrs)
    with pytest.raises(tw.Error, match=message):
        load(model).run("out0", feeds)


def test_requests_are_not_joined_where_they_would_share_a_scale(load):
    model, feeds = one_node("DynamicQuantizeLinear", [X])
    assert "cannot be batched" in load(model).explain("out0", feeds)
    model, feeds = one_node("QuantizeLinear", [X, scales(10)], constants=[1])
    assert "can be batched" in load(model).explain("out0", feeds)
