"""Small networks of three families, with seeded weights and inputs. Each gives a loss."""

import numpy as np

import tensorweir as tw
from tensorweir import ops

BATCH = 16


class Network:
    def __init__(self):
        self.random = np.random.default_rng(1)
        self.feeds = {}
        self.variables = []

    def fed(self, value):
        x = ops.placeholder(value.dtype.name, shape=value.shape)
        self.feeds[x] = value
        return x

    def noise(self, *shape):
        return self.random.standard_normal(shape, np.float32)

    def weights(self, *shape):
        self.variables.append(tw.Variable(self.noise(*shape) / int(np.prod(shape[:-1])) ** 0.5))
        return self.variables[-1]

    def dense(self, x, inputs, outputs):
        return x @ self.weights(inputs, outputs) + self.weights(outputs)

    def loss(self, x, width):
        labels = self.fed(self.random.integers(5, size=BATCH))
        losses, _ = ops.sparse_softmax_cross_entropy_with_logits(self.dense(x, width, 5), labels)
        return ops.mean(losses, 0)


def lstm(net, depth):
    kernel, bias = net.weights(8 + 16, 4 * 16), net.weights(4 * 16)
    output = memory = net.fed(net.noise(BATCH, 16))
    for _ in range(depth + 2):
        joined = ops.concat_v2([net.fed(net.noise(BATCH, 8)), output], 1)
        admit, keep, news, show = ops.split(1, joined @ kernel + bias, 4)
        memory = memory * ops.sigmoid(keep) + ops.tanh(news) * ops.sigmoid(admit)
        output = ops.tanh(memory) * ops.sigmoid(show)
    return net.loss(output, 16)


def resnet(net, depth):
    def normed(x):
        x = ops.conv2d(x, net.weights(3, 3, 8, 8), "SAME", [1, 1, 1, 1])
        unused = np.zeros(8, "float32")
        return ops.fused_batch_norm_v3(x, net.weights(8), net.weights(8), unused, unused)[0]

    x = net.fed(net.noise(BATCH, 16, 16, 8))
    for _ in range(depth):
        # A Relu would turn a difference in rounding near zero into a large one in the gradient.
        x = ops.tanh(x + normed(ops.tanh(normed(x))))
    return net.loss(ops.mean(x, [1, 2]), 8)


def transformer(net, depth):
    def normed(x):
        centred = x - ops.mean(x, 1, keep_dims=True)
        scale = ops.rsqrt(ops.mean(centred * centred, 1, keep_dims=True) + 1e-5)
        return centred * scale * net.weights(16) + net.weights(16)

    def heads(x):
        return ops.transpose(ops.reshape(net.dense(x, 16, 16), [BATCH, 12, 2, 8]), [0, 2, 1, 3])

    x = ops.gather_v2(net.weights(50, 16), net.fed(net.random.integers(50, size=BATCH * 12)), 0)
    for _ in range(depth):
        odds = ops.softmax(ops.batch_mat_mul_v2(heads(x), heads(x), adj_y=True) / 8**0.5)
        mixed = ops.transpose(ops.batch_mat_mul_v2(odds, heads(x)), [0, 2, 1, 3])
        x = normed(x + ops.reshape(mixed, [-1, 16]))
        x = normed(x + net.dense(ops.tanh(net.dense(x, 16, 32)), 32, 16))
    return net.loss(ops.mean(ops.reshape(x, [BATCH, 12, 16]), 1), 16)


def train(target, evaluator, build, depth=1, steps=2):
    """Gives each step's loss, and then each variable's value."""
    with tw.Graph().as_default(), tw.Session(target, evaluators=evaluator) as session:
        net = Network()
        loss = build(net, depth)
        step = session.minimize(loss, tw.SGD(0.1))
        session.initialize()
        losses = [session.run([loss, step], net.feeds)[0] for _ in range(steps)]
        return losses + session.run(net.variables)
