"""The console's files and calls on the REST port. tests/interop/console has its pages."""

import http.client
import json
import re
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from console_support import TENANTS, open_classifier, scores_of, start_job
from servers import export_scale, until

import tensorweir as tw
from tensorweir import ops
from tensorweir.v1.jobs_pb2 import Job

METHODS = [
    "CancelJob",
    "GetCaller",
    "GetJob",
    "GetModelGraph",
    "GetModelUsage",
    "GetUsage",
    "ListDevices",
    "ListJobs",
    "ListModels",
    "ListSessions",
    "Predict",
    "Profile",
]
ROW = {"x": {"shape": [1, 4], "values": [1, 2, 3, 4]}}


def send(server, method, path, body=None, **headers):
    connection = http.client.HTTPConnection("127.0.0.1", server.rest_port)
    connection.request(method, path, body, {"Content-Type": "application/json", **headers})
    reply = connection.getresponse()
    text = reply.read().decode()
    connection.close()
    return reply.status, reply.headers, text


def call(server, method, request=None, tenant="", status=200, **headers):
    if tenant:
        headers["Authorization"] = f"Bearer {tenant}-token"
    body = request if isinstance(request, str) else json.dumps(request or {})
    actual, _, text = send(server, "POST", f"/console/api/{method}", body, **headers)
    assert actual == status, text
    return json.loads(text) if status == 200 else json.loads(text)["error"]


@pytest.fixture
def shared(serve, tmp_path):
    """A server with tenants, and a model "scale" of its own."""
    (tmp_path / "tenants").write_text(TENANTS)
    export_scale(serve().target, tmp_path / "scale/1", 2)
    folder = [f"--model_base_path={tmp_path}/scale", "--model_name=scale"]
    return serve(f"--tenants_file={tmp_path}/tenants", *folder)


def test_the_binary_has_every_file_and_serves_it_without_a_token(shared, root):
    assert f"console at http://127.0.0.1:{shared.rest_port}/" in shared.log.read_text()
    types = {
        ".html": "text/html",
        ".js": "text/javascript",
        ".css": "text/css",
        ".svg": "image/svg",
    }
    files = [file for file in (root / "server/api/console/web").iterdir() if file.suffix in types]
    assert {file.suffix for file in files} == set(types)
    for file in files:
        path = "/" if file.name == "index.html" else f"/console/{file.name}"
        status, headers, text = send(shared, "GET", path)
        assert (status, text) == (200, file.read_text())
        assert headers["Content-Type"].startswith(types[file.suffix])
        assert headers["X-Content-Type-Options"] == "nosniff"
        policy = headers["Content-Security-Policy"]
        assert policy.startswith("default-src 'none';") and "frame-ancestors 'none'" in policy
        assert set(re.findall(r"'[^']*'|\S*[:*]\S*", policy)) == {"'none'", "'self'", "'script'"}
    library = send(shared, "GET", "/console/echarts.min.js")[2]
    assert "Apache License" in library
    for part in ("bytes=5-9", "bytes=0-1,4-", "bytes=9000000-"):
        assert send(shared, "GET", "/console/echarts.min.js", Range=part)[::2] == (200, library)


def test_a_flag_takes_the_console_away(serve):
    server = serve("--enable_console=false")
    assert "there is no call" in send(server, "GET", "/")[2]
    assert "there is no call" in call(server, "ListJobs", status=400)
    assert "console" not in server.log.read_text()


def test_only_the_listed_calls_are_answered(serve):
    server = serve()
    with open_classifier(server, "net"):
        for method in ("Run", "CloseSession", "GetGraph", "WatchJob", "", "../main.js"):
            assert "the console has no" in call(server, method, {"session": "net"}, status=404)
        for path in ("/console/api/ListJobs", "/console/", "/console/BUILD.bazel"):
            assert send(server, "GET", path)[0] == 404
        run = {"run": {"session": "net", "fetches": ["head/w"]}}
        assert "only served models" in call(server, "Profile", run, status=400)
        assert "not both" in call(server, "Profile", {**run, "predict": {}}, status=400)
        for body in ("", "[", '{"mode": 1}', '{"model": 1}', '{"inputs":' + "[" * 100_000, "\xff"):
            assert "not a tensorweir.v1.PredictRequest" in call(server, "Predict", body, status=400)


