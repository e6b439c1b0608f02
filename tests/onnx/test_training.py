"""Training a loaded ONNX model, with a loss that the client adds."""

import json

import numpy as np
import onnx
import pytest
from networks import FEEDS, WEIGHTS, X, initializers, network, scores
from numpy.testing import assert_allclose, assert_array_equal
from onnx import numpy_helper
from oracle import expected_of, ints, normal, parse

import tensorweir as tw
from tensorweir import ops

OUTPUT = "onnx::Softmax_9"
CLASSES = ints(0, 2, 1, 1, 0)
TARGETS = np.eye(3, dtype="float32")[CLASSES]
LOSSES = {
    "cross_entropy": lambda y: np.mean(np.log(np.exp(y).sum(1)) - (y * TARGETS).sum(1)),
    "binary_cross_entropy": lambda y: np.mean(np.log1p(np.exp(y)) - y * TARGETS),
    "mean_squared_error": lambda y: np.mean((y - TARGETS) ** 2),
}


def after_descent(loss, steps, rate):
    """The weights after plain steps along finite differences."""
    weights = {name: value.astype(float) for name, value in WEIGHTS.items()}
    for _ in range(steps):
        moved = {name: value.copy() for name, value in weights.items()}
        for name, value in weights.items():
            for index in np.ndindex(value.shape):
                nudge = np.zeros_like(value)
                nudge[index] = 1e-6
                above, below = (loss(scores(weights | {name: value + d})) for d in (nudge, -nudge))
                moved[name][index] -= rate * (above - below) / 2e-6
        weights = moved
    return weights


def test_weights_are_trained_under_their_names(load, tmp_path):
    session = load(network())
    with session.graph.as_default():
        labels = ops.placeholder("int64", shape=[None], name="labels")
        losses, _ = ops.sparse_softmax_cross_entropy_with_logits(session.tensor(OUTPUT), labels)
        step = session.minimize(ops.mean(losses, 0), tw.SGD(0.5))
    assert set(step.variables) == set(WEIGHTS)
    session.upload_dataset("rows", {"input.1": X, labels: CLASSES})
    list(session.train("rows", step, epochs=3))
    for name, value in after_descent(LOSSES["cross_entropy"], 3, 0.5).items():
        assert_allclose(session.read_variable(name), value, 1e-4, 1e-5)
    session.export(tmp_path / "out.onnx")
    exported = expected_of(tmp_path / "out.onnx", FEEDS)[OUTPUT]
    assert_allclose(session.run(OUTPUT, FEEDS), exported, 1e-5, 1e-5)


def test_an_optimizers_state_is_saved_with_weights_of_any_name(load, folder):
    def with_step():
        session = load(network())
        loss = ops.l2_loss(session.tensor("hidden:1"))
        step = session.minimize(loss, tw.Adam(0.1))
        session.initialize()
        return session, step

    (first, step), (second, same_step) = with_step(), with_step()
    assert set(step.variables) == {"onnx::MatMul_12", "layer.bias"}
    first.run(step, FEEDS)
    second.restore(first.save(f"{folder.name}/m"))
    first.run(step, FEEDS)
    second.run(same_step, FEEDS)
    assert_array_equal(second.run("onnx::MatMul_12"), first.run("onnx::MatMul_12"))
    assert first.read_variable(step.slot("m", "onnx::MatMul_12")).shape == (4, 6)


def test_statistics_masks_and_the_numbers_of_formulas_stay(load, tmp_path):
    trained = {"scale": normal(3), "bias": normal(3, seed=1), "gain": np.float32(2)}
    trained["val_9"] = normal(3, 3)
    numbers = ["val_1", "12", "onnx::Mul_4", "/Constant_output_0", "norm/add/y:0", "norm.eps"]
    fixed = {name: np.float32(1.5) for name in numbers} | {
        "mean": normal(3, seed=2),
        "variance": np.float32([1, 2, 3]),
        "frozen.running_mean": normal(3, seed=3),
        "high": np.float32(50),
        "mask": np.float32([0, 0, -np.inf]),
        "val_2": np.float32([0, np.finfo("float32").min, 0]),
    }
    model = parse(
        """g (float[N, 3] x) => (y) {
            same = Identity(mean)
            n = BatchNormalization(x, scale, bias, same, variance)
            c = Clip(n, "", high)
            m = MatMul(c, val_9)
            s = Sum(m, val_1)
            t = Mul(s, gain)
            a = Add(t, mask)
            b = Add(t, val_2)
            p = Softmax(a)
            q = Softmax(b)
            y = Add(p, q)
        }""",
        **trained,
        **fixed,
    )
    model.graph.node[4].input.extend([*numbers[1:], "frozen.running_mean"])
    session, feeds = load(model), {"x": normal(4, 3)}
    step = session.minimize(ops.l2_loss(session.tensor("y")), tw.AdamW(0.1))
    assert set(step.variables) == set(trained)
    session.initialize()
    session.run(step, feeds)
    session.export(tmp_path / "out.onnx")
    stored = initializers(tmp_path / "out.onnx")
    changed = {name for name, value in (trained | fixed).items() if (stored[name] != value).any()}
    assert changed == set(trained)
    assert_allclose(
        session.run("y", feeds), expected_of(tmp_path / "out.onnx", feeds)["y"], 0, 1e-5
    )


