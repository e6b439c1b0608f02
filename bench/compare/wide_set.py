"""Workloads of many kinds that only TensorFlow's graphs express: loops, shapes that depend on data,
float64, and layers that the main models lack."""

from collections.abc import Callable
from typing import Any

import numpy as np
import tensorflow.compat.v1 as tf
from layers import Tensor
from models import Model, Random, class_odds, labelled, noise, perceptron, words
from on_tensorflow import GraphLayers


def logistic_regression(net: GraphLayers, picked: Tensor) -> Tensor:
    random = np.random.default_rng(3)
    x = tf.gather(tf.constant(random.standard_normal((4096, 256))), picked)
    logits = x @ net.variable(random.standard_normal((256, 32)) / 16)
    return net.cross_entropy(logits, picked % 32)


def gru_cell(net: GraphLayers, features: int, units: int) -> Callable[[Tensor, Tensor], Tensor]:
    inward, recurrent = net.weights(features, 3 * units), net.weights(units, 3 * units)
    bias = net.vector(3 * units)

    def advance(state: Tensor, row: Tensor) -> Tensor:
        news, olds = tf.split(row @ inward + bias, 3, 1), tf.split(state @ recurrent, 3, 1)
        keep, reset = tf.sigmoid(news[0] + olds[0]), tf.sigmoid(news[1] + olds[1])
        return keep * state + (1 - keep) * tf.tanh(news[2] + reset * olds[2])

    return advance


def gru_classifier(net: GraphLayers, x: Tensor, labels: Tensor) -> Tensor:
    """The steps are the first axis of x."""
    states = tf.scan(gru_cell(net, x.shape[2], 128), x, tf.zeros([x.shape[1], 128]))
    return net.cross_entropy(net.dense(states[-1], 10), labels)


def sequences(shortest: int, longest: int) -> Callable[[Random], list[Any]]:
    return lambda random: [
        random.random((int(random.integers(shortest, longest + 1)), 32, 64), np.float32),
        random.integers(10, size=32),
    ]


def greedy_decoder(net: GraphLayers, first: Tensor, count: Tensor) -> Tensor:
    table, scores = net.weights(2000, 128, spread=1), net.weights(256, 2000)
    cell = gru_cell(net, 128, 256)

    def advance(i: Tensor, token: Tensor, state: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        state = cell(state, tf.gather(table, token))
        return i + 1, tf.argmax(state @ scores, 1), state

    start = np.int64(0), first, tf.zeros([first.shape[0], 256])
    return tf.while_loop(lambda i, *_: i < count, advance, start)[2]


def upsampled(net: GraphLayers, x: Tensor, size: int, channels: int) -> Tensor:
    batch, height, width, inputs = x.shape
    taps = net.weights(size, size, channels, inputs, spread=2 / size / np.sqrt(inputs))
    return tf.nn.conv2d_transpose(x, taps, [batch, 2 * height, 2 * width, channels], 2)


def gan(net: GraphLayers, seeds: Tensor) -> Tensor:
    x = tf.reshape(tf.nn.relu(net.dense(seeds, 7 * 7 * 128)), [-1, 7, 7, 128])
    x = tf.tanh(upsampled(net, tf.nn.relu(upsampled(net, x, 5, 64)), 5, 1))
    for channels in (64, 128):
        x = tf.nn.leaky_relu(net.conv(x, 5, channels, 2, bias=True))
    return tf.reduce_mean(tf.nn.softplus(net.dense(tf.reshape(x, [x.shape[0], -1]), 1)))


def u_net(net: GraphLayers, image: Tensor) -> Tensor:
    x, skipped = image, []
    for channels in (16, 32, 64):
        skipped.append(x)
        x = tf.nn.silu(net.conv(x, 3, channels, 2, bias=True))
    for channels in (32, 16, 16):
        x = tf.concat([tf.image.resize_bilinear(x, skipped[-1].shape[1:3]), skipped.pop()], 3)
        x = tf.nn.silu(net.conv(x, 3, channels, bias=True))
    return tf.reduce_mean(tf.square(net.conv(x, 1, 3) - image))


def filtered(net: GraphLayers, x: Tensor, labels: Tensor) -> Tensor:
    kept = labels > 1
    y = tf.boolean_mask(x, kept)
    for _ in range(4):
        y = y + net.dense(tf.nn.relu(net.dense(net.layer_norm(y), 128)), 64)
    return net.cross_entropy(net.dense(y, 10), tf.boolean_mask(labels, kept))


def attended(net: GraphLayers, ids: Tensor) -> Tensor:
    x = tf.reshape(net.lookup(ids, 1000, 256), [-1, 256])
    return tf.reduce_mean(tf.square(x + net.attention(x, ids.shape[1], 4, causal=True)))


def batched_dense(net: GraphLayers, x: Tensor) -> Tensor:
    for _ in range(2):
        x = x + tf.nn.relu(x @ net.weights(128, 512)) @ net.weights(512, 128)
    return tf.reduce_mean(tf.square(x))


def k_means(net: GraphLayers, centres: Tensor) -> Tensor:
    points = net.weights(20_000, 32, spread=1)
    distances = tf.reduce_sum(centres * centres, 1) - 2 * tf.matmul(points, centres, False, True)
    return tf.math.unsorted_segment_mean(points, tf.argmin(distances, 1), centres.shape[0])


def nearest_neighbours(net: GraphLayers, queries: Tensor) -> Tensor:
    scores = tf.matmul(queries, net.weights(50_000, 64, spread=1), transpose_b=True)
    return tf.nn.top_k(scores, 10).values


def graph_network(net: GraphLayers, sources: Tensor, targets: Tensor) -> Tensor:
    x = net.weights(4000, 64, spread=1)
    for _ in range(2):
        heard = tf.math.unsorted_segment_mean(tf.gather(x, sources), targets, 4000)
        x = tf.nn.relu(net.dense(tf.concat([x, heard], 1), 64))
    return tf.reduce_mean(tf.square(x - 1))


def recommender(net: GraphLayers, ids: Tensor, clicks: Tensor) -> Tensor:
    fields = net.lookup(ids, 100_000, 16, 0.1)
    pairs = tf.square(tf.reduce_sum(fields, 1)) - tf.reduce_sum(tf.square(fields), 1)
    deep = perceptron(net, tf.reshape(fields, [ids.shape[0], -1]))
    return net.cross_entropy(deep + net.dense(pairs, 10), clicks)


def gaussian_process(net: GraphLayers, x: Tensor, y: Tensor) -> Tensor:
    x = x * tf.exp(net.variable(np.zeros(x.shape[1])))
    distances = tf.reduce_sum(tf.square(x[:, None] - x[None]), 2)
    factor = tf.linalg.cholesky(tf.exp(-distances) + np.eye(x.shape[0]))
    fit = tf.reduce_sum(tf.square(tf.linalg.triangular_solve(factor, y)))
    return (fit / 2 + tf.reduce_sum(tf.log(tf.linalg.diag_part(factor)))) / x.shape[0]


def heat_flow(net: GraphLayers, rate: Tensor) -> Tensor:
    def advance(i: Tensor, u: Tensor) -> tuple[Tensor, Tensor]:
        around = u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:]
        inner = u[1:-1, 1:-1]
        return i + 1, tf.pad(inner + rate / 4 * (around - 4 * inner), [[1, 1], [1, 1]])

    start = tf.identity(net.weights(256, 256, spread=1))
    return tf.while_loop(lambda i, _: i < 200, advance, (0, start))[1][128]


