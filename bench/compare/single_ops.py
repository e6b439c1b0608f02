"""Single ops in several types. Operands and results are variables, so no time goes to the wire."""

from collections.abc import Callable
from typing import Any

import numpy as np
import tensorflow.compat.v1 as tf
from layers import Tensor
from models import Model
from on_tensorflow import GraphLayers

Shape = tuple[int, ...]

WIDE_FLOATS = "float32", "float64"
FLOATS = *WIDE_FLOATS, "float16", "bfloat16"
WIDE = *WIDE_FLOATS, "int32", "int64"
NUMBERS = *FLOATS, "int32", "int64", "uint8"
TABLE, HALF_TABLE, IMAGES = (1024, 1024), (512, 512), (8, 56, 56, 32)
ROWS = np.random.default_rng(5).integers(1024, size=1024)
BAGGED_ROWS = np.random.default_rng(6).integers(1 << 17, size=1 << 15)


def well_conditioned(a: Tensor) -> Tensor:
    """Returns a positive definite matrix."""
    return a + tf.linalg.matrix_transpose(a) + 2 * a.shape[-1] * tf.eye(a.shape[-1], dtype=a.dtype)


def image_gradient(taps: Tensor, result: Tensor) -> Tensor:
    return tf.nn.conv2d_backprop_input(IMAGES, taps, result, [1, 2, 2, 1], "SAME")


def filter_gradient(image: Tensor, result: Tensor) -> Tensor:
    return tf.nn.conv2d_backprop_filter(image, (3, 3, 32, 64), result, [1, 2, 2, 1], "SAME")


