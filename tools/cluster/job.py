"""An MPI job of servers, for tests and benchmarks that tools/cluster/run has started."""

import os
import signal
import subprocess
import tempfile
from pathlib import Path
from typing import Self

HOSTS = os.environ.get("CLUSTER_HOSTS", "").split()
PROGRAMS = Path(os.environ["CLUSTER_PREFIX"]) / "bin"


def _placement(ranks: int, apart: bool) -> list[str]:
    if apart:
        enter = Path(__file__).resolve().with_name("enter")
        agent = [
            "--prtemca",
            "plm_ssh_agent",
            str(enter),
            "--prtemca",
            "plm_ssh_no_tree_spawn",
            "1",
        ]
        return [*agent, "--host", ",".join(HOSTS[:ranks]), "--bind-to", "none"]
    fits = ranks <= len(os.sched_getaffinity(0))
    return ["--oversubscribe", "--bind-to", "hwthread" if fits else "none"]


class Job:
    """Its ranks have one thread each. If they are `apart`, each is on a host, and they use TCP."""

    def __init__(self, server: str | Path, ranks: int, *flags: str, apart: bool = False) -> None:
        self._folder = tempfile.TemporaryDirectory()
        self._log = Path(self._folder.name) / "log"
        # A socket's path leads into any network namespace.
        self.target = f"unix:{self._folder.name}/socket"
        # The shell leaves each rank's process number in a file.
        note_pid = [
            "sh",
            "-c",
            'echo $$ >"$0/pid$OMPI_COMM_WORLD_RANK"; exec "$@"',
            self._folder.name,
        ]
        command = [
            *(str(PROGRAMS / "mpirun"), "--allow-run-as-root", "-n", str(ranks)),
            *_placement(ranks, apart),
            *note_pid,
            *(os.path.abspath(server), "--mpi", f"--host={self.target}", "--threads=1", *flags),
        ]
        with self._log.open("w") as log:
            self.process = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=log, text=True
            )
        assert self.process.stdout is not None
        if not self.process.stdout.readline().startswith("listening"):
            self.process.wait(60)
            raise RuntimeError(f"the job did not start: {self.log()}")

    def pid(self, rank: int) -> int:
        return int((Path(self._folder.name) / f"pid{rank}").read_text())

    def log(self) -> str:
        return self._log.read_text()

    def stop(self) -> int:
        """Asks rank 0 to end the job, unless it has ended, and returns mpirun's status."""
        if self.process.poll() is None:
            os.kill(self.pid(0), signal.SIGTERM)
        self.process.communicate(timeout=60)
        return self.process.returncode

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        try:
            if self.process.returncode is None and self.stop() != 0:
                raise RuntimeError(f"the job failed: {self.log()}")
        finally:
            self.process.terminate()
            self._folder.cleanup()
