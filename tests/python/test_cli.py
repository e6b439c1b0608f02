"""The `tensorweir` command, on files that NumPy and spreadsheets write."""

import json
import signal
import subprocess

import numpy as np
import pytest

import tensorweir as tw
from tensorweir import ops


@pytest.fixture
def line(root):
    return ["--graph", root / "examples/line.json"]


@pytest.fixture
def echo(cli, session):
    """Feeds a matrix, and returns what the server got."""
    ops.identity(ops.placeholder("float64", shape=[None, None], name="m"), name="same")
    session.sync()

    def run(source, *flags, fails=False):
        args = ["--json", "run", "--session", session.name, "same", "--feed", f"m={source}"]
        output = cli(*args, *flags, fails=fails)
        return output if fails else json.loads(output)["outputs"]["same"]["values"]

    return run


@pytest.mark.parametrize(
    "name, content",
    [
        ("t.csv", b"a,b\n1.5,2\n-3,4000\n"),
        ("t.csv", b"1.5,2\n-3,4e3"),
        ("t.CSV", b'\xef\xbb\xbf"a","b"\r\n1.5, 2\r\n\r\n-3,"4,000"\r\n,\r\n'),
        ("t.csv", b"Results for May\n\na;b\n1,5;2\n-3;4000\n"),
        ("t.csv", b"sep=|\na|b\n1.5|2\n-3|4000\n"),
        ("t.csv", b",a,b\n0,1.5,2\n1,-3,4000\n"),
        ("t.txt", "a\tb\r\n1.5\t2\r\n-3\t4000\r\n".encode("utf-16")),
        ("t.txt", b"# a b\n1.5e+00 2.0e+00\n-3.0e+00 4.0e+03\n"),
        ("t.json", b"\xef\xbb\xbf[[1.5, 2],\r\n [-3, 4000]]"),
        ("t.json", b'{"shape": [2, 2], "values": [1.5, 2, -3, 4000]}'),
        ("t.jsonl", b"[1.5, 2]\n\n[-3, 4000]\n"),
    ],
)
def test_table_as_people_save_it(echo, tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    assert echo(name) == [1.5, 2, -3, 4000]


@pytest.mark.parametrize(
    "name, content, message",
    [
        ("t.csv", b"a;b\n1,234;2\n", "--decimal_comma"),
        ("t.csv", b"a,b\n1,2\n3,4\n5\n6,7\n", "line 4"),
        ("t.csv", b"a,b\n1,2\n3,many\n", "line 3, column 'b'"),
        ("t.csv", b'a,b\n1,"2\n', "never closed"),
        ("t.csv", b"", "no rows"),
        ("t.csv", b"PK\3\4\0\0", "spreadsheet"),
        ("t.json", b"[[1, 2], [3]]", "t.json"),
        ("t.npy", b"\x93NUMPY\1\0\xff\xff{", "t.npy"),
    ],
)
def test_unclear_table_is_refused_with_its_cause(echo, tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    assert message in echo(name, fails=True)


def test_columns_are_chosen_by_name_number_or_range(echo, tmp_path):
    (tmp_path / "t.csv").write_text("Name,Age,b,c\nfirst,1,2,3\n")
    assert echo("t.csv:c,age,2..b") == [3, 1, 1, 2]


@pytest.mark.parametrize("dtype", ["<f2", "<f4", ">f8", ">i2", "u1", "<i8"])
@pytest.mark.parametrize("order", "CF")
def test_npy_of_any_type_and_order(echo, dtype, order):
    np.save("t.npy", np.arange(6).reshape(2, 3).astype(dtype, order=order))
    assert echo("t.npy") == list(range(6))


def test_train_fits_a_line_that_numpy_can_load(cli, line, root):
    data = root / "examples/line.csv"
    flags = ["--optimizer", "sgd", "--learning_rate", "0.05", "--epochs", "600"]
    summary = json.loads(cli("--json", "train", *line, "--data", data, *flags, "--save", "w=w.npy"))
    assert (summary["rows"], summary["steps"]) == (5, 600)
    slope, _ = np.polyfit(*np.loadtxt(data, delimiter=",", skiprows=1).T, 1)
    assert np.load("w.npy") == pytest.approx(slope, abs=1e-3)


def test_interrupted_training_saves_what_it_has(command, line, root, tmp_path, session):
    data = ["--data", root / "examples/line.csv", "--steps", str(10**12)]
    save = ["--save", f"w={tmp_path}/w.npy"]
    with subprocess.Popen([*command, "train", "--session", "long", *line, *data, *save]) as train:
        while not any(s.session == "long" and s.run_count > 0 for s in session.list_sessions()):
            assert train.poll() is None
        train.send_signal(signal.SIGINT)
    assert train.returncode == 130
    assert np.load(tmp_path / "w.npy") > 0


def test_vars_sets_and_lists(cli, session):
    v = tw.Variable("zeros", [2], name="v")
    session.sync()
    listing = cli("vars", "--session", session.name, "--set", "v=[1, 2.5]")
    assert listing.split()[5:] == ["v", "float32", "[2]", "yes", "yes"]
    assert "'v'" in cli("vars", "--session", session.name, "--set", "v=[1]", fails=True)
    assert session.run(v).tolist() == [1, 2.5]


def test_graph_and_ops_describe(cli, line):
    upstream = cli("graph", *line, "--upstream_of", "guess")
    assert "guess" in upstream and "loss" not in upstream
    assert "transpose_a" in cli("ops", "MatMul")
    assert "Frobnicate" in cli("ops", "Frobnicate", fails=True)


def test_strings_cannot_drive_the_terminal(cli, session):
    tw.constant("\x1b[2Jgone\n", name="text")
    session.sync()
    output = cli("run", "--session", session.name, "text")
    assert "gone" in output and "\x1b" not in output
