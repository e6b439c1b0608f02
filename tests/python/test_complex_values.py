"""The client sends and receives complex numbers."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import tensorweir as tw
from tensorweir import ops

VALUES = np.array([[1 + 2j, -0.1j], [3, complex(np.inf, 1e-3)]])


@pytest.mark.parametrize("dtype", ["complex64", "complex128"])
def test_constants_feeds_and_variables_come_back_whole(session, dtype):
    expected = VALUES.T.astype(dtype)
    x = ops.placeholder(dtype)
    v = tw.Variable(shape=[2, 2], dtype=dtype)
    session.write_variable(v, VALUES.T)
    results = session.run([tw.constant(expected), ops.identity(x)], {x: VALUES.T.tolist()})
    for result in (*results, session.read_variable(v)):
        assert_array_equal(result, expected, strict=True)


def test_pythons_complex_numbers_take_the_type_of_their_peers(session):
    wide = tw.constant(np.array([1 + 1j]))
    assert_array_equal(session.run(0.1j * wide + 2), 0.1j * np.array([1 + 1j]) + 2, strict=True)
    assert_array_equal(session.run(tw.constant(2j) * 3j + 0.5), np.complex64(-5.5), strict=True)
    assert_array_equal(session.run(ops.add_v2(1, 2j)), np.complex64(1 + 2j), strict=True)
    mixed = ops.add_v2(np.float64(0.1), 2j)
    assert_array_equal(session.run(mixed), np.complex128(0.1 + 2j), strict=True)


def test_an_imaginary_part_is_never_dropped(session):
    x = ops.placeholder("float32")
    assert session.run(x, {x: 2 + 0j}) == 2
    with pytest.raises(ValueError, match="float32 cannot hold 1j"):
        session.run(x, {x: [2, 1j]})
    with pytest.raises(tw.Error, match="INVALID_ARGUMENT"):
        session.run(x * 1j, {x: 1})


@pytest.mark.parametrize("dtype", ["complex64", "complex128"])
def test_a_served_model_converts_pythons_complex_numbers(session, dtype):
    x = ops.placeholder(dtype, shape=[None])
    session.publish("doubled", signatures={"serving_default": ({"x": x}, {"y": x + x})})
    result = session.predict("doubled", {"x": [0.1j, 1]})["y"]
    session.unpublish("doubled")
    assert_array_equal(result, np.array([0.2j, 2], dtype), strict=True)
