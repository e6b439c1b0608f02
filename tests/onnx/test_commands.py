"""The commands that look at an ONNX file, and those that call a served model."""

import json
from xml.etree import ElementTree

import numpy as np
import onnx
import pytest
from networks import FEEDS, WEIGHTS, X, network, save_apart, scores
from numpy.testing import assert_allclose
from oracle import expected_of, parse

OUTPUT = "onnx::Softmax_9"
MODEL = ["--model=m.onnx", "--feed=input.1=x.npy"]
BRIEF = ["--seconds=0.2", "--warmup_seconds=0", "--json"]


@pytest.fixture(autouse=True)
def files(cli, tmp_path):
    save_apart(network(), tmp_path / "m.onnx")
    np.save("x.npy", X)


@pytest.fixture
def served(load):
    """Serves a model of two inputs and two outputs as "pair"."""
    text = "g (int64[N, T] a, float[N] b) => (sum, same) { c = Cast <to = 1> (a) "
    text += "r = ReduceSum <keepdims = 0> (c, axes) s = Add(r, b) sum = Mul(s, w) same = Abs(a) }"
    session = load(parse(text, axes=np.int64([1]), w=np.float32([1])))
    session.publish("pair", snapshot=True, version=1)
    yield session
    session.unpublish("pair")


def test_inspect_gives_onnxs_names(cli):
    rows = [line.split() for line in cli("inspect", "m.onnx").splitlines()]
    assert rows[0][0] == "ONNX:"
    assert [row[2] for row in rows if row[:1] == ["serving_default"]] == ["input.1", OUTPUT]
    assert ["onnx::MatMul_12", "float32", "[4,", "6]"] in rows
    onnx.save(parse("g (float x) => (y) { a = Odd(x) y = com.microsoft.Odd(a) }"), "odd.onnx")
    assert "Ops that this server lacks: Odd, com.microsoft.Odd\n" in cli("inspect", "odd.onnx")


def test_run_computes_the_outputs_or_any_value(cli):
    found = json.loads(cli("run", *MODEL, "--json"))["outputs"]
    assert list(found) == [OUTPUT]
    assert_allclose(found[OUTPUT]["values"], scores().ravel(), 1e-5, 1e-5)
    cli("run", *MODEL, "--save=/layer/Add_output_0=sum.npy")
    assert_allclose(
        np.load("sum.npy"), X @ WEIGHTS["onnx::MatMul_12"] + WEIGHTS["layer.bias"], 1e-5, 1e-5
    )
    fed = ["--model=m.onnx", "--feed=/layer/Add_output_0=sum.npy"]
    assert "only the inputs and the variables can" in cli("run", *fed, fails=True)


def test_variables_are_set_and_exported(cli):
    cli("vars", "--model=m.onnx", "--session=set", "--set=head.bias=[1, 2, 3]")
    cli("vars", "--session=set", "--save=onnx::MatMul_12=w.npy")
    cli("export", "--session=set", "out.bin", "--format=onnx")
    assert "cannot be frozen" in cli("freeze", "--session=set", "out.onnx", fails=True)
    cli("sessions", "--close=set")
    assert (np.load("w.npy") == WEIGHTS["onnx::MatMul_12"]).all()
    expected = scores(WEIGHTS | {"head.bias": np.float32([1, 2, 3])})
    assert_allclose(expected_of("out.bin", FEEDS)[OUTPUT], expected, 1e-5, 1e-5)


def test_a_run_is_shown_by_module(cli):
    profiled = json.loads(cli("profile", *MODEL, "--json"))["nodes"]
    assert any(node["node"].startswith("layer/MatMul/") for node in profiled)
    assert "'head/Gemm/" in cli("plan", *MODEL)
    assert "layer/Add/" in cli("debug", *MODEL, "--watch=/layer/Add_output_0")
    assert "tanh(" in cli("formula", "--model=m.onnx", "hidden:1")
    assert "Tanh" in cli("graph", "--model=m.onnx", "--downstream_of=onnx::MatMul_12")

    def groups(graph):
        nested = [node for node in graph.findall("{*}node") if node.find("{*}graph") is not None]
        return {node.find("{*}data").text: groups(node.find("{*}graph")) for node in nested}

    drawn = ElementTree.fromstring(cli("draw", "--model=m.onnx", "--graphml"))
    assert groups(drawn.find("{*}graph"))["layer"] == {"MatMul": {}, "Add": {}, "act": {"Tanh": {}}}


def test_bench_makes_up_inputs_of_free_sizes(cli, served):
    for what in ["--model=m.onnx"], ["--served=pair", "--rows=2", "--length=3"]:
        figures = json.loads(cli("bench", *what, *BRIEF))
        assert figures["failures"] == 0 < figures["requests"]
    assert "pass --length" in cli("bench", "--served=pair", fails=True)


def test_predict_types_its_inputs_by_the_signature(cli, served, tmp_path):
    predict = ["predict", "--served=pair", "--json"]
    feeds = ["--feed", f"a=[[1, 2], [0, {2**53 + 1}]]", "--feed=b=[1, 0]"]
    found = json.loads(cli(*predict, *feeds))["outputs"]
    assert found["sum"]["values"][0] == 4
    assert list(map(int, found["same"]["ints"])) == [1, 2, 0, 2**53 + 1]
    (tmp_path / "rows.csv").write_text("B,a\n0.5,3\n1.5,4\n")
    assert list(json.loads(cli(*predict, "--feed=rows.csv", "same"))["outputs"]) == ["same"]
    assert cli(*predict[:2], "--feed=rows.csv", "--save=sum=sum.npy", "--version=1") == ""
    assert np.load("sum.npy").tolist() == [3.5, 5.5]


def test_predict_says_what_is_wrong(cli, served):
    predict, feeds = ["predict", "--served=pair"], ["--feed=a=[[1]]", "--feed=b=1"]
    for flags, message in [
        (["predict", "--served=absent"], "no model 'absent'"),
        ([*predict, "--feed=c=1"], "no input 'c'; it has a, b"),
        ([*predict, "--feed=a=[[1.5]]"], "for 'a'"),
        ([*predict, "--feed=a=[[1]]"], "'b'"),
        ([*predict, *feeds, "other"], "'other'"),
        ([*predict, *feeds, "--signature=other"], "one of serving_default"),
        ([*predict, *feeds, "--version=7"], "version 7"),
        ([*predict, *feeds, "--label=canary"], "'canary'"),
    ]:
        assert message in cli(*flags, fails=True)


def test_a_served_model_is_profiled(cli, served):
    from_shell = json.loads(cli("profile", "--served=pair", "--feed=a=[[1, 2]]", "--json"))
    from_python = served.profile_served("pair", {"a": [[1, 2]], "b": [0]}, chrome_trace=True)
    assert {node["node"] for node in from_shell["nodes"]} == {n.node for n in from_python.nodes}
    assert from_python.nodes
    assert json.loads(from_python.chrome_trace)
