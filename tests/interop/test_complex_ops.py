"""Complex numbers and Fourier transforms, against TensorFlow and NumPy."""

import contextlib
import itertools
import unittest

import numpy as np
from agreement import agree, both_refuse, normal, raw, tf, tf1
from numpy.testing import assert_allclose, assert_array_equal
from support import TARGET, new_folder

# isort: split
import tensorweir as tw
from tensorweir import ops

FUNCTIONS = [
    *("negative", "square", "sqrt", "rsqrt", "reciprocal", "exp", "expm1", "log", "log1p"),
    *("sigmoid", "sin", "cos", "tan", "sinh", "cosh", "tanh", "asinh", "acosh", "atanh"),
    *("conj", "real", "imag", "abs", "angle"),
]


def numbers(*shape, dtype="complex128"):
    return (normal(*shape, dtype="float64") + 1j * normal(*shape, dtype="float64")).astype(dtype)


@contextlib.contextmanager
def native():
    with tw.Session(TARGET, tw.Graph()) as session, session.graph.as_default():
        yield session


class Arithmetic(unittest.TestCase):
    def test_functions_and_their_gradients(self):
        for name, dtype in itertools.product(FUNCTIONS, ["complex64", "complex128"]):
            with self.subTest(name, dtype=dtype):
                tolerance = 1e-9 if dtype == "complex128" else 1e-3
                agree(
                    getattr(tf.math, name), numbers(3, 7, dtype=dtype), by=[0], tolerance=tolerance
                )
        agree(tf.sign, np.append(numbers(5), 0))

    def test_second_derivatives_match_finite_differences(self):
        z, step = numbers(6), 1e-6
        with native() as session:
            x = ops.placeholder("complex128")
            (first,) = session.gradients(ops.complex_abs(ops.tanh(x) * ops.sqrt(x)), [x])
            size = ops.complex_abs(first)
            (second,) = session.gradients(size, [x])
            along = [
                (session.run(size, {x: z + d}) - session.run(size, {x: z - d})) / (2 * step)
                for d in (step, 1j * step)
            ]
            assert_allclose(session.run(second, {x: z}), along[0] + 1j * along[1], rtol=1e-5)

    def test_branch_cuts_and_extremes_follow_numpy(self):
        parts = [-3.0, -1.5, -0.5, -0.0, 0.0, 1e-20, 0.5, 3.0]
        z = np.array([complex(a, b) for a in parts for b in parts if a or b])
        names = {"asin": "arcsin", "acos": "arccos", "atan": "arctan", "acosh": "arccosh"}
        names |= {"asinh": "arcsinh", "atanh": "arctanh", "sqrt": "sqrt", "log": "log"}
        with native() as session:
            x = ops.placeholder("complex128")
            for ours, theirs in names.items():
                actual = session.run(getattr(ops, ours)(x), {x: z})
                assert_allclose(actual, getattr(np, theirs)(z), 1e-12, 1e-15, err_msg=ours)
            far = np.array([3e300 + 4e300j, 3e-300 - 4e-300j])
            assert_allclose(session.run(ops.complex_abs(x), {x: far}), [5e300, 5e-300])
            assert_allclose(session.run(ops.real_div(x * 2j, x), {x: far}), [2j, 2j], atol=1e-15)
            assert_allclose(session.run(ops.sigmoid(x), {x: [900 + 1j, -900 + 1j]}), [1, 0])

    def test_two_operands(self):
        x, y = numbers(2, 1, 3), numbers(4, 3)
        for op in tf.add, tf.subtract, tf.multiply, tf.divide, tf.pow:
            agree(op, x, y, by=[0, 1], tolerance=1e-9)
        y[0] = 0
        for op in tf.math.divide_no_nan, tf.math.squared_difference, tf.equal, tf.not_equal:
            agree(op, x, y)
        agree(lambda x, y: tf.math.xlogy(y, x), x, y)
        agree(lambda x: x**2 + x ** (2 + 1j), x, by=[0])
        agree(tf.complex, normal(2, 1), normal(3), by=[0, 1])

    def test_casts(self):
        for dtype in "complex64", "float32", "float64":
            agree(lambda x: tf.cast(x, dtype), numbers(5), by=[0])
            agree(lambda x: tf.cast(tf.cast(x, dtype), "complex128"), normal(5), by=[0])
        agree(lambda x: tf.cast(x, "complex64"), np.int32([1, -7]))
        agree(lambda x: tf.bitcast(x, "float64"), numbers(3))

    def test_products(self):
        a, b = numbers(2, 4, 4), numbers(4, 4)
        for first, second in itertools.product([False, True], repeat=2):
            agree(
                lambda a, b: raw.BatchMatMulV2(x=a, y=b, adj_x=first, adj_y=second), a, b, by=[0, 1]
            )
            agree(lambda a, b: tf.matmul(a, b, first, second), a[0], b, by=[0, 1])
        agree(lambda a, b: tf.einsum("bij,jk->kbi", a, b), a, b, by=[0, 1])
        agree(tf.linalg.adjoint, a, by=[0])

    def test_reductions(self):
        x = numbers(5, 3, 6)
        for op in tf.reduce_sum, tf.reduce_mean, tf.reduce_prod:
            for axes in [0], [1, 2]:
                agree(lambda x: op(x, axes), x, by=[0])
        agree(lambda x: tf.math.reduce_euclidean_norm(x, 1), x)
        for op, reverse in itertools.product([tf.cumsum, tf.math.cumprod], [False, True]):
            agree(lambda x: op(x, 2, exclusive=reverse, reverse=reverse), x)
        agree(lambda x: tf.cumsum(x, 1), x, by=[0])
        agree(lambda x: tf.math.unsorted_segment_sum(x, [2, 0, 2, -1, 1], 4), x, by=[0])


