"""Who a caller is, what it can reach, and how much it can take."""

import http.client
import os
import ssl
import subprocess
import threading
import time
from pathlib import Path

import grpc
import numpy as np
import pytest
from servers import export_scale, refused, until

import tensorweir as tw
from tensorweir import ops, values
from tensorweir.v1 import inspection_pb2, session_pb2, tenants_pb2, tensor_pb2
from tensorweir.v1.graph_service_pb2_grpc import GraphServiceStub

TENANTS = f"--tenants_file={Path(__file__).parents[1] / 'tenants_v1.txtpb'}"


@pytest.fixture
def server(serve, tmp_path):
    (tmp_path / "data").mkdir()
    return serve(TENANTS, f"--data_dir={tmp_path}/data", "--log_level=debug")


def session_of(server, tenant, **options):
    return tw.Session(server.target, token=f"{tenant}-token", **options)


def endless_loop():
    start = ops.placeholder("int32", shape=[], name="start")
    (end,) = tw.while_loop(lambda i: ops.equal(i, i), lambda i: [i + 1], [start])
    return ops.identity(end, name="end")


def test_a_caller_must_show_who_it_is(server, command):
    for token in ("", "wrong", "lab-token2", "LAB-TOKEN"):
        with refused("UNAUTHENTICATED"):
            tw.Client(server.target, token=token).list_sessions()
        with refused("UNAUTHENTICATED"):
            tw.Client(server.target, token=token).inspect("x", on_server=True)
        server.rest("m:predict", {"inputs": 1}, 401, token=token)
        assert server.http("/metrics", token=token)[0] == 401
    with grpc.insecure_channel(server.target) as channel:
        assert channel.unary_unary("/grpc.health.v1.Health/Check")(b"") == b"\x08\x01"
        for method in (
            "tensorflow.MasterService/ListDevices",
            "tensorflow.serving.PredictionService/Predict",
        ):
            assert (
                channel.unary_unary(f"/{method}").future(b"").code()
                == grpc.StatusCode.UNAUTHENTICATED
            )
    assert list(tw.Client(server.target, token="small-next-token").usage()) == ["small"]
    assert list(tw.Client(server.target, token="ops-token").usage()) == ["ops", "small", "lab"]
    assert 'tenant="small"' not in server.http("/metrics", token="lab-token")[1]
    assert 'tenant="small"' in server.http("/metrics", token="ops-token")[1]
    for token, code in (("lab-token\r\n", 0), ("no\ntoken", 1)):
        listing = [command[0], "--target", server.target, "sessions"]
        done = subprocess.run(
            listing, env=os.environ | {"TENSORWEIR_TOKEN": token}, capture_output=True
        )
        assert done.returncode == code
    assert "-token" not in server.log.read_text()


def test_sessions_and_files_are_a_tenants_own(server, tmp_path):
    v = tw.Variable(1.0)
    with session_of(server, "lab", name="s") as lab:
        lab.initialize()
        lab.save("ckpt")
        assert (tmp_path / "data/lab/ckpt.index").exists()
        with refused("NOT_FOUND"):
            session_of(server, "ops", name="s", attach=True)
        with session_of(server, "ops", name="s") as other:
            with refused("FAILED_PRECONDITION"):
                other.run(v)
            with refused("NOT_FOUND"):
                other.restore("ckpt")
            for path in ("../lab/ckpt", f"{tmp_path}/data/lab/ckpt"):
                with refused("PERMISSION_DENIED"):
                    other.restore(path)
        assert lab.run(v) == 1


def test_only_its_owner_may_profile_a_served_model(serve, target, tmp_path):
    def profile(session, model, **fields):
        predict = {"model": model, "inputs": {"x": values.to_untyped([2.0])}}
        request = inspection_pb2.ProfileRequest(predict=predict, **fields)
        return [row.op for row in session._call("Profile", request).nodes]

    export_scale(target, tmp_path / "models/1", 2)
    server = serve(TENANTS, "--model_name=all", f"--model_base_path={tmp_path}/models")
    with (
        session_of(server, "lab") as lab,
        session_of(server, "small") as small,
        session_of(server, "ops") as admin,
    ):
        y = ops.tanh(ops.placeholder("float32", name="x"), name="y")
        lab.publish("m", y, shared_with=["small", "ops"])
        lab.publish("own", y, snapshot=True)
        assert profile(lab, "m") == profile(lab, "m@lab") == profile(lab, "own") == ["Tanh"]
        assert "Mul" in profile(admin, "all")
        for session, model in ((small, "m@lab"), (admin, "m@lab"), (lab, "all"), (lab, "all@")):
            with refused("PERMISSION_DENIED"):
                profile(session, model)
        with refused("NOT_FOUND"):
            profile(small, "own@lab")
        with refused("INVALID_ARGUMENT", "not both"):
            profile(lab, "m", run={"session": lab.name})


