"""If, Loop and Scan: their values, their gradients, and what is known of their shapes."""

import contextlib
import re
import subprocess

import numpy as np
import onnx
import pytest
from differences import assert_gradients
from oracle import assert_same, expected_of, ints, normal, parse

import tensorweir as tw

YES, NO = np.array(True), np.array(False)
# A plan unrolls the shorter loop, and runs the longer one as a loop.
LENGTHS = [3, 140]

NESTED = """g (TYPE[N, 3] x, int64 count, TYPE limit) => (y, rows) {
    y, rows = Loop(count, "", x) <body = step (int64 i, bool c, TYPE[N, 3] h) => (go, next, row) {
        odd = Mod(i, two)
        is_odd = Cast<to = 9>(odd)
        next = If(is_odd) <
            then_branch = a () => (out) { p = MatMul(h, w) out = Tanh(p) },
            else_branch = b () => (out) {
                out = Scan(h, w) <num_scan_inputs = 1, body = s (TYPE[N, 3] u, TYPE[3] v) => (t) {
                    q = Mul(u, v) r = Sin(q) t = Add(r, x) }> }>
        row = ReduceSum<keepdims = 0>(next, last)
        place = CastLike(i, limit)
        go = Less(place, limit) }> }"""


def nested(dtype):
    text = NESTED.replace("TYPE", {"float32": "float", "float64": "double"}[dtype])
    return parse(text, w=normal(3, 3, dtype=dtype) / 2, two=np.int64(2), last=ints(-1))


def nested_feeds(count, limit, dtype="float32"):
    return {
        "x": normal(2, 3, dtype=dtype),
        "count": np.array(count),
        "limit": np.array(limit, dtype),
    }


def test_bodies_nest_and_read_the_values_around_them(check):
    session = check(nested("float32"), nested_feeds(5, 9), nested_feeds(9, 1.5), nested_feeds(1, 0))
    assert session.shape("y") == (None, 3)
    assert session.shape("rows") == (None, None)


def test_gradients_reach_captured_variables(load):
    feeds = nested_feeds(9, 3.5, "float64")
    assert_gradients(load(nested("float64")), ["y", "rows"], feeds, ["w"], constants=["limit"])


def test_only_the_chosen_branch_runs(check):
    model = parse(
        """g (bool[1] c, float[N] x) => (y) {
            y = If(c) <then_branch = a () => (out) { out = Reshape(x, shape) },
                       else_branch = b () => (out) { out = Identity(x) }> }""",
        shape=ints(2, 2),
    )
    check(model, {"c": YES[None], "x": normal(4)}, {"c": NO[None], "x": normal(3)})


SQUEEZE = """g (float[N, SIZE, 4] x) => (y) {
    shape = Shape(x)
    size = Gather(shape, axis)
    c = Equal(size, one)
    y = If(c) <then_branch = a () => (out) { out = Squeeze(x, one) },
               else_branch = b () => (out) { out = Neg(x) }> }"""


@pytest.mark.parametrize(("size", "shape"), [("1", (None, 4)), ("2", (None, 2, 4)), ("K", None)])
def test_known_sizes_choose_a_branch_at_import_or_in_the_plan(load, size, shape):
    feeds = {"x": normal(3, 2 if size == "2" else 1, 4)}
    session = load(parse(SQUEEZE.replace("SIZE", size), axis=ints(-2), one=ints(1)))
    assert_same(session.run("y", feeds), -feeds["x"] if size == "2" else feeds["x"][:, 0])
    assert session.shape("y") == shape
    assert not re.search("Host|Compile once", session.explain("y", feeds))


GROWING = """g (float[1, 2] x, int64 count, bool starts) => (y, kept, rows) {
    y, kept, rows = Loop(count, starts, x, x) <body = step (
            int64 i, bool c, float[A, 2] a, float[1, 2] b)
            => (bool go, longer, same, float[1, 2] row) {
        go = Identity(c)
        same = Sin(b)
        longer = Concat<axis = 0>(a, same)
        row = ReduceMax(longer, first) }> }"""


@pytest.mark.parametrize(("count", "starts"), [(4, YES), (0, YES), (-2, YES), (4, NO)])
def test_state_may_grow_and_a_loop_may_not_run(check, count, starts):
    feeds = {"x": normal(1, 2), "count": np.array(count), "starts": starts}
    session = check(parse(GROWING, first=ints(0)), feeds)
    assert [session.shape(y) for y in ("y", "kept", "rows")] == [(None, 2), (1, 2), (None, 1, 2)]


