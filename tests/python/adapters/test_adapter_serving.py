"""Many adapters on one served base: their batches, folders, rights and restarts."""

import contextlib
import shutil
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from servers import attach, refused, until
from small_base import (
    SIGNATURES,
    WEIGHTS,
    X,
    expected,
    open_adapter,
    open_base,
    random_adapter,
    tenants_flag,
    write_config,
    write_peft,
)

import tensorweir as tw
from tensorweir import ops

# A run of this takes long enough for other requests to queue behind it.
WIDE = {"first": (256, 1024), "second": (1024, 1024), "last": (1024, 3), "bias": (3,)}
WIDE_WEIGHTS = {
    name: np.random.default_rng(shape).normal(0, 0.05, shape).astype("float32")
    for name, shape in WIDE.items()
}
SETTINGS = [
    ([], 1e-4),
    (["--precision=bfloat16"], 0.1),
    (["--precision=int8"], 0.2),
    (["--opencl_devices=all", "--evaluators=opencl"], 1e-4),
]


def export_base(target, folder, weights=WEIGHTS):
    with open_base(target, weights) as base:
        base.export(folder, signatures=SIGNATURES)


@pytest.fixture
def base_entry(target, tmp_path):
    export_base(target, tmp_path / "base/1")
    return f'name: "base" base_path: "{tmp_path}/base" trainers: ["a", "b"]'


@pytest.fixture
def server(serve, tmp_path, base_entry):
    flags = [write_config(tmp_path / "models", base_entry), f"--data_dir={tmp_path}"]
    return serve(tenants_flag(tmp_path), *flags)


def predict(target, token, model, x=X):
    with tw.Client(target, token=token) as client:
        return client.predict(model, {"x": x})["y"]


def usage(target):
    with tw.Client(target, token="root") as client:
        return client.usage()


@pytest.mark.parametrize(("flags", "tolerance"), SETTINGS)
def test_ranks_and_tenants_share_batches_but_no_answers(serve, target, tmp_path, flags, tolerance):
    export_base(target, tmp_path / "base/1", WIDE_WEIGHTS)
    kinds = [(1, ["first"], False), (4, ["second"], True), (7, ["first", "second"], True)]
    adapters = [
        {name: 0.1 * x for name, x in random_adapter(seed, *kind, shapes=WIDE).items()}
        for seed, kind in enumerate(kinds * 2)
    ]
    entries = [f'name: "base" base_path: "{tmp_path}/base" trainers: ["a", "b"]']
    for i in range(3):
        folder = write_peft(tmp_path / f"m{i}", adapters[i])
        entries.append(f'name: "m{i}" base_path: "{folder}" base_model: "base"')
    server = serve(tenants_flag(tmp_path), write_config(tmp_path / "models", *entries), *flags)
    callers = ["caller", "owner", "root", "a", "b", "b"]
    with contextlib.ExitStack() as sessions:
        for i in range(3, 6):
            session = open_adapter("base", server.target, adapters[i], token=callers[i])
            sessions.enter_context(session).publish(f"m{i}", snapshot=i > 3)

    def joined():
        return sum(x.batched_requests - x.batches for x in usage(server.target).values())

    def call(i):
        x = np.random.default_rng(i).normal(size=(8 + i % 3, 256)).astype("float32")
        want = expected(adapters[i], x, weights=WIDE_WEIGHTS)
        with tw.Client(server.target, token=callers[i]) as client:
            for _ in range(10):
                assert_allclose(client.predict(f"m{i}", {"x": x})["y"], want, atol=tolerance)
                if i == 0:
                    assert np.isnan(client.predict("m0", {"x": x * np.nan})["y"]).all()
                    with refused("INVALID_ARGUMENT"):
                        client.predict("m0", {"x": x[:, :5]})

    # Each model has one caller, so only requests for different adapters can have met.
    with ThreadPoolExecutor(6) as pool:
        until(lambda: list(pool.map(call, range(6))) and joined() >= 10)
    assert all(sum(each.device_seconds.values()) > 0 for each in usage(server.target).values())
    metrics = server.http("/metrics", token="root")[1].splitlines()
    runs = [float(line.split()[-1]) for line in metrics if line.startswith("tensorweir_model_runs")]
    # A tenant's count of batches also has those that failed.
    assert 0 < sum(runs) <= sum(each.batches for each in usage(server.target).values())


