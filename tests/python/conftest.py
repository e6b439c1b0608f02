"""Starts the real server once, and gives each test an empty graph and a session."""

import os
import subprocess
from pathlib import Path

import pytest

import tensorweir as tw


@pytest.fixture(scope="session")
def root():
    return Path(__file__).resolve().parents[2]


@pytest.fixture(scope="session")
def server_binary(root):
    return os.environ.get("TENSORWEIR_SERVER", root / "bin/tensorweir-server")


@pytest.fixture(scope="session")
def target(server_binary):
    command = [server_binary, "--port", "0", "--log_level", "warn"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server.stdout.readline().split()[-1]
        finally:
            server.terminate()
    assert server.returncode == 0


@pytest.fixture(autouse=True)
def graph():
    tw.reset_default_graph()
    return tw.get_default_graph()


@pytest.fixture
def session(target, graph):
    with tw.Session(target, seed=1) as session:
        yield session
