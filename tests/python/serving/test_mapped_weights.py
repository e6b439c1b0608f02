"""A served folder's weights lie in files that have no name, and are the same there."""

import shutil
from pathlib import Path

import numpy as np
import pytest

import tensorweir as tw
from tensorweir import ops

RANDOM = np.random.default_rng(0)
TABLE = RANDOM.standard_normal((600, 256), "float32")
IDS = np.array([599, 0, 7], "int32")


@pytest.fixture
def model(target, tmp_path):
    """Its one variable is both gathered from and prepacked."""
    with tw.Graph().as_default(), tw.Session(target) as session:
        ids, table = ops.placeholder("int32", shape=[None]), tw.Variable(TABLE)
        y = ops.mat_mul(ops.gather_v2(table, ids, 0), table, transpose_b=True)
        session.initialize()
        session.export(tmp_path / "m/1", signatures={"serving_default": ({"x": ids}, {"y": y})})
    return tmp_path / "m"


@pytest.mark.parametrize("has_folder", [True, False])
def test_answers_outlast_the_models_files(launch, model, tmp_path, monkeypatch, has_folder):
    spare = tmp_path / "spare"
    if has_folder:
        spare.mkdir()
    monkeypatch.setenv("TMPDIR", str(spare))
    process, target = launch("--model_name=m", f"--model_base_path={model}")
    disk = shutil.disk_usage(tmp_path)
    is_mapped = str(spare) in Path(f"/proc/{process.pid}/maps").read_text()
    assert is_mapped == (has_folder and disk.free > min(disk.total / 10, 8 << 30))
    assert not list(spare.glob("*"))
    for file in (model / "1/variables").iterdir():
        file.write_bytes(b"")
    with tw.Client(target) as client:
        for rows in (3, 1, 2):
            actual = client.predict("m", {"x": IDS[:rows]})["y"]
            np.testing.assert_allclose(actual, TABLE[IDS[:rows]] @ TABLE.T, atol=1e-3)
