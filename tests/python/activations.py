"""Activation functions as graphs spell them, and a dense layer that ends in one."""

import numpy as np

import tensorweir as tw
from tensorweir import ops

FUNCTIONS = {
    "gelu": lambda x: 0.5 * x * (1 + ops.erf(x / 2**0.5)),
    "gelu_tanh": lambda x: x * (0.5 + 0.5 * ops.tanh(0.7978846 * (x + 0.044715 * x * x * x))),
    "silu": lambda x: x * ops.sigmoid(x),
    "elu": ops.elu,
}


def layer(dtype, function, rows, inputs, outputs):
    """Returns the result and the feeds."""
    random = np.random.default_rng(0)
    x = ops.placeholder(dtype, shape=[None, inputs])
    weights = tw.Variable((random.standard_normal((inputs, outputs)) / inputs**0.5).astype(dtype))
    bias = tw.Variable(random.standard_normal(outputs).astype(dtype))
    return FUNCTIONS[function](x @ weights + bias), {x: random.standard_normal((rows, inputs))}
