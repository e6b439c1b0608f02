"""RNN, GRU and LSTM."""

import numpy as np
import pytest
from differences import assert_gradients
from oracle import assert_same, expected_of, normal, one_node

import tensorweir as tw

GATES = {"RNN": 1, "GRU": 3, "LSTM": 4}
BATCH, FEATURES, HIDDEN = 3, 2, 4
CELLS = [("RNN", {}), ("GRU", {}), ("GRU", {"linear_before_reset": 1}), ("LSTM", {})]


def inputs_of(op, directions=1, steps=5, dtype="float32"):
    width, state = GATES[op] * HIDDEN, (directions, BATCH, HIDDEN)
    shapes = [
        (steps, BATCH, FEATURES),
        (directions, width, FEATURES),
        (directions, width, HIDDEN),
        (directions, 2 * width),
        state,
        *([state, (directions, 3 * HIDDEN)] if op == "LSTM" else []),
    ]
    inputs = [normal(*shape, dtype=dtype, seed=i) / 2 for i, shape in enumerate(shapes)]
    inputs.insert(4, np.array([steps, 0, 2], "int32"))
    return inputs


def layer(op, inputs, constants=(), **attrs):
    attrs = {"hidden_size": HIDDEN, **attrs}
    return one_node(op, inputs, constants, outputs=3 if op == "LSTM" else 2, **attrs)


@pytest.mark.parametrize(("op", "attrs"), CELLS)
@pytest.mark.parametrize(
    ("direction", "given", "steps"),
    # A plan unrolls the short sequences, and runs the long ones as loops.
    [("forward", 3, 5), ("reverse", 8, 5), ("bidirectional", 8, 140), ("bidirectional", 4, 1)],
)
def test_directions_and_optional_inputs(check, op, attrs, direction, given, steps):
    inputs = inputs_of(op, 1 + (direction == "bidirectional"), steps)[:given]
    check(*layer(op, inputs, constants=[1, 2], direction=direction, **attrs))


@pytest.mark.parametrize(
    ("op", "attrs"),
    [
        *((op, {"clip": 0.3, **attrs}) for op, attrs in CELLS),
        ("LSTM", {"input_forget": 1}),
        ("RNN", {"activations": ["Relu"]}),
        ("GRU", {"activations": ["HardSigmoid", "Softsign"]}),
        ("GRU", {"activations": ["Sigmoid", "LeakyRelu"], "activation_alpha": [0.3]}),
        ("LSTM", {"activations": ["Sigmoid", "Elu", "Softplus"], "activation_alpha": [0.7]}),
        (
            "LSTM",
            {
                "activations": ["Affine", "ThresholdedRelu", "ScaledTanh"],
                "activation_alpha": [0.2, 0.1, 1.5],
                "activation_beta": [0.4, 0.6],
            },
        ),
    ],
)
def test_attributes(check, op, attrs):
    check(*layer(op, inputs_of(op), **attrs))


def test_each_direction_has_its_own_activations(check):
    names = ["Sigmoid", "Tanh", "HardSigmoid", "Relu"]
    check(*layer("GRU", inputs_of("GRU", 2), direction="bidirectional", activations=names))


# ONNX Runtime lacks this layout, so it is given the transposed tensors.
@pytest.mark.parametrize("op", GATES)
def test_the_batch_may_come_first(load, op):
    inputs = inputs_of(op, 2)
    expected = expected_of(*layer(op, inputs, direction="bidirectional"))
    swapped = [x.swapaxes(0, 1) if i in (0, 5, 6) else x for i, x in enumerate(inputs)]
    model, feeds = layer(op, swapped, direction="bidirectional", layout=1)
    for got, want in zip(load(model).run(list(expected), feeds), expected.values(), strict=True):
        assert_same(got, np.moveaxis(want, -2, 0))


def test_halves_are_computed_in_float32(check):
    check(*layer("LSTM", inputs_of("LSTM", dtype="float16")), tolerance=2e-3)


def test_a_sequence_of_no_steps_keeps_its_state(load):
    inputs = inputs_of("GRU", steps=0)
    inputs[4] = None
    model, feeds = layer("GRU", inputs)
    y, last = load(model).run(["out0", "out1"], feeds)
    assert y.shape == (0, 1, BATCH, HIDDEN)
    assert_same(last, inputs[5])


@pytest.mark.parametrize(("op", "attrs"), CELLS)
@pytest.mark.parametrize("steps", [3, 140])
def test_gradients(load, op, attrs, steps):
    inputs = inputs_of(op, 2, steps, "float64")
    inputs[0][2:, 1:] = np.nan  # This is padding.
    model, feeds = layer(op, inputs, constants=[1, 2, 3], direction="bidirectional", **attrs)
    outputs = [output.name for output in model.graph.output]
    assert_gradients(load(model), outputs, feeds, ["in1", "in2", "in3"])


