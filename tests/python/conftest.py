"""Starts the real server once, and gives each test an empty graph and a session."""

import os
import resource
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


@pytest.fixture
def launch(server_binary):
    """Starts servers that the test may kill. Gives each one's process and target."""
    started = []

    def start(*flags, is_capped=False):
        command = [server_binary, "--port=0", "--log_level=warn", "--opencl_devices=none", *flags]
        process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
        started.append(process)
        target = process.stdout.readline().split()[-1]
        if is_capped:
            resource.prlimit(process.pid, resource.RLIMIT_CPU, (60, 60))
            # A sanitizer has reserved terabytes.
            if "libasan" not in Path(f"/proc/{process.pid}/maps").read_text():
                resource.prlimit(process.pid, resource.RLIMIT_DATA, (1 << 30, 1 << 30))
        return process, target

    yield start
    for process in started:
        was_running = process.returncode is None
        process.terminate()
        process.communicate(timeout=60)
        assert process.returncode == 0 or not was_running


@pytest.fixture
def state(tmp_path):
    return tmp_path / "state"


@pytest.fixture
def restart(launch, state):
    """Ends the last server, with SIGTERM or else SIGKILL, and starts another on its state."""
    running = []

    def restart(*flags, kill=False, **options):
        for process in running[-1:]:
            process.kill() if kill else process.terminate()
            assert process.wait() == (-9 if kill else 0)
        process, target = launch(f"--state_dir={state}", *flags, **options)
        running.append(process)
        restart.process = process
        return target

    return restart


@pytest.fixture
def refusal(server_binary):
    """What a server says when it will not start."""

    def start(*flags):
        command = [server_binary, "--port=0", *flags]
        done = subprocess.run(command, capture_output=True, text=True, timeout=60)
        assert (done.returncode, done.stdout) == (1, ""), done.stderr
        return done.stderr

    return start


@pytest.fixture
def certificates(tmp_path, monkeypatch):
    """Moves to a folder that has NAME.pem and NAME.key for each name below."""
    monkeypatch.chdir(tmp_path)

    def issue(name, subject, *more):
        key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes"]
        files = ["-keyout", f"{name}.key", "-out", f"{name}.pem"]
        command = ["openssl", "req", "-x509", *key, *files, "-subj", f"/CN={subject}", *more]
        subprocess.run(command, check=True, capture_output=True)

    signed = ["-CA", "ca.pem", "-CAkey", "ca.key"]
    issue("ca", "ca")
    issue("server", "server", "-addext", "subjectAltName=IP:127.0.0.1", *signed)
    issue("lab", "lab.example", *signed)
    issue("stranger", "stranger", *signed)
    issue("self_signed", "lab.example")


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
