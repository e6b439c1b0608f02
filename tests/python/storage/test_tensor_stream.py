"""The graphs and checkpoints of the Ruby gem tensor_stream, written out here as it spells them."""

import base64
import json
import zlib

import numpy as np
import pytest
from numpy.testing import assert_allclose

import tensorweir as tw


class GemGraph:
    """`g.add(a, b, key=value)` lists a node of the op `add`, and returns its name."""

    def __init__(self):
        self.text = "---\n"
        self.count = 0

    def __getattr__(self, op):
        def add(*inputs, name=None, dtype="float32", **attrs):
            inputs = [each if isinstance(each, str) else self.constant(each) for each in inputs]
            self.count += 1
            name = name or f"{op}_{self.count}"
            self.text += f"- :op: {op}\n  :name: {json.dumps(name)}\n  :data_type: :{dtype}\n"
            self.text += f"  :inputs: {json.dumps(inputs)}\n  :attrs:{'' if attrs else ' {}'}\n"
            self.text += "".join(f"    :{key}: {json.dumps(v)}\n" for key, v in attrs.items())
            return name

        return add

    def constant(self, value):
        dtype = {"f": "float32", "i": "int32", "b": "boolean"}[np.array(value).dtype.kind]
        return self.const(dtype=dtype, value=value, shape=np.shape(value))

    def variable(self, var_name, first, **options):
        first = first if isinstance(first, str) else self.constant(first)
        node = self.variable_v2(var_name=var_name, **options)
        self.assign(self.assign(first, var_name=var_name), var_name=var_name)
        return node


@pytest.fixture
def g():
    return GemGraph()


@pytest.fixture
def load(g, target, tmp_path):
    opened = []

    def load(text=None, **options):
        (tmp_path / "model.yaml").write_text(text or g.text)
        opened.append(tw.Session.load(tmp_path / "model.yaml", target, **options))
        return opened[-1]

    yield load
    for session in opened:
        session.close()


M = [[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]]


@pytest.mark.parametrize(
    ("op", "inputs", "attrs", "expected"),
    [
        ("div", [[-7, 7], 2], {}, [-4, 3]),
        ("mod", [[-7, 7], 3], {}, [2, 1]),
        ("mul", [[0.5], 3], {}, [1.5]),
        ("max", [[-1.0, 2.0], 0], {}, [0, 2]),
        ("round", [[2.5, -0.5, 0.49999997]], {}, [3, -1, 0]),
        ("mean", [[-1, -2], 0], {}, -2),
        ("sum", [M], {}, 21),
        ("argmax", [M, 1], {}, [2, 2]),
        ("cumprod", [[2, 3, 4]], {"exclusive": True}, [1, 2, 6]),
        ("transpose", [M], {}, np.transpose(M)),
        ("mat_mul", [[M], [M]], {"transpose_b": True}, [[[14, 32], [32, 77]]]),
        ("concat", [0, [1], [2, 3]], {}, [1, 2, 3]),
        ("slice", [M, [0, 1]], {"size": [1, -1]}, [[2, 3]]),
        ("strided_slice", [M, [0, 1], [-1, -1], [1, 1]], {}, [[2, 3], [5, 6]]),
        ("strided_slice", [[1, 2, 3], [-1], [-3], [-1]], {}, [3, 2]),
        ("strided_slice", [M, [1, 2], [0, 0], [-1, -2]], {}, [[6, 4], [3, 1]]),
        ("strided_slice", [[1, 2, 3], [0], [-5], [1]], {}, []),
        ("strided_slice_grad", [[3], [2], [1], [-1], [7.0, 8.0]], {}, [0, 8, 7]),
        ("shape", [M], {"out_type": "float32"}, [2, 3]),
        ("truncate", [M, [1, 2]], {}, [[1, 2]]),
        ("where", [[True, False], M, np.negative(M).tolist()], {}, [[1, 2, 3], [-4, -5, -6]]),
        ("index", [M, 1], {}, M[1]),
        ("gather_grad", [[1.0, 2.0], [2, 2], [3]], {}, [0, 0, 3]),
        ("pad", [[1, 2, 3], [[1, 0]]], {"mode": "REFLECT"}, [2, 1, 2, 3]),
        ("range", [3, 0, 1], {}, [0, 1, 2]),
        ("eye", [1, 2], {}, [[1, 0]]),
        ("ones", [2], {}, [1, 1]),
        ("flow_dynamic_stitch", [[1], [0], [5.0], [6.0]], {"n": 2}, [6, 5]),
        ("tanh_grad", [0.5], {}, 1 - np.tanh(0.5) ** 2),
        ("sigmoid_grad", [0.0, 2.0], {}, 0.5),
        ("softmax_grad", [[0.0, 0.0], [1.0, 0.0]], {}, [0.25, -0.25]),
        ("case_grad", [-1, [False], [1.0], [2.0]], {}, [2]),
        ("case_grad", [0, [False], [1.0], [2.0]], {}, [0]),
    ],
)
def test_an_op_means_what_it_does_in_the_gem(g, load, op, inputs, attrs, expected):
    node = getattr(g, op)(*inputs, **attrs)
    result = load().run(node)
    assert result.shape == np.shape(expected)
    assert_allclose(result, expected, 1e-6)


