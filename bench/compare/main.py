"""Times the models on Tensorweir and its peers, and prints a table. `make compare` runs it."""

import argparse
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import numpy as np
from models import MODELS
from processes import (
    ON_TENSORFLOW,
    OUR_PORT,
    PEER_PORT,
    TENSORFLOW_SETTINGS,
    Process,
    start_servers,
)
from report import OURS, SERVER, Result, draw_chart, table
from worker import check_agreement

HERE = Path(__file__).parent
# ONNX Runtime's wheel would load the system's C++ library, which may be too old for PyTorch.
PYTORCH_SETTINGS = {"LD_LIBRARY_PATH": f"{sys.prefix}/lib", "CXX": f"{sys.prefix}/bin/g++"}


def measure(name: str, options: argparse.Namespace) -> Result:
    model = MODELS[name]
    with ExitStack() as stack:
        ours, peer = start_servers(stack, options.server, options.tensorflow)
        servers = {OURS: ours, SERVER: peer}
        client = Process(stack, options.tensorflow, ON_TENSORFLOW, settings=TENSORFLOW_SETTINGS)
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

        opened = {
            lane: worker.ask(lane=lane, model=name, setting=setting)
            for lane, (worker, setting) in lanes.items()
        }
        for lane, reply in opened.items():
            check_agreement(f"{name}: {lane}", reply["values"], opened[SERVER]["values"])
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
    results = []
    for name in options.models or MODELS:
        results.append(measure(name, options))
        print(results[-1], file=sys.stderr)
    print(table(results))
    if options.chart:
        draw_chart(results, options.chart)


if __name__ == "__main__":
    main()
