"""Who may make KServe's calls: tenants, and web pages."""

import json
import socket

import numpy as np
import pytest
import tritonclient.grpc as triton
from kserve_calls import tensor
from small_models import save_scale
from tritonclient.utils import InferenceServerException

TENANTS = """version: 1
tenant { name: "ops" token: "ops-token" admin: true }
tenant { name: "lab" token: "lab-token" }
tenant { name: "small" token: "small-token" host_memory_mb: 1 }
"""
INFER = "/v2/models/m/infer"
LOAD = "/v2/repository/models/m/load"
UNLOAD = "/v2/repository/models/m/unload"
BODY = {"inputs": [tensor()]}


@pytest.fixture(autouse=True)
def model(repository):
    save_scale(repository / "m/1", 2)


@pytest.fixture
def shared(serve, tmp_path):
    """A server with tenants, and a broken model that only `lab` may see."""
    (tmp_path / "tenants").write_text(TENANTS)
    (tmp_path / "own/1").mkdir(parents=True)
    entry = f"name: 'own' base_path: '{tmp_path}/own' tenants: 'lab'"
    (tmp_path / "config").write_text(f"model_config_list {{ config {{ {entry} }} }}")
    return serve(f"--tenants_file={tmp_path}/tenants", f"--model_config_file={tmp_path}/config")


def as_tenant(name):
    return {"headers": {"authorization": f"Bearer {name}-token"}}


def test_only_health_is_open_to_all(shared):
    assert shared.grpc.is_server_live() and shared.v2("health/live") == {"live": True}
    for path, body in [("/v2", None), ("/v2/models/m/ready", None), (INFER, BODY), (UNLOAD, {})]:
        assert shared.send(path, body)[0] == 401
    for call in (shared.grpc.get_server_metadata, shared.grpc.get_model_repository_index):
        with pytest.raises(InferenceServerException, match="UNAUTHENTICATED"):
            call()


def test_only_an_administrator_loads_and_unloads(shared):
    assert [shared.send(path, {}, "lab-token")[0] for path in (LOAD, UNLOAD)] == [403, 403]
    for call in (shared.grpc.load_model, shared.grpc.unload_model):
        with pytest.raises(InferenceServerException, match="PERMISSION_DENIED"):
            call("m", **as_tenant("lab"))
    assert shared.grpc.is_model_ready("m", **as_tenant("lab"))
    shared.grpc.unload_model("m", **as_tenant("ops"))
    assert not shared.grpc.is_model_ready("m", **as_tenant("lab"))


def test_a_tenant_sees_only_its_own_models_and_calls(shared):
    assert "model.onnx" in shared.index(token="lab-token")["own", "1"][1]
    assert list(shared.index(token="small-token")) == [("m", "1")]
    error = shared.v2("models/own", status=404, token="small-token")["error"]
    assert error == "there is no model 'own'"
    for name in ("lab", "lab", "small"):
        shared.infer("m", token=f"{name}-token")
    for name, rows, series in [("lab", 2, 1), ("small", 1, 1), ("ops", 3, 2)]:
        (stats,) = shared.v2("models/m/stats", token=f"{name}-token")["model_stats"]
        text = shared.http("/metrics", token=f"{name}-token")[1]
        assert (stats["inference_count"], text.count("model_rows_total{")) == (rows, series)


def test_inputs_count_against_the_quota(shared):
    rows = np.ones((100_000, 3), "float32")
    x = triton.InferInput("x", rows.shape, "FP32").set_data_from_numpy(rows)
    assert shared.grpc.infer("m", [x], **as_tenant("lab")).as_numpy("y").min() == 2
    with pytest.raises(InferenceServerException, match="RESOURCE_EXHAUSTED"):
        shared.grpc.infer("m", [x], **as_tenant("small"))
    body = json.dumps({"inputs": [tensor([1] * 24_000, [8000, 3])]})
    assert [shared.send(INFER, body, f"{name}-token")[0] for name in ("lab", "small")] == [200, 429]


@pytest.mark.parametrize("allows_cors", [False, True])
def test_no_page_changes_what_is_served(serve, allows_cors):
    server = serve(f"--rest_api_enable_cors_support={allows_cors}")
    own = f"http://127.0.0.1:{server.rest_port}"
    for path in (LOAD, UNLOAD):
        for origin in ("https://page.example", "http://localhost:3000", "null", own):
            assert server.send(path, {}, Origin=origin)[0] == 403
        assert server.send(path, {}, Host="page.example")[0] == 403
        assert server.send(path, {}, "made-up", Host="page.example")[0] == 403
    assert server.ready() == {("m", "1")}
    status = 200 if allows_cors else 403
    assert server.send(INFER, BODY, Origin="https://page.example")[0] == status
    assert server.send("/metrics", Host="page.example")[0] == 403


def test_a_rebound_name_reads_nothing(serve):
    server = serve()
    for host in ("page.example:8501", "localhost.page.example", "127.0.0.1.page.example", "a.b."):
        for path in ("/v2/models/m", "/v1/models/m"):
            status, text = server.send(path, Host=host)
            assert (status, b"--rest_allowed_hosts" in text) == (403, True)
        assert server.send(INFER, BODY, Host=host, Origin=f"http://{host}")[0] == 403


def test_names_and_proxies_keep_working(serve):
    server = serve("--rest_allowed_hosts=models.example,app.example")
    private = [
        "localhost:8501",
        "[::1]:8501",
        "[::1]",
        "10.0.0.7",
        "any_rest",
        "m.svc.cluster.local",
    ]
    for host in [*private, socket.gethostname(), "Models.Example:443"]:
        assert server.send("/v2/models/m", Host=host)[0] == 200
        assert server.send(LOAD, {}, Host=host)[0] == 200
        assert server.send(INFER, BODY, Host=host, Origin=f"http://{host}")[0] == 200
    assert server.send(INFER, BODY, Origin="https://app.example")[0] == 200
    # A browser gives each POST an Origin.
    assert server.send(INFER, BODY, Host="proxy.example")[0] == 200
    assert server.send("/v2/health/ready", Host="proxy.example")[0] == 200


def test_a_token_needs_no_known_name(shared):
    assert shared.send(LOAD, {}, "ops-token", Host="models.example")[0] == 200
    assert shared.send(LOAD, {}, "ops-token", Origin="https://page.example")[0] == 403
