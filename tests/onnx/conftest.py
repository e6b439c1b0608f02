"""Starts one server, and loads models into it."""

import contextlib
import os
import subprocess
import tempfile
from pathlib import Path

import onnx
import pytest
from oracle import assert_same, expected_of

import tensorweir as tw

ROOT = Path(__file__).resolve().parents[2]


@pytest.fixture(scope="session")
def server_binary():
    return os.environ.get("TENSORWEIR_SERVER", ROOT / "bin/tensorweir-server")


@pytest.fixture(scope="session")
def data_dir(tmp_path_factory):
    return tmp_path_factory.mktemp("data")


@pytest.fixture
def folder(data_dir):
    """A new folder in the server's data folder. Requests call it by its `name`."""
    return Path(tempfile.mkdtemp(dir=data_dir))


@pytest.fixture(scope="session")
def target(server_binary, data_dir):
    command = [server_binary, "--port=0", "--log_level=warn", f"--data_dir={data_dir}"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server.stdout.readline().split()[-1]
        finally:
            server.terminate()
    assert server.returncode == 0


@pytest.fixture
def load(target, tmp_path):
    """Opens a ModelProto as a session, which is closed after the test."""
    with contextlib.ExitStack() as sessions:

        def load(model, **options):
            onnx.save(model, tmp_path / "model.onnx")
            session = tw.Session.load(tmp_path / "model.onnx", target, **options)
            return sessions.enter_context(session)

        yield load


@pytest.fixture
def check(load):
    """Asserts that each dict of feeds gives what it does in ONNX Runtime. Returns the session."""

    def check(model, *feeds, tolerance=1e-5):
        session = load(model)
        for each in feeds or [{}]:
            expected = expected_of(model, each)
            actual = session.run(list(expected), each)
            for (name, want), got in zip(expected.items(), actual, strict=True):
                assert_same(got, want, tolerance, name)
        return session

    return check


@pytest.fixture
def cli(target, tmp_path, monkeypatch):
    """Returns what the command printed, or with `fails` its message. It runs in `tmp_path`."""
    monkeypatch.chdir(tmp_path)
    command = [os.environ.get("TENSORWEIR_CLI", ROOT / "bin/tensorweir"), "--target", target]

    def run(*args, fails=False):
        done = subprocess.run([*command, *args], capture_output=True, text=True, timeout=60)
        assert (done.returncode != 0) == fails, done.stderr
        return done.stderr if fails else done.stdout

    return run


@pytest.fixture
def own_server(server_binary):
    """Gives a block the target of a server of its own, which has these flags."""

    @contextlib.contextmanager
    def start(*flags):
        command = [server_binary, "--port=0", "--log_level=warn", "--opencl_devices=none", *flags]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                yield server.stdout.readline().split()[-1]
            finally:
                server.terminate()
        assert server.returncode == 0

    return start
