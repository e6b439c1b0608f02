"""Measures the server's time to a healthy answer, and its memory when idle and over many runs."""

import argparse
import itertools
import re
import socket
import subprocess
import time
from pathlib import Path

import grpc
import numpy as np

import tensorweir as tw
from tensorweir import ops

# The reply of grpc.health.v1.Health/Check whose status is SERVING.
SERVING = b"\x08\x01"
READINGS = 10


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def resident_mib(pid: int) -> float:
    return int(re.findall(r"VmRSS:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[0]) / 1024


def train(target: str, pid: int, runs: int) -> None:
    x = ops.placeholder(np.float32, shape=[None, 8])
    weights = tw.get_variable("weights", [8, 1])
    loss = ops.mean(ops.square(x @ weights - 1.0), [0, 1])
    with tw.Session(target) as session:
        step = session.minimize(loss, tw.Adam())
        session.initialize()
        # More batch sizes than the session keeps plans for, so that plans come and go too.
        feeds = ({x: np.ones((1 + run // 100 % 500, 8), np.float32)} for run in range(runs))
        results = session.run_stream([loss, step], feeds)
        for reading in range(1, READINGS + 1):
            for result in itertools.islice(results, runs // READINGS):
                if isinstance(result, tw.Error):
                    raise result
            print(f"after {reading * (runs // READINGS):,} runs: {resident_mib(pid):.1f} MiB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("server", help="the server's program")
    parser.add_argument("--runs", type=int, default=1_000_000)
    options = parser.parse_args()
    port = free_port()
    target = f"127.0.0.1:{port}"
    began = time.perf_counter()
    command = [options.server, f"--port={port}", "--log_level=warn"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as server:
        try:
            assert server.stdout
            server.stdout.readline()
            with grpc.insecure_channel(target) as channel:
                health = channel.unary_unary("/grpc.health.v1.Health/Check")(b"", timeout=10)
            if health != SERVING:
                raise SystemExit(f"the health check answered {health!r}")
            print(f"healthy after {1000 * (time.perf_counter() - began):.0f} ms")
            print(f"idle: {resident_mib(server.pid):.1f} MiB")
            train(target, server.pid, options.runs)
        finally:
            server.terminate()


if __name__ == "__main__":
    main()
