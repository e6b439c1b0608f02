"""KServe's inference call: its forms, its refusals, and what is counted of it."""

import gzip
import json
import re
from concurrent.futures import ThreadPoolExecutor

import grpc
import numpy as np
import pytest
from kserve_calls import tensor
from small_models import save, save_scale
from tritonclient.grpc import service_pb2, service_pb2_grpc

import tensorweir as tw
from tensorweir import ops


@pytest.fixture
def server(serve, repository):
    save_scale(repository / "m/1", 2)
    for kind in ("string", "int8", "float16"):
        graph = f"g ({kind}[N] x) => ({kind}[N] y) {{ y = Identity(x) }}"
        save(repository / kind / "1/model.onnx", graph)
    graph = "g (float z, float a) => (float y, float b) { b = Add(z, a) y = Sub(z, a) }"
    save(repository / "pair/1/model.onnx", graph)
    return serve()


def test_json_is_flat_or_nested_and_may_be_compressed(server):
    request = {"id": "7", "inputs": [tensor([[1, 2, 3], [4, 5, 6]], [2, 3])], "outputs": None}
    body = gzip.compress(json.dumps(request).encode())
    assert server.v2("models/m/versions/1/infer", body, Content_Encoding="gzip") == {
        "model_name": "m",
        "model_version": "1",
        "id": "7",
        "outputs": [tensor([2, 4, 6, 8, 10, 12], [2, 3], "y")],
    }
    assert server.infer("m", tensor([], [0, 3])) == []
    assert server.infer("float16", tensor([0.5], [1], datatype="FP16")) == [0.5]


def test_tensors_keep_the_order_of_the_file(server):
    metadata = server.v2("models/pair")
    assert [each["name"] for each in metadata["inputs"] + metadata["outputs"]] == list("zayb")
    assert server.infer("pair", tensor([1], [], "a"), tensor(5, [], "z")) == [4]


def test_bad_json_says_why(server):
    for body, message in [
        (b"", "not JSON"),
        ({}, "`inputs` must be a list"),
        ({"inputs": []}, "'x' is missing"),
        ({"inputs": [7]}, "`name` must be a string"),
        ({"inputs": [tensor()], "id": 7}, "`id` must be a string"),
        ({"inputs": [tensor(), tensor()]}, "given twice"),
        ({"inputs": [tensor(name="q")]}, "'q' is unknown"),
        ({"inputs": [tensor(datatype="FP64")]}, "is FP64, but must be FP32"),
        ({"inputs": [tensor(datatype="float")]}, "its datatype is 'float'"),
        ({"inputs": [tensor(shape=[3])]}, "its shape is [3], but must be [?, 3]"),
        ({"inputs": [tensor(shape=[2, 3])]}, "has 6 elements, but `data` has 3"),
        ({"inputs": [tensor(shape=[-1, 3])]}, "-1"),
        ({"inputs": [tensor(shape=[1.5])]}, "`shape`"),
        ({"inputs": [tensor([[1], [2, 3]])]}, "ragged"),
        ({"inputs": [tensor(["1", 2, 3])]}, "not a value of float32"),
        ({"inputs": [tensor(None)]}, "either `data` or"),
        ({"inputs": [tensor()], "outputs": [{"name": "q"}]}, "'q' is unknown"),
        ({"inputs": [tensor()], "parameters": {"signature_name": "q"}}, "no signature 'q'"),
        ({"inputs": [tensor()], "parameters": {"binary_data_output": 1}}, "true or false"),
    ]:
        assert message in server.v2("models/m/infer", body, 400)["error"]
    huge = {"inputs": [tensor(shape=[2**62, 2**62])]}
    assert server.send("/v2/models/m/infer", huge)[0] in (400, 429)
    assert "no model" in server.v2("models/absent/infer", {"inputs": []}, 404)["error"]
    assert "not loaded" in server.v2("models/m/versions/2", status=404)["error"]
    assert "no call" in server.v2("models/m/infer", status=404)["error"]
    shared = {"inputs": [tensor(None, parameters={"shared_memory_region": "r"})]}
    assert "shared memory" in server.v2("models/m/infer", shared, 501)["error"]
    assert "shared memory" in server.v2("systemsharedmemory/status", status=501)["error"]


def test_other_protocols_hold_an_onnx_model_to_its_shapes(server):
    assert "must be [?, 3]" in server.rest("m:predict", {"inputs": [[1]]}, 400)["error"]