@pytest.mark.parametrize(("flags", "tolerance"), SETTINGS)
def test_an_adapter_trains_in_each_setting(serve, target, tmp_path, flags, tolerance):
    export_base(target, tmp_path / "base/1", WIDE_WEIGHTS)
    server = serve("--model_name=base", f"--model_base_path={tmp_path}/base", *flags)
    x = np.random.default_rng(0).normal(size=(16, 256)).astype("float32")
    feeds = {"x": x, "labels": np.sign(x[:, :3])}
    with tw.Session.add_adapter("base", server.target, seed=1) as session:
        session.add_loss("mean_squared_error", "y")
        step = session.minimize("loss", tw.Adam(0.002))
        for _ in range(80):
            session.run(step, feeds)
        own = {name: session.read_variable(name) for name in session.describe().adapter.variables}
        session.publish("tuned")
        want = expected(own, x, weights=WIDE_WEIGHTS)
        assert_allclose(session.predict("tuned", {"x": x})["y"], want, atol=tolerance)
    assert np.square(want - feeds["labels"]).mean() < 0.02


def test_a_tenant_brings_a_folder_with_the_command(server, command, tmp_path):
    values = random_adapter(1, 3, head=True)
    write_peft(tmp_path / "mine", values)

    def run(token, *args):
        options = {"env": {"TENSORWEIR_TOKEN": token}, "capture_output": True, "text": True}
        return subprocess.run([command[0], "--target", server.target, *args], **options).stderr

    assert "trainers" in run("caller", "load", tmp_path / "mine", "--base=base")
    assert "adapter_config.json" in run("a", "load", tmp_path, "--base=base")
    assert run("a", "load", tmp_path / "mine", "--base=base", "--session=s") == ""
    assert run("a", "publish", "--session=s", "--snapshot", "mine") == ""
    assert_allclose(predict(server.target, "a", "mine"), expected(values), atol=1e-5)


def test_the_owner_alone_pays_for_a_base(serve, tmp_path):
    server = serve(tenants_flag(tmp_path))
    with open_base(server.target, WIDE_WEIGHTS, token="owner") as base:
        base.publish("base", signatures=SIGNATURES, snapshot=True, trainers="a")
    with tw.Session.add_adapter("base@owner", server.target, token="a", train_head=True) as adapted:
        adapted.add_loss("mean_squared_error", "y")
        feeds = {"x": np.ones((2, 256), "float32"), "labels": np.ones((2, 3), "float32")}
        adapted.run(adapted.minimize("loss", tw.SGD(0.1)), feeds)
        held = usage(server.target)
        assert held["a"].host_bytes < 2 << 20 < 5 << 20 < held["owner"].host_bytes


