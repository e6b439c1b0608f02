"""The models of the comparison, with seeded inputs that change from step to step."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from layers import Layers, Tensor

Random = np.random.Generator


@dataclass(frozen=True)
class Model:
    summary: str
    forward: Callable[..., Tensor]  # Takes the layers, and then the inputs.
    draw: Callable[[Random], list[Any]]  # One step's inputs.
    optimizer: str | None = None  # If set, `forward` gives a loss.
    framework_test: bool = True  # Whether PyTorch or ONNX Runtime runs it too.
    clients: int = 1
    distinct_steps: int = 3
    adapters: int = 0  # If set, it is the base of so many LoRA adapters, which 64 clients call.

    def steps(self) -> list[list[Any]]:
        random = np.random.default_rng(2)
        return [self.draw(random) for _ in range(self.distinct_steps)]


def noise(*shapes: tuple[int, ...]) -> Callable[[Random], list[Any]]:
    return lambda random: [random.random(shape, np.float32) for shape in shapes]


def labelled(*shape: int) -> Callable[[Random], list[Any]]:
    return with_labels(noise(shape))


def pictures(count: int) -> Callable[[Random], list[Any]]:
    """Their few shades keep a recording small once it is compressed."""
    return lambda random: [random.integers(4, size=(count, 224, 224, 3)).astype(np.float32) / 4]


def with_labels(draw: Callable[[Random], list[Any]]) -> Callable[[Random], list[Any]]:
    def draw_both(random: Random) -> list[Any]:
        (x,) = draw(random)
        return [x, random.integers(10, size=len(x))]

    return draw_both


def words(vocabulary: int, *shapes: tuple[int, ...]) -> Callable[[Random], list[Any]]:
    return lambda random: [random.zipf(1.15, shape) % vocabulary for shape in shapes]


def classifier(logits: Callable[[Layers, Tensor], Tensor]) -> Callable[..., Tensor]:
    return lambda net, x, labels: net.cross_entropy(logits(net, x), labels)


def line_error(net: Layers, x: Tensor, y: Tensor) -> Tensor:
    error = net.weights(spread=1) * x + net.weights(spread=1) - y
    return net.reduce("mean", error * error, 0)


def perceptron(net: Layers, x: Tensor) -> Tensor:
    for units in (512, 256):
        x = net.apply("relu", net.dense(x, units))
    return net.dense(x, 10)


def class_odds(net: Layers, x: Tensor) -> Tensor:
    return net.apply("softmax", perceptron(net, x))


def small_convnet(net: Layers, x: Tensor) -> Tensor:
    for channels in (32, 64):
        x = net.max_pool(net.apply("relu", net.conv(x, 3, channels, bias=True)), 2)
    return net.dense(net.apply("relu", net.dense(net.reshape(x, x.shape[0], -1), 128)), 10)


def normed(
    net: Layers, x: Tensor, size: int, channels: int | None, stride: int = 1, then: str = ""
) -> Tensor:
    x = net.batch_norm(net.conv(x, size, channels, stride))
    return net.apply(then, x) if then else x


def normed_convnet(net: Layers, x: Tensor) -> Tensor:
    for channels in (32, 64, 128):
        for _ in range(2):
            x = normed(net, x, 3, channels, then="relu")
        x = net.max_pool(x, 2)
    return net.dense(net.reduce("mean", x, 1, 2), 10)


def resnet50(net: Layers, x: Tensor) -> Tensor:
    x = net.max_pool(normed(net, x, 7, 64, 2, "relu"), 3)
    for stage, count in enumerate((3, 4, 6, 3)):
        inner = 64 << stage
        for stride in [2 if stage else 1] + [1] * (count - 1):
            y = normed(net, normed(net, x, 1, inner, then="relu"), 3, inner, stride, "relu")
            if x.shape[3] != 4 * inner:
                x = normed(net, x, 1, 4 * inner, stride)
            x = net.apply("relu", x + normed(net, y, 1, 4 * inner))
    return net.dense(net.reduce("mean", x, 1, 2), 1000)


def mobilenet_v2(net: Layers, x: Tensor) -> Tensor:
    x = normed(net, normed(net, normed(net, x, 3, 32, 2, "relu6"), 3, None, then="relu6"), 1, 16)
    stages = (24, 2, 2), (32, 3, 2), (64, 4, 2), (96, 3, 1), (160, 3, 2), (320, 1, 1)
    for channels, count, first_stride in stages:
        for stride in [first_stride] + [1] * (count - 1):
            y = normed(net, x, 1, 6 * x.shape[3], then="relu6")
            y = normed(net, normed(net, y, 3, None, stride, "relu6"), 1, channels)
            x = x + y if x.shape[3] == channels else y
    return net.dense(net.reduce("mean", normed(net, x, 1, 1280, then="relu6"), 1, 2), 1000)


def embed(net: Layers, ids: Tensor, vocabulary: int, width: int) -> Tensor:
    x = net.lookup(ids, vocabulary, width) + net.weights(ids.shape[1], width, spread=1)
    return net.reshape(x, -1, width)


def feed_forward(net: Layers, x: Tensor) -> Tensor:
    return net.dense(net.apply("gelu", net.dense(x, 4 * x.shape[1])), x.shape[1])


def language_model(net: Layers, ids: Tensor, following: Tensor) -> Tensor:
    x = embed(net, ids, 1000, 128)
    for _ in range(2):
        x = x + net.dense(net.attention(net.layer_norm(x), ids.shape[1], 4, causal=True), 128)
        x = x + feed_forward(net, net.layer_norm(x))
    return net.cross_entropy(net.dense(net.layer_norm(x), 1000), following)


def bert(net: Layers, ids: Tensor) -> Tensor:
    x = net.layer_norm(embed(net, ids, 30522, 768))
    for _ in range(12):
        x = net.layer_norm(x + net.dense(net.attention(x, ids.shape[1], 12, causal=False), 768))
        x = net.layer_norm(x + feed_forward(net, x))
    return net.apply("tanh", net.dense(net.reshape(x, -1, ids.shape[1], 768)[:, 0], 768))


def skip_gram(net: Layers, word: Tensor, others: Tensor) -> Tensor:
    """The first of the others is a true neighbour."""
    pairs = net.lookup(word, 50_000, 128, 0.1) * net.lookup(others, 50_000, 128, 0.1)
    signs = np.where(np.arange(others.shape[1]) == 0, -1, 1).astype(np.float32)
    return net.reduce("sum", net.apply("softplus", net.reduce("sum", pairs, 2) * signs), 0, 1)


def formula(net: Layers, gain: Tensor) -> Tensor:
    x = gain * net.weights(1 << 22, spread=1)
    gate = net.apply("sigmoid", x) * net.apply("tanh", x - 0.25)
    bump = net.apply("exp", -net.apply("abs", x))
    return net.reduce("mean", net.apply("sqrt", gate * gate + 2) + bump, 0)


def large_product(net: Layers, gain: Tensor) -> Tensor:
    return net.reduce("max", (gain * net.weights(1024, 1024)) @ net.weights(1024, 1024), 1)


MODELS = {
    "scalar": Model("Adds two numbers", lambda _, x: x + 2, noise(()), framework_test=False),
    "linreg": Model(
        "Fits a line, batch 32", line_error, noise((32,), (32,)), "sgd", framework_test=False
    ),
    "mlp": Model(
        "Trains 784-512-256-10, batch 128", classifier(perceptron), labelled(128, 784), "adam"
    ),
    "cnn": Model(
        "Trains two convolutions, 64 × 28²",
        classifier(small_convnet),
        labelled(64, 28, 28, 1),
        "momentum",
    ),
    "cnn-bn": Model(
        "Trains six with batch norm, 32 × 32²",
        classifier(normed_convnet),
        labelled(32, 32, 32, 3),
        "momentum",
    ),
    "lstm": Model(
        "Trains 128 units, 64 × 28 steps",
        classifier(lambda net, x: net.dense(net.lstm(x, 128), 10)),
        labelled(64, 28, 28),
        "adam",
    ),
    "transformer": Model(
        "Trains two blocks, 16 × 64 tokens", language_model, words(1000, (16, 64), (1024,)), "adam"
    ),
    "embedding": Model(
        "Trains 512 × 7 rows of 50,000",
        skip_gram,
        words(50_000, (512, 1), (512, 6)),
        "adagrad",
        framework_test=False,
    ),
    "elementwise": Model("Twelve ops on 2²² numbers", formula, noise(()), framework_test=False),
    "matmul": Model("A product of 1024² matrices", large_product, noise(()), framework_test=False),
    "transfer": Model(
        "Sends 32 MiB there and back",
        lambda net, x: net.reshape(x, -1),
        noise((2, 1 << 22)),
        framework_test=False,
    ),
    "serve8": Model(
        "The MLP, eight clients at batch 1",
        class_odds,
        noise((1, 784)),
        framework_test=False,
        clients=8,
    ),
    "mlp-varied": Model(
        "The MLP, at batches of 1 to 256",
        class_odds,
        lambda random: noise((int(random.integers(1, 257)), 784))(random),
        distinct_steps=400,
    ),
    "resnet50": Model("ResNet-50, one 224² image", resnet50, noise((1, 224, 224, 3))),
    "mobilenet-1": Model("MobileNetV2, one 224² image", mobilenet_v2, noise((1, 224, 224, 3))),
    "mobilenet-8": Model("The same, batch 8", mobilenet_v2, noise((8, 224, 224, 3))),
    "bert-1": Model("BERT-base, 128 tokens", bert, words(30522, (1, 128))),
    "bert-8": Model("The same, batch 8", bert, words(30522, (8, 128))),
}

# The further ones fill a graphics card, and are too slow for the comparison on a CPU.
GPU_MODELS = MODELS | {
    "resnet50-train": Model(
        "Trains ResNet-50, batch 32", classifier(resnet50), with_labels(pictures(32)), "momentum"
    ),
    "resnet50-32": Model("ResNet-50, batch 32", resnet50, pictures(32)),
    "bert-train": Model(
        "Trains BERT-base, 32 × 128 tokens",
        classifier(lambda net, ids: net.dense(bert(net, ids), 10)),
        with_labels(words(30522, (32, 128))),
        "adam",
    ),
    "bert-32": Model("BERT-base, 32 × 128 tokens", bert, words(30522, (32, 128))),
    "bert-adapters": Model("BERT-base, 128 tokens", bert, words(30522, (1, 128)), adapters=8),
    "mlp-adapters": Model("The MLP, at batch 1", class_odds, noise((1, 784)), adapters=8),
}


def input_shapes(steps: list[list[Any]]) -> list[list[int | None]]:
    """With None for a size that varies."""
    return [
        [
            sizes[0] if len(set(sizes)) == 1 else None
            for sizes in zip(*(x.shape for x in column), strict=True)
        ]
        for column in zip(*steps, strict=True)
    ]