def test_an_initializer_that_is_a_setting_too_is_a_constant_throughout(load, tmp_path):
    text = """g (float[N, 3] x) => (y) {
        m = MatMul(x, w)
        c = Clip(m, "", limit)
        y = Mul(c, limit)
    }"""
    session, feeds = load(parse(text, w=normal(3, 3), limit=np.float32(0.5))), {"x": normal(4, 3)}
    assert_allclose(session.run("y", feeds), np.minimum(feeds["x"] @ normal(3, 3), 0.5) / 2, 1e-5)
    assert [variable.name for variable in session.describe().variables] == ["w"]
    with pytest.raises(tw.Error, match="is not a variable"):
        session.write_variable("limit", np.float32(9))
    session.write_variable("w", normal(3, 3, seed=1))
    session.export(tmp_path / "out.onnx")
    assert initializers(tmp_path / "out.onnx")["limit"] == 0.5
    assert_allclose(session.run("y", feeds), expected_of(tmp_path / "out.onnx", feeds)["y"], 1e-5)


def test_only_what_pytorch_calls_a_parameter_is_trained(load):
    names = ["fc.bias", "val_3", "val_4", "val_5", "offsets", "lifted", "fused_bias"]
    text = "g (float[N, 3] x) => (y) { y = Sum(x) }"
    model = parse(text, **{name: normal(3, seed=i) for i, name in enumerate(names)})
    model.graph.node[0].input.extend(names)
    model.graph.metadata_props.add(
        key="pkg.torch.export.ExportedProgram.graph_signature",
        value="""
            # inputs
            p_fc_weight: PARAMETER target='fc.weight'
            p_fc_bias: PARAMETER target='fc.bias'
            b_offsets: BUFFER target='offsets' persistent=True
            c_lifted: CONSTANT_TENSOR target='lifted'
            x: USER_INPUT""",
    )
    folded = {"val_3": ["fc.weight", "val_1"], "val_4": ["arange", "val_2"], "val_5": ["offsets"]}
    for name, sources in folded.items():
        model.graph.value_info.add(name=name).metadata_props.add(
            key="pkg.onnxscript.optimizer.folded_from", value=repr(sources)
        )
    session = load(model)
    step = session.minimize(ops.l2_loss(session.tensor("y")), tw.SGD(0.1))
    assert set(step.variables) == {"fc.bias", "val_3", "fused_bias"}


@pytest.mark.parametrize("criterion", LOSSES)
def test_the_command_adds_a_loss_and_exports(cli, tmp_path, criterion):
    onnx.save(network(), "m.onnx")
    np.save("x.npy", X)
    np.save("y.npy", CLASSES if criterion == "cross_entropy" else TARGETS)
    train = ["train", "--criterion", criterion, "--data=input.1=x.npy", "--data=labels=y.npy"]
    train += ["--optimizer=sgd", "--learning_rate=0.5", "--session", criterion, "--json"]
    cli(*train, "--model=m.onnx")
    summary = json.loads(cli(*train, "--output", OUTPUT, "--export=out.onnx"))
    cli("sessions", "--close", criterion)
    expected = scores(after_descent(LOSSES[criterion], 2, 0.5))
    assert_allclose(expected_of("out.onnx", FEEDS)[OUTPUT], expected, 1e-4, 1e-4)
    assert summary["loss"] == pytest.approx(LOSSES[criterion](expected), 1e-4)
    if criterion == "cross_entropy":
        assert summary["metrics"]["accuracy"] == pytest.approx(
            np.mean(expected.argmax(1) == CLASSES)
        )
    assert {path.name for path in tmp_path.iterdir()} == {"m.onnx", "out.onnx", "x.npy", "y.npy"}


def test_the_command_classifies_each_token_and_refuses_what_does_not_fit(cli):
    model = parse("g (int64[N, T] x) => (y, z) { y = Gather(table, x) z = Neg(y) }")
    model.graph.initializer.append(numpy_helper.from_array(np.zeros((3, 4), "float32"), "table"))
    onnx.save(model, "m.onnx")
    train = ["train", "--model=m.onnx", "--data=x=[[0, 1], [2, 0]]", "--criterion=cross_entropy"]
    fitting = [*train, "--data=labels=[[3, 1], [2, 3]]"]
    summary = json.loads(cli(*fitting, "--output=y", "--epochs=3", "--json"))
    assert summary["metrics"]["accuracy"] == 1
    assert "needs --output" in cli(*fitting, fails=True)
    assert "several classes" in cli(*fitting, "--output=x", fails=True)
    assert "for 'labels'" in cli(*train, "--data=labels=[[[1]]]", "--output=y", fails=True)
    # It would never end if it trained first.
    endless = [*fitting, "--output=y", "--epochs=1000000000000"]
    assert "is named as" in cli(*endless, "--export=out.tflite", fails=True)
