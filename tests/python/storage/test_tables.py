"""Lookup tables in checkpoints, exports and snapshots."""

import numpy as np
import pytest
from servers import refused

import tensorweir as tw
from tensorweir import ops

KEYS = {"key": [1, 2, 3]}
KINDS = ["mutable", "named", "filled", "rows", "in a function", "named in a function"]


def build(session, kind, first=None):
    """A model `found` over a table of that kind. With `first`, key 2 is given that value.

    Returns a function that gives it another.
    """
    key = ops.placeholder("int64", shape=[None], name="key")
    new_keys = ops.placeholder_with_default(tw.constant([], "int64"), shape=[None], name="new_keys")
    new_values = ops.placeholder_with_default(
        tw.constant([], "float32"), shape=[None], name="new_values"
    )
    shared_name = "ids" if kind.startswith("named") else ""
    if kind == "filled":
        table = ops.hash_table_v2("int64", "float32", name="table")
        write = ops.initialize_table_v2(table, new_keys, new_values)
    elif kind == "rows":
        table = ops.mutable_hash_table_of_tensors_v2("int64", "float32", value_shape=[1])
        write = ops.lookup_table_insert_v2(table, new_keys, new_values[:, None])
    else:
        table = ops.mutable_hash_table_v2("int64", "float32", shared_name=shared_name, name="table")
        write = ops.lookup_table_insert_v2(table, new_keys, new_values)
    fallback = np.float32([-1] if kind == "rows" else -1)
    if kind == "in a function":  # Only the function can reach its copy of the table.
        with tw.control_dependencies([write]):
            found = ops.lookup_table_find_v2(table, key, fallback)
        inputs = [key, new_keys, new_values]
        write = found = session.make_function("f", inputs, found)(*inputs)[0]
    else:
        found = ops.lookup_table_find_v2(table, key, fallback)
    if kind == "named in a function":
        found = session.make_function("f", key, found)(key)[0]
    ops.mul(ops.reshape(found, [-1]), tw.Variable(2.0, name="scale"), name="found")
    session.initialize()

    def put(value):
        session.run(write, {key: [], new_keys: [2], new_values: [value]})

    if first is not None:
        put(first)
    return put


def value_in(session):
    low, value, high = session.run("found", KEYS) / 2
    assert (low, high) == (-1, -1)
    return value


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("format", ["bundle", "safetensors", "tensor_stream"])
def test_a_checkpoint_keeps_a_table(session, folder, kind, format):
    build(session, kind, 7)
    path = session.save(f"{folder.name}/c.{format}", format=format)
    with tw.Graph().as_default(), tw.Session(session.target) as other:
        build(other, kind, None if kind == "filled" else 5)
        assert other.restore(path).unused_keys == []
        assert value_in(other) == 7


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("name", ["model", "frozen", "frozen.pb", "frozen.pbtxt", "frozen.json"])
def test_an_export_keeps_a_table(session, tmp_path, kind, name):
    build(session, kind, 7)
    session.export(tmp_path / name, "found", freeze=name != "model")
    with tw.Session.load(tmp_path / name, session.target) as loaded:
        assert (value_in(loaded), value_in(loaded), loaded.describe().warnings) == (7, 7, [])
        loaded.export(tmp_path / "again", "found")
    with tw.Session.load(tmp_path / "again", session.target) as loaded:
        assert value_in(loaded) == 7


@pytest.mark.parametrize("kind", KINDS)
def test_a_snapshot_keeps_a_table_as_it_was(session, kind):
    put = build(session, kind, 7)
    session.publish("still", "found", snapshot=True)
    session.publish("live", "found")
    if kind != "filled":
        put(5)
        assert session.predict("live", KEYS)["found"][1] == 10
    assert session.predict("still", KEYS)["found"].tolist() == [-2, 14, -2]


