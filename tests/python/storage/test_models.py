"""Load, Inspect and Export, and the ops that models bring with them."""

import json
import struct

import numpy as np
import pytest
from numpy.testing import assert_allclose
from servers import attach

import tensorweir as tw
from tensorweir import ops

ROWS = np.random.default_rng(1).random((5, 3), "float32")


@pytest.fixture
def trained(session):
    """A layer after one step, and what it then gives for ROWS."""
    x = ops.placeholder("float32", shape=[None, 3], name="x")
    y = ops.tanh(x @ tw.Variable("glorot_uniform", [3, 2], name="w"), name="y")
    step = session.minimize(ops.mean(y, [0, 1]), tw.Adam(0.1))
    session.initialize()
    session.run(step, {x: ROWS})
    return session.run(y, {x: ROWS})


@pytest.mark.parametrize("name", ["model", "model.pb", "model.pbtxt", "model.json"])
def test_a_frozen_model_gives_the_same(session, trained, tmp_path, name):
    session.export(tmp_path / name, "y", freeze=True)
    with tw.Session.load(tmp_path / name, session.target) as loaded:
        assert (loaded.describe().node_count, loaded.describe().variables) == (5, [])
        assert_allclose(loaded.run("y", {"x": ROWS}), trained, 1e-6)


def test_a_saved_model_keeps_its_variables_and_signatures(session, trained, folder):
    signatures = {"predict": ({"rows": "x"}, {"scores": "y"})}
    session.export(f"{folder.name}/3", "w", on_server=True)
    session.export(f"{folder.name}/12", signatures=signatures, tags=["serve", "x"], on_server=True)
    with tw.Session.load(folder.name, session.target, on_server=True) as loaded:
        info = loaded.describe()
        scores = info.signatures["predict"].outputs["scores"]
        assert (scores.name, [dim.size for dim in scores.shape.dim]) == ("y:0", [-1, 2])
        assert (info.tags, [v.name for v in info.variables]) == (["serve", "x"], ["w"])
        assert_allclose(loaded.run("y", {"x": ROWS}), trained, 1e-6)
    with pytest.raises(tw.Error, match="no graph with the tags 'train'"):
        session.inspect(folder, tags=["train"])
    (folder / "12/variables/variables.index").unlink()
    with pytest.raises(tw.Error, match="has variables, but no file"):
        tw.Session.load(folder, session.target)


def test_a_whole_graph_and_its_checkpoint_train_on(session, trained, tmp_path):
    session.export(tmp_path / "graph.pb")
    session.export(tmp_path / "weights", format="bundle")
    with tw.Session.load(
        tmp_path / "graph.pb", session.target, checkpoint=tmp_path / "weights"
    ) as copy:
        results = []
        for each in (session, copy):
            each.run(tw.Node(each.graph, "train/step"), {"x": ROWS})
            results.append(each.run("y", {"x": ROWS}))
    assert_allclose(*results, 1e-6)
    assert not np.allclose(results[0], trained)


def test_inputs_cut_the_graph(session, tmp_path):
    hidden = ops.identity(ops.placeholder("float32", shape=[2], name="raw") * 2, name="hidden")
    ops.neg(hidden, name="out")
    session.export(tmp_path / "tail.pb", "out", inputs="hidden")
    assert [p.name for p in session.inspect(tmp_path / "tail.pb").placeholders] == ["hidden"]


def test_freezing_follows_handles_into_loops_and_branches(session, tmp_path):
    table = tw.Variable([[1.0], [2.0], [3.0]])
    n = ops.placeholder("int32", shape=[], name="n")

    def body(i, total):
        row = ops.resource_gather(table.handle, i, dtype="float32")
        return i + 1, total + tw.cond(i > 0, lambda: row, lambda: -table.read()[0])

    _, total = tw.while_loop(lambda i, _: i < n, body, [0, tw.constant([0.0])])
    ops.identity(total, name="total")
    session.initialize()
    session.export(tmp_path / "loop.pb", "total", freeze=True)
    with tw.Session.load(tmp_path / "loop.pb", session.target) as loaded:
        assert not loaded.describe().variables
        assert loaded.run("total", {"n": 3}) == [-1 + 2 + 3]


def test_what_writes_a_variable_is_not_frozen(session, trained, tmp_path):
    with pytest.raises(tw.Error, match="changes a variable, so it cannot be frozen"):
        session.export(tmp_path / "step.pb", "train/step", freeze=True)
    assert not list(tmp_path.iterdir())