@pytest.mark.parametrize(("steps", "products"), [(5, 6), (140, 1)])
def test_the_inputs_of_all_steps_take_one_product(load, steps, products):
    inputs = inputs_of("LSTM", steps=steps)
    inputs[4] = None
    model, feeds = layer("LSTM", inputs, constants=[1, 2, 3])
    session = load(model)
    assert session.shape("out0") == (None, 1, None, HIDDEN)
    assert session.explain("out0", feeds).count("  MatMul on") == products


@pytest.mark.parametrize(
    ("position", "value", "attrs", "message"),
    [
        (4, np.array([6, 1, 1], "int32"), {}, "sequence_lens"),
        (4, np.array([-1, 1, 1], "int32"), {}, "sequence_lens"),
        (4, np.array([1], "int32"), {}, "shape"),
        (3, normal(1, 2), {}, "shape"),
        (5, normal(1, 1, HIDDEN), {}, "shape"),
        (5, normal(1, HIDDEN, BATCH), {}, "shape"),
        (2, None, {}, "W and R"),
        (3, None, {"direction": "bidirectional"}, "size 2"),
        (3, None, {"direction": "up"}, "direction"),
        (3, None, {"hidden_size": 2**62}, "shape|size|bytes"),
        (3, None, {"activations": ["Sigmoid"]}, "needs 2"),
        (3, None, {"activations": ["Sigmoid", "Cube"]}, "Cube"),
    ],
)
def test_what_does_not_fit_is_refused(load, position, value, attrs, message):
    inputs = inputs_of("GRU")
    inputs[position] = value
    model, feeds = layer("GRU", inputs, **attrs)
    with pytest.raises(tw.Error, match=message):
        load(model).run("out0", feeds)


def quantized_lstm(dtype="int8", by_column=False, directions=1, steps=5):
    x, w, r, bias, _, *rest = inputs_of("LSTM", directions, steps)
    shape = (directions, 4 * HIDDEN) if by_column else (directions,)
    zero = np.full(shape, 0 if dtype == "int8" else 70, dtype)
    # ONNX Runtime's sums of 16 bits would saturate on some CPUs if the weights took all 8 bits.
    w, r = ((np.clip(m.swapaxes(1, 2) * 40, -63, 63) + zero.flat[0]).astype(dtype) for m in (w, r))
    w_scale, r_scale = (0.01 + abs(normal(*shape, seed=seed)) / 100 for seed in (1, 2))
    return [x, w, r, bias, None, *rest, w_scale, zero, r_scale, zero]


def quantized_layer(inputs, constants=(), **attrs):
    op = "com.microsoft.DynamicQuantizeLSTM"
    return one_node(op, inputs, constants, outputs=3, hidden_size=HIDDEN, **attrs)


@pytest.mark.parametrize("dtype", ["int8", "uint8"])
@pytest.mark.parametrize(
    ("direction", "by_column", "steps", "constants"),
    [
        ("forward", False, 5, []),
        ("reverse", True, 5, [1, 2, 8, 9, 10, 11]),
        ("bidirectional", True, 5, []),
        ("bidirectional", False, 140, [1, 2, 8, 9, 10, 11]),
    ],
)
def test_a_quantized_lstm(check, dtype, direction, by_column, steps, constants):
    inputs = quantized_lstm(dtype, by_column, 1 + (direction == "bidirectional"), steps)
    # In a long sequence, some value is so near to the middle of two levels that engines differ.
    tolerance = 1e-5 if steps == 5 else 1e-2
    check(*quantized_layer(inputs, constants, direction=direction), tolerance=tolerance)


def test_a_quantized_lstm_needs_its_scales(load):
    model, _ = quantized_layer(quantized_lstm()[:8])
    with pytest.raises(tw.Error, match="needs input number"):
        load(model)


def test_padding_has_no_effect_on_a_quantized_lstm(load):
    inputs = quantized_lstm()
    inputs[4] = np.array([5, 1, 2], "int32")
    inputs[0][1:, 1] = inputs[0][2:, 2] = 0
    model, feeds = quantized_layer(inputs)
    want = expected_of(model, feeds)["out0"]
    feeds["in0"][3, 1] = 1000
    # ONNX Runtime's ended sequences have another state, which may change the scale of the others.
    assert_same(load(model).run("out0", feeds), want, 1e-2)
