"""Servers of a test's own, on a repository of its own."""

import sys
from pathlib import Path

import pytest

sys.path.append(str(Path(__file__).resolve().parents[2] / "python"))

from kserve_calls import KServeServer  # noqa: E402


@pytest.fixture
def repository(tmp_path):
    (tmp_path / "models").mkdir()
    return tmp_path / "models"


@pytest.fixture
def serve(server_binary, repository, tmp_path):
    started = []

    def start(*flags):
        flags = [f"--model_repository={repository}", "--opencl_devices=none", *flags]
        started.append(KServeServer(server_binary, tmp_path / f"log{len(started)}", flags))
        return started[-1]

    yield start
    assert [server.stop() for server in started] == [0] * len(started)