class Moving(unittest.TestCase):
    def test_array_ops_before_and_after_arithmetic(self):
        moves = [
            lambda x: tf.transpose(x)[::-2, 1:],
            lambda x: tf.reshape(tf.transpose(x), [2, -1]),
            lambda x: tf.concat([x, tf.zeros_like(x), tf.ones_like(x)], 1),
            lambda x: tf.pad(x, [[1, 0], [2, 1]]) + tf.pad(x, [[0, 1], [1, 2]], "REFLECT"),
            lambda x: tf.gather(x, [3, 0, 3], axis=1),
            lambda x: tf.tile(x, [2, 3]),
            lambda x: tf.broadcast_to(x, [2, 3, 4]),
            lambda x: tf.where([True, False, True, True], x, 1j),
            lambda x: tf.scatter_nd([[4], [0], [4]], x, [5, 4]),
            lambda x: tf.linalg.diag(x) + tf.linalg.band_part(tf.stack([x] * 4, 1), 1, 0),
            lambda x: tf.map_fn(lambda row: row * row, x),
            lambda x: tf.cond(tf.size(x) > 3, lambda: x * x, lambda: x),
        ]
        for (i, move), dtype in itertools.product(enumerate(moves), ["complex64", "complex128"]):
            with self.subTest(i, dtype=dtype):
                x = numbers(3, 4, dtype=dtype) / 2
                agree(lambda x: [move(x), move(x * x) * 2j], x, by=[0], tolerance=1e-4)

    def test_variables_pass_through_checkpoints(self):
        z, path = numbers(2, 3, dtype="complex64"), str(new_folder() / "z")
        with tf.Graph().as_default():
            v = tf1.Variable(z, name="spectrum")
            saver = tf1.train.Saver()
            with tf1.Session(f"grpc://{TARGET}") as session:
                session.run(v.initializer)
                session.run(v.assign_add(z))
                saver.save(session, path)
                session.run(v.initializer)
                saver.restore(session, path)
                assert_array_equal(session.run(v), 2 * z)
        assert_array_equal(tf.train.load_variable(path, "spectrum"), 2 * z)


class Fourier(unittest.TestCase):
    def test_each_op_and_its_gradient(self):
        for rank, suffix in enumerate(["", "2d", "3d"], 1):
            for name in "fft", "ifft":
                agree(getattr(tf.signal, name + suffix), numbers(2, 3, 4, 6) / 9, by=[0])
            forward, back = (getattr(tf.signal, name + suffix) for name in ("rfft", "irfft"))
            by = [0] if rank < 3 else []
            for length in 7, 8:
                sizes = [3, 4, length][-rank:]
                agree(forward, normal(2, 3, 4, length), by=by, tolerance=1e-3)
                agree(lambda x: back(x, sizes), numbers(2, 3, 4, length // 2 + 1), by=by)
                agree(lambda x: forward(x, sizes), normal(2, 5, 2, 10), tolerance=1e-4)

    def test_lengths_of_every_kind_follow_numpy(self):
        with native() as session:
            x, z = ops.placeholder("float64"), ops.placeholder("complex128")
            for length in [*range(1, 14), 61, 67, 134, 268, 400, 1009, 4096]:
                signal, terms, size = (
                    normal(3, length, dtype="float64"),
                    numbers(3, length),
                    [length],
                )
                actual = session.run(
                    [ops.fft(z), ops.ifft(z), ops.rfft(x, size), ops.irfft(z, size)],
                    {x: signal, z: terms},
                )
                fft = np.fft
                expected = (
                    fft.fft(terms),
                    fft.ifft(terms),
                    fft.rfft(signal),
                    fft.irfft(terms, length),
                )
                for got, want in zip(actual, expected, strict=True):
                    assert_allclose(got, want, atol=1e-10, err_msg=str(length))

    def test_a_gradient_reaches_only_what_was_read(self):
        with native() as session:
            x = ops.placeholder("float64")
            power = ops.square(ops.complex_abs(ops.fft(ops.cast(x[:6], DstT="complex128"))))
            half = ops.square(ops.complex_abs(ops.rfft(x, [6])))
            expected, actual = (session.gradients(y, [x])[0] for y in (power[:4], half))
            assert_allclose(*session.run([actual, expected], {x: np.arange(9.0)}), atol=1e-9)

    def test_refusals(self):
        both_refuse(lambda x: raw.RFFT(input=x, fft_length=[9]), normal(2, 8))
        with native() as session, self.assertRaisesRegex(tw.Error, "16777216 points"):
            session.run(ops.fft(ops.fill([1 << 25], 1j)))

    def test_kaiser_windows(self):
        agree(lambda beta: tf.signal.kaiser_window(9, beta), 7.0, by=[0])
        agree(lambda beta: tf.signal.kaiser_bessel_derived_window(8, beta), 4.0)
        for op in raw.BesselI0, raw.BesselI1, raw.BesselI0e, raw.BesselI1e:
            agree(lambda x: op(x=x), np.float64([-3, 0.2, 2]), by=[0])

    def test_what_tf_signal_builds_on_them(self):
        def features(audio):
            spectra = tf.signal.stft(audio, 400, 160)
            weights = tf.signal.linear_to_mel_weight_matrix(20, 257, 16000)
            mels = tf.math.log(tf.abs(spectra) @ weights + 1e-6)
            back = tf.signal.inverse_stft(spectra, 400, 160)
            return tf.signal.mfccs_from_log_mel_spectrograms(mels), back

        agree(features, normal(2, 1600), by=[0], tolerance=2e-3)