# Each op has its function, its types and the shapes of its operands.
OPS: dict[str, tuple[Callable[..., Tensor], tuple[str, ...], list[Shape]]] = {
    "add": (tf.add, NUMBERS, [TABLE, TABLE]),
    "multiply-row": (tf.multiply, NUMBERS, [TABLE, (1024,)]),
    "floor-divide": (lambda x, y: x // (y + 1), WIDE, [TABLE, TABLE]),
    "where": (lambda x, y: tf.where_v2(x > y, x, y), NUMBERS, [TABLE, TABLE]),
    "cast": (lambda x: tf.cast(x, tf.float32), NUMBERS[1:], [TABLE]),
    "exp": (tf.exp, FLOATS, [TABLE]),
    "log": (lambda x: tf.log(x + 1), FLOATS, [TABLE]),
    "tanh": (tf.tanh, FLOATS, [TABLE]),
    "erf": (tf.erf, WIDE_FLOATS, [TABLE]),
    "sin": (tf.sin, WIDE_FLOATS, [TABLE]),
    "pow": (tf.pow, WIDE_FLOATS, [TABLE, TABLE]),
    "softplus": (tf.nn.softplus, WIDE_FLOATS, [TABLE]),
    "softmax": (tf.nn.softmax, WIDE_FLOATS, [TABLE]),
    "sum-rows": (lambda x: tf.reduce_sum(x, 1), WIDE, [TABLE]),
    "sum-columns": (lambda x: tf.reduce_sum(x, 0), WIDE, [TABLE]),
    "max": (lambda x: tf.reduce_max(x, 1), NUMBERS, [TABLE]),
    "argmax": (lambda x: tf.argmax(x, 1), WIDE, [TABLE]),
    "cumsum": (lambda x: tf.cumsum(x, 1), WIDE, [TABLE]),
    "transpose": (tf.transpose, NUMBERS, [TABLE]),
    "concat": (lambda x, y: tf.concat([x, y], 1), WIDE, [TABLE, TABLE]),
    "pad": (lambda x: tf.pad(x, [[0, 0], [1, 1], [1, 1], [0, 0]]), WIDE, [IMAGES]),
    "reverse": (lambda x: tf.reverse(x, [1]), WIDE, [TABLE]),
    "tile": (lambda x: tf.tile(x, [2, 2]), WIDE, [HALF_TABLE]),
    "gather-rows": (lambda x: tf.gather(x, ROWS), WIDE, [TABLE]),
    "gather-columns": (lambda x: tf.gather(x, ROWS, axis=1), WIDE, [TABLE]),
    "segment-sum": (lambda x: tf.unsorted_segment_sum(x, ROWS, 1024), WIDE, [TABLE]),
    "embedding-bag": (
        lambda x: tf.sparse.segment_mean(x, BAGGED_ROWS, np.arange(BAGGED_ROWS.size) // 32),
        WIDE_FLOATS,
        [(1 << 17, 64)],
    ),
    "one-hot": (lambda x: tf.one_hot(x, 1024), ("int32", "int64"), [(1024,)]),
    "sort": (tf.sort, WIDE, [(256, 1024)]),
    "top-k": (lambda x: tf.nn.top_k(x, 10).values, WIDE, [TABLE]),
    "unique": (lambda x: tf.unique(x).idx, WIDE, [(1 << 17,)]),
    "boolean-mask": (lambda x, y: tf.boolean_mask(x, x > y), WIDE, [(1 << 19,), (1 << 19,)]),
    "matmul": (tf.matmul, (*FLOATS, "int32", "int64"), [HALF_TABLE, HALF_TABLE]),
    "batch-matmul": (tf.matmul, WIDE_FLOATS, [(512, 16, 16), (512, 16, 16)]),
    "solve": (
        lambda a, b: tf.linalg.solve(well_conditioned(a), b),
        WIDE_FLOATS,
        [HALF_TABLE, (512, 16)],
    ),
    "batch-solve": (
        lambda a, b: tf.linalg.solve(well_conditioned(a), b),
        WIDE_FLOATS,
        [(256, 16, 16), (256, 16, 4)],
    ),
    "cholesky": (lambda a: tf.linalg.cholesky(well_conditioned(a)), WIDE_FLOATS, [HALF_TABLE]),
    "rfft": (lambda x: tf.abs(tf.signal.rfft(x)), WIDE_FLOATS, [(256, 4096)]),
    "stft": (lambda x: tf.abs(tf.signal.stft(x, 400, 160)), WIDE_FLOATS, [(32, 16000)]),
    "fft2d": (
        lambda x, y: tf.math.real(tf.signal.fft2d(tf.complex(x, y))),
        WIDE_FLOATS,
        [(4, 256, 256), (4, 256, 256)],
    ),
    "conv": (lambda x, w: tf.nn.conv2d(x, w, 1, "SAME"), WIDE_FLOATS, [IMAGES, (3, 3, 32, 32)]),
    "conv-image-gradient": (image_gradient, WIDE_FLOATS, [(3, 3, 32, 64), (8, 28, 28, 64)]),
    "conv-filter-gradient": (filter_gradient, WIDE_FLOATS, [IMAGES, (8, 28, 28, 64)]),
    "depthwise": (
        lambda x, w: tf.nn.depthwise_conv2d(x, w, [1, 1, 1, 1], "SAME"),
        WIDE_FLOATS,
        [IMAGES, (3, 3, 32, 1)],
    ),
    "max-pool": (lambda x: tf.nn.max_pool2d(x, 3, 2, "SAME"), WIDE_FLOATS, [IMAGES]),
    "average-pool": (lambda x: tf.nn.avg_pool2d(x, 3, 2, "SAME"), WIDE_FLOATS, [IMAGES]),
    "resize-bilinear": (
        lambda x: tf.image.resize_bilinear(x, [224, 224]),
        ("float32", "uint8"),
        [(8, 300, 300, 3)],
    ),
    "resize-nearest": (
        lambda x: tf.image.resize_nearest_neighbor(x, [224, 224]),
        ("float32", "uint8"),
        [(8, 300, 300, 3)],
    ),
}


def draw_operand(random: np.random.Generator, shape: Shape, dtype: tf.DType) -> Any:
    limit = 100 if dtype == tf.uint8 else 1000
    values = random.integers(limit, size=shape) if dtype.is_integer else random.random(shape)
    return values.astype(dtype.as_numpy_dtype)


def model_of(function: Callable[..., Tensor], dtype: tf.DType, shapes: list[Shape]) -> Model:
    def forward(net: GraphLayers) -> Tensor:
        random = np.random.default_rng(6)
        operands = [net.variable(draw_operand(random, shape, dtype)) for shape in shapes]
        result = function(*(x.read_value() for x in operands))
        kept = tf.Variable(tf.zeros([0], result.dtype), shape=[None], use_resource=True)
        with tf.control_dependencies([kept.assign(tf.reshape(result, [-1]), read_value=False)]):
            return tf.gather(kept, tf.range(0, 1024, 16))

    return Model(" and ".join(map(str, map(list, shapes))), forward, lambda _: [])


SINGLE_OPS = {
    f"{name}/{dtype}": model_of(function, tf.as_dtype(dtype), shapes)
    for name, (function, dtypes, shapes) in OPS.items()
    for dtype in dtypes
}