def test_every_way_of_writing_a_base_is_refused(server, tmp_path):
    zeros = np.zeros((6, 10), "float32")
    with open_base(server.target, WEIGHTS | {"first": zeros}, token="a") as other:
        path = other.save("zeros")
    with tw.Session.add_adapter("base", server.target, token="a") as session:
        session.add_loss("mean_squared_error", "y")
        feeds = {"x": X, "labels": np.ones((5, 3), "float32")}
        session.upload_dataset("rows", feeds)
        with session.graph.as_default():
            handle = session.tensor("first/handle")
            twin = ops.var_handle_op(dtype="float32", shape=[6, 10], shared_name="first")
            nodes = [
                ops.assign_variable_op(handle, zeros),
                ops.assign_add_variable_op(twin, zeros + 1),
                ops.resource_scatter_update(handle, [0], zeros[:1]),
                ops.destroy_resource_op(handle),
                ops.assign(
                    ops.variable_v2(dtype="float32", shape=[6, 10], shared_name="first"), zeros
                ),
            ]

        def job():
            session.start_job("j", "rows", tw.SGD(1), loss="loss", variables=["first"], steps=1)
            session.wait_for_job("j")

        attempts = [
            *(lambda node=node: session.run(node) for node in nodes),
            lambda: session.write_variable("first", zeros),
            lambda: session.restore(path, "first"),
            lambda: session.run(session.minimize("loss", tw.SGD(1), ["first"]), feeds),
            job,
        ]
        for attempt in attempts:
            with refused("FAILED_PRECONDITION", "'first' belongs to"):
                attempt()
        session.initialize()
        # The head starts in the base's own buffer, which a step must leave alone.
        with tw.Session.add_adapter("base", server.target, token="a", train_head=True) as headed:
            headed.add_loss("mean_squared_error", "y")
            headed.run(headed.minimize("loss", tw.SGD(1)), feeds)
            assert not np.allclose(headed.read_variable("last"), WEIGHTS["last"])
        assert_array_equal(session.read_variable("first"), WEIGHTS["first"])
    assert_allclose(predict(server.target, "caller", "base"), expected({}), atol=1e-5)


def test_reading_a_base_needs_the_right_to_train(server, tmp_path):
    target = server.target
    (tmp_path / "rows.csv").write_text("a,b,c,d,e,f,label\n" + "1,2,3,4,5,6,x\n1,2,3,4,5,7,y\n")
    peft = write_peft(tmp_path / "adapter", random_adapter(1, 2))
    with open_base(target, token="owner", name="own") as base:
        options = {"signatures": SIGNATURES, "shared_with": "caller"}
        base.publish("shared", snapshot=True, trainers="a", **options)
        base.publish("live", **options)
        with refused("INVALID_ARGUMENT", "need a `snapshot`"):
            base.publish("live", trainers="a", **options)
        with refused("FAILED_PRECONDITION", "published live"):
            tw.Session.add_adapter("live", target, token="owner")
        with tw.Client(target, token="caller") as client:
            assert not any(model.may_train for model in client.list_models())
            for name in "base", "shared@owner":
                assert_allclose(predict(target, "caller", name), expected({}), atol=1e-5)
                for attempt in [
                    lambda name: tw.Session.add_adapter(name, target, token="caller"),
                    lambda name: tw.Session.add_adapter(name, target, token="caller", path=peft),
                    lambda name: client.fine_tune("", tmp_path / "rows.csv", served=name),
                    lambda name: client.profile_served(name, {"x": X}),
                ]:
                    with refused("PERMISSION_DENIED"):
                        attempt(name)
                with refused("INVALID_ARGUMENT", "is unknown"):
                    client.predict(name, {"x": X}, ["first"])
        for token in "b", "root":
            with refused("NOT_FOUND"):
                tw.Session.add_adapter("shared@owner", target, token=token)
        with refused("NOT_FOUND", "no session"):
            tw.Session.add_adapter(base, target, token="a")
    for token, name in ("a", "shared@owner"), ("owner", "shared"), ("root", "base"):
        with tw.Session.add_adapter(name, target, token=token) as session:
            assert_array_equal(session.read_variable("first"), WEIGHTS["first"])


