"""Models from folders and from sessions, and what is reported of their calls."""

import json
import shutil
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import numpy as np
import pytest
from prometheus_client.parser import text_string_to_metric_families
from servers import export_scale, refused, until

import tensorweir as tw
from tensorweir import ops


def factor(server, path="m"):
    return server.rest(f"{path}:predict", {"instances": [1]})["predictions"][0]


@contextmanager
def answers_meanwhile(ask, threads=3):
    """Collects what `ask` gives, over and over, and fails if any call does."""
    done = threading.Event()
    answers = []

    def keep_asking():
        while not done.is_set():
            answers.append(ask())

    with ThreadPoolExecutor(threads) as pool:
        askers = [pool.submit(keep_asking) for _ in range(threads)]
        try:
            yield answers
        finally:
            done.set()
        for asker in askers:
            asker.result()


def test_a_version_goes_live_only_once_it_is_whole(serve, target, tmp_path):
    base, source = tmp_path / "models", tmp_path / "source"
    export_scale(target, base / "1", 1)
    export_scale(target, source, 2, size=1000)
    (base / "notes").mkdir()
    server = serve("--model_name=m", f"--model_base_path={base}")
    with answers_meanwhile(lambda: factor(server)) as answers:
        shutil.copytree(source, base / "002")
        data = next((base / "002/variables").glob("*.data-*"))
        whole = data.read_bytes()
        data.write_bytes(whole[:2000])
        until(lambda: server.states("m") == {1: "AVAILABLE", 2: "END"})
        failed = server.rest("m/versions/2")["model_version_status"][0]["status"]
        assert failed["error_code"] == "DATA_LOSS"
        assert set(answers) == {1}
        data.write_bytes(whole)
        until(lambda: server.states("m") == {1: "END", 2: "AVAILABLE"})
        assert factor(server) == 2
        shutil.rmtree(base / "002")
        until(lambda: server.states("m") == {1: "AVAILABLE"})
        assert factor(server) == 1


def test_policies_and_labels_follow_the_configuration(serve, target, tmp_path):
    for version in (1, 2, 3):
        export_scale(target, tmp_path / f"models/{version}", version)
    config = tmp_path / "config"

    def configure(**models):
        listed = "".join(
            f'config {{ name: "{name}" base_path: "{tmp_path}/models" {rest} }}\r\n'
            for name, rest in models.items()
        )
        config.write_text(f"\ufeffmodel_config_list {{\r\n{listed}}}\r\n")

    configure(
        m='model_version_policy { all {} } version_labels { key: "stable" value: 1 }',
        two="model_version_policy { latest { num_versions: 2 } } "
        "logging_config { sampling_config { sampling_rate: 0.5 } }",
        old="model_platform: 'tensorflow' model_version_policy { specific { versions: 1 } }",
    )
    server = serve(f"--model_config_file={config}", "--model_config_file_poll_wait_seconds=1")
    assert [sorted(server.states(name)) for name in ("m", "two", "old")] == [[1, 2, 3], [2, 3], [1]]
    assert [factor(server, path) for path in ("m", "m/versions/2", "m/labels/stable")] == [3, 2, 1]
    assert "logging_config" in server.log.read_text()

    with answers_meanwhile(lambda: factor(server, "m/labels/stable")):
        config.write_text("model_config_list {")
        until(lambda: "not the text" in server.log.read_text())
        configure(m='model_version_policy { all {} } version_labels { key: "stable" value: 9 }')
        until(lambda: "names version 9" in server.log.read_text())
        configure(m='version_labels { key: "stable" value: 3 }')
        until(lambda: factor(server, "m/labels/stable") == 3)
    until(lambda: not server.states("two"))
    server.rest("two", status=404)
    server.rest("m/versions/1:predict", {"instances": [1]}, 404)


def test_a_server_waits_for_its_first_version(serve, target, tmp_path):
    server = serve(
        f"--model_base_path={tmp_path}/models",
        "--flush_filesystem_caches=false",
        "--enable_profiler",
    )
    assert server.log.read_text().count("has no effect here") == 2
    server.rest("default:predict", {"instances": [1]}, 404)
    export_scale(target, tmp_path / "models/7", 7)
    until(lambda: server.states("default") == {7: "AVAILABLE"})
    with tw.Session(server.target) as session:
        assert session.predict("default", {"x": [2]})["y"] == 14
        with refused("ALREADY_EXISTS"):
            session.publish("default", tw.constant(1))


def test_a_served_model_writes_no_file(serve, target, tmp_path):
    name = ops.placeholder("string", shape=[])
    with tw.control_dependencies([ops.save_v2(name, ["k"], [""], [tw.constant(1)])]):
        done = ops.identity(name)
    with tw.Session(target) as session:
        signatures = {
            "serving_default": ({"name": name}, {"done": done}),
            "read": ({"name": name}, {"text": ops.read_file(name)}),
        }
        session.export(tmp_path / "models/1", signatures=signatures)
    (tmp_path / "models/1/own").write_text("own")
    (tmp_path / "other").write_text("other")
    server = serve(f"--model_base_path={tmp_path}/models", f"--data_dir={tmp_path}")
    server.rest("default:predict", {"inputs": "new"}, 403)
    server.rest("default:predict", {"signature_name": "read", "inputs": "../../other"}, 403)
    assert server.rest("default:predict", {"signature_name": "read", "inputs": "own"}) == {
        "outputs": "own"
    }


