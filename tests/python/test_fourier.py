"""Fourier transforms of each kind of length and number of rows, against NumPy's."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from tensorweir import ops


@pytest.mark.parametrize("length", [1, 2, 3, 4, 8, 45, 64, 67, 122, 400, 1001, 8192, 8200, 16384])
@pytest.mark.parametrize(("real", "tolerance"), [("float32", 2e-6), ("float64", 1e-14)])
def test_transforms_and_their_inverses(session, length, real, tolerance):
    complex_type = np.result_type(real, 1j).name
    parts = np.random.default_rng(length).standard_normal((2, 19, length)).astype(real)
    signal, terms = parts[0].astype(float), parts[0] + 1j * parts[1].astype(float)
    x, z = ops.placeholder(real), ops.placeholder(complex_type)
    pairs = [
        (ops.fft(z), np.fft.fft(terms)),
        (ops.ifft(z), np.fft.ifft(terms)),
        (ops.rfft(x, [length], Tcomplex=complex_type), np.fft.rfft(signal)),
        (ops.irfft(z, [length], Treal=real), np.fft.irfft(terms, length)),
    ]
    for fetch, expected in pairs:
        actual = session.run(fetch, {x: signal, z: terms})
        assert_allclose(actual, expected, 0, tolerance * abs(expected).max())
        assert_array_equal(session.run(fetch, {x: signal[17:], z: terms[17:]}), actual[17:])


def test_a_nan_spoils_only_its_row(session):
    signal = np.ones((5, 12), "float32")
    signal[2, 7] = np.nan
    x = ops.placeholder("float32")
    is_nan = np.isnan(session.run(ops.rfft(x, [12]), {x: signal}))
    assert is_nan[2].all() and not np.delete(is_nan, 2, 0).any()
