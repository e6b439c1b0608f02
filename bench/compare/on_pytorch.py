"""Runs the models in PyTorch, and exported from there in ONNX Runtime."""

import io
import time
from typing import Any

import onnxruntime
import torch
from models import MODELS, input_shapes
from torch_layers import Network, training_lane
from worker import Lane, serve


def onnx_lane(network: Network, steps: list[list[Any]]) -> Lane:
    names = [f"input{i}" for i in range(len(steps[0]))]
    varied = {
        name: [0] for name, shape in zip(names, input_shapes(steps), strict=True) if None in shape
    }
    exported = io.BytesIO()
    example = tuple(map(torch.from_numpy, steps[0]))
    torch.onnx.export(
        network, example, exported, input_names=names, dynamic_axes=varied, dynamo=False
    )
    began = time.perf_counter()
    session = onnxruntime.InferenceSession(exported.getvalue())
    feeds = [dict(zip(names, step, strict=True)) for step in steps]
    return Lane(lambda _, number: session.run(None, feeds[number % len(feeds)])[0], 1, began)


def open_lane(name: str, mode: str) -> Lane:
    """`mode` is eager or compiled for a model that trains, and else onnx."""
    model = MODELS[name]
    steps = model.steps()
    tensors = [[torch.from_numpy(x) for x in step] for step in steps]
    network = Network(model, tensors[0])
    if model.optimizer is None:
        return onnx_lane(network, steps)
    return training_lane(network, model.optimizer, tensors, mode == "compiled")


if __name__ == "__main__":
    serve(open_lane)
