"""Starts the real server once, and gives each test an empty graph and a session."""

import os
import subprocess
import tempfile
from pathlib import Path

import pytest
from servers import Server

import tensorweir as tw


@pytest.fixture(scope="session")
def root():
    return Path(__file__).resolve().parents[2]


@pytest.fixture(scope="session")
def server_binary(root):
    return os.environ.get("TENSORWEIR_SERVER", root / "bin/tensorweir-server")


@pytest.fixture(scope="session")
def data_dir(tmp_path_factory):
    return tmp_path_factory.mktemp("data")


@pytest.fixture
def folder(data_dir):
    """A new folder in the server's data folder. Requests call it by its `name`."""
    return Path(tempfile.mkdtemp(dir=data_dir))


@pytest.fixture(scope="session")
def target(server_binary, data_dir):
    command = [server_binary, "--port", "0", "--log_level", "warn", "--data_dir", data_dir]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server.stdout.readline().split()[-1]
        finally:
            server.terminate()
    assert server.returncode == 0


@pytest.fixture
def serve(server_binary, tmp_path):
    """Starts servers of the test's own, each with a REST port and the given flags."""
    started = []

    def start(*flags):
        started.append(Server(server_binary, tmp_path / f"log{len(started)}", flags))
        return started[-1]

    yield start
    assert [server.stop() for server in started] == [0] * len(started)


@pytest.fixture(autouse=True)
def graph():
    tw.reset_default_graph()
    return tw.get_default_graph()


@pytest.fixture
def session(target, graph):
    with tw.Session(target, seed=1) as session:
        yield session


@pytest.fixture
def command(root, target):
    return [os.environ.get("TENSORWEIR_CLI", root / "bin/tensorweir"), "--target", target]


@pytest.fixture
def cli(command, tmp_path, monkeypatch):
    """Returns what the command printed, or with `fails` its message."""
    monkeypatch.chdir(tmp_path)

    def run(*args, fails=False):
        done = subprocess.run([*command, *args], capture_output=True, text=True, timeout=60)
        assert (done.returncode != 0) == fails, done.stderr
        return done.stderr if fails else done.stdout

    return run


def pytest_addoption(parser):
    parser.addoption("--kills", type=int, default=12, help="How many servers to kill during saves")


@pytest.fixture
def kills(request):
    return request.config.getoption("kills")
