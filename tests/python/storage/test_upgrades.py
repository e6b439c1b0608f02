"""What earlier releases stored. Each fixture's `make_` function says how it was written."""

import re
import shutil

import numpy as np
import pytest
from numpy.testing import assert_allclose
from servers import attach

import tensorweir as tw
from tensorweir import ops
from tensorweir.v1.graph_pb2 import GraphDef, NodeDef
from tensorweir.v1.tensor_pb2 import DT_FLOAT

X = np.float32([[1, 2], [3, -1], [0.5, 4], [-2, 1]])
Y = X @ np.float32([2, -3])
ROWS = {"x": X, "y": Y}
EARLIER_STEPS = 5


def build(session):
    """A line that Adam fits, and a table that is filled once and one that changes."""
    x = ops.placeholder("float32", shape=[None, 2], name="x")
    y = ops.placeholder("float32", shape=[None], name="y")
    guess = ops.sum(x * tw.Variable([0.0, 0.0], name="w"), 1, name="guess")
    loss = ops.mean(ops.square(guess - y), 0, name="loss")
    words = ops.hash_table_v2("string", "int64", shared_name="words")
    counts = ops.mutable_hash_table_v2("int64", "float32", name="counts")
    ids = ops.lookup_table_find_v2(words, ["b", "c"], np.int64(-1))
    ops.lookup_table_find_v2(counts, ids, 0.0, name="found")
    session.minimize(loss, tw.Adam(0.1, epsilon=1e-8), global_step=tw.global_step())
    session.initialize()
    session.run(ops.initialize_table_v2(words, ["a", "b"], np.int64([0, 1])))
    session.run(ops.lookup_table_insert_v2(counts, np.int64([1]), [7.0]))


def train(session, steps):
    list(session.train("rows", "train/step", loss="loss", steps=steps))


def after_adam(steps, rate=0.1):
    """The weights, by the formula of Kingma and Ba."""
    w, m, v = np.zeros((3, 2))
    for t in range(1, steps + 1):
        gradient = 2 * (X @ w - Y) @ X / len(X)
        m, v = 0.9 * m + 0.1 * gradient, 0.999 * v + 0.001 * gradient**2
        w = w - rate * m / (1 - 0.9**t) / (np.sqrt(v / (1 - 0.999**t)) + 1e-8)
    return w


def make_trained(target):
    """Wrote state_v1_trained and checkpoint_v1_trained with release 0.1.0, and state_v2 since."""
    session = tw.Session(target, name="line", durable=True, data_parallel=True, token="lab-token")
    build(session)
    session.upload_dataset("rows", ROWS)
    session.upload_dataset("text", {"words": ["a", "", "bc"]})
    session.publish("first", ["guess", "found"], snapshot=True, version=3, shared_with="small")
    train(session, EARLIER_STEPS)
    session.publish("latest", "guess")
    session.save("line", step="global_step")
    session.set_durable()


@pytest.fixture
def tenants(root):
    return f"--tenants_file={root}/tests/python/tenants_v1.txtpb"


@pytest.mark.parametrize("fixture", ["state_v1_trained", "state_v2"])
def test_a_durable_session_goes_on_training(restart, root, state, tenants, fixture):
    shutil.copytree(root / "tests/python" / fixture, state)
    for steps in (EARLIER_STEPS, EARLIER_STEPS + 10):
        session = attach(restart(tenants), "line", token="lab-token")
        assert session.list_sessions()[0].ranks == 1
        assert (session.run("global_step"), session.run("found").tolist()) == (steps, [7, 0])
        assert_allclose(session.run("w"), after_adam(steps), 1e-4)
        if fixture == "state_v1_trained" and steps == EARLIER_STEPS:
            session.upload_dataset("rows", ROWS)
        train(session, 10)


