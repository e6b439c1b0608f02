"""Convolution and pooling in three dimensions, and TensorFlow's own gradients of them."""

import itertools
import unittest

import numpy as np
from numpy.testing import assert_allclose
from support import TARGET

# isort: split
import tensorflow as tf

tf1 = tf.compat.v1
RANDOM = np.random.default_rng(3)
VOLUME = RANDOM.standard_normal((2, 5, 6, 7, 3), "float32")
FILTER = RANDOM.standard_normal((2, 3, 2, 3, 4), "float32")


def results(target, layer, padding, strides, data_format):
    with tf.Graph().as_default(), tf1.Session(target) as session:
        x, w = tf.constant(VOLUME), tf.constant(FILTER)
        is_first = data_format == "NCDHW"
        volume = tf.transpose(x, [0, 4, 1, 2, 3]) if is_first else x
        y = layer(
            volume, w, [1, 1, *strides] if is_first else [1, *strides, 1], padding, data_format
        )
        y = tf.transpose(y, [0, 2, 3, 4, 1]) if is_first else y
        gradients = tf.gradients(tf.sin(y), [x, w], unconnected_gradients="zero")
        return session.run([y, *gradients])


class Volumes(unittest.TestCase):
    def check(self, layer):
        for padding, strides in itertools.product(["SAME", "VALID"], [(1, 1, 1), (2, 1, 3)]):
            expected = results("", layer, padding, strides, "NDHWC")
            for data_format in ("NDHWC", "NCDHW"):
                actual = results(f"grpc://{TARGET}", layer, padding, strides, data_format)
                for got, want in zip(actual, expected, strict=True):
                    assert_allclose(got, want, rtol=1e-4, atol=1e-3)

    def test_convolution(self):
        self.check(tf.nn.conv3d)

    def test_max_pooling(self):
        self.check(lambda x, _, *options: tf.nn.max_pool3d(x, [2, 3, 2], *options))

    def test_average_pooling(self):
        self.check(lambda x, _, *options: tf.nn.avg_pool3d(x, [2, 3, 2], *options))
