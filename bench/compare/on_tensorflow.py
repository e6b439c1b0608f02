"""The models as TensorFlow graphs. The stock client runs them in process, or on either server."""

import sys
import time
from functools import cache
from typing import Any

import numpy as np
import tensorflow.compat.v1 as tf
from layers import Layers, Tensor
from models import MODELS, Model, input_shapes
from worker import Lane, serve

OPTIMIZERS = {
    "sgd": lambda: tf.train.GradientDescentOptimizer(0.01),
    "momentum": lambda: tf.train.MomentumOptimizer(0.001, 0.9),
    "adagrad": lambda: tf.train.AdagradOptimizer(0.05),
    "adam": lambda: tf.train.AdamOptimizer(0.001),
}


class GraphLayers(Layers):
    def __init__(self, training: bool) -> None:
        super().__init__(training)
        self.first_values: dict[Tensor, Any] = {}  # Fed, which keeps the graph small.

    def weights(self, *shape: int, mean: float = 0, spread: float | None = None) -> Tensor:
        return self.variable(self.draw(shape, mean, spread))

    def variable(self, value: Any) -> Tensor:
        start = tf.placeholder(value.dtype, value.shape)
        self.first_values[start] = value
        return tf.Variable(start, use_resource=True)

    def apply(self, function: str, x: Tensor) -> Tensor:
        if function == "gelu":
            return tf.compat.v2.nn.gelu(x)
        return getattr(tf.nn if hasattr(tf.nn, function) else tf, function)(x)

    def reduce(self, kind: str, x: Tensor, *axes: int) -> Tensor:
        return getattr(tf, f"reduce_{kind}")(x, axes)

    def reshape(self, x: Tensor, *shape: int) -> Tensor:
        return tf.reshape(x, shape)

    def lookup(self, ids: Tensor, rows: int, width: int, spread: float = 1) -> Tensor:
        return tf.gather(self.weights(rows, width, spread=spread), ids)

    def dense(self, x: Tensor, units: int) -> Tensor:
        return tf.nn.bias_add(x @ self.weights(x.shape[1], units), self.vector(units))

    def conv(
        self, x: Tensor, size: int, channels: int | None, stride: int = 1, bias: bool = False
    ) -> Tensor:
        strides = [1, stride, stride, 1]
        if channels is None:
            taps = self.weights(size, size, x.shape[3], 1, spread=1 / size)
            return tf.nn.depthwise_conv2d(x, taps, strides, "SAME")
        y = tf.nn.conv2d(x, self.weights(size, size, x.shape[3], channels), strides, "SAME")
        return tf.nn.bias_add(y, self.vector(channels)) if bias else y

    def max_pool(self, x: Tensor, size: int) -> Tensor:
        return tf.nn.max_pool2d(x, size, 2, "SAME")

    def batch_norm(self, x: Tensor) -> Tensor:
        means = (1, 0) if self.training else (1, 0, 0, 1)
        vectors = [self.vector(x.shape[3], mean) for mean in means]
        return tf.nn.fused_batch_norm(x, *vectors, epsilon=1e-3, is_training=self.training)[0]

    def layer_norm(self, x: Tensor) -> Tensor:
        centred = x - tf.reduce_mean(x, 1, keepdims=True)
        scale = tf.rsqrt(tf.reduce_mean(tf.square(centred), 1, keepdims=True) + 1e-5)
        return centred * scale * self.vector(x.shape[1], 1) + self.vector(x.shape[1])

    def split_heads(self, parts: Tensor) -> list[Tensor]:
        """From [batch, length, 3, heads, depth] to three of [batch, heads, length, depth]."""
        return list(tf.unstack(tf.transpose(parts, [2, 0, 3, 1, 4])))

    def attention(self, x: Tensor, length: int, heads: int, causal: bool) -> Tensor:
        width = x.shape[1]
        parts = tf.reshape(self.dense(x, 3 * width), [-1, length, 3, heads, width // heads])
        queries, keys, values = self.split_heads(parts)
        scores = tf.matmul(queries, keys, transpose_b=True) / np.sqrt(width // heads)
        if causal:
            scores -= 1e9 * (1 - np.tri(length, dtype=np.float32))
        return tf.reshape(tf.transpose(tf.nn.softmax(scores) @ values, [0, 2, 1, 3]), [-1, width])

    def lstm(self, x: Tensor, units: int) -> Tensor:
        batch, _, features = x.shape
        kernel, bias = self.weights(features + units, 4 * units), self.vector(4 * units)

        def advance(state: tuple[Tensor, Tensor], row: Tensor) -> tuple[Tensor, Tensor]:
            output, memory = state
            mixed = tf.nn.bias_add(tf.concat([row, output], 1) @ kernel, bias)
            admit, keep, news, show = tf.split(mixed, 4, 1)
            memory = memory * tf.sigmoid(keep) + tf.tanh(news) * tf.sigmoid(admit)
            return tf.tanh(memory) * tf.sigmoid(show), memory

        start = tf.zeros([batch, units])
        return tf.reduce_mean(tf.scan(advance, tf.transpose(x, [1, 0, 2]), (start, start))[0], 0)

    def cross_entropy(self, logits: Tensor, labels: Tensor) -> Tensor:
        return tf.reduce_mean(
            tf.compat.v2.nn.sparse_softmax_cross_entropy_with_logits(labels, logits)
        )


class Graph:
    def __init__(self, model: Model, kind: type[GraphLayers] = GraphLayers) -> None:
        self.model = model
        steps = model.steps()
        layers = kind(model.optimizer is not None)
        with tf.Graph().as_default() as self.graph:
            inputs = [
                tf.placeholder(x.dtype, [None, *shape[1:]] if model.adapters else shape)
                for x, shape in zip(steps[0], input_shapes(steps), strict=True)
            ]
            self.fetches = [model.forward(layers, *inputs)]
            if model.optimizer:
                self.fetches.append(OPTIMIZERS[model.optimizer]().minimize(self.fetches[0]))
            self.initializer = tf.global_variables_initializer()
        self.first_values = layers.first_values
        self.feeds = [dict(zip(inputs, step, strict=True)) for step in steps]


def open_lane(built: Graph, target: str) -> Lane:
    """An empty target is this process."""
    began = time.perf_counter()
    sessions = [tf.Session(target, built.graph)]
    sessions[0].run(built.initializer, built.first_values)
    for _ in range(1, built.model.clients):
        sessions.append(tf.Session(target, built.graph) if target else sessions[0])

    def step(client: int, number: int) -> Any:
        return sessions[client].run(built.fetches, built.feeds[number % len(built.feeds)])[0]

    return Lane(step, len(sessions), began)


@cache
def graph_of(name: str) -> Graph:
    return Graph(MODELS[name])


if __name__ == "__main__":
    if sys.argv[1:]:
        tf.distribute.Server({"localhost": [sys.argv[1]]}).join()
    serve(lambda name, target: open_lane(graph_of(name), target))
