"""Profiles, breakpoints, formulas, drawings, plans and TensorBoard's files."""

import json
import struct
import xml.etree.ElementTree as ET

import numpy as np
import pytest

import tensorweir as tw
from tensorweir import ops


@pytest.fixture
def layer(session):
    """The feeds of `y`, which is tanh(x @ w + 1)."""
    x = ops.placeholder("float32", shape=[None, 2], name="x")
    w = tw.Variable([[1.0, 0.0], [0.0, 2.0]], name="w")
    with tw.name_scope("layer"):
        total = ops.add_v2(ops.mat_mul(x, w, name="product"), 1.0, name="total")
    ops.tanh(total, name="y")
    session.initialize()
    return {"x": [[1, 2]]}


def test_a_profile_accounts_for_fused_nodes(session, layer):
    reply = session.profile(
        ops.exp(tw.Tensor(session.graph, "y"), name="z"), layer, warmup_runs=1, chrome_trace=True
    )
    covered = {name for row in reply.nodes for name in (row.node, *row.fused_nodes)}
    assert covered == {"layer/product", "layer/total", "y", "z"}
    assert len(reply.nodes) < len(covered)
    times = [row.nanos for row in reply.nodes]
    assert times == sorted(times, reverse=True) and 0 < sum(times) <= reply.total_nanos
    assert {(row.bytes, *row.results) for row in reply.nodes} == {(8, "float32[1, 2]")}
    spans = [event for event in json.loads(reply.chrome_trace)["traceEvents"] if event["ph"] == "X"]
    assert {span["name"] for span in spans} == {row.node for row in reply.nodes}


def test_watched_nodes_come_in_order_with_their_values(session, layer):
    seen = []
    result = session.debug("y", layer, watch=["y", "layer/product", "w"], show=seen.append)
    assert [(each.node, each.formula) for each in seen] == [
        ("w", "w"),
        ("layer/product", "x @ w"),
        ("y", "tanh(layer/total)"),
    ]
    assert seen[1].outputs[0].tolist() == [[1, 4]]
    assert result.tolist() == seen[2].outputs[0].tolist() == session.run("y", layer).tolist()


def test_a_clients_nodes_are_told_from_the_servers(session, layer):
    (gradient,) = session.gradients("y", "x")
    user, internal = [], []
    session.debug(gradient, layer, user_nodes=True, show=user.append)
    session.debug(gradient, layer, internal_nodes=True, show=internal.append)
    assert {"w", "y"} <= {each.node for each in user} - {each.node for each in internal}
    assert not any(each.node.startswith("gradients") for each in user)
    assert internal[-1].node == gradient.name.partition(":")[0]


def test_a_breakpoint_pauses_before_what_follows(session):
    table = ops.mutable_hash_table_v2(key_dtype="int32", value_dtype="int32")
    keys = ops.add_v2([1, 2], [10, 10], name="keys")
    insert, size = ops.lookup_table_insert_v2(table, keys, keys), ops.lookup_table_size_v2(table)
    seen = []
    session.debug(
        insert, breakpoints=keys, show=lambda at: seen.append((at.inputs, session.run(size)))
    )
    ((inputs, size_then),) = seen
    assert ([each.tolist() for each in inputs], size_then) == ([[1, 2], [10, 10]], 0)
    assert session.run(size) == 2


def test_a_node_in_a_loop_shows_each_pass_and_a_large_value_its_start(session):
    def body(i, x):
        return i + 1, ops.add_v2(x, x, name="twice")

    _, result = tw.while_loop(lambda i, _: i < 3, body, [0, tw.constant(np.ones(50, "int32"))])
    seen = []
    session.debug(result, user_nodes=True, max_elements=2, show=seen.append)
    values = [each.outputs[0].tolist() for each in seen if each.node.endswith("twice")]
    assert values == [[2, 2], [4, 4], [8, 8]]


def test_leaving_at_a_breakpoint_frees_the_variables(session, layer):
    with pytest.raises(ZeroDivisionError):
        session.debug("y", layer, breakpoints="y", show=lambda _: 1 / 0)
    session.write_variable("w", np.zeros((2, 2)))
    assert session.run("layer/total", layer).tolist() == [[1, 1]]


def test_the_first_node_to_make_a_nan_is_named(session):
    x = ops.placeholder("float32", name="x")
    masked = ops.sigmoid(ops.exp(x) + tw.constant([0, -np.inf], "float32"))
    y = ops.square(ops.log(masked - 0.5, name="culprit"))
    assert session.run(masked, {x: 3}, check_numerics=True).tolist() == [1, 0]
    for value, message in {
        0: r"node 'culprit' \(Log\): output 0, float32\[2\], has NaN at \[1\]",
        100: r"\(Exp\).* has infinity",
        np.nan: "the feed of 'x",
    }.items():
        with pytest.raises(tw.Error, match="OUT_OF_RANGE: .*" + message):
            session.run(y, {x: value}, check_numerics=True)


