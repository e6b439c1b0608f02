"""The server's handling of calls as such, seen through bare gRPC."""

import subprocess

import grpc
import numpy as np
import pytest
from servers import until

import tensorweir as tw
from tensorweir import ops, request_encoding, values
from tensorweir.v1 import session_pb2, tensor_pb2

RUN = "/tensorweir.v1.GraphService/Run"
CHECK, WATCH = "/grpc.health.v1.Health/Check", "/grpc.health.v1.Health/Watch"
SERVING, NOT_SERVING, SERVICE_UNKNOWN = b"\x08\x01", b"\x08\x02", b"\x08\x03"


@pytest.fixture
def channel(target):
    with grpc.insecure_channel(target) as channel:
        yield channel


def about(service):
    return bytes([0x0A, len(service)]) + service.encode()


def test_health_knows_the_services(channel):
    for service in ("", "tensorweir.v1.GraphService", "tensorflow.MasterService"):
        assert channel.unary_unary(CHECK)(about(service)) == SERVING
    assert channel.unary_unary(CHECK).future(about("other")).code() == grpc.StatusCode.NOT_FOUND
    watch = channel.unary_stream(WATCH)(about("other"))
    assert next(watch) == SERVICE_UNKNOWN
    watch.cancel()


def test_a_watcher_learns_of_a_shutdown(server_binary):
    with subprocess.Popen([server_binary, "--port=0"], stdout=subprocess.PIPE, text=True) as server:
        try:
            channel = grpc.insecure_channel(server.stdout.readline().split()[-1])
            watch = channel.unary_stream(WATCH)(b"")
            assert next(watch) == SERVING
        finally:
            server.terminate()
        assert next(watch) == NOT_SERVING
    assert server.returncode == 0


def test_health_turns_first_and_calls_are_still_answered(launch):
    process, target = launch("--drain_delay_seconds=600")
    with grpc.insecure_channel(target) as channel:
        process.terminate()
        until(lambda: channel.unary_unary(CHECK)(b"") == NOT_SERVING)
    with tw.Session(target) as session:
        assert session.run(ops.square(3)) == 9
    process.kill()
    process.wait()


@pytest.mark.parametrize("microseconds", [0, 65535])
def test_calls_and_a_shutdown_are_seen_whether_or_not_it_polls(launch, microseconds):
    process, target = launch(f"--busy_poll_us={microseconds}")
    with tw.Session(target) as session:
        assert [session.run(ops.square(i)) for i in range(20)] == [i * i for i in range(20)]
    process.terminate()
    assert process.wait(timeout=60) == 0


@pytest.mark.parametrize("size", [3, 3 << 20])
def test_a_malformed_request_is_refused(channel, size):
    calls = [
        channel.unary_unary(RUN).future(b"\xff" * size),
        channel.unary_stream("/tensorweir.v1.GraphService/Train")(b"\xff" * size),
    ]
    for call in calls:
        assert call.code() == grpc.StatusCode.INVALID_ARGUMENT
        assert "not a well-formed tensorweir.v1." in call.details()


def test_a_stream_without_its_request_is_refused(channel):
    call = channel.stream_stream("/tensorweir.v1.GraphService/ReadVariable")(iter([]))
    assert call.code() == grpc.StatusCode.INVALID_ARGUMENT


def test_an_unknown_method_is_unimplemented(channel):
    assert channel.unary_unary(RUN + "Twice").future(b"").code() == grpc.StatusCode.UNIMPLEMENTED


def test_every_call_of_a_burst_gets_its_own_answer(session, channel):
    x = ops.placeholder(tw.DType.int32, name="x")
    y = x + 1
    session.run(y, {x: 0})
    run = channel.unary_unary(
        RUN, session_pb2.RunRequest.SerializeToString, session_pb2.RunResponse.FromString
    )
    calls = [
        run.future(
            session_pb2.RunRequest(
                session=session.name, feeds={x.name: tensor_pb2.Tensor(ints=[i])}, fetches=[y.name]
            )
        )
        for i in range(4000)
    ]
    assert [call.result().outputs[y.name].ints[0] for call in calls] == list(range(1, 4001))


@pytest.mark.parametrize("size", [0, 1, 31, 32, 4095, 4096, 1 << 20])
@pytest.mark.parametrize("dtype", ["float32", "bfloat16", "int8", "bool", "complex128", "string"])
def test_a_request_in_pieces_is_what_protobuf_would_encode(size, dtype):
    dtype = values.as_dtype(dtype)
    grid = np.arange(2 * size).reshape(2, size) % 2
    grid = grid[:, :40].astype(str) if dtype is values.DType.string else grid
    feeds = {"größe" * 30: grid.T, "scalar": grid.flat[0] if size else grid}
    pieces = [request_encoding.encode_run("s", ("y",), ("step",), trace=True)]
    for name, value in feeds.items():
        pieces += request_encoding.encode_feed(name, value, dtype)
    tensors = {name: values.to_tensor(value, dtype) for name, value in feeds.items()}
    assert session_pb2.RunRequest.FromString(b"".join(pieces)) == session_pb2.RunRequest(
        session="s", fetches=["y"], targets=["step"], feeds=tensors, raw=True, trace=True
    )
