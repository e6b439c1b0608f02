"""usage: checkpoint.py SERVER [FOLDER]

Times saving and restoring 3 GiB of variables in FOLDER, here and in TensorFlow in process. Each
restore replaces values that are already there, and finds the file in the page cache.
"""

import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

os.environ["TF_CPP_MIN_LOG_LEVEL"] = "3"

import numpy as np
import tensorflow.compat.v1 as tf

import tensorweir as tw

VARIABLES = 24
SHAPE = [8192, 4096]  # 128 MiB of float32
ROUNDS = 11

Action = Callable[[], object]


def mebibytes(pid: int, field: str) -> float:
    status = Path(f"/proc/{pid}/status").read_text()
    return int(re.findall(rf"{field}:\s*(\d+)", status)[0]) / 1024


def measure(pid: int, action: Action) -> tuple[float, float]:
    """The seconds that it takes, and the most MiB by which the process grows meanwhile."""
    os.sync()
    # A virtual machine's host takes back free memory, and the first use of it then costs more than
    # what is measured.
    np.ones([VARIABLES, *SHAPE], np.float32)
    Path(f"/proc/{pid}/clear_refs").write_text("5")  # Resets the peak.
    before = mebibytes(pid, "VmRSS")
    start = time.perf_counter()
    action()
    return time.perf_counter() - start, mebibytes(pid, "VmHWM") - before


def compare(target: str, server: int, folder: str) -> None:
    for _ in range(VARIABLES):
        tw.Variable("uniform", SHAPE)
    ours = tw.Session(target)
    ours.initialize()
    tf.disable_eager_execution()
    for _ in range(VARIABLES):
        tf.Variable(tf.random.uniform(SHAPE))
    saver, theirs = tf.train.Saver(), tf.Session()
    theirs.run(tf.global_variables_initializer())

    def save_theirs() -> None:
        saver.save(theirs, f"{folder}/theirs/m", write_meta_graph=False)

    def sync_theirs() -> None:
        save_theirs()
        os.sync()

    actions: dict[str, tuple[int, Action]] = {
        "Save, to the disk": (server, lambda: ours.save("ours/m")),
        "Restore": (server, lambda: ours.restore("ours/m")),
        "TensorFlow's save, to the page cache": (os.getpid(), save_theirs),
        "TensorFlow's save, then sync": (os.getpid(), sync_theirs),
        "TensorFlow's restore": (os.getpid(), lambda: saver.restore(theirs, f"{folder}/theirs/m")),
    }
    rounds = [{name: measure(*action) for name, action in actions.items()} for _ in range(ROUNDS)]
    print("| | Seconds, median | Range | Extra memory, MiB |\n|---|--:|--:|--:|")
    for name in actions:
        seconds, extra = zip(*(each[name] for each in rounds), strict=True)
        spread = f"{min(seconds):.2f} to {max(seconds):.2f}"
        print(f"| {name} | {statistics.median(seconds):.2f} | {spread} | {max(extra):.0f} |")


def main(binary: str, parent: str | None = None) -> None:
    with tempfile.TemporaryDirectory(dir=parent) as folder:
        command = [binary, "--port", "0", "--log_level", "warn", "--data_dir", folder]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                assert server.stdout is not None
                compare(server.stdout.readline().split()[-1], server.pid, folder)
            finally:
                server.terminate()


if __name__ == "__main__":
    main(*sys.argv[1:])
