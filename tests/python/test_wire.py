"""The server's handling of calls as such, seen through bare gRPC."""

import shutil
import subprocess

import grpc
import numpy as np
import pytest
from google.protobuf.message import DecodeError
from servers import until

import tensorweir as tw
from tensorweir import ops, request_encoding, values
from tensorweir.reply_decoding import Reply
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


@pytest.mark.parametrize("seed", range(20))
def test_a_reply_in_pieces_is_what_protobuf_would_decode(seed):
    random = np.random.default_rng(seed)
    reply = session_pb2.RunStreamResponse(error_code=seed, error_message="é" * seed)
    for i in range(random.integers(1, 5)):
        dtype = values.as_dtype(str(random.choice(["float32", "bfloat16", "bool", "string"])))
        grid = random.integers(0, 2, (2, random.choice([0, 3, 70_000, 140_000])))
        grid = grid.astype(str) if dtype is values.DType.string else grid
        reply.outputs["größe" * 30 * i].CopyFrom(values.to_tensor(grid, dtype))
    # A later release may add fields of any kind.
    unknown = b"\xa1\x06" + bytes(8) + b"\xad\x06" + bytes(4)
    decoded = Reply.decode(session_pb2.RunStreamResponse, unknown + reply.SerializeToString())
    assert sorted(decoded.names()) == sorted(reply.outputs)
    assert (decoded.message.error_code, decoded.message.error_message) == (seed, "é" * seed)
    for name, tensor in reply.outputs.items():
        np.testing.assert_array_equal(decoded.array(name), values.from_tensor(tensor), strict=True)


def test_a_damaged_reply_is_decoded_as_protobuf_would_or_not_at_all():
    random = np.random.default_rng(0)
    tensor = values.to_tensor(random.random((2, 1 << 15), np.float32))
    whole = session_pb2.RunResponse(outputs={"y": tensor}).SerializeToString()
    outcomes = set()
    for _ in range(2000):
        damaged = bytearray(whole[: len(whole) - random.choice([0, 0, 0, 1])])
        damaged[random.integers(24)] = random.integers(256)
        try:
            decoded = Reply.decode(session_pb2.RunResponse, bytes(damaged))
            arrays = {name: decoded.array(name) for name in decoded.names()}
        except (DecodeError, LookupError, TypeError, ValueError):
            outcomes.add("refused")
            continue
        outputs = session_pb2.RunResponse.FromString(bytes(damaged)).outputs
        assert arrays.keys() == outputs.keys()
        for name, array in arrays.items():
            assert array.tobytes() == values.from_tensor(outputs[name]).tobytes()
        outcomes.add("decoded")
    assert outcomes == {"decoded", "refused"}


@pytest.mark.parametrize("size", [4095, 4096, 65_536, 65_537, 300_000])
@pytest.mark.parametrize("raw", [False, True])
def test_outputs_of_any_size_reach_a_plain_stub_once(session, channel, size, raw):
    counted, small = ops.range(0, size, 1), ops.square(3)
    session.sync()
    request = session_pb2.RunRequest(
        session=session.name, fetches=[counted.name, small.name, counted.name], raw=raw, trace=True
    )
    sent = channel.unary_unary(RUN)(request.SerializeToString())
    reply = session_pb2.RunResponse.FromString(sent)
    assert len(sent) == reply.ByteSize()
    assert reply.HasField("metadata")
    assert reply.outputs.keys() == {counted.name, small.name}
    tensor = reply.outputs[counted.name]
    got = values.from_tensor(tensor) if raw or size > 65_536 else tensor.ints
    np.testing.assert_array_equal(got, np.arange(size))


def test_each_large_result_is_the_callers_own(session):
    variable = tw.Variable(np.ones(1 << 17, np.float32))
    session.initialize()
    first, second = session.run([variable, variable])
    first += 1
    assert (first == 2).all()
    assert (second == 1).all()
    assert (session.run(variable) == 1).all()


@pytest.mark.skipif(not shutil.which("ss"), reason="iproute2 is not installed")
def test_replies_on_loopback_are_not_paced(channel, target):
    assert channel.unary_unary(CHECK)(b"") == SERVING
    command = ["ss", "-tinH", "state", "established", "sport", target.rsplit(":", 1)[1]]
    assert " reno " in subprocess.check_output(command, text=True)
