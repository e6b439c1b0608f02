"""Runs one graph in TensorFlow and on the server, and requires the same results."""

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal
from support import TARGET, load, new_folder

# isort: split
import tensorflow as tf

tf1 = tf.compat.v1
raw = tf.raw_ops
RANDOM = np.random.default_rng(21)
# TensorFlow's optimizer would hide which ops a case has.
_AS_WRITTEN = tf1.ConfigProto(
    graph_options={"rewrite_options": {"disable_meta_optimizer": True}},
)


def normal(*shape, dtype="float32"):
    return RANDOM.standard_normal(shape).astype(dtype)


def uniform(*shape, dtype="float32"):
    return RANDOM.random(shape).astype(dtype)


def _assert_same(actual, expected, tolerance):
    for got, want in zip(actual, expected, strict=True):
        got, want = (np.asarray(x, object if isinstance(x, bytes) else None) for x in (got, want))
        assert (got.dtype, got.shape) == (want.dtype, want.shape), (got, want)
        if want.dtype.kind in "fc":
            assert_allclose(got, want, rtol=tolerance, atol=tolerance)
        else:
            assert_array_equal(got, want)


def _build(function, values):
    constants = [tf.constant(value) for value in values]
    inputs = [tf1.placeholder(x.dtype, [None] * len(x.shape)) for x in constants]
    results = tf.nest.flatten(function(*inputs), expand_composites=True)
    return inputs, [tf.identity(result) for result in results]


def agree(function, *values, by=(), tolerance=1e-5, runs=1):
    """Feeds the values. Gradients `by` those inputs come from TensorFlow, and from the server."""
    with tf.Graph().as_default() as graph:
        inputs, results = _build(function, values)
        feeds = dict(zip(inputs, values, strict=True))
        sources = [inputs[i] for i in by]
        if by:
            floats = [y for y in results if y.dtype.is_floating]
            for z in (y for y in results if y.dtype.is_complex):
                floats += [tf.math.real(z), 2 * tf.math.imag(z)]
            loss = tf.add_n([tf.reduce_sum(tf.sin(tf.cast(y, "float64"))) for y in floats])
            forward = graph.as_graph_def()
            results += map(tf.convert_to_tensor, tf.gradients(loss, sources))
        with tf1.Session(config=_AS_WRITTEN) as local, tf1.Session(f"grpc://{TARGET}") as remote:
            for _ in range(runs):
                expected = local.run(results, feeds)
                _assert_same(remote.run(results, feeds), expected, tolerance)
    if by:
        path = new_folder() / "graph.pb"
        path.write_bytes(forward.SerializeToString())
        with load(path) as session:
            gradients = session.gradients(loss.name, [x.name for x in sources])
            actual = session.run(gradients, {x.name: value for x, value in feeds.items()})
        _assert_same(actual, expected[-len(by) :], tolerance)


def both_refuse(function, *values, error=tf.errors.InvalidArgumentError):
    with tf.Graph().as_default():
        inputs, results = _build(function, values)
        for target in "", f"grpc://{TARGET}":
            try:
                with tf1.Session(target) as session:
                    session.run(results, dict(zip(inputs, values, strict=True)))
            except error:
                continue
            raise AssertionError(f"{target or 'TensorFlow'} took it")
