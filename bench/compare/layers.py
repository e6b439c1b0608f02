"""The layers that the models are written in, so that every framework runs the same ones."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np

# A framework's tensor. It has Python's operators, `shape` and slicing.
Tensor = Any


class Layers(ABC):
    """Weights are drawn in the order of the calls, and so are equal in every framework."""

    def __init__(self, training: bool) -> None:
        self.training = training
        self._random = np.random.default_rng(1)

    def draw(self, shape: tuple[int, ...], mean: float, spread: float | None) -> Any:
        """The spread defaults to one that keeps a product's scale."""
        spread = np.prod(shape[:-1]) ** -0.5 if spread is None else spread
        return self._random.standard_normal(shape, np.float32) * np.float32(spread) + np.float32(
            mean
        )

    @abstractmethod
    def weights(self, *shape: int, mean: float = 0, spread: float | None = None) -> Tensor: ...

    def vector(self, size: int, mean: float = 0) -> Tensor:
        return self.weights(size, mean=mean, spread=0.02)

    @abstractmethod
    def apply(self, function: str, x: Tensor) -> Tensor:
        """An elementwise function, or softmax, by the name that the frameworks share."""

    @abstractmethod
    def reduce(self, kind: str, x: Tensor, *axes: int) -> Tensor:
        """`kind` is sum, mean or max."""

    @abstractmethod
    def reshape(self, x: Tensor, *shape: int) -> Tensor: ...

    @abstractmethod
    def lookup(self, ids: Tensor, rows: int, width: int, spread: float = 1) -> Tensor: ...

    @abstractmethod
    def dense(self, x: Tensor, units: int) -> Tensor: ...

    @abstractmethod
    def conv(
        self, x: Tensor, size: int, channels: int | None, stride: int = 1, bias: bool = False
    ) -> Tensor:
        """With SAME padding, on [batch, height, width, channels]. Depthwise without channels."""

    @abstractmethod
    def max_pool(self, x: Tensor, size: int) -> Tensor:
        """Halves an even height and width."""

    @abstractmethod
    def batch_norm(self, x: Tensor) -> Tensor: ...

    @abstractmethod
    def layer_norm(self, x: Tensor) -> Tensor: ...

    @abstractmethod
    def attention(self, x: Tensor, length: int, heads: int, causal: bool) -> Tensor:
        """Self-attention on [batch * length, width], without the closing projection."""

    @abstractmethod
    def lstm(self, x: Tensor, units: int) -> Tensor:
        """[batch, steps, features] to the mean of the steps' outputs."""

    @abstractmethod
    def cross_entropy(self, logits: Tensor, labels: Tensor) -> Tensor: ...
