"""Types the manual's `sh` and `python` blocks into a shell, as a reader does.

The blocks of a page run in order, in a scratch folder that looks like the repository's root. They
run as written, except that free ports replace the manual's. A block is skipped only if the line
above it is `<!-- not run: REASON -->`. A page that says "With `make serve` running" gets that
server first.
"""

import itertools
import os
import re
import shlex
import shutil
import socket
import subprocess
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
GRPC_PORT, REST_PORT, TENSORBOARD_PORT = "8500", "8501", "6006"
BLOCK = re.compile(r"^(<!-- not run: [^\n]+ -->\n)?```(sh|python)\n(.*?)^```$", re.M | re.S)
# These packages cannot share an environment, so a program's imports choose its interpreter.
ENVIRONMENTS = {"tensorflow": "tensorflow", "tritonclient": "onnx", "openai": "transformers"}


def programs_of(page):
    """Yields each language and text. Python blocks that follow each other are one program."""
    blocks = [(language, text) for skip, language, text in BLOCK.findall(page) if not skip]
    for language, group in itertools.groupby(blocks, key=lambda block: block[0]):
        texts = [text for _, text in group]
        for text in ["\n".join(texts)] if language == "python" else texts:
            yield language, text


def programs_in(environment):
    prefix = subprocess.check_output([ROOT / "tools/env/ensure", environment], text=True)
    return Path(prefix.strip()) / "bin"


def free_ports(count):
    listeners = [socket.create_server(("127.0.0.1", 0)) for _ in range(count)]
    ports = [str(listener.getsockname()[1]) for listener in listeners]
    for listener in listeners:
        listener.close()
    return ports


class Reader:
    """One shell. What the pages start in it keeps running until the `with` block ends."""

    def __init__(self, folder, *path):
        self.folder = folder
        shown = GRPC_PORT, REST_PORT, TENSORBOARD_PORT
        self.ports = dict(zip(shown, free_ports(len(shown)), strict=True))
        self.target = self.localize(f"127.0.0.1:{GRPC_PORT}")
        self._numbers = itertools.count()
        self._lay_out()
        self._tools = programs_in("python")
        path = [folder / "bin", self._tools, os.environ["PATH"], *path]
        variables = {
            "PATH": os.pathsep.join(map(str, path)),
            "PYTHONPATH": str(ROOT / "client/python"),
            "CURL_HOME": str(folder),
        }
        self._shell = subprocess.Popen(
            ["timeout", "900", "bash", "-euo", "pipefail"],
            cwd=folder,
            env=os.environ | variables,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            start_new_session=True,
        )
        # The shell has a process group of its own, which holds only what it started.
        self._shell.stdin.write("""trap 'trap "" TERM; kill 0; wait' EXIT\n""")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._shell.communicate(timeout=120)

    def localize(self, text):
        return re.sub(rf"\b({'|'.join(self.ports)})\b", lambda port: self.ports[port[0]], text)

    def follow(self, page):
        """Runs a page, which is named from the repository's root. Returns what it printed."""
        text = (ROOT / page).read_text()
        if re.search(r"With\s+`make serve`\s+running", text):
            self.run("make serve")
        programs = list(programs_of(text))
        assert programs, f"{page} has nothing to run"
        return "".join(
            self.run(program) if language == "sh" else self._run_python(program)
            for language, program in programs
        )

    def run(self, script):
        """Returns what a script printed. If its last command is a server, waits for that."""
        last = script.replace("\\\n", "").strip().splitlines()[-1]
        if last.startswith("make serve"):
            # The reader leaves this command running, and opens another terminal.
            script, last = script.rstrip() + " &", last + " &"
        name = self.folder / f".block{next(self._numbers)}"
        name.write_text(self.localize(script))
        output, errors = name.with_suffix(".out"), name.with_suffix(".err")
        line = f"source {name.name} </dev/null >{output.name} 2>{errors.name}; echo ${{!:-0}}\n"
        self._shell.stdin.write(line)
        self._shell.stdin.flush()
        background = self._shell.stdout.readline().strip()
        assert background, f"{script}\n{output.read_text()}\n{errors.read_text()}"
        while last.endswith("&") and not self._is_ready(last):
            assert Path("/proc", background).exists(), f"{script}\n{errors.read_text()}"
            time.sleep(0.05)
        return output.read_text()

    def _run_python(self, program):
        imported = re.findall(r"^import (\w+)", program, re.M)
        others = [programs_in(ENVIRONMENTS[name]) for name in imported if name in ENVIRONMENTS]
        interpreter = (others or [self._tools])[0] / "python"
        return self.run(shlex.join([str(interpreter), "-c", program]))

    def _is_ready(self, command):
        if command.startswith("tensorboard"):
            with socket.socket() as probe:
                return probe.connect_ex(("127.0.0.1", int(self.ports[TENSORBOARD_PORT]))) == 0
        security = "-insecure" if "--tls_cert" in command else "-plaintext"
        check = [self._tools / "grpcurl", security, self.target, "grpc.health.v1.Health/Check"]
        return '"SERVING"' in subprocess.run(check, capture_output=True, text=True).stdout

    def _lay_out(self):
        for name in "client", "examples", "proto", "tools":
            (self.folder / name).symlink_to(ROOT / name)
        (self.folder / "Makefile").write_text(self.localize((ROOT / "Makefile").read_text()))
        # Without this, curl would succeed on a reply that is an error.
        (self.folder / ".curlrc").write_text("fail-with-body\nsilent\nshow-error\n")
        server = os.environ.get("TENSORWEIR_SERVER", ROOT / "bin/tensorweir-server")
        client = os.environ.get("TENSORWEIR_CLI", ROOT / "bin/tensorweir")
        wrappers = {
            "tensorweir-server": f'exec "{server}" --port {GRPC_PORT} "$@"',
            "tensorweir": f'[[ $1 == --target ]] || set -- --target 127.0.0.1:{GRPC_PORT} "$@"\n'
            f'exec "{client}" "$@"',
            "make": f'exec "{shutil.which("make")}" --assume-old=build "$@"',
        }
        (self.folder / "bin").mkdir()
        for name, text in wrappers.items():
            wrapper = self.folder / "bin" / name
            wrapper.write_text(f"#!/usr/bin/env bash\n{self.localize(text)}\n")
            wrapper.chmod(0o755)
