"""Follows docs/stubs.md, which trains from plain stubs in Go, Java and Ruby."""

import re
import shutil
import subprocess

import numpy as np
import pytest
from manual import ROOT, Reader


@pytest.fixture(autouse=True)
def toolchains():
    programs = "protoc", "javac", "grpc_java_plugin", "grpc_tools_ruby_protoc"
    if not all(map(shutil.which, programs)) or subprocess.run([ROOT / "tools/with_go"]).returncode:
        pytest.skip("needs the Debian packages that docs/stubs.md names")


def test_each_language_trains_a_model(tmp_path):
    with Reader(tmp_path) as reader:
        output = reader.follow("docs/stubs.md")
        # The examples compile only beside their stubs, so they are linted here.
        reader.run("(cd bin/go && ../../tools/with_go go vet .)")
        reader.run(
            'javac -Xlint:all,-path -Werror -cp "${jars}bin/java" -d bin/java examples/stubs/*.java'
        )
    line = np.polyfit(range(5), [1.1, 2.9, 5.2, 6.8, 9.1], 1)
    guesses = dict(re.findall(r"(\w+): the guess for 10 is (.*)", output))
    assert guesses == dict.fromkeys(["Go", "Java"], f"{np.polyval(line, 10):.2f}")
    assert float(re.search(r"test accuracy: ([\d.]+)%", output)[1]) >= 96
