"""Times the models on Tensorweir and its peers, and prints a table. `make compare` runs it."""

import argparse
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

import numpy as np
from models import MODELS
from report import OURS, SERVER, Result, draw_chart, table

HERE = Path(__file__).parent
# The network namespace is ours alone, so any port is free.
OUR_PORT, PEER_PORT = 8500, 8501
TOLERANCE = 2e-3
# TensorFlow is faster with oneDNN, and with a heap that keeps what is freed.
TENSORFLOW_SETTINGS = {
    "TF_CPP_MIN_LOG_LEVEL": "3",
    "TF_ENABLE_ONEDNN_OPTS": "1",
    "MALLOC_MMAP_MAX_": "0",
    "MALLOC_TRIM_THRESHOLD_": str(1 << 32),
}
# ONNX Runtime's wheel would load the system's C++ library, which may be too old for PyTorch.
PYTORCH_SETTINGS = {"LD_LIBRARY_PATH": f"{sys.prefix}/lib", "CXX": f"{sys.prefix}/bin/g++"}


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


def measure(name: str, options: argparse.Namespace) -> Result:
    model = MODELS[name]
    with ExitStack() as stack:
        on_tensorflow = options.tensorflow, HERE / "on_tensorflow.py"
        servers = {
            OURS: Process(stack, options.server, "--port", OUR_PORT, "--log_level", "warn"),
            SERVER: Process(
                stack, *on_tensorflow, f"127.0.0.1:{PEER_PORT}", settings=TENSORFLOW_SETTINGS
            ),
        }
        client = Process(stack, *on_tensorflow, settings=TENSORFLOW_SETTINGS)
        lanes = {
            OURS: (client, f"grpc://127.0.0.1:{OUR_PORT}"),
            SERVER: (client, f"grpc://127.0.0.1:{PEER_PORT}"),
            "TF in process": (client, ""),
        }
        if model.framework_test and not options.tensorflow_only:
            on_pytorch = sys.executable, "-Wignore", HERE / "on_pytorch.py"
            torch = Process(stack, *on_pytorch, settings=PYTORCH_SETTINGS)
            if model.optimizer:
                lanes |= {"PyTorch": (torch, "eager"), "PyTorch compiled": (torch, "compiled")}
            else:
                lanes["ONNX Runtime"] = torch, "onnx"
        servers[OURS].await_port(OUR_PORT)
        servers[SERVER].await_port(PEER_PORT)

        opened = {
            lane: worker.ask(lane=lane, model=name, setting=setting)
            for lane, (worker, setting) in lanes.items()
        }
        expected = np.array(opened[SERVER]["values"])
        for lane, reply in opened.items():
            error = np.abs(reply["values"] - expected).max() / np.abs(expected).max()
            if not error <= TOLERANCE:
                sys.exit(f"{name}: {lane} differs from {SERVER} by {error:.1e}")
        rounds: dict[str, list[float]] = {lane: [] for lane in lanes}
        for _ in range(options.rounds):
            for lane, (worker, _setting) in lanes.items():
                time.sleep(0.03)  # The last lane's threads may still be spinning.
                rounds[lane].append(worker.ask(lane=lane, seconds=0.12))
        return Result(
            name,
            step_ms={lane: float(np.median(times)) for lane, times in rounds.items()},
            first_ms={lane: opened[lane]["first_ms"] for lane in servers},
            peak_mib={lane: server.peak_mib() for lane, server in servers.items()},
        )


def raise_loopback() -> None:
    set_flags, up = 0x8914, 1
    with socket.socket() as any_socket:
        fcntl.ioctl(any_socket, set_flags, struct.pack("16sh", b"lo", up).ljust(40, b"\0"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", metavar="MODEL", help=", ".join(MODELS))
    parser.add_argument("--server", required=True, help="Tensorweir's server")
    parser.add_argument("--tensorflow", required=True, help="a Python that has TensorFlow")
    parser.add_argument("--tensorflow-only", action="store_true", help="leave the other peers out")
    parser.add_argument("--rounds", type=int, default=11)
    parser.add_argument("--chart", type=Path, metavar="SVG")
    options = parser.parse_args()
    if unknown := set(options.models) - set(MODELS):
        parser.error(f"there is no model {', '.join(sorted(unknown))}")
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        parser.error("TensorFlow's server listens on every interface: run this under `unshare -rn`")
    raise_loopback()
    results = []
    for name in options.models or MODELS:
        results.append(measure(name, options))
        print(results[-1], file=sys.stderr)
    print(table(results))
    if options.chart:
        draw_chart(results, options.chart)


if __name__ == "__main__":
    main()
