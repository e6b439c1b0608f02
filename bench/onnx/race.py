"""Times pretrained ONNX networks on Tensorweir, over gRPC from its own client and from Triton's,
and on ONNX Runtime in this process. `make compare` runs it."""

import argparse
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
import tritonclient.grpc as triton
from pretrained import NETWORKS, Feeds
from tritonclient.utils import np_to_triton_dtype

import tensorweir as tw

TOLERANCE = 2e-4
TURN_SECONDS = 0.25

Step = Callable[[], list[Any]]


@contextmanager
def served(server: str, folder: Path, *flags: str) -> Iterator[tuple[str, int]]:
    """Serves the folder as the model "m", and gives the server's address and process id."""
    command = [server, "--port=0", "--log_level=warn", "--model_name=m", *flags]
    command.append(f"--model_base_path={folder.resolve()}")
    # Settings of the heap are for this process alone.
    settings = {name: value for name, value in os.environ.items() if not name.startswith("MALLOC_")}
    with subprocess.Popen(command, env=settings, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout
            yield process.stdout.readline().split()[-1], process.pid
        finally:
            process.kill()


def from_own_client(target: str, feeds: Feeds, outputs: list[str]) -> Step:
    client = tw.Client(target)

    def step() -> list[Any]:
        reply = client.predict("m", feeds)
        return [reply[name] for name in outputs]

    return step


def from_tritonclient(target: str, feeds: Feeds, outputs: list[str]) -> Step:
    client = triton.InferenceServerClient(target)

    def step() -> list[Any]:
        inputs = [
            triton.InferInput(name, x.shape, np_to_triton_dtype(x.dtype)).set_data_from_numpy(x)
            for name, x in feeds.items()
        ]
        reply = client.infer("m", inputs)
        return [reply.as_numpy(name) for name in outputs]

    return step


def milliseconds(step: Step) -> float:
    """The median time of the steps of one turn."""
    time.sleep(0.1)  # The other's threads may still be spinning.
    step()
    times: list[float] = []
    while sum(times) < TURN_SECONDS:
        start = time.perf_counter()
        step()
        times.append(time.perf_counter() - start)
    return 1000 * statistics.median(times)


def race(server: str, folder: Path, feeds: Feeds, rounds: int) -> list[float]:
    """Our time from each client, and ONNX Runtime's, in milliseconds."""
    session = onnxruntime.InferenceSession(folder / "1/model.onnx")
    outputs = [output.name for output in session.get_outputs()]

    def theirs() -> list[Any]:
        return list(session.run(outputs, feeds))

    with served(server, folder) as (target, _):
        ours = [call(target, feeds, outputs) for call in (from_own_client, from_tritonclient)]
        for step in ours:
            for name, got, want in zip(outputs, step(), theirs(), strict=True):
                if not (error := np.abs(got - want).max() / np.abs(want).max()) <= TOLERANCE:
                    sys.exit(f"{folder.name}: {name} differs from ONNX Runtime's by {error:.1e}")
        turns = [[milliseconds(step) for step in (*ours, theirs)] for _ in range(rounds)]
    return [statistics.median(times) for times in zip(*turns, strict=True)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("networks", nargs="*", metavar="NETWORK", help=", ".join(NETWORKS))
    parser.add_argument("--server", required=True, help="Tensorweir's server")
    parser.add_argument("--folder", type=Path, required=True, help="keeps NETWORK/1/model.onnx")
    parser.add_argument("--exporter", required=True, help="a Python that can run export.py")
    parser.add_argument("--rounds", type=int, default=7)
    options = parser.parse_args()
    if unknown := set(options.networks) - set(NETWORKS):
        parser.error(f"there is no network {', '.join(sorted(unknown))}")
    print("| Network | Request | ms | ONNX Runtime, ms | Speed | Speed from tritonclient |")
    print("|---|---|--:|--:|--:|--:|")
    speeds = []
    for name in options.networks or NETWORKS:
        folder, network = options.folder / name, NETWORKS[name]
        if not (folder / "1").exists():
            export = [options.exporter, "-Wignore", Path(__file__).with_name("export.py")]
            subprocess.run([*export, name, folder / "1"], stdout=sys.stderr, check=True)
        own, stock, theirs = race(options.server, folder, network.request(1), options.rounds)
        speeds.append((theirs / own, theirs / stock))
        times = f"{own:.1f} | {theirs:.1f} | {theirs / own:.2f} | {theirs / stock:.2f}"
        print(f"| {name} | {network.description} | {times} |", flush=True)
    means = (f"{statistics.geometric_mean(each):.2f}" for each in zip(*speeds, strict=True))
    print(f"| Geometric mean | | | | {' | '.join(means)} |")


if __name__ == "__main__":
    main()
