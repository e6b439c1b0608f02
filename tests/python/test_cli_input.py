"""The command reads what people type and save as they meant it, or says why it cannot."""

import json
import re

import numpy as np
import pytest

from tensorweir import ops


@pytest.fixture
def read(cli, session, tmp_path):
    """Feeds a file's contents, and returns what the server got, or with `fails` the message."""

    def run(content, *flags, columns="", dtype="float64", shape=None, name="t.csv", fails=False):
        x = ops.placeholder(dtype, shape=shape)
        y = ops.identity(x)
        session.sync()
        (tmp_path / name).write_bytes(content.encode())
        args = ["run", "--session", session.name, "--feed", f"{x.name}={name}{columns}", *flags]
        if fails:
            return cli(*args, y.name, fails=True)
        if dtype == "string":
            return json.loads(cli("--json", *args, y.name))["outputs"][y.name]["strings"]
        cli(*args, "--save", f"{y.name}=got.npy")
        return np.load(tmp_path / "got.npy").tolist()

    return run


TABLE = [[1.5, 2], [3, 4]]


@pytest.mark.parametrize(
    "content",
    [
        pytest.param(",0,1\n0,1.5,2\n1,3.0,4\n", id="pandas without names"),
        pytest.param("a,b\r\r\n1.5,2\r\r\n3,4\r\r\n", id="Python on Windows"),
        pytest.param('"","a","b"\n"1",1.5,2\n"2",3,4\n', id="write.csv"),
        pytest.param('"";"a";"b"\n"1";1,5;2\n"2";3;4\n', id="write.csv2"),
        pytest.param('"a" "b"\n"1" 1.5 2\n"2" 3 4\n', id="write.table"),
        pytest.param("Sales,,\r\n,,\r\n,a,b\r\n,1.5,2\r\n,3,4\r\n,,\r\n", id="Excel with margins"),
        pytest.param("Sales, May\n\na,b\n1.5,2\n3,4\n", id="a title with a comma"),
        pytest.param("# made by a script, today, at noon\n# a,b\n1.5,2\n3,4\n", id="savetxt"),
        pytest.param('"a\nwide",b,\n1.5,2,\n3,4,\n', id="a delimiter at each end"),
    ],
)
def test_a_table_as_programs_write_it(read, content):
    assert read(content) == TABLE


@pytest.mark.parametrize(
    ("content", "cause", "flags", "expected"),
    [
        ("x\n1,5\n2,25\n", "line 2, '1,5', may be one number", "--decimal_comma", [1.5, 2.25]),
        ("1,5\n2,25\n", "line 1, '1,5', may be one number", "--delimiter=,", [[1, 5], [2, 25]]),
        ("1 234\n5 678\n", "may be one number", "--delimiter=none", [1234, 5678]),
        ("2019,2020\n1.5,2\n3,4\n", "line 1 may be a header", "--header", TABLE),
        ("0,1\n1.5,2\n3,4\n", "line 1 may be a header", "--header", TABLE),
        ("0\n0.5\n", "line 1 may be a header", "--no_header", [0, 0.5]),
        ("400,450\n0.5,0.25\n", "line 1 may be a header", "--header", [[0.5, 0.25]]),
        ("a,b\n1.5,2\n,\n3,4\n", "line 3 is empty", "--skip_empty_rows", TABLE),
        ("x\r\n1\r\n\r\n2\r\n", "line 3 is empty", "--skip_empty_rows", [1, 2]),
        ("a b\n7 1.5 2\n8 3 4\n", "line 1 has one field less", "--header", TABLE),
        ("a;b\n1.234;2\n", "may be 1.234 or 1234", "--decimal_comma", [[1234, 2]]),
    ],
)
def test_an_ambiguous_table_says_which_flag_settles_it(read, content, cause, flags, expected):
    message = read(content, fails=True)
    assert cause in message and flags.split("=")[0] in message
    assert read(content, flags) == expected


@pytest.mark.parametrize(
    ("content", "columns", "cause"),
    [
        ('x\n1\n""\n2\n', "", "line 3, column 'x': expected float64, but found nothing"),
        ("a,b\n1,2\n# 3\n4,5\n", "", "line 3 has 1 fields"),
        ("x\nunknown\n1\n2\n", "", "line 1 may be a header"),
        ("$5\n6\n", "", "line 1, column 1"),
        ("Peru,,\nChad,7,4\n", ":2", "line 1, column 2"),
        ("Peru\nChad,7,7\nFiji,5,6\n", ":2", "line 1 has 1 fields"),
        ("country,2019\nPeru,1\n", ":2", "line 1 may be a header"),
        ("Doe, J;1\nRoe, R;2\n", ":2", "may be split by ';' or by ','"),
        (",0,1,2\n0,4,5,6\n", ":1..3", "is a column's name, and the other a number"),
        ('a,b\n"1"2,3\n', "", "line 2"),
    ],
)
def test_no_row_is_dropped_or_misread_in_silence(read, content, columns, cause):
    assert cause in read(content, columns=columns, fails=True)


