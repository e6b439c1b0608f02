"""Times the wide set, or single ops, on Tensorweir and on TensorFlow's server."""

import argparse
import os
import re
import statistics
import sys
import time
import traceback
from contextlib import ExitStack

import tensorflow.compat.v1 as tf
from models import Model
from on_tensorflow import Graph, open_lane
from processes import OUR_PORT, PEER_PORT, start_servers
from single_ops import SINGLE_OPS
from wide_set import WIDE_SET
from worker import check_agreement

TARGETS = [f"grpc://127.0.0.1:{port}" for port in (OUR_PORT, PEER_PORT)]
SETS = {"wide": WIDE_SET, "ops": SINGLE_OPS}
# 16-bit floats round differently, since TensorFlow keeps fewer steps in float32.
NARROW_TOLERANCE = 3e-2


def measure(name: str, model: Model, rounds: int, seconds: float) -> list[float]:
    """Returns the milliseconds that a step takes on our server and on TensorFlow's."""
    built = Graph(model)
    lanes = [open_lane(built, target) for target in TARGETS]
    tolerance = {"tolerance": NARROW_TOLERANCE} if name.endswith("float16") else {}
    check_agreement(name, lanes[0].values, lanes[1].values, **tolerance)
    times: list[list[float]] = [[], []]
    for _ in range(rounds):
        for lane, taken in zip(lanes, times, strict=True):
            time.sleep(0.01)  # The last lane's threads may still be spinning.
            taken.append(lane.step_ms(seconds))
    for target in TARGETS:
        tf.Session.reset(target)  # The next model's variables have the same names.
    return [statistics.median(taken) for taken in times]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("set", choices=SETS)
    parser.add_argument("pattern", nargs="?", default="", help="a regular expression for names")
    parser.add_argument("--server", required=True, help="Tensorweir's server")
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    models = {n: model for n, model in SETS[options.set].items() if re.search(options.pattern, n)}
    if not models:
        parser.error(f"no name matches {options.pattern!r}")
    seconds = 0.03 if options.set == "ops" else 0.3
    print("| Name | What a step does | ms | TF server, ms | Speed |\n|---|---|--:|--:|--:|")
    speeds = []
    with ExitStack() as stack:
        start_servers(stack, options.server, sys.executable)
        for name, model in models.items():
            ours, peer = measure(name, model, options.rounds, seconds)
            speeds.append(peer / ours)
            row = f"| {name} | {model.summary} | {ours:.2f} | {peer:.2f} | {speeds[-1]:.2f} |"
            print(row, flush=True)
        print(f"| Geometric mean | | | | {statistics.geometric_mean(speeds):.2f} |", flush=True)


if __name__ == "__main__":
    # A plain exit would close the sessions, and so wait for servers that are gone.
    try:
        main()
    except Exception:
        traceback.print_exc()
        os._exit(1)
    os._exit(0)
