"""Opens the console of a server in headless Chromium."""

import os
import shutil
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

ROOT = Path(__file__).resolve().parents[3]
sys.path += [str(ROOT / "tests/python"), str(ROOT / "tests/python/serving")]

from servers import Server  # noqa: E402

expect.set_options(timeout=60_000)


@pytest.fixture(scope="session")
def browser():
    chromium = shutil.which("chromium")
    assert chromium, "the console's tests need Chromium: apt-get install chromium"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def serve(tmp_path):
    """Starts the test's server with the given flags."""
    started = []

    def start(*flags):
        binary = os.environ.get("TENSORWEIR_SERVER", ROOT / "bin/tensorweir-server")
        started.append(Server(binary, tmp_path / "log", ["--opencl_devices=none", *flags]))
        return started[-1]

    yield start
    assert all(server.process.poll() == 0 or server.stop() == 0 for server in started)


@pytest.fixture
def visit(browser):
    """Opens a page of a server's console, which must not throw, break its policy or call out."""
    context = browser.new_context()
    context.set_default_timeout(60_000)
    page = context.new_page()
    faults = []

    def note(message):
        # The browser also logs each refusal by the server, which some tests ask for.
        if not message.text.startswith("Failed to load resource"):
            faults.append(message.text)

    page.on("console", note)
    page.on("pageerror", lambda error: faults.append(error.stack))

    def open_page(server, fragment=""):
        origin = f"http://127.0.0.1:{server.rest_port}/"
        page.on("request", lambda sent: sent.url.startswith(origin) or faults.append(sent.url))
        page.goto(origin + fragment)
        return page

    yield open_page
    context.close()
    assert faults == []