def test_formulas_have_the_brackets_that_they_need(session):
    a, b = (ops.placeholder("float32", name=name) for name in "ab")
    for tensor, text in [
        (a - (b - 1), "a - (b - 1)"),
        (a - b - 1, "a - b - 1"),
        (-(a + b) * a / (a * b), "-(a + b) * a / (a * b)"),
        (ops.square(-a) + ops.pow(-2.0, b), "(-a) ^ 2 + (-2) ^ b"),
        (ops.mat_mul(a + b, b, transpose_a=True), "(a + b).T @ b"),
        (ops.log_softmax(ops.top_k_v2(a, 1)[0]), "log_softmax(top_k(a, 1)[0])"),
    ]:
        assert session.formula(tensor) == text
    deep = a
    for i in range(100):
        deep = ops.mul(deep, deep, name=f"m{i}")
    assert session.formula(deep, depth=1) == "m98 * m98"
    assert len(session.formula(deep, depth=100)) < 20_000


def test_graphml_nests_scopes_and_keeps_names_as_text(session, layer):
    odd = '<html>&"\x01\\'
    ops.neg(tw.Tensor(session.graph, "y"), name=odd)
    root = ET.fromstring(session.draw(odd, graphml=True, feeds=layer))

    def data(node):
        return {each.get("key"): each.text for each in node.findall("{*}data")}

    (group,) = [node for node in root.findall(".//{*}node") if data(node)["name"] == "layer"]
    product = {data(node)["name"]: data(node) for node in group.findall("*/{*}node")}[
        "layer/product"
    ]
    assert (product["op"], product["formula"], product["value"]) == ("MatMul", "x @ w", "[[1 4]]")
    ids = {node.get("id"): data(node)["name"] for node in root.findall(".//{*}node")}
    edges = {(ids[e.get("source")], ids[e.get("target")]) for e in root.findall(".//{*}edge")}
    assert ("y", '<html>&"\\001\\') in edges


def test_dot_has_a_cluster_for_each_scope(session, layer):
    ops.neg(tw.Tensor(session.graph, "y"), name='a"] \\')
    text = session.draw()
    assert text.count("subgraph cluster_") == text.count("}") - 1 >= 2
    assert r'label="a\"] \\\nNeg"' in text


def test_a_plan_is_shown_without_running_and_then_found_in_the_cache(session):
    v = tw.Variable(1.0, name="v")
    step = v.assign(v * 2 + 1)
    session.initialize()
    lines = session.explain(step).splitlines()
    assert [line.split()[1] for line in lines[1:-1]] == ["Read", "Map", "Write"]
    assert lines[-1].startswith("Like requests cannot be batched: ")
    session.run(step)
    (info,) = [each for each in session.list_sessions() if each.session == session.name]
    assert (info.cache_misses, info.cache_hits, session.read_variable(v)) == (1, 1, 3)


@pytest.mark.parametrize(
    ("after", "reason"),
    [
        (lambda p, b: ops.relu(p + b), None),
        (lambda p, b: ops.softmax(p + b), None),
        (lambda p, b: ops.tanh(p + b), None),
        (lambda p, b: ops.tanh(p + b, name="next") * b, "can only add, scale and clamp"),
        (lambda p, b: [p, ops.relu(p, name="next")], "needed elsewhere too"),
        (lambda p, b: ops.add_v2(ops.transpose(p, [1, 0]), b, name="next"), "transposed"),
        (lambda p, b: ops.add_v2(ops.relu(p), b, name="next"), "in that order"),
        (lambda p, b: ops.maximum(p, b, name="next"), "not one constant"),
        (lambda p, b: ops.add_v2(p, ops.reshape(b, [8, 1]), name="next"), "neither one row"),
    ],
)
def test_a_plan_says_why_a_step_is_not_fused_into_its_product(session, after, reason):
    x = ops.placeholder("float32", shape=[None, 4])
    product = ops.mat_mul(x, tw.Variable("glorot_normal", [4, 8]), name="product")
    fetches = after(product, tw.Variable("zeros", [8]))
    session.initialize()
    text = session.explain(fetches, {x: np.ones((8, 4), "float32")})
    notes = [line for line in text.splitlines() if "not fused" in line]
    if reason is None:
        assert notes == []
    else:
        (note,) = notes
        assert note.startswith("'next' is not fused into 'product', because ")
        assert reason in note


