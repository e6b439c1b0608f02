"""Shapes, slices, padding and indexing, with their arguments stored and fed."""

import numpy as np
import pytest
from oracle import ints, normal, one_node, parse

X = normal(2, 4, 3)
LAST = 2**63 - 1
PICKS = np.array([[[0, -1, 2]], [[3, 3, -4]]])


@pytest.mark.parametrize("is_stored", [False, True])
@pytest.mark.parametrize(
    ("op", "inputs", "attrs"),
    [
        ("Reshape", [X, ints(0, -1, 2)], {}),
        ("Reshape", [normal(0, 3), ints(3, 0)], {"allowzero": 1}),
        ("Squeeze", [normal(1, 3, 1), ints(-1)], {}),
        ("Unsqueeze", [X, ints(-1, 0, 3)], {}),
        ("Expand", [normal(4, 1), ints(2, 1, 3)], {}),
        ("Tile", [X, ints(2, 1, 3)], {}),
        ("Slice", [X, ints(1, -1), ints(LAST, -LAST), ints(1, -1), ints(2, -1)], {}),
        ("Slice", [X, ints(0, 1), ints(1, 100)], {}),
        ("Split", [X, ints(1, 3)], {"axis": -2, "outputs": 2}),
        ("Split", [X], {"axis": 2, "num_outputs": 2, "outputs": 2}),
        ("Pad", [X, ints(0, 1, -1, 1, -2, 2), np.float32(7)], {}),
        ("Pad", [ints(1, 2, 3), ints(-4, 2), np.int64(7)], {}),
        ("Pad", [X, ints(0, 3, 1, 0, 2, 2)], {"mode": "reflect"}),
        ("Pad", [X, ints(0, -1, 1, 0, 2, 2)], {"mode": "edge"}),
        ("Pad", [X, ints(2, 3), None, ints(-2)], {"mode": "wrap"}),
        ("Gather", [X, np.array([[-1, 0], [2, -4]])], {"axis": 1}),
        ("GatherElements", [X, PICKS], {"axis": 1}),
        ("GatherND", [X, np.array([[1, -1], [0, 2]])], {}),
        ("GatherND", [X, np.array([[[-1], [1]], [[0], [2]]])], {"batch_dims": 1}),
        ("ScatterElements", [X, PICKS, normal(2, 1, 3)], {"axis": 1, "reduction": "add"}),
        ("ScatterND", [X, np.array([[1, -1], [1, 3]]), normal(2, 3)], {"reduction": "mul"}),
        ("ScatterND", [X, np.array([[-2]]), normal(1, 4, 3)], {}),
        ("OneHot", [ints(0, -1, 5), np.int64(3), np.float32([2, 7])], {"axis": -2}),
        ("Trilu", [X, np.int64(-1)], {"upper": 0}),
        ("Compress", [X, np.array([True, False, True])], {"axis": 1}),
        ("NonZero", [X > 0], {}),
        ("Flatten", [X], {"axis": -1}),
        ("Transpose", [X], {}),
        ("Shape", [X], {"start": -2}),
        ("Range", [np.float32(1), np.float32(-2), np.float32(-0.75)], {}),
    ],
)
def test_one_node(check, op, inputs, attrs, is_stored):
    stored = [i for i, value in enumerate(inputs) if is_stored and i > 0 and value is not None]
    check(*one_node(op, inputs, constants=stored, **attrs))


@pytest.mark.parametrize(
    ("op", "attrs"),
    [
        ("Slice", {"starts": [1], "ends": [3], "axes": [1]}),
        ("Pad", {"pads": [0, 1, 0, 0, 2, 1], "value": 3.0}),
        ("Unsqueeze", {"axes": [0, 4]}),
        ("Split", {"split": [1, 2], "axis": 2, "outputs": 2}),
    ],
)
def test_old_opsets_have_attributes_for_inputs(check, op, attrs):
    check(*one_node(op, [X], opset=9, **attrs))


def test_a_value_needs_no_known_rank(check):
    model = parse(
        """g (float[N] flat, int64[R] shape) => (float[] y) {
            x = Reshape(flat, shape)
            a = Softmax<axis = 1>(x)
            b = Slice(a, one, three, last)
            c = Unsqueeze(b, last)
            d = Transpose(c)
            y = ReduceSum(d, one) }""",
        one=ints(1),
        three=ints(3),
        last=ints(-1),
    )
    for output in model.graph.output:
        output.type.tensor_type.ClearField("shape")
    check(model, *({"flat": normal(24), "shape": shape} for shape in (ints(6, 4), ints(2, 3, 4))))
