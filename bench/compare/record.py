"""usage: record.py FOLDER MODEL...   Saves each model's requests, for bench/gpu/replay.cc."""

import sys
from pathlib import Path

import numpy as np
import tensorflow.compat.v1 as tf
from layers import Tensor
from models import GPU_MODELS
from on_tensorflow import Graph, GraphLayers

from tensorweir import values
from tensorweir.v1.graph_pb2 import GraphDef
from tensorweir.v1.session_pb2 import CreateSessionRequest, RunRequest


class SeededLayers(GraphLayers):
    """The server draws the weights, which keeps the files small. A seed makes devices agree."""

    def weights(self, *shape: int, mean: float = 0, spread: float | None = None) -> Tensor:
        spread = np.prod(shape[:-1]) ** -0.5 if spread is None else spread
        start = tf.random.normal(shape, mean, spread, seed=len(tf.global_variables()) + 1)
        return tf.Variable(start, use_resource=True)


class BatchableLayers(SeededLayers):
    """Requests share a batch only if that stays each value's first axis."""

    def split_heads(self, parts: Tensor) -> list[Tensor]:
        return [tf.transpose(part, [0, 2, 1, 3]) for part in tf.unstack(parts, axis=2)]


def record(name: str, folder: Path) -> None:
    model = GPU_MODELS[name]
    built = Graph(model, BatchableLayers if model.adapters else SeededLayers)
    graph = GraphDef.FromString(built.graph.as_graph_def().SerializeToString())
    fetch, *targets = built.fetches
    step = RunRequest(
        feeds={x.name: values.to_tensor(value) for x, value in built.feeds[0].items()},
        fetches=[fetch.name],
        targets=[target.name for target in targets],
    )
    for kind, request in {"session": CreateSessionRequest(graph=graph), "step": step}.items():
        (folder / f"{name}.{kind}.pb").write_bytes(request.SerializeToString())


if __name__ == "__main__":
    for model in sys.argv[2:]:
        record(model, Path(sys.argv[1]))