def test_gradients_pass_through_state_that_grows(load):
    session = load(parse(GROWING.replace("float", "double"), first=ints(0)))
    feeds = {"x": normal(1, 2, dtype="float64"), "count": np.array(4), "starts": YES}
    assert_gradients(session, ["y", "kept", "rows"], feeds)


def test_state_may_change_its_rank(check):
    model = parse(
        """g (float[2] x, int64 count) => (y, ranks) {
            y, ranks = Loop(count, "", x) <body = step (int64 i, bool c, a) => (go, b, int64 rank) {
                go = Identity(c)
                b = Unsqueeze(a, first)
                shape = Shape(a)
                rank = Size(shape) }> }""",
        first=ints(0),
    )
    for value in [*model.graph.node[0].attribute[0].g.input][2:]:
        value.type.tensor_type.elem_type = onnx.TensorProto.FLOAT
    session = check(model, {"x": normal(2), "count": np.array(3)})
    assert session.shape("y") is None


def test_a_change_of_size_spreads_through_all_the_state(load):
    names = [f"s{i}" for i in range(40)]
    model = parse(
        f"""g (float[1] x, int64 count) => (y) {{
            y = Loop(count, "", {", ".join(["x"] * 40)}) <body = step (i, c, {", ".join(names)})
                => (c, {", ".join(names[1:])}, longer) {{
                    longer = Concat<axis = 0>(s39, x) }}> }}"""
    )
    session = load(model)
    assert session.shape("y") == (None,)
    assert session.run("y", {"x": normal(1), "count": 42}).shape == (4,)


def test_nested_loops_whose_state_grows_are_not_rebuilt_exponentially(load):
    body = "v30 = Identity(x)"
    for k in reversed(range(30)):
        body = f"""v{k} = Loop(once, "", x) <body = b (i{k}, c{k}, s{k}) => (c{k}, t{k}) {{
            {body} t{k} = Concat<axis = 0>(s{k}, v{k + 1}) }}>"""
    session = load(parse(f"g (float[1] x) => (v0) {{ {body} }}", once=np.int64(1)))
    assert_same(session.run("v0", {"x": [2.0]}), np.full(31, 2, "float32"))


SCAN = """g (TYPE[B] h, TYPE[B, T] x, TYPE[T, B] z) => (last, sums, products) {
    last, sums, products = Scan(h, x, z) <num_scan_inputs = 2, scan_input_axes = [-1, 0],
        scan_input_directions = [0, 1], scan_output_axes = [1, -2], scan_output_directions = [1, 0],
        body = step (TYPE[B] s, TYPE[B] a, TYPE[B] b) => (TYPE[B] t, TYPE[B] sum, TYPE[B] product) {
            sum = Add(s, a)
            product = Mul(sum, b)
            t = Sin(product) }> }"""


def scan_feeds(length, dtype="float32"):
    shapes = {"h": [2], "x": [2, length], "z": [length, 2]}
    return {name: normal(*shape, dtype=dtype) / 2 for name, shape in shapes.items()}


@pytest.mark.parametrize("length", LENGTHS)
def test_scan_takes_any_axes_and_directions(check, load, length):
    check(parse(SCAN.replace("TYPE", "float")), scan_feeds(length))
    session = load(parse(SCAN.replace("TYPE", "double")))
    assert_gradients(session, ["last", "sums", "products"], scan_feeds(length, "float64"))


def test_scan_needs_no_known_rank(load):
    model = parse(SCAN.replace("TYPE", "float"))
    expected = expected_of(model, scan_feeds(3))
    for value in model.graph.input:
        value.type.tensor_type.ClearField("shape")
    for name, got in load(model).run({name: name for name in expected}, scan_feeds(3)).items():
        assert_same(got, expected[name])


def test_scan_of_nothing_and_of_unequal_lengths(load):
    session = load(parse(SCAN.replace("TYPE", "float").replace("B", "2")))
    last, sums = session.run(["last", "sums"], scan_feeds(0))
    assert_same(last, scan_feeds(0)["h"])
    assert sums.shape == (2, 0)
    with pytest.raises(tw.Error, match="same length"):
        session.run("last", {**scan_feeds(3), "z": normal(4, 2)})


