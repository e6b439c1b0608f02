"""What is shipped: the Python package, versions, completion and the released protos."""

import os
import shutil
import subprocess
import sys

import numpy as np
import pytest

import tensorweir as tw
from tensorweir import ops


def test_ops_are_current(root, server_binary, tmp_path):
    fresh = tmp_path / "ops.py"
    subprocess.run([sys.executable, root / "tools/python_ops.py", server_binary, fresh], check=True)
    current = fresh.read_text() == (root / "client/python/tensorweir/ops.py").read_text()
    assert current, "client/python/tensorweir/ops.py is stale; run 'make docs'"


def test_pip_installs_a_working_typed_package(root, target, tmp_path):
    clone, site = tmp_path / "clone", tmp_path / "site"
    built = shutil.ignore_patterns("v1", "build", "*.egg-info")
    shutil.copytree(root / "client/python", clone / "client/python", ignore=built)
    shutil.copytree(root / "proto", clone / "proto")
    env = {**os.environ, "PYTHONPATH": str(site)}
    pip = [sys.executable, "-m", "pip", "install", "--no-index", "--no-build-isolation"]
    subprocess.run(
        [*pip, "--no-deps", "--target", site, clone / "client/python"], check=True, env=env
    )
    script = f"import tensorweir as tw; print(tw.Session({target!r}).run(tw.constant(6) * 7))"
    output = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, env=env)
    assert output == b"42\n"
    assert (site / f"tensorweir-{tw.__version__}.dist-info").exists()
    assert (site / "tensorweir/py.typed").exists()
    assert (site / "tensorweir/v1/graph_pb2.pyi").exists()


def test_all_parts_have_one_version(root, server_binary, cli):
    version = (root / "VERSION").read_text().strip()
    said = subprocess.check_output([server_binary, "--version"], text=True)
    assert (said, cli("--version")) == (f"tensorweir-server {version}\n", f"tensorweir {version}\n")
    assert tw.__version__ == version


@pytest.mark.parametrize(
    ("line", "offers"),
    [
        ("tensorweir se", "sessions"),
        (
            "tensorweir --target x sessions --t",
            "--transient --target --token_file --tls_ca --tls_cert --tls_key",
        ),
        ("tensorweir load se", ""),
        ("SERVER --state_", "--state_dir --state_save_seconds"),
    ],
)
def test_completion(cli, server_binary, line, offers):
    words = line.replace("SERVER", str(server_binary)).split()
    function = "_tensorweir_server" if "SERVER" in line else "_tensorweir"
    script = cli("completion", "bash")
    script += f'COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); {function}; echo "${{COMPREPLY[@]}}"'
    assert subprocess.check_output(["bash", "-c", script, "-", *words], text=True).strip() == offers


@pytest.mark.parametrize(
    ("file", "old", "new", "breaks"),
    [
        ("session", "bool durable = 10;", "bool durable = 10; bool other = 999;", False),
        ("session", "bool durable = 10;", "", True),
        ("session", "bool durable = 10;", "bool lasting = 10;", True),
        ("session", "bool durable = 10;", "string durable = 10;", True),
        ("session", "bool durable = 10;", "bool durable = 999;", True),
        ("graph_service", "rpc SetDurable(", "rpc MakeDurable(", True),
        ("graph_service", "rpc SetDurable(", "rpc SetDurable(stream ", True),
    ],
)
def test_a_released_field_or_rpc_cannot_change(root, tmp_path, file, old, new, breaks):
    path = shutil.copytree(root / "proto", tmp_path / "proto") / f"tensorweir/v1/{file}.proto"
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))
    check = [root / "tools/released_protos", tmp_path / "proto"]
    done = subprocess.run(check, capture_output=True, text=True)
    assert (done.returncode != 0, "urable" in done.stdout) == (breaks, breaks), done.stderr


def test_a_wrapper_takes_lists_of_unlike_lengths(session):
    sparse = [np.int64([[0, 0]])], [np.int64([7])], [np.int64([1, 1])]
    dense = [np.array([[word]]) for word in "abcde"]
    assert session.run(ops.sparse_cross_v2(*sparse, dense, "+")[1]).tolist() == [b"7+a+b+c+d+e"]