def test_version_2_has_its_models_and_data_sets(restart, root, state, tenants):
    shutil.copytree(root / "tests/python/state_v2", state)
    session = attach(restart(tenants), "line", token="lab-token")
    latest = session.predict("latest", {"x": X})["guess"]
    assert_allclose(latest, X @ after_adam(EARLIER_STEPS), 1e-4)
    first = tw.Client(session.target, token="small-token").predict("first@lab", {"x": X}, version=3)
    assert (first["guess"].tolist(), first["found"].tolist()) == ([0] * 4, [7, 0])
    with session.graph.as_default():
        length = ops.string_length(ops.placeholder("string", shape=[None], name="words"))
        assert session.evaluate("text", [ops.mean(ops.cast(length, "float32"), 0)]) == [1]


JOB_STEPS = 10_000


def make_job(target):
    """Wrote state_v3, on a server that was stopped as soon as this returned."""
    session = tw.Session(target, name="line", token="lab-token")
    build(session)
    session.upload_dataset("rows", ROWS)
    validation = {"dataset": "rows", "every": 100}
    publish = {"model": "fitted", "outputs": ["guess"], "snapshot": True}
    options = {"steps": JOB_STEPS, "report_every": 1000, "validation": validation}
    session.start_job("fit", "rows", tw.Adam(1e-4), loss="loss", publish=publish, **options)
    while session.get_job("fit").step < 1000:
        pass


def test_a_job_of_version_3_goes_on(restart, root, state, tenants):
    shutil.copytree(root / "tests/python/state_v3", state)
    client = tw.Client(restart(tenants), token="lab-token")
    assert client.wait_for_job("fit").best.step == JOB_STEPS
    assert len(client.get_job("fit").validation_history) == JOB_STEPS / 100
    expected = X @ after_adam(JOB_STEPS, 1e-4)
    assert_allclose(client.predict("fitted", {"x": X})["guess"], expected, 1e-3)


FACTORS = {"w.lora_A.weight": np.float32([[1, 2]]), "w.lora_B.weight": np.float32([[3], [-1]])}


def make_adapters(target):
    """Wrote state_v4."""
    base = tw.Session(target, name="base", token="lab-token")
    x = ops.placeholder("float32", shape=[None, 2], name="x")
    ops.mat_mul(x, tw.Variable(np.eye(2, dtype="float32"), name="w"), name="y")
    base.initialize()
    base.set_durable()
    base.publish("base", "y", snapshot=True)
    for name, on in ("borrows", "base"), ("keeps", base):
        options = {"name": name, "token": "lab-token", "durable": True, "lora": {"rank": 1}}
        adapted = tw.Session.add_adapter(on, target, **options)
        for factor, value in FACTORS.items():
            adapted.write_variable(factor, value)
        adapted.publish(name, "y", snapshot=True)


def test_the_adapters_of_version_4_have_their_bases(restart, root, state, tenants):
    shutil.copytree(root / "tests/python/state_v4", state)
    target = restart(tenants)
    a, b = FACTORS.values()
    for name in "borrows", "keeps":
        session = attach(target, name, token="lab-token")
        assert_allclose(session.run("y", {"x": X}), X + 2 * X @ a.T @ b.T)
        assert_allclose(session.predict(name, {"x": X})["y"], X + 2 * X @ a.T @ b.T)
        with pytest.raises(tw.Error, match="cannot be written"):
            session.write_variable("w", np.zeros((2, 2), "float32"))


def make_state_with_an_unknown_op(target):
    """Wrote state_v2_unknown_op, with a server that had no MatrixDiag."""
    session = tw.Session(target, name="old")
    x = ops.placeholder("float32", shape=[2], name="x")
    session.run(x, {x: [0, 0]})
    unknown = NodeDef(name="diagonal", op="MatrixDiag", input=["x"])
    unknown.attr["T"].type = DT_FLOAT
    session.import_graph(GraphDef(node=[unknown]), allow_unknown_ops=True)
    session.gradients(ops.square(x, name="y"), x)
    session.set_durable()