def test_every_call_needs_a_token_and_counts_against_its_tenant(shared):
    for method in METHODS:
        call(shared, method, status=401)
        call(shared, method, tenant="stranger", status=401)
    assert call(shared, "GetCaller", tenant="root") == {"tenant": "root", "admin": True}
    many = {"model": "scale", "inputs": {"x": {"shape": [300_000], "values": [1] * 300_000}}}
    assert "host_memory_mb" in call(shared, "Predict", many, "shop", status=429)
    assert call(shared, "Predict", many, "lab")["outputs"]["y"]["shape"] == [300_000]
    usage = tw.Client(shared.target, token="root-token").usage()
    assert (usage["shop"].failed_requests, usage["lab"].requests) == (1, 1)


def test_a_tenant_sees_and_cancels_only_what_is_its_own(shared):
    with open_classifier(shared, "secret", "lab-token") as lab:
        start_job(lab, "secret")
        call(shared, "Predict", {"model": "secret", "inputs": ROW}, "lab")
        scaled = {"model": "scale", "inputs": {"x": {"shape": [1], "values": [1]}}}
        call(shared, "Predict", scaled, "lab")
        for method in ("ListModels", "ListSessions", "ListJobs", "GetModelUsage"):
            assert "secret" in str(call(shared, method, tenant="lab"))
            assert "secret" not in str(call(shared, method, tenant="shop"))
        assert call(shared, "GetModelUsage", tenant="shop")["entries"] == []
        (entry,) = call(shared, "GetModelUsage", tenant="root")["entries"]
        assert (entry["model"], entry["calls"]) == ("scale", 1)
        tenants = call(shared, "GetUsage", tenant="shop")["tenants"]
        assert [usage["tenant"] for usage in tenants] == ["shop"]

        job = {"job": "secret", "tenant": "lab"}
        for method in ("GetJob", "CancelJob"):
            call(shared, method, job, "shop", status=403)
            call(shared, method, {"job": "secret"}, "shop", status=404)
        assert lab.get_job("secret").state in (Job.QUEUED, Job.RUNNING)
        assert call(shared, "CancelJob", job, "root")["state"] == "CANCELLED"


def test_a_model_is_drawn_and_profiled_only_for_its_owner(shared):
    with (
        open_classifier(shared, "net", "lab-token", shared_with="shop"),
        open_classifier(shared, "secret", "lab-token"),
    ):
        request = {"model": "net@lab", "inputs": ROW}
        scores = call(shared, "Predict", request, "shop")["outputs"]["scores"]["values"]
        assert scores == pytest.approx(scores_of([1, 2, 3, 4]), abs=1e-5)
        assert "only its owner" in call(shared, "GetModelGraph", request, "shop", status=403)
        call(shared, "Profile", {"predict": request}, "shop", status=403)
        call(shared, "GetModelGraph", {"model": "secret@lab"}, "shop", status=404)
        assert call(shared, "Profile", {"predict": request}, "lab")["nodes"]
    assert "administrator" in call(shared, "GetModelGraph", {"model": "scale"}, "lab", status=403)
    assert call(shared, "GetModelGraph", {"model": "scale"}, "root")["nodes"]


