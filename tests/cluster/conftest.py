"""Run these through `make test-cluster`, which supplies Open MPI, nginx and the hosts."""

import sys
from pathlib import Path

import pytest

import tensorweir as tw

ROOT = Path(__file__).resolve().parents[2]
sys.path += [str(ROOT / "tools/cluster"), str(ROOT / "tests/python")]

from job import HOSTS, Job  # noqa: E402


@pytest.fixture(scope="session")
def root():
    return ROOT


@pytest.fixture(scope="session")
def binary():
    return ROOT / "bin/tensorweir-server"


@pytest.fixture(scope="session")
def data_dir(tmp_path_factory):
    return tmp_path_factory.mktemp("data")


@pytest.fixture(scope="module", params=[2, 3])
def ranks(request):
    return request.param


@pytest.fixture(scope="module")
def job(binary, ranks, data_dir):
    """Two ranks share memory. Three are on a host each, where there are hosts."""
    with Job(binary, ranks, f"--data_dir={data_dir}", apart=ranks == 3 and bool(HOSTS)) as job:
        yield job


@pytest.fixture(autouse=True)
def graph():
    tw.reset_default_graph()


@pytest.fixture
def session(job, graph):
    with tw.Session(job.target, seed=1, data_parallel=True) as session:
        yield session
