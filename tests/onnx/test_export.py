"""What a session that was loaded from an ONNX model can be written as."""

import os

import numpy as np
import onnx
import pytest
from networks import FEEDS, WEIGHTS, X, initializers, network, refused, save_apart, scores
from numpy.testing import assert_allclose, assert_array_equal
from oracle import expected_of, normal, parse

import tensorweir as tw
from tensorweir import ops

OUTPUT = "onnx::Softmax_9"
CHANGED = WEIGHTS | {"onnx::MatMul_12": normal(4, 6, seed=1), "head.bias": normal(3, seed=1)}


def change(session):
    for name, value in CHANGED.items():
        session.write_variable(name, value)
    return session


def assert_changed(path):
    onnx.checker.check_model(path)
    assert_allclose(expected_of(path, FEEDS)[OUTPUT], scores(CHANGED), 1e-5, 1e-5)


def test_an_export_is_the_model_that_was_loaded(load, tmp_path):
    load(network()).export(tmp_path / "out.onnx")
    assert onnx.load(tmp_path / "out.onnx") == network()


def test_an_export_has_the_present_weights(load, folder, tmp_path):
    session = change(load(network()))
    with session.graph.as_default():
        tw.Variable("zeros", [2], name="added")
    session.export(tmp_path / "OUT.ONNX")
    session.export(tmp_path / "named.bin", format="onnx")
    session.export(f"{folder.name}/m/model.onnx", on_server=True)
    for path in tmp_path / "OUT.ONNX", tmp_path / "named.bin", folder / "m/model.onnx":
        assert_changed(path)
    assert os.listdir(folder / "m") == ["model.onnx"]
    with tw.Session.load(tmp_path / "named.bin", session.target) as again:
        assert_allclose(again.run(OUTPUT, FEEDS), scores(CHANGED), 1e-5, 1e-5)


def test_an_export_needs_none_of_the_external_data_that_was_loaded(target, folder, tmp_path):
    save_apart(network(), folder / "model.onnx")
    with tw.Session.load(folder.name, target, on_server=True) as session:
        (folder / "weights.bin").unlink()
        change(session).export(tmp_path / "out.onnx")
    assert os.listdir(tmp_path) == ["out.onnx"]
    assert_changed(tmp_path / "out.onnx")


@pytest.mark.parametrize("dtype", ["float16", "double"])
def test_weights_that_were_listed_keep_their_type(load, tmp_path, dtype):
    model = parse(f"g ({dtype}[2] x) => (y) <{dtype}[2] w = {{1, 2}}> {{ y = Mul(x, w) }}")
    session = load(model)
    session.write_variable("w", [0.5, 3])
    session.export(tmp_path / "out.onnx")
    stored = initializers(tmp_path / "out.onnx")["w"]
    assert_array_equal(stored, np.array([0.5, 3], dtype), strict=True)


def test_what_cannot_be_onnx_is_refused(load, target, tmp_path):
    session, path = load(network()), tmp_path / "out.onnx"
    for options in (
        {"outputs": OUTPUT},
        {"inputs": "7"},
        {"freeze": True},
        {"tags": ["serve"]},
        {"signatures": {"s": ({"x": "input.1"}, {"y": "7"})}},
    ):
        with refused("INVALID_ARGUMENT", "the whole graph that was loaded"):
            session.export(path, **options)
    with refused("INVALID_ARGUMENT", "named as an ONNX model"):
        session.save("out.onnx")
    session.export(tmp_path / "saved")
    with tw.Graph().as_default():
        ops.placeholder("float32", name="x")
        for other in tw.Session(target), tw.Session.load(tmp_path / "saved", target):
            with other, refused("FAILED_PRECONDITION", "loaded from an ONNX model"):
                other.export(path)
    assert not path.exists()


@pytest.mark.parametrize("name, format", [("w.safetensors", ""), ("w", "bundle")])
def test_weights_go_to_a_checkpoint_and_back(load, tmp_path, name, format):
    change(load(network())).export(tmp_path / name, format=format)
    session = load(network(), checkpoint=tmp_path / name)
    assert {each.name for each in session.list_variables()} == set(WEIGHTS)
    session.export(tmp_path / "out.onnx")
    assert_changed(tmp_path / "out.onnx")


@pytest.mark.parametrize("freeze", [False, True])
def test_a_saved_model_keeps_the_signature(load, target, tmp_path, freeze):
    change(load(network())).export(tmp_path / "saved", freeze=freeze)
    with tw.Session.load(tmp_path / "saved", target) as session:
        signature = session.describe().signatures["serving_default"]
        found = session.run(signature.outputs[OUTPUT].name, {signature.inputs["input.1"].name: X})
    assert_allclose(found, scores(CHANGED), 1e-5, 1e-5)


def test_a_published_model_keeps_the_signature(load):
    session = load(network())
    session.publish("before", snapshot=True)
    session.publish("live")
    change(session)
    for name, weights in ("before", WEIGHTS), ("live", CHANGED):
        assert_allclose(session.predict(name, FEEDS)[OUTPUT], scores(weights), 1e-5, 1e-5)
        session.unpublish(name)


def test_a_durable_session_is_exported_after_a_restart(own_server, tmp_path):
    path, state = save_apart(network(), tmp_path / "model.onnx"), f"--state_dir={tmp_path}/state"
    with own_server(state) as target, tw.Session.load(path, target, name="m", durable=True) as old:
        change(old)
    with own_server(state) as target, tw.Session(target, tw.Graph(), name="m", attach=True) as new:
        assert_allclose(new.run(OUTPUT, FEEDS), scores(CHANGED), 1e-5, 1e-5)
        assert new.run("/layer/Add_output_0", FEEDS).shape == (5, 6)
        new.export(tmp_path / "out.onnx")
    assert_changed(tmp_path / "out.onnx")
