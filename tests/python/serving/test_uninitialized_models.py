"""A model whose signature reads a variable or a table that has no value never goes live."""

import shutil

import numpy as np
import pytest
from servers import export_scale, refused, until

import tensorweir as tw
from tensorweir import ops

MODEL = """
saved_model_schema_version: 1
meta_graphs {
  meta_info_def { tags: "serve" }
  graph_def { %s }
  signature_def { key: "serving_default" value {
    inputs { key: "x" value { name: "x:0" dtype: DT_FLOAT } }
    outputs { key: "y" value { name: "y:0" dtype: DT_FLOAT } }
  } }
}
"""


def read_variable(session, x):
    return x * tw.Variable(2.0, name="lost")


def read_in_function(session, x):
    handle = ops.var_handle_op("float32", shared_name="lost", name="lost")
    scale = session.make_function("scale", [x, handle], [x * ops.read_variable_op(handle)])
    return scale(x, handle)[0]


def read_table(session, x):
    table = ops.hash_table_v2("int64", "float32", shared_name="lost", name="lost")
    return ops.lookup_table_find_v2(table, ops.cast(x, "int64"), np.float32(0))


def assign_and_read(session, x):
    v = tw.Variable(0.0)
    with tw.control_dependencies([v.assign(3.0)]):
        return x * v.read()


def write_model(session, body, folder):
    ops.identity(body(session, ops.placeholder("float32", name="x")), name="y")
    folder.mkdir()
    (folder / "saved_model.pbtxt").write_text(MODEL % session.get_graph())


@pytest.mark.parametrize("body", [read_variable, read_in_function, read_table])
def test_the_working_version_stays(serve, session, target, tmp_path, body):
    write_model(session, body, tmp_path / "next")
    with pytest.warns(UserWarning, match="'serving_default'.*'lost'"):
        tw.Session.load(tmp_path / "next", target).close()

    export_scale(target, tmp_path / "m/1", 5)
    server = serve("--model_name=m", f"--model_base_path={tmp_path / 'm'}")
    shutil.move(tmp_path / "next", tmp_path / "m/2")
    until(lambda: "'lost'" in server.http("/v1/models/m")[1])
    assert server.rest("m:predict", {"instances": [1]}) == {"predictions": [5]}


@pytest.mark.parametrize("body", [read_variable, read_in_function, read_table])
def test_it_cannot_be_published(session, body):
    y = body(session, ops.placeholder("float32", name="x"))
    with refused("FAILED_PRECONDITION", "'lost'"):
        session.publish("unready", y)


def test_a_signature_may_set_its_own_variable(serve, session, tmp_path):
    (tmp_path / "m").mkdir()
    write_model(session, assign_and_read, tmp_path / "m/1")
    server = serve("--model_name=m", f"--model_base_path={tmp_path / 'm'}")
    assert server.rest("m:predict", {"instances": [2]}) == {"predictions": [6]}
