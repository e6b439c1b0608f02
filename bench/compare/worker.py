"""A process that runs models in one framework, as main.py tells it to in lines of JSON."""

import itertools
import json
import os
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

# How many steps are compared, and how many elements of each.
CHECKED_STEPS = 3
CHECKED_ELEMENTS = 4096


class Lane:
    """One way to run one model. `step` takes the numbers of a client and of a step."""

    def __init__(self, step: Callable[[int, int], Any], clients: int, began: float) -> None:
        self._step = step
        self._clients = clients
        self._threads = ThreadPoolExecutor(clients)
        self._numbers = itertools.count()
        results = [self._advance(0)]
        self.first_ms = 1000 * (time.perf_counter() - began)
        results += [self._advance(0) for _ in range(1, CHECKED_STEPS)]
        self.values = np.concatenate([np.ravel(x)[:CHECKED_ELEMENTS] for x in results]).tolist()

    def _advance(self, client: int) -> Any:
        return self._step(client, next(self._numbers))

    def step_ms(self, seconds: float) -> float:
        """The time that passes for each finished step, while all clients work."""
        self._advance(0)  # Another lane has had the caches.
        began = time.perf_counter()

        def work(client: int) -> int:
            done = 0
            while done == 0 or time.perf_counter() < began + seconds:
                self._advance(client)
                done += 1
            return done

        steps = sum(self._threads.map(work, range(self._clients)))
        return 1000 * (time.perf_counter() - began) / steps


def check_agreement(
    subject: str, values: list[float], expected: list[float], tolerance: float = 2e-3
) -> None:
    """Raises an error unless a lane's values are close to those of TensorFlow's server."""
    error = np.abs(np.array(values, float) - np.array(expected, float)).max()
    if not error <= tolerance * np.abs(np.array(expected, float)).max():
        raise ValueError(f"{subject} differs from TensorFlow's server by {error:.1e}")


def serve(open_lane: Callable[[str, str], Lane]) -> None:
    # Libraries print, so the replies get the real standard output to themselves.
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    lanes: dict[str, Lane] = {}
    for request in map(json.loads, sys.stdin):
        reply: object
        if "model" in request:
            lane = lanes[request["lane"]] = open_lane(request["model"], request["setting"])
            reply = {"first_ms": lane.first_ms, "values": lane.values}
        else:
            reply = lanes[request["lane"]].step_ms(request["seconds"])
        print(json.dumps(reply), file=replies, flush=True)
    os._exit(0)  # Closing a session would wait for a server that may be gone.
