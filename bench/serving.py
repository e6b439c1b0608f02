"""Measures batching, fair shares, quotas, expiry and version swaps, for docs/performance.md."""

import argparse
import itertools
import json
import multiprocessing
import os
import signal
import statistics
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from footprint import resident_mib

import tensorweir as tw
from tensorweir import ops

WIDTH = 2048  # Three such layers are 50 MB.
SMALL_WIDTH = 128
# More than a batch takes from one request, so that requests measure a tenant's work.
UNJOINED_ROWS = 130
TENANTS = """
tenant { name: "a" token: "a" admin: true }
tenant { name: "b" token: "b" }
tenant { name: "triple" token: "triple" weight: 3 }
tenant { name: "capped" token: "capped" host_memory_mb: 256 device_memory_mb: 256 }
"""
Figures = dict[str, float]


@dataclass
class Rig:
    binaries: Path
    folder: Path
    flags: list[str]
    seconds: float
    target: str = ""
    pid: int = 0

    @contextmanager
    def server(self, *flags: str) -> Iterator[None]:
        command = [str(self.binaries / "tensorweir-server"), "--port=0", "--log_level=error"]
        command += [f"--tenants_file={self.folder}/tenants", *self.flags, *flags]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                assert server.stdout is not None
                self.target, self.pid = server.stdout.readline().split()[-1], server.pid
                yield
            finally:
                server.terminate()

    def serving(self, model: str) -> list[str]:
        return ["--model_name=m", f"--model_base_path={self.folder / model}"]

    def load(self, tenant: str, **options: float) -> Figures:
        """Runs `tensorweir bench` on the model that is served."""
        command = [
            str(self.binaries / "tensorweir"),
            "--target",
            self.target,
            "--json",
            "bench",
            "--served=m",
        ]
        command += [
            f"--{name}={value}" for name, value in ({"seconds": self.seconds} | options).items()
        ]
        done = subprocess.run(
            command, env=os.environ | {"TENSORWEIR_TOKEN": tenant}, stdout=subprocess.PIPE
        )
        figures: Figures = json.loads(done.stdout)
        return figures

    def session(self, tenant: str) -> tw.Session:
        return tw.Session(self.target, token=tenant, seed=1)


def dense(width: int) -> tuple[tw.Tensor, tw.Tensor]:
    x = y = ops.placeholder(np.float32, shape=[None, width], name="x")
    for layer in range(3):
        y = ops.tanh(y @ tw.get_variable(f"w{layer}", [width, width]))
    return x, y