def fields(message):
    """The fields of a serialized message, by number."""
    data, found = iter(message), {}

    def varint(byte):
        return byte if byte < 128 else byte - 128 + 128 * varint(next(data))

    for byte in data:
        number, kind = divmod(varint(byte), 8)
        size = {1: 8, 5: 4}.get(kind) or varint(next(data))
        found.setdefault(number, []).append(
            size if kind == 0 else bytes(next(data) for _ in range(size))
        )
    return found


def events_in(folder):
    (file,) = folder.glob("events.out.tfevents.*")
    data = file.read_bytes()
    while data:
        (length,) = struct.unpack("<Q", data[:8])
        yield fields(data[12 : 12 + length])
        data = data[16 + length :]


def values_in(summary):
    return {value[1][0].decode(): value for value in map(fields, fields(summary)[1])}


def test_train_logs_the_graph_the_loss_and_summaries(session, folder):
    x = ops.placeholder("float32", shape=[None], name="x")
    w = tw.Variable([3.0], name="w")
    loss = ops.mean(ops.square(x * w), 0, name="loss")
    step = session.minimize(loss, tw.SGD(0.1))
    session.initialize()
    session.upload_dataset("ones", {x: np.ones(4)})
    options = {"steps": 4, "report_every": 2, "first_step": 10, "log_dir": folder.name}
    reports = list(
        session.train("ones", step, loss=loss, summaries=ops.histogram_summary("w", w), **options)
    )
    version, graph, *logged = events_in(folder)
    assert version[3] == [b"brain.Event:2"] and b"Square" in graph[4][0]
    assert [event[2] for event in logged] == [[12], [14]]
    for event, report in zip(logged, reports, strict=True):
        values = values_in(event[5][0])
        assert values["loss"][2] == [struct.pack("<f", report.loss)]
        assert fields(values["w"][5][0])[3] == [struct.pack("<d", 1)]


@pytest.mark.parametrize(("steps", "period"), [(7, 1), (500, 5)])
def test_a_quick_training_still_logs_a_curve(session, folder, steps, period):
    x = ops.placeholder("float32", shape=[None], name="x")
    loss = ops.mean(ops.square(x * tw.Variable([3.0])), 0)
    step = session.minimize(loss, tw.SGD(0.1))
    session.initialize()
    session.upload_dataset("ones", {x: np.ones(4)})
    list(session.train("ones", step, loss=loss, steps=steps, log_dir=folder.name))
    logged = {event[2][0] for event in events_in(folder) if 5 in event}
    assert logged >= set(range(period, steps + 1, period))


def test_an_evaluation_logs_its_result_as_one_point(session, folder):
    x = ops.placeholder("float32", shape=[None], name="x")
    loss = ops.mean(x, 0, name="loss")
    session.upload_dataset("rows", {x: np.arange(8.0)})
    options = {"batch_size": 3, "report_every": 1, "first_step": 50, "log_dir": folder.name}
    list(session.train("rows", (), loss=loss, shuffle=False, **options))
    (event,) = [event for event in events_in(folder) if 5 in event]
    assert event[2] == [50]
    assert values_in(event[5][0])["loss"][2] == [struct.pack("<f", 3.5)]


def test_images_and_sounds_go_through_a_writer(session, folder):
    writer = ops.summary_writer(shared_name="w")
    session.run(ops.create_summary_file_writer(writer, folder.name, 1, 1, ".v2"))
    pixels = np.float32([0, 0.5, 1, np.nan]).reshape(1, 1, 4, 1)
    session.run(ops.write_image_summary(writer, 1, "i", pixels, np.uint8([9]), max_images=1))
    session.run(ops.write_audio_summary(writer, 2, "a", [[-1.0, 0.5, 2]], 8000.0))
    session.run(ops.close_summary_writer(writer))
    _, image, sound = (
        values_in(event[5][0]) if 5 in event else None for event in events_in(folder)
    )
    png = fields(image["i/image"][4][0])[4][0]
    assert session.run_op("DecodePng", png)[0].ravel().tolist() == [0, 127, 255, 9]
    wav = fields(sound["a/audio/0"][6][0])[4][0]
    assert (wav[:4], struct.unpack("<3h", wav[44:])) == (b"RIFF", (-32768, 16384, 32767))


def test_the_commands(cli, session, layer, tmp_path):
    run = ["--session", session.name, "y", "--feed", "x=[[1, 2]]"]
    assert "layer/product" in cli("profile", *run, "--chrome_trace", "trace.json")
    assert json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    assert "input 0: float32 [1, 2] 1 4" in cli("debug", *run, "--break", "layer/total")
    assert "MatMul on /device:CPU:0" in cli("plan", *run)
    assert cli("formula", *run[:3]) == "tanh(x @ w + 1)\n"
    cli("draw", *run, "--values", "--to", "y.graphml")
    assert "[[2 5]]" in (tmp_path / "y.graphml").read_text()