def test_a_frozen_graph_keeps_what_its_runs_insert(session, tmp_path):
    build(session, "in a function", 7)
    session.export(tmp_path / "m.pb", "found", freeze=True)
    with tw.Session.load(tmp_path / "m.pb", session.target) as loaded:
        loaded.run("found", {**KEYS, "new_keys": [3], "new_values": [4]})
        assert loaded.run("found", KEYS).tolist() == [-2, 14, 8]


def test_what_cannot_be_kept_is_refused_by_name(session, folder, tmp_path):
    words = ops.hash_table_v2("string", "int64", name="words")
    found = ops.lookup_table_find_v2(words, ops.placeholder("string", shape=[None]), np.int64(-1))
    for attempt in (
        lambda: session.export(tmp_path / "m", found),
        lambda: session.export(tmp_path / "m.pb", found, freeze=True),
        lambda: session.publish("m", found, snapshot=True),
        lambda: session.save(f"{folder.name}/c", "words"),
    ):
        with refused("FAILED_PRECONDITION", "table 'words'"):
            attempt()
    session.run(ops.initialize_table_v2(words, ["a"], np.int64([1])))
    with refused("INVALID_ARGUMENT", "safetensors cannot hold 'words-keys'"):
        session.save(f"{folder.name}/c.safetensors")

    seen = ops.mutable_hash_table_v2("int32", "int32", name="seen")
    session.run(ops.lookup_table_insert_v2(seen, [1], [1]))
    with refused("INVALID_ARGUMENT", "remove entries from table 'seen'"):
        session.export(tmp_path / "m.pb", ops.lookup_table_remove_v2(seen, [1]), freeze=True)
    assert list(tmp_path.iterdir()) == list(folder.iterdir()) == []


def test_a_table_that_does_not_fit_leaves_everything_alone(session, folder):
    build(session, "filled", 7)
    path = session.save(f"{folder.name}/c")
    with tw.Graph().as_default(), tw.Session(session.target) as other:
        build(other, "filled", 5)
        other.write_variable("scale", 3.0)
        with refused("FAILED_PRECONDITION", "table 'table'.*other entries"):
            other.restore(path)
        assert other.run("found", KEYS)[1] == 15
        other.restore(path, "scale")
        assert value_in(other) == 5
    with tw.Graph().as_default(), tw.Session(session.target) as other:
        ops.mutable_hash_table_v2("int32", "float32", name="table")
        with refused("INVALID_ARGUMENT", "table 'table'.*keys are int32, not int64"):
            other.restore(path)


def test_a_table_that_the_checkpoint_lacks_is_reported(session, folder):
    build(session, "named", 7)
    whole, part = session.save(f"{folder.name}/whole"), session.save(f"{folder.name}/part", "scale")
    assert (session.restore(part).missing, value_in(session)) == (["table"], 7)
    with tw.Graph().as_default(), tw.Session(session.target) as other:
        build(other, "mutable")
        with refused("NOT_FOUND", "lacks the table 'table', and has one under the key 'ids'"):
            other.restore(whole)
        assert other.restore(whole, allow_missing=True).unused_keys == ["ids-keys", "ids-values"]
        other.restore(whole, keys={"table": "ids"})
        assert value_in(other) == 7


def test_tables_alone_are_saved_each_under_a_key_of_its_own(session, folder):
    tables = [
        ops.mutable_hash_table_v2("string", "string", name="t"),
        ops.mutable_hash_table_v2("string", "string", shared_name="t"),
        ops.mutable_hash_table_v2("string", "string", shared_name="t", container="other"),
    ]
    session.run([ops.lookup_table_insert_v2(t, ["k"], [str(i)]) for i, t in enumerate(tables)])
    path = session.save(f"{folder.name}/c")
    session.run([ops.lookup_table_insert_v2(t, ["k", "new"], ["?", "?"]) for t in tables])
    session.restore(path)
    found = session.run([ops.lookup_table_find_v2(t, ["k", "new"], "") for t in tables])
    assert [each.tolist() for each in found] == [[b"0", b""], [b"1", b""], [b"2", b""]]