def test_nobody_reaches_another_tenants_adapter(server):
    target, values = server.target, random_adapter(1, 2, head=True)
    with (
        open_adapter("base", target, values, token="a", name="secret") as secret,
        tw.Session.add_adapter("base", target, token="b", lora={"rank": 2}) as own,
    ):
        secret.publish("private", snapshot=True)
        secret.publish("shared", snapshot=True, shared_with="b", trainers="b")
        assert_allclose(predict(target, "a", "private"), expected(values), atol=1e-5)
        assert not own.read_variable("first.lora_B.weight").any()
        assert {model.model: model.base_model for model in own.list_models()} == {
            "base": "",
            "shared@a": "",
        }
        assert_allclose(predict(target, "b", "shared@a"), expected(values), atol=1e-5)
        for code, attempt in [
            ("NOT_FOUND", lambda: attach(target, "secret", token="b").run("y", {"x": X})),
            ("NOT_FOUND", lambda: tw.Session.add_adapter(secret, target, token="b")),
            ("NOT_FOUND", lambda: predict(target, "b", "private@a")),
            ("NOT_FOUND", lambda: tw.Session.add_adapter("private@a", target, token="b")),
            ("FAILED_PRECONDITION", lambda: tw.Session.add_adapter("shared@a", target, token="b")),
            ("PERMISSION_DENIED", lambda: own.profile_served("shared@a", {"x": X})),
            ("INVALID_ARGUMENT", lambda: own.predict("shared@a", {"x": X}, ["lora/factors"])),
            (
                "INVALID_ARGUMENT",
                lambda: own.predict("shared@a", {"x": X, "last": WEIGHTS["last"]}),
            ),
        ]:
            with refused(code):
                attempt()


def test_an_adapter_is_served_while_it_trains_and_is_replaced(server):
    with tw.Session.add_adapter("base", server.target, token="a", train_head=True) as session:
        session.add_loss("mean_squared_error", "y")
        feeds = {"x": X, "labels": np.ones((5, 3), "float32")}
        step = session.minimize("loss", tw.Adam(0.03))
        session.publish("live")
        session.publish("latest", snapshot=True)
        done, seen = threading.Event(), {"live": [], "latest": []}

        def call(model):
            while not done.is_set():
                seen[model].append(predict(server.target, "a", model))

        states = [session.run("y", {"x": X})]
        with ThreadPoolExecutor(2) as pool:
            calls = [pool.submit(call, model) for model in seen]
            for _ in range(60):
                session.run(step, feeds)
                states.append(session.run("y", {"x": X}))
                session.publish("latest", snapshot=True)
            done.set()
        for each in calls:
            each.result()
        for model, answers in seen.items():
            assert_allclose(predict(server.target, "a", model), states[-1], atol=1e-5)
            # Each answer is that of one moment, with factors and head of the same step.
            assert max(np.abs(np.array(states) - y).max((1, 2)).min() for y in answers) < 1e-5
        session.write_variable("bias", np.zeros(3, "float32"))
        assert not np.allclose(predict(server.target, "a", "live"), states[-1])


def test_folders_follow_their_versions_and_their_base(serve, target, tmp_path, base_entry):
    first, second = random_adapter(1, 2), random_adapter(2, 5, ["second"], head=True)
    write_peft(tmp_path / "m/1", first)
    write_peft(tmp_path / "misfit", first | {"first.lora_A.weight": np.ones((2, 7), "float32")})
    entries = [
        f'name: "{x}" base_path: "{tmp_path}/{x}" base_model: "base"' for x in ("m", "misfit")
    ]
    config = write_config(tmp_path / "models", *entries, base_entry + ' tenants: "caller"')
    server = serve(tenants_flag(tmp_path), config, "--file_system_poll_wait_seconds=1")

    def gives(adapter, weights=WEIGHTS):
        answer = server.rest("m:predict", {"inputs": X.tolist()}, token="caller")["outputs"]
        return np.allclose(answer, expected(adapter, weights=weights), atol=1e-5)

    assert gives(first)
    with refused("NOT_FOUND", "no model"):
        predict(server.target, "owner", "m")
    with refused("NOT_FOUND", r"\[2, 7\].*\[6, 10\]"):
        predict(server.target, "caller", "misfit")
    write_peft(tmp_path / "m/2", second)
    until(lambda: gives(second))
    other = WEIGHTS | {"first": -WEIGHTS["first"]}
    export_base(target, tmp_path / "base/2", other)
    until(lambda: gives(second, other))


