"""A server with OpenCL devices, as its clients see it."""

import os
import re
import subprocess
import sys
from contextlib import contextmanager

import grpc
import numpy as np
import pytest

import tensorweir as tw
from tensorweir import ops

GPU = "/device:GPU:0"


@contextmanager
def serving(binary, *flags, log=None, **settings):
    command = [binary, "--port=0", "--opencl_devices=all", "--opencl_cache_dir=", *flags]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=log, text=True, env=os.environ | settings
    ) as server:
        try:
            yield server.stdout.readline().split()[-1]
        finally:
            server.terminate()
    assert server.returncode == 0


@pytest.fixture(scope="module")
def log_path(tmp_path_factory):
    return tmp_path_factory.mktemp("devices") / "log"


@pytest.fixture(scope="module")
def target(server_binary, log_path):
    with (
        log_path.open("w") as log,
        serving(server_binary, log=log, POCL_DEVICES="pthread pthread") as address,
    ):
        yield address


def test_devices_give_their_true_names_and_count_their_work(session):
    before = session.list_devices()
    assert [d.name for d in before[:3]] == ["/device:CPU:0", GPU, "/device:GPU:1"]
    assert before[1].evaluator == "opencl"
    assert before[1].product_gflops == before[2].product_gflops > 0
    assert before[1].hardware_name in before[1].description
    x = ops.placeholder("float32")
    with tw.device(f"/ts:opencl:{before[1].platform}:0"):
        y = x * x
    assert session.run(y, {x: [2, 3]}).tolist() == [4, 9]
    now, then = session.list_devices()[1].usage, before[1].usage
    grown = [getattr(now, f) - getattr(then, f) for f in ("launches", "bytes_in", "bytes_out")]
    assert grown == [1, 8, 8]


def test_a_trace_and_the_log_say_where_and_why(target, log_path):
    x = ops.placeholder("float32")
    squares = ops.square(x, name="squares")
    distinct, _ = ops.unique(squares, name="distinct")
    with tw.Session(target, evaluators=["opencl", "cpu"], log_device_placement=True) as session:
        value, metadata = session.trace(distinct, {x: [-2, 2, 3]})
    assert value.tolist() == [4, 9]
    placed = {entry.node: (entry.device, entry.reason) for entry in metadata.placements}
    assert placed["squares"] == (GPU, "the session's first evaluator")
    assert placed["distinct"] == ("/device:CPU:0", "the op runs only on the host")
    assert [(step.kind, step.bytes) for step in metadata.steps] == [
        ("Transfer", 12),
        ("Map", 0),
        ("Transfer", 12),
        ("Host", 0),
    ]
    assert f"node 'squares' (Square): {GPU}: the session's first evaluator" in log_path.read_text()


def test_a_variable_on_a_device_is_read_and_replaced(session):
    with tw.device(GPU):
        v = tw.get_variable("v", [3], initializer="ones")
    session.initialize()
    assert session.list_devices()[1].usage.used_bytes > 0
    assert session.read_variable(v).tolist() == [1, 1, 1]
    session.write_variable(v, [4, 5, 6])
    with tw.device(GPU):
        assert session.run(v * v).tolist() == [16, 25, 36]


def test_two_towers_follow_one_device(root, target):
    def train(*devices):
        command = [sys.executable, root / "examples/two_towers.py", "--target", target]
        output = subprocess.check_output([*command, "--epochs=3", *devices], text=True, timeout=600)
        return [float(loss) for loss in re.findall(r"loss ([\d.]+)", output)]

    with tw.Client(target) as client:
        launches = client.list_devices()[2].usage.launches
        two = train()
        assert client.list_devices()[2].usage.launches > launches
    assert two[-1] < two[0] / 3
    np.testing.assert_allclose(two, train(GPU), rtol=1e-4)
    np.testing.assert_allclose(two, train("/device:CPU:0"), rtol=1e-4)


def test_without_a_driver_the_server_uses_the_cpu(server_binary, tmp_path):
    with serving(
        server_binary, "--evaluators=opencl,cpu", OCL_ICD_VENDORS=str(tmp_path)
    ) as address:
        x = ops.placeholder("float32")
        with tw.device(GPU):
            y = -x
        with tw.Session(address, allow_soft_placement=True) as soft:
            assert [device.type for device in soft.list_devices()] == ["CPU"]
            assert soft.run(y, {x: 1}) == -1
        with tw.Session(address) as strict, pytest.raises(tw.Error, match="only /device:CPU:0"):
            strict.run(y, {x: 1})
        with pytest.raises(tw.Error, match="no OpenCL device") as refusal:
            tw.Session(address, evaluators="opencl")
        assert refusal.value.code == grpc.StatusCode.FAILED_PRECONDITION
