"""Keeps many clients busy at once, checks each answer, and watches the server's memory."""

import argparse
import itertools
import statistics
import subprocess
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait

import numpy as np
from footprint import resident_mib

import tensorweir as tw
from tensorweir import ops

WIDTH = 64
MOST_GROWTH = 1.1
Random = np.random.Generator


def attach(target: str, name: str) -> tw.Session:
    return tw.Session(target, tw.Graph(), name=name, attach=True)


def open_shared(target: str) -> None:
    """A durable, published session whose `y` is `2 x` unless a run sees half of a step."""
    with tw.Graph().as_default():
        session = tw.Session(target, name="shared", durable=True)
        a, b = (tw.Variable("zeros", [WIDTH, WIDTH], name=name) for name in "ab")
        tw.group(*(each.assign(ops.floor_mod(each + 1, 1000.0)) for each in (a, b)), name="step")
        x = ops.placeholder("float32", shape=[None, WIDTH], name="x")
        y = ops.identity(2 * x + x @ (a - b), name="y")
        start = ops.placeholder("int32", shape=[], name="start")
        (end,) = tw.while_loop(lambda i: ops.equal(i, i), lambda i: [i + 1], [start])
        ops.identity(end, name="endless")
        session.initialize()
        session.publish("twice", y)
        session.close()


def train(target: str, random: Random) -> None:
    """Fits a line in a session of its own, and follows it with NumPy."""
    steps, rate = 20, 0.05
    xs, ys = random.normal(size=(int(random.integers(1, 200)), WIDTH)), random.normal()
    with tw.Graph().as_default(), tw.Session(target, durable=random.random() < 0.2) as session:
        w = tw.Variable(np.zeros((WIDTH, 1)))
        x = ops.placeholder("float64", shape=[None, WIDTH])
        step = session.minimize(ops.mean(ops.square(x @ w - ys), [0, 1]), tw.SGD(rate / WIDTH))
        session.initialize()
        expected = np.zeros((WIDTH, 1))
        for _ in range(steps):
            session.run(step, {x: xs})
            expected -= rate / WIDTH * 2 * xs.T @ (xs @ expected - ys) / len(xs)
        np.testing.assert_allclose(session.run(w), expected, rtol=1e-5, atol=1e-9)
        if any(info.durable for info in session.list_sessions() if info.session == session.name):
            session.close_session(session.name)


def update(target: str, _: Random) -> None:
    with attach(target, "shared") as session:
        for _step in range(20):
            session.run(tw.Node(session.graph, "step"))
        a, b = session.run(["a", "b"])
        assert (a == b).all() and (a == a[0, 0]).all()


def serve(target: str, random: Random) -> None:
    with tw.Client(target) as client:
        for _ in range(20):
            x = random.normal(size=(int(random.integers(1, 100)), WIDTH)).astype("float32")
            np.testing.assert_array_equal(client.predict("twice", {"x": x})["y"], 2 * x)


def extend(target: str, random: Random) -> None:
    with tw.Graph().as_default(), tw.Session(target) as session:
        x = y = ops.placeholder("float64")
        value = random.normal(size=int(random.integers(1, 5000)))
        for count in range(1, 10):
            y = y + x
            np.testing.assert_allclose(session.run(y, {x: value}), (count + 1) * value)
        np.testing.assert_allclose(session.run(session.gradients(y, [x])[0], {x: value}), 10)


def cancel(target: str, random: Random) -> None:
    """Leaves in the middle of a run that would never end."""
    session = attach(target, "shared")
    threading.Timer(random.uniform(0.01, 0.05), session.close).start()
    try:
        session.run("endless", {"start": 0})
    except tw.Error as error:
        assert error.code.name == "CANCELLED", error
    except ValueError as error:  # It was closed before the call.
        assert "closed" in str(error), error
    else:
        raise AssertionError("an endless loop ended")


def vanish(target: str, random: Random) -> None:
    """Drops its connection while the server trains, and leaves its session to expire."""
    with tw.Graph().as_default():
        session = tw.Session(target)
        w = tw.Variable("zeros", [WIDTH, 256])
        x = ops.placeholder("float32", shape=[None, WIDTH])
        loss = ops.mean(ops.square(x @ w - 1), [0, 1])
        session.initialize()
        step = session.minimize(loss, tw.Adam())
        session.upload_dataset("rows", {x: random.normal(size=(100, WIDTH)).astype("float32")})
        progress = session.train("rows", step, loss=loss, steps=10**9, report_every=1)
        assert abs(next(progress).loss - 1) < 1e-6
        tw.Client.close(session)


KINDS: list[Callable[[str, Random], None]] = [train, serve, extend, update, cancel, vanish]


def soak(target: str, pid: int, clients: int, minutes: float) -> None:
    open_shared(target)
    done: list[Counter[str]] = [Counter() for _ in range(clients)]
    stop = threading.Event()

    def work(number: int) -> None:
        random = np.random.default_rng(number)
        while not stop.is_set():
            kind = KINDS[int(random.integers(len(KINDS)))]
            kind(target, random)
            done[number][kind.__name__] += 1

    readings: list[float] = []
    with ThreadPoolExecutor(clients) as pool:
        workers = [pool.submit(work, number) for number in range(clients)]
        end = time.monotonic() + 60 * minutes
        while time.monotonic() < end and not wait(workers, 1, FIRST_EXCEPTION).done:
            readings.append(resident_mib(pid))
        stop.set()
    for worker in workers:
        worker.result()
    print("Rounds, all of them right:", dict(sum(done, Counter())))
    edges = np.linspace(0, len(readings), 7, dtype=int)
    sixths = [statistics.median(readings[a:b]) for a, b in itertools.pairwise(edges)]
    print("Resident MiB, the median of each sixth:", " ".join(f"{mib:.1f}" for mib in sixths))
    assert sixths[-1] <= MOST_GROWTH * sixths[1], "memory has grown since the second sixth"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("server")
    parser.add_argument("--clients", type=int, default=32)
    parser.add_argument("--minutes", type=float, default=30)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as state:
        command = [options.server, "--port=0", "--log_level=warn", "--session_idle_seconds=20"]
        command += [f"--state_dir={state}", "--state_save_seconds=2"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                assert server.stdout is not None
                target = server.stdout.readline().split()[-1]
                soak(target, server.pid, options.clients, options.minutes)
            finally:
                server.terminate()
    assert server.returncode == 0


if __name__ == "__main__":
    main()
