"""Literals, operators, slicing and the generated wrappers, against NumPy."""

import operator

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import tensorweir as tw
from tensorweir import ops


@pytest.mark.parametrize(
    "value, dtype",
    [
        (1, np.int32),
        (2**40, np.int64),
        ([1, 2.5], np.float32),
        ([[True], [False]], np.bool_),
        (np.float64(0.1), np.float64),
        (np.array([2**64 - 1], np.uint64), np.uint64),
        (np.array([0.5, -2], np.float16), np.float16),
        (np.arange(6, dtype=">i2").reshape(2, 3).T, np.int16),
        (np.zeros((0, 3), np.int8), np.int8),
    ],
)
def test_literal_has_its_default_type(session, value, dtype):
    assert_array_equal(session.run(tw.constant(value)), np.asarray(value, dtype), strict=True)


def test_strings_keep_every_byte(session):
    assert session.run(tw.constant(["é", b"\xff\0", ""])).tolist() == [b"\xc3\xa9", b"\xff\0", b""]
    assert session.run(tw.constant("one")) == b"one"


def test_bfloat16_rounds_as_the_server_does(session):
    values = np.append(np.random.default_rng(1).normal(size=200), [np.nan, np.inf, 1 + 2**-8])
    ours, servers = session.run(
        [tw.constant(values, "bfloat16"), ops.cast(tw.constant(values, "float32"), "bfloat16")]
    )
    assert_array_equal(ours, servers)


@pytest.mark.parametrize(
    "value, message",
    [
        ([[1, 2], [3]], r"expected size \[2\] at \[1\], got \[1\]"),
        ([[[1], [2]], [[3], 4]], r"expected size \[1\] at \[1\]\[1\], got \[\]"),
        ([["a"], ["b", "c"]], r"expected size \[1\] at \[1\], got \[2\]"),
    ],
)
def test_ragged_literal_is_refused(value, message):
    with pytest.raises(ValueError, match=message):
        tw.constant(value)


@pytest.mark.parametrize(
    "value, dtype, error",
    [
        (1.5, "int32", ValueError),
        (256, "uint8", ValueError),
        (-1, "uint64", ValueError),
        ("1", "float32", TypeError),
        ([1, None], None, TypeError),
        (1j, "float32", ValueError),
    ],
)
def test_literal_that_its_type_cannot_hold_is_refused(value, dtype, error):
    with pytest.raises(error):
        tw.constant(value, dtype)


def test_literal_adopts_the_other_operands_type_without_losing_digits(session):
    double, long = tw.constant(1, "float64"), tw.constant(1, "int64")
    assert_array_equal(session.run(double * 0.1), np.float64(0.1), strict=True)
    assert_array_equal(session.run(2**60 + long), np.int64(2**60 + 1), strict=True)
    assert session.run(np.ones(2) - tw.constant(3.0)).dtype == np.float32
    with pytest.raises(tw.Error, match="Literal"):
        session.run(long + 0.5)


@pytest.mark.parametrize(
    "name",
    ["add", "sub", "mul", "truediv", "floordiv", "mod", "pow", "matmul", "lt", "le", "gt", "ge"],
)
def test_binary_operator(session, name):
    function = getattr(operator, name)
    a, b = np.array([[1.0, 2.0], [7.0, 3.0]]), np.array([[4.0, 2.0], [-2.0, 5.0]])
    x, y = tw.constant(a), tw.constant(b)
    for result in session.run([function(x, y), function(x, b.tolist()), function(a, y)]):
        assert_allclose(result, function(a, b))


def test_unary_and_logical_operators(session):
    x = tw.constant([-2, 0, 3])
    results = session.run([-x, abs(x), ~(x < 0) & (x < 1), (x < 0) | (x > 0)])
    assert [r.tolist() for r in results] == [
        [2, 0, -3],
        [2, 0, 3],
        [False, True, False],
        [True, False, True],
    ]


@pytest.mark.parametrize(
    "key",
    [1, -1, np.s_[1:], np.s_[::-1], np.s_[:, -1, 1:4:2], np.s_[..., 0], np.s_[None, 0, ..., None]],
)
def test_slicing(session, key):
    array = np.arange(24).reshape(2, 3, 4)
    assert_array_equal(session.run(tw.constant(array)[key]), array[key], strict=True)


def test_slicing_by_a_tensor(session):
    array, i = np.arange(12).reshape(3, 4), tw.constant(1, "int64")
    assert session.run(tw.constant(array)[i, i:]).tolist() == [5, 6, 7]


def test_tensor_has_no_truth_value_or_length():
    x = tw.constant([1, 2])
    for function in bool, list:
        with pytest.raises(TypeError, match="until it is run"):
            function(x)


def test_wrappers_take_and_give_lists(session):
    x = tw.constant([1, 2], "float64")
    parts = ops.split(0, ops.concat_v2([[5, 6], x, [0, 0]], 0), 3)
    assert [part.tolist() for part in session.run(parts)] == [[5, 6], [1, 2], [0, 0]]
    values, indices = session.run(ops.top_k_v2([3, 9, 5], 2))
    assert (values.tolist(), indices.tolist()) == ([9, 5], [1, 2])
    assert session.run(ops.identity_n([1, "a"])) == [1, b"a"]


def test_wrappers_unify_literals_and_pack_tensors(session):
    assert session.run(ops.range(0, 2, 0.5)).tolist() == [0, 0.5, 1, 1.5]
    assert session.run(ops.reshape([7], [])) == 7
    x = tw.constant(np.zeros((2, 3, 4)))
    assert session.run(ops.reshape(x, [ops.shape(x)[0], -1])).shape == (2, 12)


def test_composite_wrappers(session):
    assert_array_equal(session.run(ops.eye(2, 3)), np.eye(2, 3))
    assert_allclose(session.run(ops.l2_normalize([3.0, 4.0])), [0.6, 0.8], rtol=1e-6)
    assert set(session.run(ops.dropout(ops.fill([100], 1.0), 0.5))) == {0, 2}