def test_a_model_is_seen_only_by_those_it_is_shared_with(serve, target, tmp_path):
    export_scale(target, tmp_path / "models/1", 2)
    listed = f"base_path: '{tmp_path}/models'"
    (tmp_path / "config").write_text(
        f"model_config_list {{ config {{ name: 'all' {listed} }} "
        f"config {{ name: 'few' {listed} tenants: 'lab' }} }}"
    )
    server = serve(TENANTS, f"--model_config_file={tmp_path}/config")
    with session_of(server, "lab") as lab, session_of(server, "small") as small:
        y = ops.identity(ops.placeholder("float32", name="x") * 3.0, name="y")
        lab.publish("own", y)
        lab.publish("m", y, shared_with="small")
        with refused("NOT_FOUND", "no tenant"):
            lab.publish("m", y, shared_with="nobody")
        with refused("INVALID_ARGUMENT"):
            small.publish("own@lab", y)
        assert [each.model for each in lab.list_models()] == ["all", "few", "m", "own"]
        assert [each.model for each in small.list_models()] == ["all", "m@lab"]
        assert small.predict("m@lab", {"x": 2})["y"] == 6
        assert server.rest("m@lab:predict", {"inputs": 1}, token="small-token") == {"outputs": 3}
        for name in ("m", "own", "own@lab", "few", "few@"):
            with refused("NOT_FOUND"):
                small.predict(name, {"x": 2})
            server.rest(name, status=404, token="small-token")
        with refused("NOT_FOUND"):
            small.unpublish("m@lab")
    with grpc.insecure_channel(server.target) as channel:
        reload = channel.unary_unary("/tensorflow.serving.ModelService/HandleReloadConfigRequest")
        call = reload.future(b"\x0a\x02\x0a\x00", metadata=[("authorization", "bearer lab-token")])
        assert call.code() == grpc.StatusCode.PERMISSION_DENIED


def grow_variables(session, step):
    session.run(tw.Variable("zeros", [1 << 18], "float32").initializer)


def grow_data_sets(session, step):
    session.upload_dataset(f"d{step}", {"x": np.zeros(1 << 18, np.float32)})


def grow_text(session, step):
    session.upload_dataset(f"d{step}", {"x": np.array([b"x" * (1 << 20)], object)})


def grow_graph(session, step):
    tw.constant(1, name="n" * (1 << 19) + str(step))
    session.sync()


@pytest.mark.parametrize("grow", [grow_variables, grow_data_sets, grow_text, grow_graph])
def test_a_tenant_that_allocates_without_end_is_stopped_alone(server, grow):
    with session_of(server, "small") as small:
        with refused("RESOURCE_EXHAUSTED", "host_memory_mb"):
            for step in range(17):
                grow(small, step)
        assert step > 8
        with tw.Graph().as_default(), session_of(server, "lab") as lab:
            for step in range(17):
                grow(lab, step)
    assert tw.Client(server.target, token="small-token").usage()["small"].host_bytes == 0


def test_device_memory_has_a_quota(serve):
    server = serve(TENANTS, "--opencl_devices=all", "--evaluators=opencl")
    x = ops.placeholder("float32")
    y = x + 1.0
    large = {x: np.ones(1 << 20, np.float32)}
    with session_of(server, "small") as small, session_of(server, "lab") as lab:
        with refused("RESOURCE_EXHAUSTED", "device_memory_mb"):
            small.run(y, large)
        assert lab.run(y, large).min() == 2
        assert small.run(y, {x: np.ones(1000, np.float32)}).min() == 2
        assert small.usage()["small"].device_seconds["/device:GPU:0"] > 0


def test_rows_that_a_tiny_input_claims_count_against_the_quota(server):
    rows = 1 << 24
    none = np.zeros(0, np.int64)
    column = [np.zeros((0, 2), np.int64)], [none], [np.int64([rows, 1])]
    crossed = ops.sparse_cross_v2(*column, [np.zeros((rows, 0), np.int64)], "_")
    kinds = ["FIRST_DIM_SIZE", "VALUE_ROWIDS"]
    zero = np.int64(0)
    padded = ops.ragged_tensor_to_tensor(-1, none, zero, [np.int64(rows), none], kinds)
    with session_of(server, "small") as small:
        for result in crossed[0], padded:
            with refused("RESOURCE_EXHAUSTED", "memory_mb"):
                small.run(result)


def test_sessions_and_queues_are_bounded(server):
    endless_loop()
    headers = [("authorization", "Bearer small-token")]
    with (
        session_of(server, "small") as small,
        session_of(server, "small"),
        grpc.insecure_channel(server.target) as channel,
    ):
        with refused("RESOURCE_EXHAUSTED", "max_sessions"):
            session_of(server, "small")
        small.sync()
        request = session_pb2.RunRequest(
            session=small.name, fetches=["end"], feeds={"start": tensor_pb2.Tensor(ints=[0])}
        )
        calls = [GraphServiceStub(channel).Run.future(request, metadata=headers) for _ in range(3)]
        admin = tw.Client(server.target, token="ops-token")
        until(lambda: admin.usage()["small"].open_requests == 3)
        with refused("UNAVAILABLE", "try again"):
            small.list_sessions()
        server.rest("m", status=503, token="small-token")
        with session_of(server, "lab") as lab:
            assert lab.run(tw.constant(2) * 3) == 6
        for call in calls:
            call.cancel()
        until(lambda: admin.usage()["small"].open_requests == 0)


