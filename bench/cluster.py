"""Times a training step of examples/convnet.py on one rank and on two, of one thread each."""

import argparse
import os
import statistics
import subprocess
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path

import numpy as np

import tensorweir as tw

ROOT = Path(__file__).resolve().parents[1]
sys.path += [str(ROOT / "tools/cluster"), str(ROOT / "examples")]

import convnet  # noqa: E402
from job import HOSTS, Job  # noqa: E402

ROWS = 4096
SIDE = 28


class Lane:
    """The example's model in a session of one job, on noise of MNIST's size."""

    def __init__(self, job: Job, data_parallel: bool) -> None:
        random = np.random.default_rng(1)
        with tw.Graph().as_default():
            pixels, labels, self.dropout, self.loss, _ = convnet.build(SIDE, SIDE)
            self.session = tw.Session(job.target, seed=1, data_parallel=data_parallel)
        self.step = self.session.minimize(self.loss, tw.Adam())
        self.session.initialize()
        rows = {pixels: random.random((ROWS, SIDE, SIDE)), labels: random.integers(10, size=ROWS)}
        self.session.upload_dataset("rows", rows)

    def step_ms(self, batch: int) -> float:
        """The first fifth of the steps sends the weights and warms up."""
        steps = 2 * ROWS // batch // 5
        first, *_, last = self.session.train(
            "rows",
            self.step,
            loss=self.loss,
            feeds={self.dropout: 0.2},
            batch_size=batch,
            steps=5 * steps,
            report_every=steps,
        )
        return 1000 * (last.seconds - first.seconds) / (last.step - first.step)


def step_ms_apart(lanes: list[Lane], batch: int) -> float:
    """The bound that the machine sets: servers that split the batch, and never talk or wait."""
    with ThreadPoolExecutor(len(lanes)) as pool:
        return max(pool.map(Lane.step_ms, lanes, [batch // len(lanes)] * len(lanes)))


@contextmanager
def limited_links(rate: str) -> Iterator[None]:
    def each_host(*change: str) -> None:
        for host in HOSTS:
            subprocess.run(["tc", "-n", host, "qdisc", *change], check=True)

    each_host("add", "dev", "eth0", "root", "tbf", "rate", rate, "burst", "128k", "latency", "50ms")
    try:
        yield
    finally:
        each_host("del", "dev", "eth0", "root")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("server")
    parser.add_argument("--batches", type=int, nargs="+", default=[convnet.BATCH, 128, 256])
    parser.add_argument("--rounds", type=int, default=15)
    options = parser.parse_args()
    with ExitStack() as jobs:

        def lane(ranks: int, apart: bool = False, core: int | None = None) -> Lane:
            job = jobs.enter_context(Job(options.server, ranks, "--log_level=warn", apart=apart))
            if core is not None:
                for thread in Path(f"/proc/{job.pid(0)}/task").iterdir():
                    os.sched_setaffinity(int(thread.name), {core})
            return Lane(job, data_parallel=ranks > 1)

        lanes = {"One rank": lane(1), "Two, shared memory": lane(2)}
        pair = [lane(1, core=core) for core in sorted(os.sched_getaffinity(0))[:2]]
        if HOSTS:
            lanes["Two, TCP"] = lane(2, apart=True)
        print("| Batch | Ranks | Step, ms | Speed-up | Its range |\n|--:|---|--:|--:|--:|")
        for batch in options.batches:
            # In turns, so that a busy spell of the machine falls on all.
            times: dict[str, list[float]] = {}
            for _ in range(options.rounds):
                for name, each in lanes.items():
                    times.setdefault(name, []).append(each.step_ms(batch))
                times.setdefault("Two that do not talk", []).append(step_ms_apart(pair, batch))
                if HOSTS:
                    with limited_links("1gbit"):
                        slow = lanes["Two, TCP"].step_ms(batch)
                    times.setdefault("Two, TCP at 1 Gbit/s", []).append(slow)
            for name, steps in times.items():
                gains = np.divide(times["One rank"], steps)
                print(
                    f"| {batch} | {name} | {statistics.median(steps):.2f} | {np.median(gains):.2f} "
                    f"| {gains.min():.2f} to {gains.max():.2f} |",
                    flush=True,
                )


if __name__ == "__main__":
    main()