def test_weights_alone_open_as_variables(target, tmp_path):
    header = json.dumps(
        {
            "__metadata__": {"a": "b"},
            "l:0.w": {"dtype": "I16", "shape": [2], "data_offsets": [0, 4]},
        }
    ).encode()
    (tmp_path / "w.safetensors").write_bytes(struct.pack("<Q", len(header)) + header + b"\1\0\2\0")
    with tw.Session.load(tmp_path / "w.safetensors", target) as session:
        assert session.read_variable("l:0.w").tolist() == [1, 2]


GRAPH = """# A title
node { name: "x" op: "Const" attr { key: "value" value { tensor { dtype: DT_INT32 int_val: 4 } } } }
node { name: "y" op: "%s" input: "x" }
"""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_text_as_editors_save_it(target, tmp_path, encoding, newline):
    (tmp_path / "g.txt").write_text(GRAPH % "Neg", encoding, newline=newline)
    with tw.Session.load(tmp_path / "g.txt", target) as session:
        assert session.run("y") == -4


def test_an_op_that_is_lacking_is_named(session, tmp_path):
    (tmp_path / "g.pbtxt").write_text(GRAPH % "Teleport")
    assert session.inspect(tmp_path / "g.pbtxt").missing_ops == ["Teleport"]
    with pytest.raises(tw.Error, match="UNIMPLEMENTED: 'g.pbtxt': the model needs 'Teleport'"):
        tw.Session.load(tmp_path / "g.pbtxt", session.target)
    with tw.Session.load(tmp_path / "g.pbtxt", session.target, allow_unknown_ops=True) as loaded:
        assert loaded.run("x") == 4


def test_a_type_that_is_lacking_is_named_and_not_its_ops(session, tmp_path):
    (tmp_path / "g.pbtxt").write_text(
        'node { name: "z" op: "Placeholder" attr { key: "dtype" value { type: DT_QINT8 } } }'
        'node { name: "y" op: "Dequantize" input: "z" }'
    )
    with pytest.raises(tw.Error, match="the model needs 'Dequantize': .*'dtype' is DataType 11"):
        tw.Session.load(tmp_path / "g.pbtxt", session.target)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "it is empty"),
        (b'node { name: "x"\n  colour: 1 }', "line 2"),
        (b'{"node": [', "not the JSON of a GraphDef"),
        (b"\x0a\x40\x0a\x01x\x12", "cut short"),
        ("node {}".encode("utf-16"), "UTF-16"),
    ],
)
def test_a_bad_file_is_refused_with_its_name_and_the_cause(target, tmp_path, content, cause):
    (tmp_path / "bad").write_bytes(content)
    with pytest.raises(tw.Error, match=f"DATA_LOSS: file 'bad': .*{cause}"):
        tw.Session.load(tmp_path / "bad", target)


def test_slices_that_are_saved_apart_are_read_in_any_other_cut(session, folder):
    whole = np.arange(400, dtype="int32").reshape(100, 4)
    parts = [f"{folder.name}/temporary/{i}" for i in range(2)]
    session.run_op("SaveV2", parts[0], ["m"], ["100 4 0,70:-"], whole[:70])
    session.run_op("SaveV2", parts[1], ["m", "s"], ["100 4 70,30:-", ""], whole[70:], "text")
    session.run_op("MergeV2Checkpoints", parts, f"{folder.name}/all")
    assert not (folder / "temporary").exists()

    def restore(key, cut, dtype):
        return session.run_op(
            "RestoreV2", f"{folder.name}/all", [key], [cut], dtypes=[tw.DType[dtype]]
        )[0]

    assert restore("m", "", "int32").tolist() == whole.tolist()
    assert restore("m", "100 4 68,4:1,2", "int32").tolist() == whole[68:72, 1:3].tolist()
    assert restore("s", "", "string") == b"text"
    with pytest.raises(tw.Error, match="outside dimension 0"):
        restore("m", "100 4 99,2:-", "int32")


@pytest.mark.parametrize("text", ["cat\ndog\n", "\ufeffcat\r\ndog", "cat\ndog\n\n"])
def test_a_table_from_a_file(session, folder, text):
    (folder / "words").write_bytes(text.encode())
    table = ops.hash_table_v2(key_dtype="string", value_dtype="int64")
    found = ops.lookup_table_find_v2(table, ["dog", "eel", "cat"], np.int64(-1))
    with pytest.raises(tw.Error, match="not initialized"):
        session.run(found)
    fill = ops.initialize_table_from_text_file_v2(
        table, f"{folder.name}/words", key_index=-2, value_index=-1
    )
    session.run(fill)
    assert session.run(found).tolist() == [1, -1, 0]