def augmented(net: GraphLayers, corner: Tensor) -> Tensor:
    pictures = net.variable(
        np.random.default_rng(4).integers(256, size=(16, 256, 256, 3), dtype="B")
    )
    crops = tf.slice(pictures, tf.concat([[0], corner, [0]], 0), [-1, 200, 200, -1])
    x = tf.image.per_image_standardization(tf.image.resize_bilinear(crops[:, :, ::-1], [224, 224]))
    return tf.reduce_max(x, [1, 2])


def experts(net: GraphLayers, x: Tensor) -> Tensor:
    chosen = tf.argmax(net.dense(x - 0.5, 4), 1, output_type=tf.int32)
    rows = tf.dynamic_partition(tf.range(x.shape[0]), chosen, 4)
    return tf.dynamic_stitch(
        rows, [class_odds(net, part) for part in tf.dynamic_partition(x, chosen, 4)]
    )


def edges(random: Random) -> list[Any]:
    return [random.integers(4000, size=40_000) for _ in range(2)]


WIDE_SET = {
    "logistic-f64": Model(
        "Trains 256-32 in float64, batch 2,048",
        logistic_regression,
        lambda random: [random.integers(4096, size=2048)],
        "sgd",
    ),
    "gru-varied": Model(
        "Trains a GRU on 20 to 80 steps",
        gru_classifier,
        sequences(20, 80),
        "adam",
        distinct_steps=40,
    ),
    "gru-long": Model("Trains it on 200 steps", gru_classifier, sequences(200, 200), "adam"),
    "decoder": Model(
        "Decodes a fed number of tokens, batch 4",
        greedy_decoder,
        lambda random: [random.integers(2000, size=4), random.integers(30, 40)],
    ),
    "gan": Model("Trains 5 × 5 strided and transposed layers", gan, noise((32, 100)), "sgd"),
    "u-net": Model("Trains a U-Net on 8 × 64²", u_net, noise((8, 64, 64, 3)), "adam"),
    "filtered": Model(
        "Trains on the rows that a mask keeps",
        filtered,
        labelled(512, 64),
        "adam",
        distinct_steps=40,
    ),
    "attention": Model("Attends over 2,048 tokens", attended, words(1000, (1, 2048))),
    "attention-train": Model("Trains it on 2 × 1,024", attended, words(1000, (2, 1024)), "adam"),
    "batched-dense": Model(
        "Trains [32, 32, 128] @ [128, 512]", batched_dense, noise((32, 32, 128)), "sgd"
    ),
    "k-means": Model("Moves 64 centres among 20,000 points", k_means, noise((64, 32))),
    "neighbours": Model("Finds 16 × 10 among 50,000", nearest_neighbours, noise((16, 64))),
    "graph-net": Model("Trains on 40,000 edges", graph_network, edges, "adam"),
    "recommender": Model(
        "Trains 26 embeddings and an MLP, batch 256",
        recommender,
        lambda random: [*words(100_000, (256, 26))(random), random.integers(2, size=256)],
        "adagrad",
    ),
    "gaussian-process": Model(
        "Trains on 400 points, in float64",
        gaussian_process,
        lambda random: [random.random((400, 4)), random.random((400, 1))],
        "adam",
    ),
    "heat": Model("Takes 200 steps of a stencil on 256²", heat_flow, noise(())),
    "augment": Model(
        "Crops, flips, resizes and scales 16 pictures",
        augmented,
        lambda random: [random.integers(56, size=2, dtype=np.int32)],
        distinct_steps=40,
    ),
    "experts": Model("Routes 256 rows to four MLPs", experts, noise((256, 128)), distinct_steps=40),
}
