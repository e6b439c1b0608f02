"""Writes small ONNX models into a repository."""

import onnx

HEADER = '<ir_version: 10, opset_import: ["": 21]>'


def save(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    onnx.save(onnx.parser.parse_model(f"{HEADER} {text}"), path, format="protobuf")


def save_scale(folder, factor, name="model.onnx"):
    """Writes a model that multiplies rows of three by `factor`."""
    graph = f"g (float[N, 3] x) => (float[N, 3] y) <float k = {{{factor}}}> {{ y = Mul(x, k) }}"
    save(folder / name, graph)