@pytest.mark.parametrize("flags", [[], ["--rest_api_enable_cors_support"]])
def test_no_other_page_can_use_the_console(serve, flags):
    server = serve(*flags)
    own, rebound = f"127.0.0.1:{server.rest_port}", f"site.example:{server.rest_port}"
    with open_classifier(server, "net") as session:
        start_job(session, "long")
        job = {"job": "long"}
        for method in METHODS:
            for origin in ("http://site.example", "http://127.0.0.1:1", "null"):
                assert "may not call" in call(server, method, job, status=403, Origin=origin)
            page = {"Host": rebound, "Origin": f"http://{rebound}"}
            assert "--rest_allowed_hosts" in call(server, method, job, status=403, **page)
            # A page can send this type without asking first.
            call(server, method, job, status=400, **{"Content-Type": "text/plain"})
            headers = send(
                server, "OPTIONS", f"/console/api/{method}", Origin="http://site.example"
            )[1]
            assert "Access-Control-Allow-Origin" not in headers
        for path in ("/", "/console/main.js"):
            assert send(server, "GET", path, Host=rebound)[0] == 403
        assert session.get_job("long").state in (Job.QUEUED, Job.RUNNING)
        assert call(server, "CancelJob", job, Origin=f"http://{own}")["state"] == "CANCELLED"


def test_a_graph_has_its_calls_inlined_and_no_constants(serve):
    server = serve()
    with tw.Session(server.target) as session:
        inner = ops.placeholder("float32", shape=[None, 2])
        bend = session.make_function("Bend", inner, ops.tanh(inner * 2.0, name="tanh"))
        x = ops.placeholder("float32", shape=[None, 3], name="x")
        product = ops.mat_mul(x, tw.Variable(np.ones((3, 2), "float32"), name="w"), name="product")
        (bent,) = bend(product, name="block/call")
        y = ops.add_v2(ops.reshape(bent, ops.shape(product)), product, name="sum")
        session.initialize()
        session.publish("m", signatures={"serving_default": ({"in": x}, {"out": y})})
        nodes = call(server, "GetModelGraph", {"model": "m"})["nodes"]
    assert [(node["op"], node["inputs"]) for node in nodes] == [
        ("Input", []),
        ("MatMul", [0]),
        ("Mul", [1]),
        ("Tanh", [2]),
        ("Reshape", [3]),
        ("AddV2", [4, 1]),
        ("Output", [5]),
    ]
    assert [nodes[i]["name"] for i in (0, 3, 6)] == ["in", "block/tanh", "out"]
    assert (nodes[1]["type"], nodes[1]["weight"]) == ("float32[?, 2]", "w")


def test_a_graph_whose_calls_multiply_is_refused(serve):
    server = serve()
    with tw.Session(server.target) as session:
        x = ops.placeholder("float32", shape=[None], name="x")
        y = ops.tanh(x)
        for level in range(8):
            function, y = session.make_function(f"Level{level}", x, y), x
            for _ in range(10):
                (y,) = function(y)
        session.publish("m", signatures={"serving_default": ({"x": x}, {"y": y})})
        assert "too large to draw" in call(server, "GetModelGraph", {"model": "m"}, status=429)


def test_histograms_count_each_call_and_each_batch_once(serve):
    server = serve()
    x = ops.placeholder("float32", shape=[None, 2048], name="x")
    with tw.Session(server.target) as session:
        y = x @ tw.Variable(ops.fill([2048, 2048], 1.0))
        session.initialize()
        session.publish("m", signatures={"serving_default": ({"x": x}, {"y": y})})
        rows = {"x": np.ones((2, 2048), "float32")}

        def has_joined_some():
            with ThreadPoolExecutor(16) as pool:
                list(pool.map(lambda _: session.predict("m", rows), range(48)))
            usage = session.usage()["default"]
            return usage.batched_requests > usage.batches

        until(has_joined_some)
        call(server, "Predict", {"model": "m"}, status=400)
        tenant, usage = session.usage()["default"], call(server, "GetModelUsage")
    (entry,) = usage["entries"]
    calls = tenant.batched_requests
    assert (entry["calls"], entry["failed"], entry["rows"]) == (calls + 1, 1, 2 * calls)
    assert sum(entry["latencies"]) == calls + 1
    assert sum(entry["batches"]) == entry["runs"] == tenant.batches
    most = np.array(usage["batch_bounds"])
    assert (most // 2 + 1) @ entry["batches"][:-1] <= calls <= most @ entry["batches"][:-1]