def test_a_configuration_must_have_the_base(refusal, tmp_path):
    entry = f'name: "m" base_path: "{tmp_path}" base_model: "absent"'
    assert "'absent', which is not listed" in refusal(write_config(tmp_path / "models", entry))


def test_a_restart_finds_the_same_base_or_waits_for_it(restart, target, state, tmp_path):
    export_base(target, tmp_path / "base/1", WIDE_WEIGHTS)
    entry = f'name: "base" base_path: "{tmp_path}/base" trainers: "a"'
    flags = [tenants_flag(tmp_path), write_config(tmp_path / "models", entry)]
    values = random_adapter(1, 2, head=True, shapes=WIDE)
    x = np.ones((2, 256), "float32")
    want = expected(values, x, weights=WIDE_WEIGHTS)
    session = open_adapter("base", restart(*flags), values, token="a", name="s", durable=True)
    session.publish("live")
    session.publish("snapshot", snapshot=True)
    assert sum(file.stat().st_size for file in state.rglob("*")) < 1 << 20

    # Other weights under the same name are not the base.
    shutil.move(tmp_path / "base/1", tmp_path / "original")
    export_base(target, tmp_path / "base/1", WIDE_WEIGHTS | {"bias": np.ones(3, "float32")})
    address = restart(*flags, kill=True)
    session = attach(address, "s", token="a")
    assert [model.model for model in session.list_models()] == ["base"]
    session.export(tmp_path / "rescued")
    with refused("FAILED_PRECONDITION"):
        session.run("y", {"x": x})
    shutil.move(tmp_path / "original", tmp_path / "base/2")
    until(lambda: len(session.list_models()) == 3)
    for model in "live", "snapshot":
        assert_allclose(predict(address, "a", model, x), want, atol=1e-3)
    with refused("FAILED_PRECONDITION", "belongs to"):
        session.write_variable("first", WIDE_WEIGHTS["first"])

    write_config(tmp_path / "models", entry.replace('trainers: "a"', ""))
    with refused("FAILED_PRECONDITION"):
        attach(restart(*flags), "s", token="a").read_variable("first")


def test_a_job_on_a_published_base_goes_on_after_a_kill(restart, tmp_path):
    flag = tenants_flag(tmp_path)
    target = restart(flag)
    base = open_base(target, token="owner", name="base")
    base.set_durable()
    base.publish("base", signatures=SIGNATURES, snapshot=True, trainers="a")
    rows = [",".join(map(str, [*row, "xyzxy"[i]])) for i, row in enumerate(X)]
    (tmp_path / "rows.csv").write_text("\n".join(["a,b,c,d,e,f,label", *rows]))
    options = {"examples": {"features": "1..6"}, "validation_share": 0, "epochs": 3000}
    with tw.Client(target, token="a") as client:
        for job in "whole", "cut":
            client.fine_tune(
                "", tmp_path / "rows.csv", served="base@owner", job=job, publish=job, **options
            )
            if job == "whole":
                client.wait_for_job(job)
    with tw.Client(restart(flag, kill=True), token="a") as client:
        assert client.wait_for_job("cut").step == 3000
        cut, whole = (client.predict(job, {"x": X}) for job in ("cut", "whole"))
        assert_array_equal(cut["scores"], whole["scores"])
        assert cut["label"].tolist() == [b"x", b"y", b"z", b"x", b"y"]
        client.close_session("cut")
    with tw.Client(restart(flag, kill=True), token="a") as client:
        assert_array_equal(client.predict("cut", {"x": X})["scores"], whole["scores"])
        tw.Client(client.target, token="owner").unpublish("base")
    # Without its base the model is not served, but it can still be withdrawn.
    with tw.Client(restart(flag), token="a") as client:
        client.unpublish("cut")
        with refused("NOT_FOUND"):
            client.unpublish("cut")
