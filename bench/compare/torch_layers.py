"""The models in PyTorch, on its fused layers."""

import time
from collections.abc import Callable
from typing import Any

import torch
from layers import Layers, Tensor
from models import Model
from torch.nn import functional
from worker import Lane

OPTIMIZERS: dict[str, Callable[[list[Tensor]], Any]] = {
    "momentum": lambda weights: torch.optim.SGD(weights, 0.001, momentum=0.9, fused=True),
    "adam": lambda weights: torch.optim.Adam(weights, 0.001, fused=True),
}
# As with torch.nn.LSTM, the compiler has to leave this one alone.
fused_lstm = torch.compiler.disable(torch.lstm)


class TorchLayers(Layers):
    """The first pass creates the weights, and later ones find them by their order."""

    def __init__(self, training: bool, device: str) -> None:
        super().__init__(training)
        self.device = device
        self.created: list[Tensor] = []
        self.used = 0

    def _next(self, create: Callable[[], Tensor]) -> Tensor:
        if self.used == len(self.created):
            self.created.append(create().to(self.device).requires_grad_(self.training))
        self.used += 1
        return self.created[self.used - 1]

    def _drawn(self, *shape: int, mean: float = 0, spread: float | None = None) -> Tensor:
        return torch.from_numpy(self.draw(shape, mean, spread))

    def weights(self, *shape: int, mean: float = 0, spread: float | None = None) -> Tensor:
        return self._next(lambda: self._drawn(*shape, mean=mean, spread=spread))

    def apply(self, function: str, x: Tensor) -> Tensor:
        return x.softmax(-1) if function == "softmax" else getattr(functional, function)(x)

    def reduce(self, kind: str, x: Tensor, *axes: int) -> Tensor:
        return getattr(x, "amax" if kind == "max" else kind)(axes)

    def reshape(self, x: Tensor, *shape: int) -> Tensor:
        return x.reshape(shape)

    def lookup(self, ids: Tensor, rows: int, width: int, spread: float = 1) -> Tensor:
        return functional.embedding(ids, self.weights(rows, width, spread=spread))

    def dense(self, x: Tensor, units: int) -> Tensor:
        kernel = self._next(lambda: self._drawn(x.shape[1], units).T.contiguous())
        return functional.linear(x, kernel, self.vector(units))

    def conv(
        self, x: Tensor, size: int, channels: int | None, stride: int = 1, bias: bool = False
    ) -> Tensor:
        def create() -> Tensor:
            drawn = self._drawn(
                size, size, x.shape[3], channels or 1, spread=None if channels else 1 / size
            )
            order = (3, 2, 0, 1) if channels else (2, 3, 0, 1)
            return drawn.permute(order).contiguous(memory_format=torch.channels_last)

        kernel = self._next(create)
        y = x.permute(0, 3, 1, 2)
        margin = max(size - stride, 0)
        if margin % 2:
            y = functional.pad(y, (0, 1, 0, 1))
        offsets = self.vector(kernel.shape[0]) if bias else None
        groups = 1 if channels else int(kernel.shape[0])
        return functional.conv2d(y, kernel, offsets, stride, margin // 2, 1, groups).permute(
            0, 2, 3, 1
        )

    def max_pool(self, x: Tensor, size: int) -> Tensor:
        return functional.max_pool2d(x.permute(0, 3, 1, 2), size, 2, ceil_mode=True).permute(
            0, 2, 3, 1
        )

    def batch_norm(self, x: Tensor) -> Tensor:
        scale, offset = self.vector(x.shape[3], 1), self.vector(x.shape[3])
        moments = [None if self.training else self.vector(x.shape[3], mean) for mean in (0, 1)]
        y = functional.batch_norm(
            x.permute(0, 3, 1, 2), *moments, scale, offset, self.training, eps=1e-3
        )
        return y.permute(0, 2, 3, 1)

    def layer_norm(self, x: Tensor) -> Tensor:
        width = int(x.shape[1])
        return functional.layer_norm(x, (width,), self.vector(width, 1), self.vector(width))

    def attention(self, x: Tensor, length: int, heads: int, causal: bool) -> Tensor:
        width = int(x.shape[1])
        parts = self.dense(x, 3 * width).reshape(-1, length, 3, heads, width // heads)
        mixed = functional.scaled_dot_product_attention(
            *parts.permute(2, 0, 3, 1, 4).unbind(), is_causal=causal
        )
        return mixed.transpose(1, 2).reshape(-1, width)

    def lstm(self, x: Tensor, units: int) -> Tensor:
        batch, _, features = x.shape
        kernel, bias = self.weights(features + units, 4 * units), self.vector(4 * units)
        halves = [half.T.contiguous() for half in kernel.split([features, units])]
        start = torch.zeros(1, batch, units, device=self.device)
        weights = [*halves, bias, torch.zeros_like(bias)]
        outputs = fused_lstm(x, (start, start), weights, True, 1, 0.0, self.training, False, True)
        return outputs[0].mean(1)

    def cross_entropy(self, logits: Tensor, labels: Tensor) -> Tensor:
        return functional.cross_entropy(logits, labels)


class AdaptedLayers(TorchLayers):
    """Each item of a batch has one of several adapters on every dense layer."""

    CLIENTS = 64
    RANK = 8

    def __init__(self, adapters: int, device: str) -> None:
        super().__init__(False, device)
        self.adapters = adapters
        self.chosen = (torch.arange(self.CLIENTS) % adapters).to(device)

    def dense(self, x: Tensor, units: int) -> Tensor:
        down = self.weights(self.adapters, x.shape[1], self.RANK)[self.chosen]
        up = self.weights(self.adapters, self.RANK, units)[self.chosen]
        plain = super().dense(x, units).reshape(self.CLIENTS, -1, units)
        thin = x.reshape(self.CLIENTS, -1, x.shape[1]) @ down
        return torch.baddbmm(plain, thin, up).reshape(-1, units)


class Network(torch.nn.Module):  # type: ignore[misc]
    def __init__(self, model: Model, example: list[Tensor], device: str = "cpu") -> None:
        super().__init__()
        self.model = model
        self.layers = (
            AdaptedLayers(model.adapters, device)
            if model.adapters
            else TorchLayers(model.optimizer is not None, device)
        )
        self(*example)

    def forward(self, *inputs: Tensor) -> Tensor:
        self.layers.used = 0
        return self.model.forward(self.layers, *[x.to(self.layers.device) for x in inputs])


def training_lane(
    network: Network, optimizer_name: str, steps: list[list[Tensor]], compiled: bool
) -> Lane:
    began = time.perf_counter()
    optimizer = OPTIMIZERS[optimizer_name](network.layers.created)
    forward = torch.compile(network) if compiled else network

    def step(_: int, number: int) -> Any:
        optimizer.zero_grad()
        loss = forward(*steps[number % len(steps)])
        loss.backward()
        optimizer.step()
        return loss.item()

    return Lane(step, 1, began)