def test_bad_binary_data_says_why(server):
    def refusal(model, entry, size, raw, length=None):
        head = json.dumps({"inputs": [{**entry, "parameters": {"binary_data_size": size}}]})
        header = {"Inference_Header_Content_Length": len(head) if length is None else length}
        return server.v2(f"models/{model}/infer", head.encode() + raw, 400, **header)["error"]

    floats = tensor(None)
    assert "takes 12 bytes, but 8 came" in refusal("m", floats, 8, bytes(8))
    assert "8 bytes are left" in refusal("m", floats, 12, bytes(8))
    assert "is -1" in refusal("m", floats, -1, bytes(12))
    assert "belong to no input" in refusal("m", floats, 12, bytes(13))
    for length in (0, 9999, -1, "x"):
        assert "Inference-Header-Content-Length" in refusal("m", floats, 12, bytes(12), length)
    for raw in (b"", b"\1\0\0", b"\2\0\0\0a", b"\0\0\0\0a", b"\xff\xff\xff\xff"):
        assert "32-bit length" in refusal("string", tensor(None, [1], "x", "BYTES"), len(raw), raw)


def test_bad_contents_say_why(server):
    with grpc.insecure_channel(server.target) as channel:
        stub = service_pb2_grpc.GRPCInferenceServiceStub(channel)

        def infer(model, datatype, raw=(), **contents):
            entry = {"name": "x", "datatype": datatype, "shape": [1], "contents": contents}
            request = {"model_name": model, "inputs": [entry], "raw_input_contents": raw}
            return stub.ModelInfer(service_pb2.ModelInferRequest(**request))

        assert infer("int8", "INT8", int_contents=[-128]).raw_output_contents == [b"\x80"]
        for call, message in [
            (lambda: infer("int8", "INT8", int_contents=[128]), "128 is not a value of INT8"),
            (lambda: infer("int8", "INT8", int64_contents=[1]), "`int_contents` has 0"),
            (lambda: infer("int8", "INT8", [b"a", b"b"]), "1 inputs, but 2"),
            (lambda: infer("int8", "INT8", [b"a"], int_contents=[1]), "beside"),
            (lambda: infer("float16", "FP16", fp32_contents=[1]), "must come in `raw_input"),
        ]:
            with pytest.raises(grpc.RpcError, match=message) as caught:
                call()
            assert caught.value.code() == grpc.StatusCode.INVALID_ARGUMENT


def test_classes_come_highest_first_with_nan_last(server):
    wanted = [{"name": "y", "parameters": {"classification": 9}}]
    request = {"inputs": [tensor([np.nan, 1, 2, 3, 3, -1], [2, 3])], "outputs": wanted}
    (output,) = server.v2("models/m/infer", request)["outputs"]
    assert (output["datatype"], output["shape"]) == ("BYTES", [2, 3])
    assert output["data"][:2] == ["4.000000:2", "2.000000:1"]
    assert [each[-1] for each in output["data"]] == list("210012")


def test_statistics_and_metrics_count_every_protocol(server):
    server.infer("m", tensor([0] * 12, [4, 3]))
    server.rest("m:predict", {"inputs": [[1, 2, 3]]})
    server.v2("models/m/infer", {"inputs": []}, 400)
    server.v2("models/made-up/infer", {"inputs": []}, 404)
    (stats,) = server.v2("models/m/stats")["model_stats"]
    times = stats["inference_stats"]
    assert (stats["version"], stats["inference_count"], stats["execution_count"]) == ("1", 5, 2)
    assert (times["success"]["count"], times["fail"]["count"]) == (2, 1)
    parts = ("queue", "compute_input", "compute_infer", "compute_output")
    assert sum(times[part]["ns"] for part in parts) == times["success"]["ns"] > 0
    assert len(server.v2("models/stats")["model_stats"]) == 5

    text = server.http("/metrics")[1]
    labels = 'tenant="default",model="m",version="1"'
    for line in [
        f'requests_total{{{labels},code="OK"}} 2',
        f'requests_total{{{labels},code="INVALID_ARGUMENT"}} 1',
        f'request_seconds_bucket{{{labels},le="+Inf"}} 3',
        f"rows_total{{{labels}}} 5",
    ]:
        assert f"tensorweir_model_{line}\n" in text
    assert set(re.findall('model="(.*?)"', text)) == {"m"}
    server.v2("repository/models/m/unload", {})
    assert "model=" not in server.http("/metrics")[1]


def test_a_batch_is_one_execution(server):
    def call(i):
        assert server.infer("m", tensor([i] * 3)) == [2 * i] * 3

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(call, range(200)))
    (stats,) = server.v2("models/m/stats")["model_stats"]
    with tw.Client(server.target) as client:
        batches = client.usage()["default"].batches
    assert (stats["inference_count"], stats["execution_count"]) == (200, batches)


def test_a_published_session_is_served(server):
    with tw.Graph().as_default(), tw.Session(server.target) as session:
        x = ops.placeholder("float32", shape=[None, 3], name="x")
        signatures = {"serving_default": ({"x": x}, {"y": x + 1}), "other": ({"x": x}, {"y": -x})}
        session.publish("live", signatures=signatures)
        assert server.infer("live") == [2, 3, 4]
        request = {"inputs": [tensor()], "parameters": {"signature_name": "other"}}
        assert server.v2("models/live/infer", request)["outputs"][0]["data"] == [-1, -2, -3]
        assert server.v2("models/live")["platform"] == "tensorweir_session"
        server.v2("repository/models/live/unload", {}, 404)
