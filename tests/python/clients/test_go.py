"""Copies the Go module out of the checkout, and runs the tests of tests/go against that copy."""

import itertools
import json
import os
import re
import shutil
import struct
import subprocess
import sys

import numpy as np
import pytest
from manual import ROOT

GO_TESTS = [
    name
    for file in sorted(ROOT.glob("tests/go/*_test.go"))
    for name in re.findall(r"^func (Test\w+)", file.read_text(), re.M)
]
NOUNS = {"food": ["soup", "bread", "cheese"], "sport": ["goal", "race", "match"]}
SENTENCES = ["the {} is good", "a {}", "a good {}", "the {}", "{} is {}", "is the {} good"]


def go(folder, *arguments):
    command = [ROOT / "tools/with_go", "go", *arguments]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=900)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def outside(tmp_path_factory):
    check = subprocess.run([ROOT / "tools/with_go"], capture_output=True, text=True)
    if check.returncode != 0:
        pytest.skip(check.stderr)
    folder = tmp_path_factory.mktemp("go")
    for name in "client/go", "tests/go":
        shutil.copytree(ROOT / name, folder / name)
    return folder


@pytest.fixture(scope="module")
def test_binary(outside):
    go(outside / "tests/go", "test", "-c", "-vet=off", "-o", outside / "tests.bin")
    return outside / "tests.bin"


def bert_weights(words, width):
    matrices = {
        "embeddings.word_embeddings": words,
        "embeddings.position_embeddings": 16,
        "embeddings.token_type_embeddings": 2,
    }
    layer = "encoder.layer.0"
    linears = [f"{layer}.attention.self.{name}" for name in ("query", "key", "value")]
    linears += [f"{layer}.{name}.dense" for name in ("attention.output", "intermediate", "output")]
    linears.append("pooler.dense")
    norms = [
        f"{x}.LayerNorm" for x in ("embeddings", f"{layer}.attention.output", f"{layer}.output")
    ]
    random = np.random.default_rng(1)
    for name, rows in (matrices | dict.fromkeys(linears, width)).items():
        yield f"{name}.weight", random.normal(0, 0.2, (rows, width))
    yield from ((f"{name}.weight", np.ones(width)) for name in norms)
    yield from ((f"{name}.bias", np.zeros(width)) for name in linears + norms)


def write_bert(folder, width=16):
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "the", "is", "good", "a"]
    words += itertools.chain(*NOUNS.values())
    config = {
        "model_type": "bert",
        "vocab_size": len(words),
        "hidden_size": width,
        "intermediate_size": width,
        "num_hidden_layers": 1,
        "num_attention_heads": 2,
        "max_position_embeddings": 16,
        "type_vocab_size": 2,
    }
    header, data = {}, b""
    for name, value in bert_weights(len(words), width):
        start, data = len(data), data + value.astype("<f4").tobytes()
        header[name] = {"dtype": "F32", "shape": value.shape, "data_offsets": [start, len(data)]}
    text = json.dumps(header).encode()
    folder.mkdir()
    (folder / "model.safetensors").write_bytes(struct.pack("<Q", len(text)) + text + data)
    (folder / "config.json").write_text(json.dumps(config))
    (folder / "vocab.txt").write_text("\n".join(words))


def write_texts(path, header):
    rows = [
        f"{sentence.format(noun, noun)},{topic}"
        for topic, nouns in NOUNS.items()
        for noun, sentence in itertools.product(nouns, SENTENCES * 2)
    ]
    path.write_text("\n".join([header, *rows]))


@pytest.fixture
def target(launch, data_dir):
    """The module's tests leave jobs and models behind, so each has a server of its own."""
    return launch(f"--data_dir={data_dir}")[1]


@pytest.mark.parametrize("name", GO_TESTS)
def test_go(name, test_binary, target, tmp_path, request):
    write_bert(tmp_path / "bert")
    write_texts(tmp_path / "texts.csv", "text,topic")
    if name == "TestCredentials":
        request.getfixturevalue("certificates")
        server = request.getfixturevalue("serve")(
            f"--tenants_file={ROOT}/tests/python/tenants_v1.txtpb",
            "--tls_cert=server.pem",
            "--tls_key=server.key",
            "--tls_client_ca=ca.pem",
        )
        target = f"grpcs://{server.target}"
    command = [test_binary, "-test.v", "-test.timeout=5m", f"-test.run=^{name}$"]
    variables = os.environ | {"TENSORWEIR_TEST_TARGET": target}
    done = subprocess.run(command, cwd=tmp_path, env=variables, capture_output=True, text=True)
    assert done.returncode == 0 and f"PASS: {name}" in done.stdout, done.stdout + done.stderr


def test_the_modules_own_tests_pass(outside):
    assert re.search(r"^ok\s+tensorweir/", go(outside / "client/go", "test", "./internal/..."))


def test_the_manuals_programs_run(outside, target, tmp_path):
    page = (ROOT / "docs/go.md").read_text().replace("127.0.0.1:8500", target)
    program, fine_tuning, _ = re.findall(r"```go\n(.*?)```", page, re.S)
    program = program.replace("\tg := tw.NewGraph()", f"{fine_tuning}\tg := tw.NewGraph()")
    (tmp_path / "main.go").write_text(program)
    write_bert(tmp_path / "minilm")
    write_texts(tmp_path / "train.csv", "description,section")
    go_mod = (outside / "tests/go/go.mod").read_text()
    (tmp_path / "go.mod").write_text(go_mod.replace("../..", str(outside)))
    label, guess = go(tmp_path, "run", ".").split()
    line = np.polyfit(range(5), [1.1, 2.9, 5.2, 6.8, 9.1], 1)
    assert (label[1:-1] in NOUNS, guess) == (True, f"{np.polyval(line, 10):.2f}")


def test_generated_files_are_current(outside, server_binary, tmp_path):
    subprocess.run(
        [sys.executable, ROOT / "tools/go_client.py", server_binary, tmp_path], check=True
    )

    def generated(module):
        files = [module / "op/ops.go", *module.glob("tensorweirpb/*")]
        return {file.name: file.read_text() for file in files}

    fresh, kept = generated(tmp_path), generated(ROOT / "client/go")
    stale = [name for name in fresh | kept if fresh.get(name) != kept.get(name)]
    assert not stale, "run 'make docs'"
