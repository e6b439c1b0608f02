"""Runs each example as a user would."""

import gzip
import json
import re
import shutil
import struct
import subprocess
import sys

import numpy as np
import pytest


def output_of(*command):
    return subprocess.check_output(command, text=True, timeout=600)


def accuracy(output):
    return float(re.search(r"test accuracy: ([\d.]+)%", output)[1])


@pytest.fixture
def python(root, target):
    return lambda name: [sys.executable, root / "examples" / name, "--target", target]


@pytest.fixture
def ruby(root, target, tmp_path):
    installed = shutil.which("ruby") and shutil.which("grpc_tools_ruby_protoc")
    if not installed or subprocess.run(["ruby", "-e", "require 'grpc'"]).returncode != 0:
        pytest.skip("needs Ruby's gRPC: apt-get install ruby-grpc ruby-grpc-tools")
    outputs = [f"--ruby_out={tmp_path}", f"--grpc_out={tmp_path}"]
    protos = sorted(root.glob("proto/tensorweir/v1/*.proto"))
    output_of("grpc_tools_ruby_protoc", "-I", root / "proto", *outputs, *protos)
    return ["ruby", "-I", tmp_path, root / "examples/classifier.rb", "--target", target]


@pytest.fixture(params=["convnet.py", "classifier.rb"])
def classifier(request, python):
    return request.getfixturevalue("ruby") if request.param[-2:] == "rb" else python(request.param)


def test_linear_regression_finds_the_least_squares_line(root, target):
    output = output_of(root / "examples/linear_regression.sh", target)
    outputs = json.loads(output[output.index("{") :])["outputs"]
    w, b = np.polyfit(range(5), [1.1, 2.9, 5.2, 6.8, 9.1], 1)
    found = [outputs[name]["values"][0] for name in ("w", "b", "guess")]
    assert found == pytest.approx([w, b, 10 * w + b], abs=1e-3)


def test_classifier_learns_the_digits(classifier):
    assert accuracy(output_of(*classifier)) >= 96


def test_classifier_reads_mnist_format_files(classifier, tmp_path):
    """An image's label is the row that is bright."""
    random = np.random.default_rng(1)
    for part, count, opener, suffix in ("train", 1500, gzip.open, ".gz"), ("t10k", 100, open, ""):
        labels = random.integers(10, size=count, dtype=np.uint8)
        images = random.integers(100, size=(count, 12, 12), dtype=np.uint8)
        images[range(count), labels] = 255
        for kind, array in ("images", images), ("labels", labels):
            with opener(tmp_path / f"{part}-{kind}-idx{array.ndim}-ubyte{suffix}", "wb") as file:
                file.write(struct.pack(f">{array.ndim + 1}I", 0x800 + array.ndim, *array.shape))
                file.write(array.tobytes())
    assert accuracy(output_of(*classifier, "--data", tmp_path, "--epochs", "4")) >= 99


def test_rnn_learns_the_digits(python):
    assert accuracy(output_of(*python("rnn.py"))) >= 95


def test_embeddings_group_words_of_a_kind(python):
    found = re.findall(r"(\w+) is like (.*)", output_of(*python("embeddings.py")))
    assert {word: set(others.split()) for word, others in found} == {
        "otter": {"heron", "badger", "goat"},
        "baker": {"miller", "sailor", "weaver"},
        "bread": {"barley", "plums", "cheese"},
        "river": {"meadow", "harbour", "orchard"},
        "cart": {"barge", "sledge", "wagon"},
    }
