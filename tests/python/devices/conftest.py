"""Starts servers on the mock driver of tests/evaluators/mock_driver, which runs no kernel."""

import os
from collections import Counter

import pytest


class Mock:
    def __init__(self, library, folder):
        self.library = library
        self.folder = folder

    def take(self, what):
        """How many such events each card has had since the last call."""
        events = self.folder / "events"
        lines = events.read_text().splitlines() if events.exists() else []
        events.unlink(missing_ok=True)
        return Counter(int(card) for kind, card in map(str.split, lines) if kind == what)

    def lose(self, card):
        (self.folder / f"lost-{card}").touch()


@pytest.fixture
def mock(root, tmp_path, monkeypatch):
    built = root / "bazel-bin/tests/evaluators/mock_driver/libmock_opencl.so"
    library = os.environ.get("TENSORWEIR_MOCK_DRIVER", built)
    monkeypatch.setenv("OCL_ICD_VENDORS", str(library))
    monkeypatch.setenv("MOCK_FOLDER", str(tmp_path))
    return Mock(library, tmp_path)


@pytest.fixture
def on_cards(serve, mock, monkeypatch):
    """Starts a server that has these cards. It trusts them, unless a flag says otherwise."""

    def start(cards, *flags):
        monkeypatch.setenv("MOCK_CARDS", "\n".join(cards))
        return serve("--opencl_probe=false", "--opencl_cache_dir=", "--threads=2", *flags)

    return start
