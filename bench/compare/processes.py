"""Starts the two servers and their workers, in a network namespace of their own."""

import fcntl
import json
import os
import re
import socket
import struct
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path
from typing import Any

ON_TENSORFLOW = Path(__file__).parent / "on_tensorflow.py"
# The network namespace is ours alone, so any port is free.
OUR_PORT, PEER_PORT = 8500, 8501
# TensorFlow is faster with oneDNN, and with a heap that keeps what is freed.
TENSORFLOW_SETTINGS = {
    "TF_CPP_MIN_LOG_LEVEL": "3",
    "TF_ENABLE_ONEDNN_OPTS": "1",
    "MALLOC_MMAP_MAX_": "0",
    "MALLOC_TRIM_THRESHOLD_": str(1 << 32),
}


class Process:
    """Ends when `stack` does."""

    def __init__(
        self, stack: ExitStack, *command: object, settings: dict[str, str] | None = None
    ) -> None:
        words = [str(word) for word in command]
        self._process = stack.enter_context(
            subprocess.Popen(
                words,
                env=os.environ | (settings or {}),
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                text=True,
            )
        )
        stack.callback(self._process.kill)

    def ask(self, **request: object) -> Any:
        assert self._process.stdin and self._process.stdout
        print(json.dumps(request), file=self._process.stdin, flush=True)
        return json.loads(self._process.stdout.readline() or sys.exit(f"no answer to {request}"))

    def await_port(self, port: int) -> None:
        while self._process.poll() is None:
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", port)) == 0:
                    return
            time.sleep(0.05)
        sys.exit(f"{self._process.args!r} has ended")

    def peak_mib(self) -> float:
        status = Path(f"/proc/{self._process.pid}/status").read_text()
        return int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) / 1024


def start_servers(stack: ExitStack, server: str, tensorflow: str) -> tuple[Process, Process]:
    """Starts our server and then TensorFlow's, for which `tensorflow` is a Python."""
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        sys.exit("TensorFlow's server listens on every interface: run this under `unshare -rn`")
    set_flags, up = 0x8914, 1
    with socket.socket() as any_socket:
        fcntl.ioctl(any_socket, set_flags, struct.pack("16sh", b"lo", up).ljust(40, b"\0"))
    ours = Process(stack, server, "--port", OUR_PORT, "--log_level", "warn")
    peer = Process(
        stack, tensorflow, ON_TENSORFLOW, f"127.0.0.1:{PEER_PORT}", settings=TENSORFLOW_SETTINGS
    )
    ours.await_port(OUR_PORT)
    peer.await_port(PEER_PORT)
    return ours, peer
