"""Servers, and folders that transformers has saved."""

import contextlib
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[3]
sys.path.append(str(ROOT / "tests/python"))

from servers import Server  # noqa: E402

import tensorweir as tw  # noqa: E402


@pytest.fixture(scope="session")
def binaries():
    return ROOT / "bin"


@pytest.fixture(scope="session")
def target(binaries, tmp_path_factory):
    log = tmp_path_factory.mktemp("server") / "log"
    server = Server(binaries / "tensorweir-server", log, ["--opencl_devices=none"])
    yield server.target
    assert server.stop() == 0


@pytest.fixture
def load(target):
    """Opens a folder as a session, which is closed after the test."""
    with contextlib.ExitStack() as sessions:
        yield lambda folder: sessions.enter_context(tw.Session.load(folder, target))


@pytest.fixture
def serve(binaries, tmp_path):
    started = []

    def start(*flags):
        log = tmp_path / f"log{len(started)}"
        started.append(
            Server(binaries / "tensorweir-server", log, ["--opencl_devices=none", *flags])
        )
        return started[-1]

    yield start
    assert [server.stop() for server in started] == [0] * len(started)