def test_nodes_keep_names_that_a_graph_def_cannot_have(g, load):
    parts = g.split(g.placeholder(name="is_zero?", shape=[None]), 2, 0, name="split")
    g.index(parts, 0, name="split/index:1")
    g.index(parts, 1, name="split/index_1")
    session = load()
    assert session.run(["split/index:1", "split/index_1"], {"is_zero?": [3, 4]}) == [3, 4]
    assert session.run("split:1", {"split/index:1": [9], "is_zero?": [3, 4]}) == 4


def test_a_run_sees_each_variable_from_before_its_updates(g, load):
    a, b = g.variable("a", 1.0), g.variable("b", 2.0)
    swap = g.flow_group(g.assign(b, var_name="a"), g.assign(a, var_name="b"), name="/flow_group")
    bumped = g.assign_add(10, var_name="a")
    session = load()
    session.run(tw.Node(session.graph, swap))
    assert session.run([a, bumped, "b"]) == [2, 12, 1]


def test_only_the_branch_that_is_taken_runs(g, load):
    g.variable("hits", 0.0)
    flags = g.placeholder(dtype="boolean", shape=[2])
    impossible = g.reshape([1.0, 2.0], [3])
    chosen = g.case(flags, -1.0, g.assign_add(1.0, var_name="hits"), impossible, exclusive=True)
    session = load()
    assert [session.run(chosen, {flags: [hit, False]}) for hit in (False, True, True)] == [-1, 1, 2]
    with pytest.raises(tw.Error, match="more than one predicate"):
        session.run(chosen, {flags: [True, True]})


def test_a_branch_that_is_not_taken_never_writes(g, load):
    g.variable("hits", 0.0)
    bump = g.assign_add(1.0, var_name="hits")
    g.negate(bump)
    chosen = g.case([False], -1.0, bump)
    session = load()
    with pytest.raises(tw.Error, match="an assignment that other nodes need too"):
        session.run(chosen)
    assert session.run("hits") == 0


def test_a_slot_has_the_type_and_shape_of_its_variable(g, load):
    w = g.variable("w", [1.0, 2.0], dtype="float64")
    slot = g.variable("w/momentum", g.zeros())
    step = g.apply_momentum(w, slot, 0.5, [1.0, 1.0], 0.9)
    session = load()
    assert session.run(step).tolist() == [0.5, 1.5]
    assert session.read_variable("w/momentum").dtype == "float64"


@pytest.mark.parametrize("has_shape", [False, True])
def test_a_slot_may_start_from_a_fill(g, load, has_shape):
    w = g.variable("w", [1.0, 2.0])
    first = g.fill(g.shape(w), 9.0) if has_shape else g.fill(9.0)
    step = g.apply_adagrad(w, g.variable("w/Adagrad", first), 1.0, [4.0, 0.0])
    assert_allclose(load().run(step), [1 - 4 / 5, 2], 1e-6)


def test_a_split_by_computed_sizes_as_in_the_gradient_of_a_concat(g, load):
    axis = g.mod(-1, 2, dtype="int32")
    shapes = g.stack([2, 1], [2, 2], axis=1)
    sizes = g.squeeze(g.slice(shapes, g.stack(axis, 0), size=[1, -1]), axis=[])
    parts = g.split(M, sizes, axis)
    pieces = [g.index(parts, i) for i in (0, 1)]
    assert [piece.tolist() for piece in load().run(pieces)] == [[[1], [4]], [[2, 3], [5, 6]]]


@pytest.mark.parametrize("shape", [[3], [2, 3], [2, 1, 3]])
def test_cross_entropy_takes_any_rank(g, load, shape):
    logits = np.resize(M, shape) * np.resize([1, -1], shape)
    labels = np.resize([0.25, 0, 0.75], shape)
    both = g.softmax_cross_entropy_with_logits_v2(g.placeholder(name="x"), labels.tolist())
    fetches = [g.index(both, 0), g.index(both, 1)]
    loss, backprop = load().run(fetches, {"x": logits})
    softmax = np.exp(logits) / np.exp(logits).sum(-1, keepdims=True)
    assert loss.shape == tuple(shape[:-1])
    assert_allclose(loss, -(labels * np.log(softmax)).sum(-1), 1e-5)
    assert_allclose(backprop, softmax - labels, atol=1e-6)


