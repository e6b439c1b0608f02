"""Arithmetic, reductions, products and normalization, in old and new opsets."""

import numpy as np
import pytest
from oracle import ints, normal, one_node, parse

X = normal(2, 4, 3, 5)
C = [normal(4, seed=seed) for seed in range(3)]
UNARY = """Abs Atan Ceil Cos Elu Erf Exp Floor HardSigmoid LeakyRelu Neg Relu Selu Sigmoid Sign
    Softplus Softsign Tanh"""
REDUCTIONS = "L1 L2 LogSumExp Max Mean Min Prod Sum SumSquare"


@pytest.mark.parametrize("op", UNARY.split())
@pytest.mark.parametrize("opset", [9, 21])
def test_functions_of_one_tensor(check, op, opset):
    check(*one_node(op, [X], opset=opset))


@pytest.mark.parametrize("op", REDUCTIONS.split())
@pytest.mark.parametrize("keepdims", [0, 1])
def test_reductions_take_axes_in_every_way(check, op, keepdims):
    op = f"Reduce{op}"
    check(*one_node(op, [X], opset=11, axes=[-1, 1], keepdims=keepdims))
    check(*one_node(op, [X], opset=11, keepdims=keepdims))
    check(*one_node(op, [X, ints(2)], constants=[1], keepdims=keepdims))
    model, feeds = one_node(op, [X, ints(0, 3)], keepdims=keepdims)
    check(model, feeds, feeds | {"in1": ints()})


@pytest.mark.parametrize("op", ["Softmax", "LogSoftmax", "Hardmax"])
@pytest.mark.parametrize("opset", [11, 13])
@pytest.mark.parametrize("axis", [0, 1, -2, 3])
def test_softmax_takes_later_axes_in_only_before_opset_13(check, op, opset, axis):
    check(*one_node(op, [X], opset=opset, axis=axis))


@pytest.mark.parametrize(
    ("op", "inputs", "options"),
    [
        ("Clip", [X], {"opset": 10, "min": -0.5}),
        ("Clip", [X, None, np.float32(0.5)], {"constants": [2]}),
        ("Pow", [X, np.int64(3)], {"constants": [1]}),
        ("Pow", [ints(1, 4, 9), np.float32(0.5)], {}),
        ("Div", [ints(7, -7), ints(-2, 2)], {}),
        ("Mod", [ints(7, -7), ints(-2, 2)], {}),
        ("Mod", [X, np.float32(0.3)], {"fmod": 1}),
        ("Mean", [X, normal(5), normal(3, 1)], {}),
        ("BitShift", [np.uint8([1, 200]), np.uint8([3, 2])], {"direction": "RIGHT"}),
        ("Cast", [np.float32([1.5, np.nan, -np.inf, 1e-7])], {"to": 8}),
        ("Cast", [np.array(["1.5", "-3e2"], object)], {"to": 1}),
        ("Gelu", [X], {"approximate": "tanh"}),
        ("PRelu", [X, normal(4, 1, 1)], {"constants": [1]}),
        ("MatMul", [normal(5), normal(2, 5, 3)], {}),
        ("MatMul", [X, normal(5)], {}),
        ("MatMul", [normal(5), normal(5, seed=1)], {}),
        ("Gemm", [normal(5, 2), normal(4, 5), C[0]], {"transA": 1, "transB": 1, "beta": 0.5}),
        ("Einsum", [normal(2, 3), normal(3, 4), normal(4, 5)], {"equation": "ij, jk, kl"}),
        ("Einsum", [X, normal(5, 2)], {"equation": "...i,ij->...j"}),
        ("TopK", [X], {"opset": 9, "k": 2, "axis": 1, "outputs": 2}),
        ("TopK", [ints(3, -(2**63), 3, 1), ints(3)], {"largest": 0, "outputs": 2}),
        ("ArgMax", [ints(1, 3, 3, 2)], {"select_last_index": 1}),
        ("CumSum", [X, np.int64(-2)], {"exclusive": 1, "reverse": 1}),
        ("LayerNormalization", [X, normal(3, 5), normal(3, 5, seed=1)], {"axis": 2, "outputs": 3}),
        ("InstanceNormalization", [X, *C[:2]], {"constants": [1, 2]}),
        ("BatchNormalization", [X, *C, C[0] ** 2], {"opset": 9, "constants": [1, 2, 3, 4]}),
        ("BatchNormalization", [normal(3, 4), *C, C[0] ** 2], {}),
        ("GroupNormalization", [X, *C[:2]], {"num_groups": 2}),
        ("LpNormalization", [X], {"p": 1, "axis": 1}),
        ("Dropout", [X], {"opset": 10, "ratio": 0.5}),
    ],
)
def test_one_node(check, op, inputs, options):
    check(*one_node(op, inputs, **options))


def test_dropout_drops_only_while_training(load):
    session = load(
        parse(
            "g (float[N] x, bool on) => (float[N] y) { y = Dropout(x, r, on) }", r=np.float32(0.25)
        )
    )
    x = np.ones(4000, "float32")
    np.testing.assert_array_equal(session.run("y", {"x": x, "on": False}), x)
    y = session.run("y", {"x": x, "on": True})
    np.testing.assert_allclose(np.unique(y), [0, 4 / 3], 1e-6)
    assert 0.2 < (y == 0).mean() < 0.3


def test_random_numbers_have_their_moments(load):
    model = parse("""g () => (float[9000] a, float[9000] b) {
        a = RandomNormal<shape = [9000], mean = 3.0, scale = 2.0, seed = 1.0>()
        b = RandomUniformLike<low = -1.0, high = 5.0, seed = 2.0>(a) }""")
    a, b = load(model).run(["a", "b"])
    np.testing.assert_allclose([a.mean(), a.std(), b.min(), b.max()], [3, 2, -1, 5], atol=0.1)


def test_a_chain_of_float16_ops_rounds_at_its_end_and_where_it_casts(load):
    model = parse(
        """g (float16[1] x) => (float16[1] chained, float16[1] rounded) {
            sum = Add(x, one)
            chained = Sub(sum, one)
            wide = Cast<to = 1>(x)
            big = Add(wide, wide_one)
            narrow = Cast<to = 10>(big)
            rounded = Sub(narrow, one) }""",
        one=np.float16([1]),
        wide_one=np.float32([1]),
    )
    results = load(model).run(["chained", "rounded"], {"x": np.float16([2**-13])})
    np.testing.assert_array_equal(results, [[2**-13], [0]])