def export_models(rig: Rig) -> None:
    with rig.server():
        for name, width in (("large", WIDTH), ("medium", WIDTH // 4), ("small", SMALL_WIDTH)):
            with tw.Graph().as_default(), rig.session("a") as session:
                x, y = dense(width)
                session.initialize()
                session.export(
                    rig.folder / name / "1", signatures={"serving_default": ({"x": x}, {"y": y})}
                )


@contextmanager
def meanwhile(work: Callable[[threading.Event], None]) -> Iterator[None]:
    done = threading.Event()
    with ThreadPoolExecutor(1) as pool:
        worker = pool.submit(work, done)
        try:
            yield
        finally:
            done.set()
        worker.result()


def batching(rig: Rig) -> None:
    rows = np.random.default_rng(1).random((256, 1, WIDTH), np.float32)
    rates: dict[bool, list[float]] = {True: [], False: []}
    lone: dict[bool, list[float]] = {True: [], False: []}
    answers = {}
    for enabled in (True, False, False, True, True, False, False, True):
        with rig.server(*rig.serving("large"), f"--enable_batching={enabled}"):
            lone[enabled].append(rig.load("a")["p50_ms"])
            rates[enabled].append(
                rig.load("a", clients=64, warmup_seconds=rig.seconds)["per_second"]
            )
            with tw.Client(rig.target, token="a") as client, ThreadPoolExecutor(64) as pool:
                answers[enabled] = np.stack(
                    list(pool.map(lambda row: client.predict("m", {"x": row})["y"], rows))
                )
    for what, figures in (("64 clients, requests/s", rates), ("one client, ms", lone)):
        on, off = (statistics.median(figures[enabled]) for enabled in (True, False))
        print(f"{what}: {on:.4g} with batching, {off:.4g} without, ratio {on / off:.3f}")
    print(f"largest difference of the answers: {np.abs(answers[True] - answers[False]).max():.1e}")


def shares(rig: Rig) -> None:
    for first, clients, rows in (
        ("a", 2, UNJOINED_ROWS),
        ("a", 4, 32),
        ("triple", 4, UNJOINED_ROWS),
    ):
        with (
            rig.server(*rig.serving("medium")),
            ThreadPoolExecutor(2) as pool,
            tw.Client(rig.target, token="a") as admin,
        ):

            def device_seconds(tenants: Sequence[str] = (first, "b")) -> list[float]:
                usage = admin.usage()
                return [max(usage[tenant].device_seconds.values()) for tenant in tenants]

            rig.load("b", clients=10 * clients, rows=rows)  # Compiles the plans.
            seconds = 3 * rig.seconds  # One turn on a slow device can take half a second.
            few = pool.submit(rig.load, first, clients=clients, rows=rows, seconds=seconds)
            many = pool.submit(rig.load, "b", clients=10 * clients, rows=rows, seconds=seconds)
            time.sleep(1)
            before = device_seconds()
            time.sleep(seconds)
            own, other = np.subtract(device_seconds(), before)
            done, others_done = few.result()["requests"], many.result()["requests"]
            print(
                f"tenant {first} with {clients} connections beside {10 * clients}, "
                f"{rows} rows a request: {own / (own + other):.1%} of the time, "
                f"{done / (done + others_done):.1%} of the requests"
            )


def training(rig: Rig) -> None:
    with rig.server(*rig.serving("small")), tw.Graph().as_default(), rig.session("b") as session:
        x, y = dense(WIDTH // 2)
        loss = ops.mean(ops.square(y - x), [0, 1])
        step = session.minimize(loss, tw.Adam())
        session.initialize()
        session.upload_dataset(
            "data", {x: np.random.default_rng(1).random((1024, WIDTH // 2), np.float32)}
        )

        def take(steps: int) -> None:
            list(session.train("data", step, loss=loss, batch_size=128, steps=steps))

        def train(done: threading.Event) -> None:
            while not done.is_set():
                take(20)

        take(2)
        start = time.perf_counter()
        take(20)
        step_ms = (time.perf_counter() - start) / 20 * 1e3
        idle = rig.load("a", pause_ms=5, seconds=2 * rig.seconds)["p99_ms"]
        with meanwhile(train):
            beside = rig.load("a", pause_ms=5, seconds=2 * rig.seconds)["p99_ms"]
        print(
            f"light client's p99: {idle:.2f} ms idle, "
            f"{beside:.2f} ms beside steps of {step_ms:.1f} ms"
        )


def quota(rig: Rig) -> None:
    refusals = []

    def allocate(done: threading.Event) -> None:
        with tw.Graph().as_default(), rig.session("capped") as session:
            while not done.wait(0.01):
                try:
                    session.run(tw.Variable("zeros", [1 << 21], "float32").initializer)
                except tw.Error as error:
                    refusals.append(error.code.name)

    with rig.server(*rig.serving("small")):
        idle = rig.load("a", pause_ms=5)
        with meanwhile(allocate):
            beside, resident = rig.load("a", pause_ms=5), resident_mib(rig.pid)
    print(
        f"endless allocation: {len(refusals)} times {set(refusals)}, "
        f"server at {resident:.0f} MiB; a neighbour had {beside['failures']:.0f} failures "
        f"and a p99 of {beside['p99_ms']:.2f} ms ({idle['p99_ms']:.2f} idle)"
    )


def vanish(target: str, clients: int) -> None:
    """Opens sessions on connections of their own, and dies."""
    x = ops.placeholder(np.float32, shape=[None, 256])
    y = x @ tw.get_variable("w", [256, 256])
    sessions = [tw.Session(target, token="b") for _ in range(clients)]
    for session in sessions:
        session.initialize()
        session.run(y, {x: np.ones((8, 256), np.float32)})
    os.kill(os.getpid(), signal.SIGKILL)


def expiry(rig: Rig) -> None:
    def crowd(clients: int) -> tuple[float, float]:
        process = multiprocessing.get_context("spawn").Process(
            target=vanish, args=(rig.target, clients)
        )
        process.start()
        process.join()
        peak = resident_mib(rig.pid)
        with tw.Client(rig.target, token="b") as client:
            while client.usage()["b"].sessions > 0:
                time.sleep(0.5)
        time.sleep(3)
        return peak, resident_mib(rig.pid)

    with rig.server("--session_idle_seconds=15"):
        fresh = resident_mib(rig.pid)
        before = crowd(1)[1]
        peak, after = crowd(1000)
    print(
        f"resident MiB: {fresh:.1f} at the start, {before:.1f} after one client, "
        f"{peak:.0f} with 1,000, {after:.1f} after them"
    )


def swaps(rig: Rig) -> None:
    def copy_slowly(done: threading.Event) -> None:
        source = rig.folder / "large/1"
        for version in itertools.count(2):
            for file in sorted(path for path in source.rglob("*") if path.is_file()):
                copy = rig.folder / f"large/{version}" / file.relative_to(source)
                copy.parent.mkdir(parents=True, exist_ok=True)
                content = file.read_bytes()
                with copy.open("wb", buffering=0) as output:
                    for half in (content[: len(content) // 2], content[len(content) // 2 :]):
                        output.write(half)
                        if done.wait(0.4 if version % 2 else 2.5):
                            return

    with rig.server(*rig.serving("large")), tw.Client(rig.target, token="a") as client:
        with meanwhile(copy_slowly):
            figures = rig.load("a", clients=16, seconds=40)
        print(
            f"{figures['failures']:.0f} of {figures['requests']:.0f} requests failed on the way to "
            f"version {client.list_models()[0].versions[-1]}"
        )


def main() -> None:
    parts = {part.__name__: part for part in (batching, shares, training, quota, expiry, swaps)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binaries", type=Path, help="The folder of the server and the client")
    parser.add_argument("parts", nargs="*", help=f"Some of {', '.join(parts)}")
    parser.add_argument("--opencl", action="store_true", help="Run on the first OpenCL device")
    parser.add_argument("--seconds", type=float, default=4, help="For each measurement")
    args = parser.parse_intermixed_args()
    if unknown := set(args.parts) - set(parts):
        parser.error(f"there is no part {unknown.pop()}")
    flags = ["--opencl_devices=all", "--evaluators=opencl"] if args.opencl else []
    with tempfile.TemporaryDirectory() as folder:
        rig = Rig(args.binaries, Path(folder), flags, args.seconds)
        (rig.folder / "tenants").write_text(TENANTS)
        export_models(rig)
        for name in args.parts or parts:
            parts[name](rig)


if __name__ == "__main__":
    main()