def test_what_is_asked_for_settles_a_table(read):
    assert read("country,2019,2020\nPeru,1,2\nChad,3,4\n", columns=":2020") == [2, 4]
    assert read("1,5\n2,25\n", shape=[None, 2]) == [[1, 5], [2, 25]]
    assert read("x\n1,5\n2\n") == [1.5, 2]
    assert read('Sales\n""\nx\n1.5\n2\n') == [1.5, 2]


def test_cells_of_text_stay_as_they_are(read):
    table = 'colour,x,note\n#f00,1,\n"a;""b"",\nc",2,u;v\n# 3,3,w;x\n'
    assert read(table, columns=":x") == [1, 2, 3]
    assert read(table, columns=":colour", dtype="string") == ["#f00", 'a;"b",\nc', "# 3"]
    names = 'name\nAl\n""\nBo\nCy\n42\n'
    assert read(names, columns=":name", dtype="string") == ["Al", "", "Bo", "Cy", "42"]
    assert read("no\nyes\nno\n", dtype="bool") == [False, True, False]


@pytest.mark.parametrize(
    ("name", "form", "columns"),
    [
        ("t.json", "[N]", ""),
        ("t.json", '[["text", N]]', ":2"),
        ("t.json", '{"x": [N]}', ""),
        ("t.jsonl", '{"x": N}', ""),
        ("t.csv", "x\nN\n", ""),
    ],
)
def test_a_number_is_rounded_once(read, name, form, columns):
    def number(text, dtype, **options):
        return read(form.replace("N", text), name=name, columns=columns, dtype=dtype, **options)

    assert number("9007199254740993", "int64") == [2**53 + 1]
    assert number("1.8446744073709551615e19", "uint64") == [2**64 - 1]
    # The nearest double is halfway between two floats, and would then go to the lower.
    assert number("1.00000005960464477539062501", "float32") == [1 + 2**-23]
    assert "cannot hold" in number("4503599627370497.5", "int64", fails=True)


def test_json_as_python_writes_it(read):
    assert read(json.dumps([np.inf, -np.inf, 1]), name="t.json") == [np.inf, -np.inf, 1]
    assert "'x' twice" in read('{"x": [1], "x": [2]}', name="t.json", fails=True)
    assert "2 columns" in read('[{"x": 1}, {"x": 2, "y": 3}]', name="t.json", fails=True)
    assert "nests" in read("[" * 100_000, name="t.json", fails=True)


def test_every_numeric_flag_refuses_a_comma(cli):
    commands = re.findall(r"^  (\w+) ", cli("--help"), re.MULTILINE)
    flags = [
        (command, flag)
        for command in commands
        for flag in re.findall(r"(--\w+) (?:FLOAT|U?INT)", cli(command, "--help"))
    ]
    assert len(flags) > 40
    for command, flag in flags:
        needed = {
            "train": ["--data", "x"],
            "finetune": ["--data", "x", "--model", "m", "--missing", "fill"],
            **dict.fromkeys(["load", "export", "freeze", "formula", "publish"], ["x"]),
            "save": ["x", "--session", "s"],
            **dict.fromkeys(["predict", "profile", "bench"], ["--served", "m"]),
        }.get(command, [])
        partner = {"--decay_rate": ["--decay_steps=1"], "--decay_steps": ["--decay_rate=1"]}
        needed += partner.get(flag, [])
        assert f"{flag}: '1,5' has a comma" in cli(command, *needed, flag, "1,5", fails=True)


def test_numbers_in_flags_are_decimal(cli, root):
    line = ["--graph", root / "examples/line.json", "--data", root / "examples/line.csv"]
    for text, steps in [("010", 10), ("2e1", 20), ("1_0", 10)]:
        assert json.loads(cli("--json", "train", *line, "--steps", text))["steps"] == steps
    for text in ["", "nan", "true", "1 2"]:
        assert "not a finite number" in cli("train", *line, "--learning_rate", text, fails=True)