def test_a_type_that_an_op_lacks_gives_a_warning(g, load):
    g.tanh(g.negate(g.const(dtype="string", value="text", shape=[]), name="odd"))
    (warning,) = load().describe().warnings
    assert "odd" in warning


def test_a_node_that_cannot_be_translated_fails_alone(g, load):
    bad, good = g.negate(g.sec(1.0, name="odd")), g.negate(1.0)
    session = load()
    assert len(session.describe().warnings) == 1
    assert session.run(good) == -1
    with pytest.raises(tw.Error, match="'odd'.*has no op 'sec'"):
        session.run(bad)


def packed(values, compress):
    data = np.asarray(values, "float32").tobytes()
    text = base64.b64encode(zlib.compress(data) if compress else data).decode()
    return f"---\nvariables:\n  w:\n    shape:\n    - 2\n    data: {text}\nglobal_step: 3\n"


@pytest.mark.parametrize(
    "text",
    [
        '{"variables":{"w":[1.5,-2.0]},"graph":{},"global_step":3}',
        packed([1.5, -2], compress=False),
        packed([1.5, -2], compress=True),
        "\ufeff" + packed([1.5, -2], compress=True).replace("\n", "\r\n"),
    ],
)
def test_each_kind_of_checkpoint(g, load, tmp_path, text):
    g.variable("w", g.glorot_uniform())
    g.variable("other", 7.0)
    (tmp_path / "model.ckpt").write_bytes(text.encode())
    session = load(checkpoint=tmp_path / "model.ckpt")
    assert (session.run("w").tolist(), session.run("other")) == ([1.5, -2], 7)
    session.initialize("w")
    assert 0 < np.abs(session.run("w")).max() <= np.sqrt(6 / 3)


def test_a_stream_may_not_hold_more_than_its_shape(g, load, tmp_path):
    g.variable("w", [0.0, 0.0])
    (tmp_path / "bomb").write_text(packed(np.zeros(10_000_000), compress=True))
    with pytest.raises(tw.Error, match="bomb': 'w': .*holds more than a float32"):
        load(checkpoint=tmp_path / "bomb")


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        ("&a [*a]", "an alias is inside"),
        ("[&n0 [1], " + ", ".join(f"&n{i + 1} [*n{i}, *n{i}]" for i in range(60)) + "]", "expand"),
        ("[" * 400 + "]" * 400, "nests too deeply"),
        ("[1, 2", "line"),
    ],
)
def test_yaml_is_bounded(load, value, cause):
    with pytest.raises(tw.Error, match=f"DATA_LOSS: file 'model.yaml': .*{cause}"):
        load(f"---\n- :op: const\n  :name: c\n  :inputs: []\n  :attrs:\n    :value: {value}\n")


def test_a_cycle_is_refused(g, load):
    g.negate(g.negate("b", name="a"), name="b")
    with pytest.raises(tw.Error, match="is on a cycle"):
        load()


def node(name, op, *inputs, value=""):
    lines = ["node {", f'name: "{name}"', f'op: "{op}"', *(f'input: "{i}"' for i in inputs)]
    lines += ["attr {", 'key: "T"', "value {", "type: DT_FLOAT", "}", "}"]
    if value:
        lines += ["attr {", 'key: "value"', "value {", "tensor {", "dtype: DT_FLOAT"]
        lines += ["tensor_shape {", "dim {", "size: 2", "}", "}", value, "}", "}", "}"]
    return "\n".join([*lines, "}\n"])


def test_the_pbtext_with_its_faults(load):
    # The bytes of these two numbers include a backslash and a quote, which are not escaped.
    constant = node("Const:0", "Const", value=r'tensor_content: "\000\000\?\000\000"@"')
    session = load(
        constant + node("max:0", "Max", "Const:0", "Const:0") + node("n", "Negate", "max:0")
    )
    assert session.run("n").tolist() == [-0.859375, -2.53125]


def test_the_pbtext_finds_the_slot_that_a_late_initializer_is_for(load):
    text = [
        node("first", "Const", value="float_val: 1.0"),
        node("w", "VariableV2"),
        node("slot", "VariableV2"),
        node("rate", "Size", "first"),
        node("step", "ApplyAdagrad", "w", "slot", "rate", "first"),
        node("assign", "Assign", "first"),
        node("assign_1", "Assign", "assign"),
        node("three", "Add", "rate", "one"),
        node("fill", "Fill", "three"),
        node("assign_2", "Assign", "fill"),
        node("assign_3", "Assign", "assign_2"),
        node("group", "FlowGroup", "assign_1", "assign_3"),
        node("one", "Rank", "first"),
    ]
    assert load("".join(text)).run("step").tolist() == [1 - 2 / 4**0.5] * 2