def test_a_whole_graph_gets_its_tables_from_a_checkpoint(session, tmp_path):
    build(session, "mutable", 7)
    session.export(tmp_path / "g.pb")
    session.export(tmp_path / "c", format="bundle")
    with tw.Session.load(tmp_path / "g.pb", session.target, checkpoint=tmp_path / "c") as loaded:
        assert (value_in(loaded), loaded.describe().warnings) == (7, [])
    with pytest.warns(UserWarning) as caught:
        tw.Session.load(tmp_path / "g.pb", session.target).close()
    assert "table 'table' has no entries" in str(caught[-1].message)


def test_an_init_op_does_not_undo_what_was_inserted_since(target, tmp_path):
    (tmp_path / "m").mkdir()
    (tmp_path / "m/saved_model.pbtxt").write_text("""meta_graphs {
      graph_def {
        node { name: "table" op: "MutableHashTableV2"
               attr { key: "key_dtype" value { type: DT_INT32 } }
               attr { key: "value_dtype" value { type: DT_INT32 } } }
        node { name: "one" op: "Const" attr { key: "value" value { tensor {
               dtype: DT_INT32 tensor_shape { dim { size: 1 } } int_val: 1 } } } }
        node { name: "fill" op: "LookupTableInsertV2" input: ["table", "one", "one"] }
        node { name: "found" op: "LookupTableFindV2" input: ["table", "one", "one"] } }
      collection_def { key: "legacy_init_op" value { node_list { value: "fill" } } }
      signature_def { key: "s" value { outputs { key: "y" value { name: "found:0" } } } } }""")
    with tw.Session.load(tmp_path / "m", target) as session, session.graph.as_default():
        session.run(ops.lookup_table_insert_v2(tw.Tensor(session.graph, "table"), [1], [9]))
        session.export(tmp_path / "again")
    with tw.Session.load(tmp_path / "again", target) as session:
        assert session.run("found").tolist() == [9]


def test_a_variable_that_only_a_function_names_is_kept_too(target, folder, tmp_path):
    handle = """node_def { name: "v" op: "VarHandleOp"
                           attr { key: "dtype" value { type: DT_FLOAT } }
                           attr { key: "shape" value { shape {} } } }"""
    (tmp_path / "g.pbtxt").write_text(f"""
      node {{ name: "x" op: "Placeholder" attr {{ key: "dtype" value {{ type: DT_FLOAT }} }} }}
      node {{ name: "write" op: "put" input: "x" }}
      node {{ name: "y" op: "get" }}
      library {{
        function {{ signature {{ name: "put" input_arg {{ name: "x" type: DT_FLOAT }} }} {handle}
                   node_def {{ name: "a" op: "AssignVariableOp" input: ["v:resource:0", "x"] }} }}
        function {{ signature {{ name: "get" output_arg {{ name: "y" type: DT_FLOAT }} }} {handle}
                   node_def {{ name: "r" op: "ReadVariableOp" input: "v:resource:0"
                              attr {{ key: "dtype" value {{ type: DT_FLOAT }} }} }}
                   ret {{ key: "y" value: "r:value:0" }} }} }}""")
    with tw.Session.load(tmp_path / "g.pbtxt", target) as session:
        session.run(tw.Node(session.graph, "write"), {"x": 7})
        path = session.save(f"{folder.name}/c")
        session.export(tmp_path / "m", "y")
        session.export(tmp_path / "m.pb", "y", freeze=True)
        session.publish("still", "y", snapshot=True)
        session.run(tw.Node(session.graph, "write"), {"x": 5})
        assert session.predict("still", {})["y"] == 7
        session.restore(path)
        assert session.run("y") == 7
    for name in ("m", "m.pb"):
        with tw.Session.load(tmp_path / name, target) as loaded:
            assert loaded.run("y") == 7
