"""Errors and profiles give the line of the program that made a node."""

import json
import pickle

import numpy as np
import pytest

import tensorweir as tw
from tensorweir import ops


def error_of(call, *args):
    with pytest.raises(tw.Error) as caught:
        call(*args)
    return caught.value


def test_a_refused_node_has_its_line(session):
    a, b = tw.constant([[1.0, 2.0]]), tw.constant([[1.0, 2.0]])
    with tw.name_scope("it's"):
        product = a @ b
    error = error_of(session.run, product + 1)
    assert (error.source.file, error.source.code) == (__file__, "product = a @ b")
    assert str(error).endswith(f"made at {__file__}:{error.source.line}\n    product = a @ b")
    assert __file__ not in error.message
    assert pickle.loads(pickle.dumps(error)).source == error.source


def test_a_node_that_fails_as_it_runs_has_its_line(session):
    i = ops.placeholder("int32", shape=[])

    def pick():
        return ops.gather_v2([1, 2], i, 0)

    picked = tw.cond(i > 0, pick, lambda: i)
    (streamed,) = session.run_stream(picked, [{i: 9}])
    for error in error_of(session.run, picked, {i: 9}), streamed:
        assert error.source.code == "return ops.gather_v2([1, 2], i, 0)"


def test_a_part_of_a_variable_has_the_variables_line(session):
    w = tw.Variable(1.0)
    assert error_of(session.run, w).source.code == "w = tw.Variable(1.0)"
    assert session.graph.source_of(w.initializer) == session.graph.source_of(w)


def test_an_error_about_no_node_of_this_program_has_no_line(session, target):
    assert error_of(session.run, "absent").source is None
    ops.placeholder("float32", name="x")
    session.sync()
    with tw.Session(target, tw.Graph(), name=session.name, attach=True) as guest:
        error = error_of(guest.run, "x")
    assert error.source is None and "made at" not in str(error)


def test_a_profile_has_the_lines_of_ops_and_of_their_gradients(session):
    x = ops.placeholder("float32", shape=[None, 64])
    w = tw.Variable("glorot_normal", [64, 64])
    y = ops.mat_mul(x, w, name="layer")
    step = session.minimize(ops.mean(y * y, [0, 1]), tw.Adam())
    session.initialize()
    profile = session.profile(step, {x: np.ones((8, 64))}, chrome_trace=True)
    layer = session.graph.source_of(y)
    assert layer.code == 'y = ops.mat_mul(x, w, name="layer")'
    assert [node.source for node in profile.nodes if node.op == "MatMul"] == [str(layer)] * 2
    assert all(node.source.startswith(f"{__file__}:") for node in profile.nodes)
    events = json.loads(profile.chrome_trace)["traceEvents"]
    assert {e["args"]["source"] for e in events if e["name"] == "layer"} == {str(layer)}
    assert "tw.Adam()" in session.graph.source_of(step).code


def test_the_server_is_not_told_the_programs_paths(session):
    tw.constant(1) + 1
    assert b"test_sources" not in session.get_graph().SerializeToString()