def test_a_mutable_table(session):
    table = ops.mutable_hash_table_of_tensors_v2(
        key_dtype="int32", value_dtype="float32", value_shape=[2]
    )
    session.run(ops.lookup_table_insert_v2(table, [1, 2, 1], [[0.0, 0], [3, 4], [5, 6]]))
    session.run(ops.lookup_table_remove_v2(table, [2, 7]))
    assert session.run(ops.lookup_table_size_v2(table)) == 1
    assert session.run(ops.lookup_table_find_v2(table, [2, 1], [-1.0, -2])).tolist() == [
        [-1, -2],
        [5, 6],
    ]


def example(**features):
    """A serialized Example of lists of small integers."""

    def field(number, data):
        return bytes([number << 3 | 2, len(data)]) + data

    entries = (
        field(1, key.encode()) + field(2, field(3, field(1, bytes(ints))))
        for key, ints in features.items()
    )
    return field(1, b"".join(field(1, entry) for entry in entries))


def test_examples_become_dense_sparse_and_ragged(session):
    def parse(examples, default):
        int64 = [tw.DType.int64]
        return session.run_op(
            "ParseExampleV2", examples, [""], ["s"], ["d"], ["s"], np.int64(default), num_sparse=1,
            sparse_types=int64, ragged_value_types=int64, ragged_split_types=int64,
            dense_shapes=tw.attr("list(shape)", [[2]]),
        )  # fmt: skip

    examples = [example(d=[1, 2], s=[7]), example(), example(s=[8, 9])]
    indices, values, shape, dense, ragged, splits = parse(examples, [5, 5])
    assert dense.tolist() == [[1, 2], [5, 5], [5, 5]]
    assert (ragged.tolist(), splits.tolist()) == ([7, 8, 9], [0, 1, 1, 3])
    (filled,) = session.run_op("SparseToDense", indices, shape, values, np.int64(0))
    assert filled.tolist() == [[7, 0], [0, 0], [8, 9]]
    with pytest.raises(tw.Error, match="example 1 lacks the feature 'd'"):
        parse(examples, [])
    with pytest.raises(tw.Error, match="has 3 values, but needs 2"):
        parse([example(d=[1, 2, 3])], [])


def test_the_commands(cli, session, trained, folder, tmp_path):
    here = ["--session", session.name]
    assert "as " + folder.name + "/m-7" in cli("save", *here, f"{folder.name}/m", "--step", "7")
    assert f"from {folder.name}/m-7" in cli("restore", *here, folder.name)
    cli("export", *here, "out/model", "--input", "rows=x", "--output", "scores=y")
    assert "serving_default  output  scores  y:0" in cli("inspect", "out/model")
    cli("freeze", "--model", "out/model", "frozen.pb")
    cli("load", "--session", "frozen", "frozen.pb")
    np.save(tmp_path / "rows.npy", ROWS)
    cli("run", "--session", "frozen", "--feed", "x=rows.npy", "--save", "y=y.npy")
    cli("sessions", "--close", "frozen")
    assert_allclose(np.load(tmp_path / "y.npy"), trained, 1e-6)
    assert "nowhere.pb" in cli("load", "nowhere.pb", fails=True)


@pytest.mark.parametrize(
    "nodes",
    [
        'node { name: "bad" op: "MatrixDiag" input: "x" }',
        'node { name: "bad" op: "NthElement" input: ["x", "x"] }',
        'node { name: "bad" op: "Identity" input: "table" attr { key: "T" value { type: 7 } } }',
    ],
)
def test_an_old_op_that_cannot_run_fails_only_its_own_runs(restart, tmp_path, nodes):
    (tmp_path / "g.pbtxt").write_text(
        """node { name: "x" op: "Const" attr { key: "dtype" value { type: DT_INT32 } }
                  attr { key: "value" value { tensor { dtype: DT_INT32 int_val: 4 } } } }
           node { name: "table" op: "HashTable" attr { key: "key_dtype" value { type: DT_INT64 } }
                  attr { key: "value_dtype" value { type: DT_INT64 } } }"""
        + nodes
    )
    options = {"name": "s", "durable": True, "allow_unknown_ops": True}
    tw.Session.load(tmp_path / "g.pbtxt", restart(), **options)
    session = attach(restart(), "s")
    assert session.run("x") == 4
    with pytest.raises(tw.Error, match="INVALID_ARGUMENT"):
        session.run("bad")