def test_a_live_model_follows_whole_steps_and_a_snapshot_stays(serve):
    server = serve()
    x = ops.placeholder("float32", shape=[None], name="x")
    halves = [tw.Variable(np.zeros(100000, np.float32)) for _ in range(2)]
    step = [half.assign_add(np.ones(100000, np.float32)) for half in halves]
    both = ops.concat_v2([half.read() for half in halves], 0)
    signatures = {
        "serving_default": ({"x": x}, {"low": x * ops.min(both, 0), "high": x * ops.max(both, 0)})
    }
    client = tw.Client(server.target)

    def ask(model):
        outputs = client.predict(model, {"x": [1]})
        assert outputs["low"] == outputs["high"]
        return outputs["low"].item()

    with tw.Session(server.target) as session:
        with refused("FAILED_PRECONDITION", "uninitialized"):
            session.publish("still", signatures=signatures, snapshot=True)
        session.initialize()
        assert session.publish("live", signatures=signatures) == 1
        session.publish("still", signatures=signatures, snapshot=True)
        with answers_meanwhile(lambda: (ask("live"), ask("still"))):
            for count in range(1, 201):
                session.run(step)
                if count % 50 == 20:
                    version = session.publish("still", signatures=signatures, snapshot=True)
    assert (ask("live"), ask("still"), version) == (200, 170, 5)
    assert [(each.model, each.source) for each in client.list_models()] == [
        ("live", "live"),
        ("still", "snapshot"),
    ]
    for name in ("live", "still"):
        client.unpublish(name)
    with refused("NOT_FOUND"):
        ask("live")
    assert client.usage()["default"].host_bytes == 0


def test_many_clients_are_batched_and_a_bad_one_fails_alone(serve):
    server = serve()
    random = np.random.default_rng(1)
    table, weights = (random.normal(size=(size, 2048)).astype(np.float32) for size in (50, 2048))
    index = ops.placeholder("int32", shape=[None], name="index")
    with tw.Session(server.target) as session:
        y = ops.gather(tw.Variable(table), index) @ tw.Variable(weights)
        session.initialize()
        session.publish("m", signatures={"serving_default": ({"index": index}, {"y": y})})

        def ask(row):
            if row >= 50:
                with refused("INVALID_ARGUMENT", str(row)):
                    session.predict("m", {"index": [row]})
            else:
                answer = session.predict("m", {"index": [row]})["y"]
                np.testing.assert_allclose(answer, table[[row]] @ weights, atol=2e-3)

        def has_joined_some():
            with ThreadPoolExecutor(16) as pool:
                list(pool.map(ask, range(52)))
            usage = session.usage()["default"]
            return usage.batched_requests > usage.batches

        until(has_joined_some)


def test_metrics_and_json_logs(serve, target, tmp_path):
    export_scale(target, tmp_path / "models/1", 2)
    server = serve(
        "--model_name=m",
        f"--model_base_path={tmp_path}/models",
        "--log_format=json",
        "--log_level=debug",
    )
    for _ in range(3):
        factor(server)
    server.rest("a%22%0a%ff:predict", {"instances": [1]}, 404)
    status, text = server.http("/monitoring/prometheus/metrics")
    samples = [
        sample for family in text_string_to_metric_families(text) for sample in family.samples
    ]

    def value(name, **labels):
        (found,) = (
            s.value
            for s in samples
            if s.name == f"tensorweir_{name}" and s.labels == {"tenant": "default", **labels}
        )
        return found

    assert status == 200
    assert value("requests_total", method="REST predict", code="OK") == 3
    assert value("requests_total", method="REST predict", code="NOT_FOUND") == 1
    assert value("request_seconds_count", method="REST predict") == 4
    assert value("queue_seconds_count", method="REST predict") == 4
    assert value("batch_requests_sum") == 3
    assert (value("plan_cache_hits_total"), value("plan_cache_misses_total")) == (2, 1)
    assert value("device_seconds_total", device="/device:CPU:0") > 0
    assert value("memory_bytes", memory="host") == 0
    entries = [json.loads(line) for line in server.log.read_text().splitlines()]
    assert {tuple(entry) for entry in entries} == {("time", "level", "message")}
    assert any("REST predict: NOT_FOUND" in entry["message"] for entry in entries)


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ("", "no `model_config_list`"),
        ("model_config_list { config { name: 'm' } }", "base_path"),
        (
            "model_config_list { config { name: 'm' base_path: 'x' model_platform: 'caffe' } }",
            "caffe",
        ),
        ("model_config_list { config {", "line 1"),
    ],
)
def test_a_bad_configuration_stops_the_start(server_binary, tmp_path, config, message):
    (tmp_path / "config").write_text(config)
    command = [server_binary, "--port=0", f"--model_config_file={tmp_path}/config"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert (done.returncode, message in done.stderr) == (1, True), done.stderr


def test_the_commands(cli, target, tmp_path):
    export_scale(target, tmp_path / "model", 3)
    assert "version 4 of scale" in cli("publish", "scale", "--model", "model", "--version", "4")
    assert cli("models").splitlines()[1].split() == ["scale", "live", "4", "serving_default"]
    brief = ["--seconds", "0.3", "--warmup_seconds", "0", "--clients", "3", "--json"]
    for what in (["--served", "scale", "--feed", "x=[1,2]"], ["--model", "model", "--rows", "5"]):
        figures = json.loads(cli("bench", *what, *brief))
        assert figures["failures"] == 0 < figures["requests"]
        assert figures["p50_ms"] <= figures["p99_ms"] <= figures["max_ms"]
    assert "no input 'z'" in cli("bench", "--served", "scale", "--feed", "z=1", fails=True)
    heading, row = cli("top", "--interval", "0.05").splitlines()
    assert (heading.split()[-1], row.split()[0]) == ("CPU:0", "default")
    assert int(json.loads(cli("top", "--json"))["tenants"][0]["requests"]) > figures["requests"]
    assert "scale" not in cli("models", "--unpublish", "scale")