@pytest.mark.parametrize("lengths", ['""', "lengths"])
def test_scan_of_opset_8_has_a_batch_axis(check, lengths):
    model = parse(
        f"""g (int64[B] lengths, float[B, 2] h, float[B, T, 2] x, float[B, T, 2] z) => (last, y) {{
            last, y = Scan({lengths}, h, x, z) <num_scan_inputs = 2, directions = [0, 1],
                body = step (float[2] s, float[2] a, float[2] b) => (float[2] t, float[2] row) {{
                    row = Add(s, a)
                    t = Mul(row, b) }}> }}""",
        opset=8,
    )
    x, z = normal(2, 3, 4, 2)
    check(model, {"lengths": ints(4, 1, 2), "h": normal(3, 2), "x": x, "z": z})


@pytest.mark.parametrize(
    ("node", "message"),
    [
        ("If(x) <then_branch = a () => (x) {}, else_branch = b () => (x) {}>", "one bool"),
        ("If(c) <then_branch = a () => (x) {}, else_branch = b () => (c) {}>", "cannot be both"),
        ("If(c) <then_branch = a () => (x) {}, else_branch = b () => (x, x) {}>", "1 and 2"),
        ("If(c) <then_branch = a () => (x) {}>", "else_branch"),
        ('Loop("", c, x) <body = b (i, d, s) => (d) {}>', "state values"),
        ('Loop("", c, x) <body = b (i, d, s) => (d, i) {}>', "cannot be both"),
        ('Loop("", c, x) <body = b (i, d, s) => (s, s) {}>', "one bool"),
        ("Loop(x, c, x) <body = b (i, d, s) => (d, s) {}>", "trip count"),
        ("Scan(x) <num_scan_inputs = 2, body = b (s) => (s) {}>", "num_scan_inputs"),
        ("Scan(c) <num_scan_inputs = 1, body = b (s) => (s) {}>", "scalar"),
        ("Scan(x) <num_scan_inputs = 1, scan_input_axes = [1], body = b (s) => (s) {}>", "axis 1"),
        ("Scan(x) <num_scan_inputs = 1, body = b (s, t) => (s) {}>", "takes 2 inputs"),
    ],
)
def test_a_malformed_node_is_refused(load, node, message):
    with pytest.raises(tw.Error, match=message):
        load(parse(f"g (float[2] x, bool c) => (y) {{ y = {node} }}"))


@contextlib.contextmanager
def serving(binary, *flags):
    command = [binary, "--port=0", "--log_level=warn", *flags]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server.stdout.readline().split()[-1]
        finally:
            server.terminate()
    assert server.returncode == 0


def test_an_endless_loop_ends_at_the_deadline(server_binary, tmp_path):
    text = (
        'g (float x) => (y) { y = Loop("", "", x) <body = b (i, c, s) => (c, t) { t = Neg(s) }> }'
    )
    onnx.save(parse(text), tmp_path / "model.onnx")
    with (
        serving(server_binary, "--max_run_seconds=1") as target,
        tw.Session.load(tmp_path / "model.onnx", target) as session,
        pytest.raises(tw.Error, match="DEADLINE|deadline|max_run_seconds"),
    ):
        session.run("y", {"x": 1.0})


def test_a_durable_session_keeps_its_bodies(server_binary, tmp_path):
    model, feeds = nested("float32"), nested_feeds(5, 9)
    onnx.save(model, tmp_path / "model.onnx")
    flag = f"--state_dir={tmp_path / 'state'}"
    with (
        serving(server_binary, flag) as target,
        tw.Session.load(tmp_path / "model.onnx", target, name="kept", durable=True) as session,
    ):
        before = session.run(session.gradients("y", "w"), feeds)
    with (
        serving(server_binary, flag) as target,
        tw.Session(target, tw.Graph(), name="kept", attach=True) as session,
    ):
        assert_same(session.run("rows", feeds), expected_of(model, feeds)["rows"])
        assert_same(session.run(session.gradients("y", "w", name="again"), feeds)[0], before[0])


def test_the_library_keeps_only_the_functions_that_are_called(check):
    model = parse(
        """g (float[2] x, bool c, int64 count) => (y) {
            unused = If(c) <
                then_branch = a () => (out) { out = Neg(x) },
                else_branch = b () => (out) { out = Abs(x) }>
            y = Loop(count, "", x) <body = step (int64 i, bool go, float[N] h) => (go, next) {
                next = If(c) <
                    then_branch = a () => (out) { out = Concat<axis = 0>(h, x) },
                    else_branch = b () => (out) { out = Sin(h) }> }> }"""
    )
    graph = check(model, {"x": normal(2), "c": YES, "count": np.array(3)}).get_graph()
    # These are the loop's condition and body, and the two branches in that.
    assert len(graph.library.function) == 4
