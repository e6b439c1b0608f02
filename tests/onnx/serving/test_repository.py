"""Folders that are laid out as Triton's, and the calls that list, load and unload models."""

import shutil
import subprocess

import pytest
from kserve_calls import tensor
from servers import export_scale, until
from small_models import save, save_scale
from tritonclient.utils import InferenceServerException

ONCE = "--file_system_poll_wait_seconds=0"


def test_layouts_and_version_policies(serve, repository, target):
    policies = {
        "latest": "model_warmup [] instance_group # of [two]\n[{ gpus: [0, -1] name: 'a [' }, {}]",
        "two": "version_policy: { latest { num_versions: 2 } } dynamic_batching { }",
        "all": 'backend: "onnxruntime" version_policy { all {} } instance_group [{kind: KIND_GPU}]',
        "first": 'platform: "onnxruntime_onnx" version_policy { specific { versions: [1] } }',
    }
    for name, text in policies.items():
        for version in (1, 2, 3):
            save_scale(repository / name / str(version), version)
        (repository / name / "config.pbtxt").write_text(text)
    save_scale(repository / "named/1", 5)
    save_scale(repository / "named/1", 7, "other.bin")
    (repository / "named/config.pbtxt").write_text('default_model_filename: "other.bin"')
    save_scale(repository / "inner/1/model.onnx", 8)
    export_scale(target, repository / "triton/1/model.savedmodel", 4)
    export_scale(target, repository / "plain/1", 6)
    (repository / ".git").mkdir()
    server = serve(ONCE)
    assert server.v2("health/ready") == {"ready": True}
    versions = [server.v2(f"models/{name}")["versions"] for name in policies]
    assert versions == [["3"], ["2", "3"], ["1", "2", "3"], ["1"]]
    models = ("all", "all/versions/2", "named", "inner")
    assert [server.infer(name)[0] for name in models] == [3, 2, 7, 8]
    assert [server.infer(name, tensor([1], [1])) for name in ("triton", "plain")] == [[4], [6]]


def test_a_download_without_versions_is_the_first(serve, repository):
    save_scale(repository / "flat", 2)
    save_scale(repository / "hub/onnx", 3)
    save_scale(repository / "both", 4)
    save_scale(repository / "both/7", 5)
    server = serve(ONCE)
    names = ("flat", "hub", "both")
    assert [server.v2(f"models/{name}")["versions"] for name in names] == [["1"], ["1"], ["7"]]
    assert [server.infer(name)[0] for name in names] == [2, 3, 5]


def test_reshapes_and_labels(serve, repository):
    graph = "g (float[1, 3] x) => (float[1, 3] y) { y = Neg(x) }"
    save(repository / "m/1/model.onnx", graph)
    (repository / "m/labels.txt").write_text("cat\r\ndog\r\nowl\r\n")
    port = "data_type: TYPE_FP32 dims: [3] reshape { shape: [1, 3] }"
    (repository / "m/config.pbtxt").write_text(
        f'max_batch_size: 0 input [{{ name: "x" format: FORMAT_NCHW {port} }}]'
        f'output [{{ name: "y" label_filename: "labels.txt" {port} }}]'
    )
    server = serve()
    assert server.v2("models/m")["inputs"] == [{"name": "x", "datatype": "FP32", "shape": [3]}]
    config = server.v2("models/m/config")
    assert (config["max_batch_size"], config["input"][0]["format"]) == (0, "FORMAT_NCHW")
    request = {"inputs": [tensor([2, 1, 3], [3])]}
    assert server.v2("models/m/infer", request)["outputs"] == [tensor([-2, -1, -3], [3], "y")]
    request["outputs"] = [{"name": "y", "parameters": {"classification": 2}}]
    (classes,) = server.v2("models/m/infer", request)["outputs"]
    assert classes["data"] == ["-1.000000:1:dog", "-2.000000:0:cat"]
    assert "must be [3]" in server.v2("models/m/infer", {"inputs": [tensor()]}, 400)["error"]


