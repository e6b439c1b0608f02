"""Which files make up an ONNX model, for both clients and for the server, and which may not."""

import json
import os

import numpy as np
import onnx
import pytest
from networks import FEEDS, X, network, refused, save_apart, scores
from numpy.testing import assert_allclose
from onnx import TensorProto, helper
from oracle import parse

import tensorweir as tw


@pytest.fixture(params=["python", "command", "server"])
def run(request, target, cli, data_dir, tmp_path):
    """Returns the network's output for a path in the data folder, or else the refusal."""

    def in_python(path, fails=False):
        on_server = request.param == "server"
        try:
            named = path.relative_to(data_dir) if on_server else path
            with tw.Session.load(named, target, on_server=on_server) as session:
                found = session.run("onnx::Softmax_9", FEEDS)
        except (tw.Error, PermissionError) as error:
            assert fails, error
            return str(error)
        assert not fails
        return found

    def in_shell(path, fails=False):
        feed = f"--feed=input.1={json.dumps(X.tolist())}"
        printed = cli("run", "--model", path, feed, "--save=onnx::Softmax_9=y.npy", fails=fails)
        return printed if fails else np.load(tmp_path / "y.npy")

    return in_shell if request.param == "command" else in_python


def assert_runs(run, path):
    assert_allclose(run(path), scores(), 1e-5, 1e-5)


def with_entries(path, **entries):
    """Rewrites what the first tensor of a saved model says of its external data."""
    model = onnx.load(path, load_external_data=False)
    for entry in model.graph.initializer[0].external_data:
        entry.value = str(entries.get(entry.key, entry.value))
    path.write_bytes(model.SerializeToString())
    return path


@pytest.mark.parametrize("location", ["model.onnx_data", "./a b/" + "ü" * 70 + ".bin"])
@pytest.mark.parametrize("name", ["M.ONNX", "model.pb"])
def test_external_data_comes_along(run, folder, name, location):
    save_apart(network(), folder / "m.onnx", location).rename(folder / name)
    assert_runs(run, folder / name)


def test_each_tensor_may_have_a_file(run, folder):
    options = {"all_tensors_to_one_file": False, "size_threshold": 0}
    onnx.save(network(), folder / "m.onnx", save_as_external_data=True, **options)
    assert len(os.listdir(folder)) == 7
    assert_runs(run, folder / "m.onnx")


def test_a_name_is_found_across_the_pieces_that_a_file_is_read_in(run, folder):
    path = save_apart(network(), folder / "m.onnx")
    (folder / "first.bin").write_bytes((folder / "weights.bin").read_bytes())
    model = onnx.load(with_entries(path, location="first.bin"), load_external_data=False)
    model.doc_string = " " * 100_000
    model.doc_string += " " * ((1 << 20) - model.SerializeToString().index(b"first.bin") - 3)
    path.write_bytes(model.SerializeToString())
    assert_runs(run, path)


@pytest.mark.parametrize("inside", ["model.onnx", "onnx/model.onnx", "10/model.onnx"])
def test_a_folder_is_a_model_whatever_else_it_has(run, folder, inside):
    save_apart(network(), folder / inside)
    (folder / "9").mkdir()
    # A server refuses an upload of more than 10,000 files, or of more than its memory.
    for name in "pytorch_model.bin", "9/model.onnx", inside.replace("model", "model_fp16"):
        with (folder / name).open("wb") as file:
            file.truncate(1 << 40)
    assert_runs(run, folder)


def test_hugging_faces_cache_of_links_is_followed(run, folder):
    blobs, snapshot = folder / "blobs", folder / "snapshots/abc"
    save_apart(network(), snapshot / "onnx/model.onnx")
    blobs.mkdir()
    for i, file in enumerate(sorted((snapshot / "onnx").iterdir())):
        file.rename(blobs / f"hash{i}")
        file.symlink_to(f"../../../blobs/hash{i}")
    assert_runs(run, snapshot)
    assert_runs(run, snapshot / "onnx/model.onnx")


@pytest.mark.parametrize("link", ["data/weights.bin", "data"])
def test_other_links_out_of_the_folder_are_refused(run, folder, link):
    path = save_apart(network(), folder / "m/model.onnx", "data/weights.bin")
    (folder / "m" / link).rename(folder / "elsewhere")
    (folder / "m" / link).symlink_to(folder / "elsewhere")
    for named in path, path.parent:
        assert "leads out of the model's own files, by a link" in run(named, fails=True)


@pytest.mark.parametrize(
    "location", ["{folder}/other.bin", "../other.bin", "a/../../other.bin", "upload:m.onnx", ""]
)
def test_a_name_outside_the_folder_is_refused(run, folder, location):
    path = save_apart(network(), folder / "m/m.onnx")
    (folder / "other.bin").write_bytes((folder / "m/weights.bin").read_bytes())
    with_entries(path, location=location.format(folder=folder))
    assert "must be inside the model's folder" in run(path, fails=True)


def test_external_data_without_a_location_is_refused(run, folder):
    path = save_apart(network(), folder / "m.onnx")
    model = onnx.load(path, load_external_data=False)
    del model.graph.initializer[0].external_data[:]
    path.write_bytes(model.SerializeToString())
    assert "must be inside the model's folder" in run(path, fails=True)


@pytest.mark.parametrize("location", ["absent.bin", ".", "a\0b", "a" * 5000], ids=range(4))
def test_a_name_of_no_file_is_refused(run, folder, location):
    path = with_entries(save_apart(network(), folder / "m.onnx"), location=location)
    assert "initializer 'onnx::MatMul_12'" in run(path, fails=True)


@pytest.mark.parametrize(
    "entries, code, message",
    [
        ({"offset": 200}, "DATA_LOSS", "cut short"),
        ({"offset": -4}, "DATA_LOSS", "cut short"),
        ({"offset": 2**63 - 1}, "DATA_LOSS", "cut short"),
        ({"offset": 2**64}, "INVALID_ARGUMENT", "must be a number"),
        ({"length": 2**40}, "INVALID_ARGUMENT", "must have 96"),
        ({"length": -96}, "INVALID_ARGUMENT", "must have 96"),
    ],
)
def test_data_past_the_end_is_refused(target, tmp_path, entries, code, message):
    with refused(code, message):
        tw.Session.load(with_entries(save_apart(network(), tmp_path / "m.onnx"), **entries), target)


@pytest.mark.parametrize("place", ["initializer", "unread attribute"])
def test_tensors_may_share_their_data_but_not_without_end(target, tmp_path, place):
    (tmp_path / "data").write_bytes(np.ones(1 << 18, "float32").tobytes())

    def load(count):
        model = parse("g (float[N] x) => (y) { y = Identity(x) }")
        for i in range(count):
            tensor = TensorProto(name=f"w{i}", dims=[1 << 18], data_type=TensorProto.FLOAT)
            tensor.data_location = TensorProto.EXTERNAL
            tensor.external_data.add(key="location", value="./" * i + "data")
            if place == "initializer":
                model.graph.initializer.append(tensor)
            else:
                model.graph.node[0].attribute.append(helper.make_attribute(f"__{i}", tensor))
        (tmp_path / "m.onnx").write_bytes(model.SerializeToString())
        return tw.Session.load(tmp_path / "m.onnx", target)

    with load(3) as session:
        assert session.run("y", {"x": [2]}) == 2
    with refused("RESOURCE_EXHAUSTED", "the same external data"):
        load(1000)
