"""Follows the manual's pages that download a model, or use curl or another project's client."""

import json
import sys
from pathlib import Path

import pytest

sys.path.append(str(Path(__file__).resolve().parents[2] / "python"))

from manual import Reader, programs_in  # noqa: E402
from servers import until  # noqa: E402


@pytest.fixture
def reader(tmp_path):
    with Reader(tmp_path, programs_in("hub"), programs_in("tensorboard")) as reader:
        yield reader


def test_the_readme_gets_a_model_answering_in_two_commands(reader):
    (prediction,) = json.loads(reader.follow("README.md").splitlines()[-1])["predictions"]
    assert prediction["label"] == "POSITIVE"


def test_the_serving_guide_rolls_out_a_second_version(reader):
    printed = reader.follow("docs/serving_guide.md")
    assert "384\n" in printed and '"version":"2","state":"AVAILABLE"' in printed


def test_moving_from_tensorflow_serving(reader):
    printed = reader.follow("docs/from_tensorflow_serving.md")
    assert '{"predictions":[2.5,3.0,4.5]}' in printed and printed.endswith("42\n")


def test_moving_from_triton(reader):
    printed = reader.follow("docs/from_triton.md")
    assert '"READY"' in printed and printed.endswith("(1, 4, 384)\n")


def test_a_pipeline_fits_a_line(reader):
    assert "slope: 3.00" in reader.follow("docs/datasets.md")


def test_an_onnx_file_runs(reader):
    assert "[1, 3, 384]" in reader.follow("docs/onnx.md")


def test_precisions_are_compared(reader):
    assert "RELATIVE_ERROR" in reader.follow("docs/precision.md")


def test_a_client_gets_in_with_tls_and_a_token(reader):
    assert "/device:CPU:0" in reader.follow("docs/operations.md")


def test_tensorboard_shows_the_loss(reader):
    assert reader.follow("docs/inspection.md").startswith(
        "mean(squared_difference(w * x + b, y), 0)"
    )
    assert "<svg" in (reader.folder / "graph.svg").read_text()
    until(lambda: "loss" in reader.run("curl 127.0.0.1:6006/data/plugin/scalars/tags"))
