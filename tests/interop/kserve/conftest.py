"""One server, whose repository has ONNX models and a SavedModel."""

import os
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[3]
sys.path += [str(ROOT / "tests/python"), str(ROOT / "tests/onnx/serving")]

from servers import Server, export_scale  # noqa: E402
from small_models import save, save_scale  # noqa: E402

KINDS = (
    "bool int8 int16 int32 int64 uint8 uint16 uint32 uint64 float16 bfloat16 float double string"
)


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("kserve")
    models = folder / "models"
    save_scale(models / "onnx/1", 2)
    for kind in KINDS.split():
        graph = f"g ({kind}[] x) => ({kind}[] y) {{ y = Identity(x) }}"
        save(models / kind / "1/model.onnx", graph)
    graph = "g (float[N] a, float[M] b) => (float[N] p, float[M] q) { p = Neg(a) q = Neg(b) }"
    save(models / "pair/1/model.onnx", graph)
    binary = os.environ.get("TENSORWEIR_SERVER", ROOT / "bin/tensorweir-server")
    flags = [f"--model_repository={models}", "--file_system_poll_wait_seconds=0"]
    server = Server(binary, folder / "log", flags)
    try:
        export_scale(server.target, models / "saved/1/model.savedmodel", 2)
        assert server.http("/v2/repository/models/saved/load", {})[0] == 200
        yield server
    finally:
        status = server.stop()
    assert status == 0


@pytest.fixture(params=[("onnx", [2, 3]), ("saved", [6])], ids=lambda param: param[0])
def doubler(request):
    """The name of a model that doubles `x` into `y`, and a shape that it takes."""
    return request.param