def test_a_rest_call_ends_at_its_deadline(serve):
    server = serve("--rest_api_timeout_in_ms=200")
    with tw.Session(server.target) as session:
        session.publish("m", endless_loop())
    server.rest("m:predict", {"inputs": 0}, 504)


def test_a_rest_call_ends_when_its_client_goes(serve):
    server = serve("--rest_api_timeout_in_ms=600000")
    with tw.Session(server.target) as session:
        session.publish("m", endless_loop())
        connection = http.client.HTTPConnection("127.0.0.1", server.rest_port)
        connection.request("POST", "/v1/models/m:predict", '{"inputs": 0}')
        until(lambda: session.usage()["default"].open_requests == 2)
        connection.close()
        until(lambda: session.usage()["default"].open_requests == 1)


def test_idle_sessions_expire_unless_pinned_used_or_served(serve):
    server = serve("--session_idle_seconds=2")
    one = tw.constant(1, name="one")
    options = {
        "idle": {},
        "pinned": {"pinned": True},
        "used": {},
        "served": {},
        "unpinned": {"pinned": True},
    }
    sessions = {
        name: tw.Session(server.target, name=name, **more) for name, more in options.items()
    }
    sessions["served"].publish("m", one)
    sessions["unpinned"].pin(False)

    def names():
        sessions["used"].run(one)
        return [info.session for info in sessions["used"].list_sessions()]

    until(lambda: len(names()) <= 3)
    time.sleep(0.5)
    assert names() == ["pinned", "served", "used"]
    with refused("NOT_FOUND", "expired"):
        sessions["idle"].run(one)


def test_an_open_stream_keeps_its_session_from_expiring(serve):
    server = serve("--session_idle_seconds=2")
    one, done = tw.constant(1), threading.Event()
    streamed = tw.Session(server.target, name="streamed")

    def feeds():
        yield {}
        done.wait()

    def names():
        return [info.session for info in streamed.list_sessions()]

    results = streamed.run_stream(one, feeds())
    assert next(results) == 1
    tw.Session(server.target, name="younger")
    until(lambda: "younger" not in names())
    assert names() == ["streamed"]
    done.set()
    assert list(results) == []
    until(lambda: not names())


def test_a_client_certificate_names_a_tenant(serve, certificates):
    files = {"server_key": "server.key", "server_cert": "server.pem", "custom_ca": "ca.pem"}
    Path("tls").write_text(
        "\n".join(f"{field}: {Path(file).read_text()!r}" for field, file in files.items())
    )
    server = serve(TENANTS, "--ssl_config_file=tls")

    def over_grpc(name=None, token=None):
        pair = [Path(f"{name}.{kind}").read_bytes() for kind in ("key", "pem")] if name else []
        credentials = grpc.ssl_channel_credentials(Path("ca.pem").read_bytes(), *pair)
        with grpc.secure_channel(server.target, credentials) as channel:
            headers = [("authorization", f"Bearer {token}")] if token else None
            call = GraphServiceStub(channel).GetUsage.future(
                tenants_pb2.GetUsageRequest(), metadata=headers
            )
            return None if call.exception() else call.result().tenants[0].tenant

    def over_rest(name=None, token=None):
        context = ssl.create_default_context(cafile="ca.pem")
        if name:
            context.load_cert_chain(f"{name}.pem", f"{name}.key")
        try:
            status, text = server.http("/metrics", token=token, tls=context)
        except OSError:
            return None
        return text.split('tenant="')[1].split('"')[0] if status == 200 else None

    for ask in (over_grpc, over_rest):
        assert (ask("lab"), ask(token="small-token")) == ("lab", "small")
        assert (ask(), ask("stranger"), ask("self_signed")) == (None, None, None)


def test_one_tenant_may_be_anonymous(serve, tmp_path):
    (tmp_path / "tenants").write_bytes(
        b"\xef\xbb\xbf# Ours\r\ntenant { name: 'guest' anonymous: true }\r\n"
    )
    server = serve(f"--tenants_file={tmp_path}/tenants")
    assert list(tw.Client(server.target).usage()) == ["guest"]
    with refused("UNAUTHENTICATED"):
        tw.Client(server.target, token="wrong").usage()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "lists no tenant"),
        ("version: 2", "version 2"),
        ("tenant { name: '../a' token: 'secret' }", "a name must"),
        ("tenant { name: 'a' }", "needs a token"),
        ("tenant { name: 'a' token: secret }", "line 1"),
        ("tenant { name: 'a' token: 'secret' weight: nan }", "weight"),
        ("tenant { name: 'a' token: 'secret' host_memory: 1 }", "host_memory"),
        (
            "tenant { name: 'a' token: 'secret' } tenant { name: 'b' token: 'secret' }",
            "listed before",
        ),
    ],
)
def test_a_bad_file_of_tenants_stops_the_start(refusal, tmp_path, text, message):
    (tmp_path / "tenants").write_text(text)
    said = refusal(f"--tenants_file={tmp_path}/tenants")
    assert message in said and "secret" not in said
