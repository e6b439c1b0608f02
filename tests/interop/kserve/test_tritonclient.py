"""NVIDIA's stock client, over gRPC and over HTTP."""

import queue

import ml_dtypes
import numpy as np
import pytest
import tritonclient.grpc
import tritonclient.http
from tritonclient.utils import InferenceServerException, triton_to_np_dtype

DATATYPES = {
    **{
        f"{sign}int{bits}": f"{sign}int{bits}".upper()
        for sign in ("", "u")
        for bits in (8, 16, 32, 64)
    },
    "bool": "BOOL",
    "float16": "FP16",
    "bfloat16": "BF16",
    "float": "FP32",
    "double": "FP64",
    "string": "BYTES",
}


@pytest.fixture(params=[tritonclient.grpc, tritonclient.http], ids=["grpc", "http"])
def triton(request):
    return request.param


@pytest.fixture
def client(triton, server):
    address = server.target if triton is tritonclient.grpc else f"127.0.0.1:{server.rest_port}"
    with triton.InferenceServerClient(address) as client:
        yield client


def feed(triton, name, array, datatype="FP32", **options):
    return triton.InferInput(name, array.shape, datatype).set_data_from_numpy(array, **options)


def as_json(triton):
    return {"as_json": True} if triton is tritonclient.grpc else {}


def test_health_and_metadata(triton, client):
    assert client.is_server_live() and client.is_server_ready()
    assert client.is_model_ready("onnx") and client.is_model_ready("saved", "1")
    assert not client.is_model_ready("absent") and not client.is_model_ready("onnx", "2")
    assert "statistics" in client.get_server_metadata(**as_json(triton))["extensions"]
    for name, platform, shape, dims in [
        ("onnx", "onnx_onnxv1", [-1, 3], [3]),
        ("saved", "tensorflow_savedmodel", [-1], [-1]),
    ]:
        metadata = client.get_model_metadata(name, **as_json(triton))
        (x,) = metadata["inputs"]
        assert (metadata["platform"], metadata["versions"]) == (platform, ["1"])
        assert (x["name"], x["datatype"], list(map(int, x["shape"]))) == ("x", "FP32", shape)
        config = client.get_model_config(name, **as_json(triton))
        config = config.get("config", config)
        (y,) = config["output"]
        assert (y["name"], y["data_type"], list(map(int, y["dims"]))) == ("y", "TYPE_FP32", dims)
        assert (config.get("max_batch_size", 0) > 0) == (dims != shape)


@pytest.mark.parametrize("compression", [None, "gzip", "deflate"])
def test_inference(triton, client, doubler, compression):
    name, shape = doubler
    x = np.arange(6, dtype="float32").reshape(shape)
    keys = ["request_compression_algorithm", "response_compression_algorithm"]
    keys = ["compression_algorithm"] if triton is tritonclient.grpc else keys
    options = dict.fromkeys(keys, compression)
    result = client.infer(name, [feed(triton, "x", x)], request_id="7", priority=1, **options)
    np.testing.assert_array_equal(result.as_numpy("y"), 2 * x)
    reply = result.get_response(**as_json(triton))
    assert (reply["model_name"], reply["model_version"], reply["id"]) == (name, "1", "7")


@pytest.mark.parametrize("kind", DATATYPES)
def test_each_type_and_shape_comes_back(triton, client, kind):
    datatype = DATATYPES[kind]
    for shape in [(), (0, 2), (2, 3), (5000,)]:
        x = np.arange(1, np.prod(shape, dtype=int) + 1).reshape(shape) % 100
        if kind == "string":
            x = np.array([b"\xff\0" * n for n in x.flat], object).reshape(shape)
        else:
            x = np.asarray(x).astype(triton_to_np_dtype(datatype))
        y = client.infer(kind, [feed(triton, "x", x, datatype)]).as_numpy("y")
        assert y.shape == shape
        if kind == "bfloat16":
            x, y = (each.astype(ml_dtypes.bfloat16).astype("float32") for each in (x, y))
        np.testing.assert_array_equal(y, x)


@pytest.mark.parametrize("sizes", [(2, 3), (300_000, 1), (0, 300_000), (300_000, 300_000)])
def test_outputs_come_as_they_are_asked_for(triton, client, sizes):
    a, b = (np.random.default_rng(i).random(size, "float32") for i, size in enumerate(sizes))
    inputs = [feed(triton, "b", b), feed(triton, "a", a)]
    result = client.infer("pair", inputs, outputs=[triton.InferRequestedOutput(n) for n in "qp"])
    np.testing.assert_array_equal(result.as_numpy("p"), -a)
    np.testing.assert_array_equal(result.as_numpy("q"), -b)
    only = client.infer("pair", inputs, outputs=[triton.InferRequestedOutput("q")])
    assert only.as_numpy("p") is None


def test_json_and_binary_tensors_mix(server):
    http = tritonclient.http
    a, b = np.float32([1, np.inf]), np.float32([3])
    inputs = [feed(http, "a", a, binary_data=False), feed(http, "b", b)]
    outputs = [http.InferRequestedOutput("p", False), http.InferRequestedOutput("q", True)]
    with http.InferenceServerClient(f"127.0.0.1:{server.rest_port}") as client:
        result = client.infer("pair", inputs, outputs=outputs)
    assert result.get_output("p")["data"] == [-1, -np.inf]
    assert "data" not in result.get_output("q") and result.as_numpy("q") == [-3]


def test_classification(triton, client):
    outputs = [triton.InferRequestedOutput("y", class_count=1)]
    x = feed(triton, "x", np.float32([[1, 3, 2], [5, 0, 0]]))
    classes = client.infer("onnx", [x], outputs=outputs).as_numpy("y")
    assert classes.tolist() == [[b"6.000000:1"], [b"10.000000:0"]]


def test_a_failed_request_does_not_end_the_stream(server, doubler):
    name, shape = doubler
    replies = queue.Queue()
    with tritonclient.grpc.InferenceServerClient(server.target) as client:
        client.start_stream(lambda result, error: replies.put(error or result))
        for i, model in enumerate([name, "absent", name]):
            x = feed(tritonclient.grpc, "x", np.full(shape, i, "float32"))
            client.async_stream_infer(model, [x], request_id=str(i))
        first, failure, last = (replies.get(timeout=60) for _ in range(3))
    assert "there is no model 'absent'" in failure.message()
    assert [each.get_response().id for each in (first, last)] == ["0", "2"]
    assert (last.as_numpy("y") == 4).all()


def test_the_repository_and_statistics(triton, client, doubler):
    name, shape = doubler
    client.unload_model(name)
    index = client.get_model_repository_index(**as_json(triton))
    entries = index["models"] if triton is tritonclient.grpc else index
    assert [each["name"] for each in entries if each["state"] != "READY"] == [name]
    client.load_model(name)
    client.infer(name, [feed(triton, "x", np.ones(shape, "float32"))])
    (stats,) = client.get_inference_statistics(name, **as_json(triton))["model_stats"]
    assert int(stats["inference_count"]) == shape[0]
    assert int(stats["inference_stats"]["success"]["count"]) == 1


def test_what_is_not_supported_says_so(client):
    for call, message in [
        (client.get_system_shared_memory_status, "shared memory is not supported"),
        (client.unregister_cuda_shared_memory, "shared memory is not supported"),
        (client.get_trace_settings, "trace settings are not supported"),
        (client.get_log_settings, "log settings are not supported"),
        (lambda: client.load_model("onnx", config="{}"), "cannot bring 'config'"),
    ]:
        with pytest.raises(InferenceServerException, match=message):
            call()