def test_an_op_that_was_unknown_runs_and_leaves_the_other_nodes_as_they_were(restart, root, state):
    """Its node becomes several, which moves the later ones. A drawing shows who made each."""
    shutil.copytree(root / "tests/python/state_v2_unknown_op", state)
    session = attach(restart(), "old")
    assert session.run("diagonal", {"x": [1, 2]}).tolist() == [[1, 0], [0, 2]]
    colors = dict(re.findall(r'label="([\w/]+).*fillcolor="(#\w+)"', session.draw()))
    assert colors["x"] == colors["diagonal"] == colors["y"]
    assert colors["x"] not in {colors[name] for name in colors if name.startswith("gradients/")}


def test_a_checkpoint_goes_on_training(session, root, folder):
    shutil.copytree(root / "tests/python/checkpoint_v1_trained", folder, dirs_exist_ok=True)
    build(session)
    restored = session.restore(folder.name)
    # That release saved no tables.
    assert (restored.step, restored.missing, restored.unused_keys) == (
        EARLIER_STEPS,
        ["counts"],
        [],
    )
    session.upload_dataset("rows", ROWS)
    train(session, 10)
    assert_allclose(session.run("w"), after_adam(EARLIER_STEPS + 10), 1e-4)


def build_half(session):
    w = tw.Variable(np.float16([8, -4]), name="w")
    step = session.minimize(ops.sum(ops.square(w), 0), tw.Momentum(0.125, momentum=0.5))
    session.initialize()
    return step


def make_half(target):
    """Wrote checkpoint_v1_half with release 0.1.0, whose optimizers had their variables' types."""
    session = tw.Session(target)
    session.run(build_half(session))
    session.save("half")


def test_a_checkpoint_with_16_bit_optimizer_state_goes_on_training(session, root, folder):
    shutil.copytree(root / "tests/python/checkpoint_v1_half", folder, dirs_exist_ok=True)
    step = build_half(session)
    session.restore(folder.name)
    assert session.run("w").tolist() == [6, -3]
    session.run(step)
    assert session.run("w").tolist() == [6 - (8 + 12) / 8, -3 + (4 + 6) / 8]


def test_a_tenants_file_with_every_field_of_version_1(launch, root, tmp_path):
    text = (root / "tests/python/tenants_v1.txtpb").read_text()
    (tmp_path / "tenants").write_text(text + 'tenant { name: "guest" anonymous: true }')
    _, target = launch(f"--tenants_file={tmp_path}/tenants")
    assert list(tw.Client(target).usage()) == ["guest"]
    usage = tw.Client(target, token="ops-token").usage()
    assert (sorted(usage), usage["small"].weight) == (["guest", "lab", "ops", "small"], 0.5)


def test_a_variables_list_of_format_1(session):
    """The bytes are a list of two float32 vectors, of which only the second was set."""
    stored = bytes.fromhex("080112041202080242004212080112041202080222080000803f00000040")
    stored += bytes.fromhex("520b01ffffffffffffffffff01")
    handle = ops.var_handle_op("variant", name="history")
    rows = ops.tensor_list_stack(ops.read_variable_op(handle, dtype="variant"), [2], "float32")
    session.write_variable("history", np.array(stored, object))
    assert session.run(rows).tolist() == [[0, 0], [1, 2]]
    session.run(ops.assign_variable_op(handle, ops.read_variable_op(handle, dtype="variant")))
    assert session.read_variable("history") == stored


def test_a_durable_session_keeps_lists_and_complex_numbers(restart):
    session = tw.Session(restart(), tw.Graph(), name="kept", durable=True)
    with session.graph.as_default():
        handle = ops.var_handle_op("variant", name="history")
        z = tw.Variable(np.complex64([1 + 2j, 3j]), name="z")
        read = ops.read_variable_op(handle, dtype="variant")
        ops.tensor_list_stack(read, -1, "complex64", name="rows")
        session.initialize()
        session.run(ops.assign_variable_op(handle, ops.tensor_list_from_tensor(z * z, -1)))
    rows, z = attach(restart(), "kept").run(["rows", "z"])
    assert (rows.tolist(), z.tolist()) == ([-3 + 4j, -9], [1 + 2j, 3j])