def test_a_model_that_cannot_load_says_why(serve, repository, tmp_path):
    (tmp_path / "outside.txt").write_text("private")
    faults = {
        "# a [ b\nmax_batch_size: {": "line 2",
        'backend: "python"': "'python'",
        "ensemble_scheduling { step [{ model_name: 'a' }] }": "ensembles",
        "sequence_batching { }": "sequence_batching",
        'default_model_filename: "../1/model.onnx"': "default_model_filename",
        'default_model_filename: "absent.onnx"': "has no 'absent.onnx'",
        'input { name: "q" }': "'q', which the model lacks",
        'input { name: "x" dims: 3 reshape { shape: 4 } }': "differ",
        'output { name: "y" label_filename: "../../outside.txt" }': "outside.txt",
        'parameters { key: "TF_SIGNATURE_DEF" value { string_value: "q" } }': "no signature 'q'",
    }
    for i, text in enumerate(faults):
        save_scale(repository / f"m{i}/1", 2)
        (repository / f"m{i}/config.pbtxt").write_text(text)
    save_scale(repository / "good/1", 2)
    server = serve(ONCE)
    reasons = {name: reason for (name, _), (_, reason) in server.index().items()}
    for i, message in enumerate(faults.values()):
        assert message in reasons[f"m{i}"]
        assert message in server.v2(f"models/m{i}/infer", {"inputs": []}, 404)["error"]
        assert not server.grpc.is_model_ready(f"m{i}")
        with pytest.raises(InferenceServerException) as caught:
            server.grpc.load_model(f"m{i}")
        assert message in caught.value.message()
    assert server.ready() == {("good", "1")}
    assert server.v2("health/ready", status=503) == {"ready": False}
    for i in range(len(faults)):
        server.grpc.unload_model(f"m{i}")
    assert server.grpc.is_server_ready()


def test_models_come_change_and_go(serve, repository):
    server = serve()
    save_scale(repository / "m/1", 1)
    save_scale(repository / "m/2", 2)
    (repository / "empty").mkdir()
    until(lambda: server.ready() == {("m", "2")})
    assert "no version to serve" in server.index()["empty", ""][1]
    assert server.grpc.is_server_ready()
    (repository / "m/config.pbtxt").write_text("version_policy { specific { versions: 1 } }")
    until(lambda: server.ready() == {("m", "1")})
    (repository / "m/config.pbtxt").write_text("version_policy {")
    assert "config.pbtxt" in server.v2("repository/models/m/load", {}, 400)["error"]
    assert server.infer("m") == [1, 2, 3]
    shutil.rmtree(repository / "m")
    until(lambda: list(server.index()) == [("empty", "")])


def test_an_unloaded_model_stays_so_until_it_is_loaded(serve, repository):
    save_scale(repository / "m/1", 2)
    server = serve()
    server.v2("repository/models/m/unload", b"")
    save_scale(repository / "later/1", 3)
    until(lambda: server.ready())
    assert server.index()["m", "1"] == ("UNAVAILABLE", "unloaded")
    assert "unloaded" in server.v2("models/m/ready", status=404)["error"]
    assert [each["name"] for each in server.v2("repository/index", {"ready": True})] == ["later"]
    server.v2("repository/models/m/load", b"")
    assert server.infer("m") == [2, 4, 6]


def test_a_load_finds_only_the_repositorys_folders(serve, repository, tmp_path):
    server = serve(ONCE)
    save_scale(repository / "m/1", 2)
    save_scale(tmp_path / "outside/1", 2)
    for name in ("..%2Foutside", "..", "m%2F1", "absent"):
        server.v2(f"repository/models/{name}/load", {}, 404)
    for key in ("config", "file:1/model.onnx"):
        server.v2("repository/models/m/load", {"parameters": {key: "e30="}}, 501)
    server.v2("repository/models/m/load", {})
    assert server.infer("m") == [2, 4, 6]


def test_a_configured_model_comes_before_the_repositorys(serve, repository, tmp_path):
    save_scale(repository / "m/1", 2)
    save_scale(repository / "other/1", 3)
    save_scale(tmp_path / "own/1", 5)
    entry = f"name: 'm' base_path: '{tmp_path}/own' model_platform: 'onnxruntime_onnx'"
    (tmp_path / "config").write_text(f"model_config_list {{ config {{ {entry} }} }}")
    server = serve(f"--model_config_file={tmp_path}/config")
    server.grpc.unload_model("m")
    assert server.ready() == {("other", "1")}
    server.grpc.load_model("m")
    assert (server.infer("m")[0], server.infer("other")[0]) == (5, 3)


def test_an_absent_repository_stops_the_start(server_binary, tmp_path):
    command = [server_binary, "--port=0", f"--model_repository={tmp_path}/absent"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert (done.returncode, "cannot list --model_repository" in done.stderr) == (1, True)
