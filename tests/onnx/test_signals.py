"""Windows, Fourier transforms and the mel scale."""

import numpy as np
import pytest
from oracle import normal, one_node, parse
from reference import check_by_reference


@pytest.mark.parametrize("op", ["HannWindow", "HammingWindow", "BlackmanWindow"])
@pytest.mark.parametrize("periodic", [0, 1])
@pytest.mark.parametrize("opset", [17, 29])
def test_windows(load, op, periodic, opset):
    check_by_reference(load, *one_node(op, [np.int32(11)], opset=opset, periodic=periodic))


@pytest.mark.parametrize(("bands", "length"), [(8, 16), (80, 400), (40, 511)])
def test_mel_bands(check, bands, length):
    inputs = [*np.int64([bands, length, 16000]), *np.float32([20, 7600])]
    check(*one_node("MelWeightMatrix", inputs))


# These take one matmul, several, a convolution, and both.
@pytest.mark.parametrize("length", [1, 20, 400, 8192, 67, 1009, 6 * 101])
@pytest.mark.parametrize("inverse", [0, 1])
def test_transforms_of_any_length(load, length, inverse):
    x = normal(2, length, 2, dtype="float64")
    model, feeds = one_node("DFT", [x], inverse=inverse)
    want = (np.fft.ifft if inverse else np.fft.fft)(x @ [1, 1j])
    np.testing.assert_allclose(load(model).run("out0", feeds) @ [1, 1j], want, atol=1e-10)


@pytest.mark.parametrize(
    ("parts", "inverse", "onesided"), [(1, 0, 0), (1, 0, 1), (2, 1, 0), (2, 1, 1)]
)
@pytest.mark.parametrize("length", [None, np.int64(4), np.int64(13)])
def test_transforms_along_any_axis(load, parts, inverse, onesided, length):
    x, attrs = normal(5, 6, 3, parts), {"inverse": inverse, "onesided": onesided}
    check_by_reference(load, *one_node("DFT", [x, length], opset=17, **attrs))
    for axis in np.int64([0, -2]):
        check_by_reference(load, *one_node("DFT", [x, length, axis], **attrs))


@pytest.mark.parametrize("window", [None, normal(20)])
@pytest.mark.parametrize("onesided", [0, 1])
def test_short_time_transforms(check, window, onesided):
    inputs = [normal(2, 103, 1), np.int64(5), window, np.int64(20)]
    check(*one_node("STFT", inputs, [1, 3], onesided=onesided), tolerance=1e-4)


def test_a_signal_has_the_gradient_of_its_spectrum(load):
    text = "g (double[1, 67, 2] x) => (y) { spectrum = DFT(x)  y = Mul(spectrum, weights) }"
    weights = normal(1, 67, 2, dtype="float64")
    session = load(parse(text, weights=weights))
    (got,) = session.run(session.gradients("y", ["x"]), {"x": 0 * weights})
    np.testing.assert_allclose(got @ [1, 1j], 67 * np.fft.ifft(weights @ [1, 1j]), atol=1e-10)
