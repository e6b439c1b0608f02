"""The package installs from a clone, and its generated wrappers match the registry."""

import os
import shutil
import subprocess
import sys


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
    assert (site / "tensorweir/py.typed").exists()
    assert (site / "tensorweir/v1/graph_pb2.pyi").exists()
