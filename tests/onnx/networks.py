"""A small network under the names that PyTorch's exporter gives, and helpers for files of it."""

import contextlib

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper
from oracle import ints, normal

import tensorweir as tw

X = normal(5, 4)
FEEDS = {"input.1": X}
WEIGHTS = {
    "onnx::MatMul_12": normal(4, 6),
    "layer.bias": normal(6),
    "head.weight": normal(3, 6),
    "head.bias": normal(3),
}


def network():
    """Its output "onnx::Softmax_9" is what `scores` computes."""
    node = helper.make_node
    nodes = [
        node("MatMul", ["input.1", "onnx::MatMul_12"], ["/layer/MatMul_output_0"], "/layer/MatMul"),
        node(
            "Add", ["/layer/MatMul_output_0", "layer.bias"], ["/layer/Add_output_0"], "/layer/Add"
        ),
        node("Tanh", ["/layer/Add_output_0"], ["hidden:1"], "/layer/act/Tanh"),
        node("Reshape", ["hidden:1", "onnx::Reshape_3"], ["7"], "/Reshape"),
        node(
            "Gemm", ["7", "head.weight", "head.bias"], ["onnx::Softmax_9"], "/head/Gemm", transB=1
        ),
    ]
    stored = WEIGHTS | {"onnx::Reshape_3": ints(-1, 6), "unused": normal(2)}
    graph = helper.make_graph(
        nodes,
        "network",
        [helper.make_tensor_value_info("input.1", TensorProto.FLOAT, ["batch", 4])],
        [helper.make_tensor_value_info("onnx::Softmax_9", TensorProto.FLOAT, ["batch", 3])],
        [numpy_helper.from_array(value, name) for name, value in stored.items()],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    # Such an entry is encoded as one that names a file of external data is.
    helper.set_model_props(model, {"location": "/etc/hostname"})
    return model


def scores(weights=WEIGHTS, x=X):
    hidden = np.tanh(x @ weights["onnx::MatMul_12"] + weights["layer.bias"])
    return hidden @ weights["head.weight"].T + weights["head.bias"]


def initializers(path):
    return {t.name: numpy_helper.to_array(t) for t in onnx.load(path).graph.initializer}


def save_apart(model, path, location="weights.bin"):
    """Saves the model with all its tensors in `location`."""
    (path.parent / location).parent.mkdir(parents=True, exist_ok=True)
    onnx.save(model, path, save_as_external_data=True, location=location, size_threshold=0)
    return path


@contextlib.contextmanager
def refused(code, pattern):
    with pytest.raises(tw.Error, match=pattern) as caught:
        yield
    assert caught.value.code.name == code
