"""Small ONNX models, and what ONNX Runtime makes of them."""

import numpy as np
import onnx
import onnxruntime
from onnx import helper, numpy_helper

onnxruntime.set_default_logger_severity(4)


def imports(opset):
    return {"": opset, "ai.onnx.ml": 3, "com.microsoft": 1, "local": 1}


def parse(text, opset=21, **initializers):
    """A model from a graph in ONNX's text syntax, which functions may follow."""
    listed = ", ".join(f'"{domain}": {version}' for domain, version in imports(opset).items())
    model = onnx.parser.parse_model(f"<ir_version: 10, opset_import: [{listed}]> {text}")
    for name, value in initializers.items():
        model.graph.initializer.append(numpy_helper.from_array(np.asarray(value), name))
    return model


def one_node(op, inputs, constants=(), outputs=1, opset=21, **attrs):
    """A model of one node, and its feeds. `op` is "Relu" or "ai.onnx.ml.Scaler".

    The inputs are arrays, or None if left out. Those whose positions are in `constants` become
    initializers, and the others are fed, with a declared rank and free sizes.
    """
    names = ["" if value is None else f"in{i}" for i, value in enumerate(inputs)]
    arrays = {name: np.asarray(value) for name, value in zip(names, inputs, strict=True) if name}
    stored = [numpy_helper.from_array(arrays.pop(names[i]), names[i]) for i in constants]
    fed = [
        helper.make_tensor_value_info(
            name, helper.np_dtype_to_tensor_dtype(x.dtype), [None] * x.ndim
        )
        for name, x in arrays.items()
    ]
    results = [f"out{i}" for i in range(outputs)]
    domain, _, op = op.rpartition(".")
    node = helper.make_node(op, names, results, domain=domain, **attrs)
    declared = [helper.make_empty_tensor_value_info(name) for name in results]
    graph = helper.make_graph([node], "test", fed, declared, stored)
    opsets = [helper.make_opsetid(*entry) for entry in imports(opset).items()]
    return helper.make_model(graph, opset_imports=opsets, ir_version=10), arrays


def expected_of(model, feeds):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    source = model.SerializeToString() if isinstance(model, onnx.ModelProto) else str(model)
    session = onnxruntime.InferenceSession(source, options)
    names = [output.name for output in session.get_outputs()]
    return dict(zip(names, session.run(None, feeds), strict=True))


def assert_same(got, want, tolerance=1e-5, name=""):
    got = np.asarray(got)
    assert got.shape == want.shape, name
    if want.dtype.kind == "O":
        assert [item.decode() for item in got.flat] == list(want.flat), name
        return
    assert got.dtype == want.dtype, name
    if want.dtype.kind == "f":
        np.testing.assert_allclose(got, want, tolerance, tolerance, err_msg=name)
    else:
        np.testing.assert_array_equal(got, want, err_msg=name)


def normal(*shape, dtype="float32", seed=0):
    return np.random.default_rng([seed, *shape]).standard_normal(shape).astype(dtype)


def ints(*values):
    return np.array(values, "int64")
