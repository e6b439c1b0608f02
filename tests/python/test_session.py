"""Running, errors, variables' values and the graph's structure."""

import subprocess
from collections import namedtuple

import grpc
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from servers import refused

import tensorweir as tw
from tensorweir import ops


def test_fetches_keep_their_nesting(session):
    Pair = namedtuple("Pair", "first second")
    x = tw.constant(2, name="x")
    result = session.run({"a": [x, (x + 1, ops.no_op())], "b": Pair("x:0", [])})
    assert result == {"a": [2, (3, None)], "b": (2, [])}
    assert result["b"].first == 2


def test_feeds_take_their_tensors_type(session):
    x = ops.placeholder("float32", name="x")
    i = ops.placeholder("uint8")
    assert_array_equal(session.run(x * 2, {"x": np.arange(2.0)}), np.float32([0, 2]), strict=True)
    with pytest.raises(ValueError, match="uint8 cannot hold 300"):
        session.run(i, {i: [1, 300]})


def test_error_has_the_code_and_the_servers_message(session):
    with pytest.raises(tw.Error, match="NOT_FOUND") as caught:
        session.run("absent")
    assert caught.value.code == grpc.StatusCode.NOT_FOUND
    assert "absent" in caught.value.message


def test_refused_node_is_reported_once_and_spares_the_others(session):
    good = tw.constant(1)
    ops.add_v2(good, tw.constant(1.0), name="mixed")
    later = good + 1
    with pytest.raises(tw.Error, match="INVALID_ARGUMENT.*mixed"):
        session.run(later)
    assert session.run(later) == 2


def test_stream_goes_on_after_a_failed_run(session):
    x = ops.placeholder("int32", shape=[])
    first, failed, last = session.run_stream(x * x, [{x: 2}, {x: [1, 2]}, {x: 4}])
    assert (first, failed.code, last) == (4, grpc.StatusCode.INVALID_ARGUMENT, 16)


def test_stream_raises_what_broke_its_feeds(session):
    x = ops.placeholder("int32")
    with pytest.raises(ValueError, match="dense"):
        list(session.run_stream(x, [{x: [[1], [2, 3]]}]))


def test_sessions_can_be_joined_and_closed(target):
    v = tw.Variable(7, name="v")
    with tw.Client(target) as client:
        with tw.Session(target, name="shared") as owner:
            owner.initialize()
            with tw.Graph().as_default(), tw.Session(target, name="shared", attach=True) as guest:
                assert guest.run(tw.Tensor(guest.graph, "v") + tw.constant(1)) == 8
            assert owner.run(v) == 7
            assert owner.clear_cache() > 0
            assert "shared" in [info.session for info in client.list_sessions()]
        assert "shared" not in [info.session for info in client.list_sessions()]
        assert client.list_devices()[0].type == "CPU"


def test_a_target_may_be_written_as_for_tensorflow(target, command):
    with tw.Session(f"grpc://{target}") as session:
        assert session.run(tw.constant(6) * 7) == 42
    assert b"CPU" in subprocess.check_output([command[0], f"--target=grpc://{target}", "devices"])


def test_a_closed_session_says_so(target):
    v = tw.Variable(1.0)
    with tw.Session(target, name="over") as session:
        session.upload_dataset("rows", {"x": [1.0]})
        reports = session.train("rows", ())
    session.close()
    calls = [
        lambda: session.run(v),
        lambda: session.read_variable(v),
        lambda: session.upload_dataset("rows", {"x": [1.0]}),
        lambda: next(session.run_stream(v, [{}])),
        reports.wait,
        session.list_devices,
    ]
    for call in calls:
        with refused("FAILED_PRECONDITION", "session 'over' is closed"):
            call()
    with tw.Client(target) as client:
        pass
    with refused("FAILED_PRECONDITION", f"the client of {target} is closed"):
        client.list_models()


def test_a_stream_that_nobody_iterates_warns(session):
    with pytest.warns(RuntimeWarning, match="never ran: run_stream"):
        session.run_stream(tw.constant(1), [{}])


def test_seed_repeats_random_numbers(target):
    noise = ops.random_uniform([4], "float32")

    def draw(seed):
        with tw.Session(target, seed=seed) as session:
            return session.run(noise).tolist()

    assert draw(1) == draw(1) != draw(2)


def test_run_op(session):
    (product,) = session.run_op("MatMul", [[1.0, 2.0]], [[3.0, 4.0]], transpose_b=True)
    assert product.tolist() == [[11]]
    assert session.run_op("Cast", 2.5, DstT=np.int64)[0].dtype == np.int64


def test_variables_are_declared_and_initialized(session):
    a = tw.Variable(tw.Initializer("uniform", minval=2, maxval=3), [50], "float64", name="a")
    b = tw.Variable(4, [2], trainable=False, name="b")
    assert session.initialize(a) == ["a"]
    assert not session.run(b.is_initialized())
    assert session.initialize(only_uninitialized=True) == ["b"]
    assert [(v.name, v.trainable) for v in session.list_variables()] == [("a", True), ("b", False)]
    values = session.run(a)
    assert values.dtype == np.float64 and 2 <= values.min() < values.max() < 3
    session.run(tw.group(b.assign_sub([1, 2]), a.assign(a * 0)))
    assert session.run(b).tolist() == [3, 2] and not session.run(a).any()


@pytest.mark.parametrize(
    "value",
    [
        np.random.default_rng(1).random((1500, 1000), np.float32),
        np.array(5),
        np.zeros((0, 2)),
        np.array([b"a", b"\xff" * 2_000_000, b""], object),
    ],
    ids=["large", "scalar", "empty", "strings"],
)
def test_variable_is_written_and_read_in_chunks(session, value):
    v = tw.Variable(shape=value.shape, dtype=value.dtype)
    session.write_variable(v, value)
    assert_array_equal(session.read_variable(v), value, strict=True)


def test_write_of_the_wrong_shape_changes_nothing(session):
    v = tw.Variable([0.0, 0.0])
    session.write_variable(v.handle, [1, 2])
    with pytest.raises(tw.Error, match="INVALID_ARGUMENT"):
        session.write_variable(v, [1, 2, 3])
    assert session.read_variable(v).tolist() == [1, 2]


def test_nodes_shapes_and_traversal(session):
    x = ops.placeholder("float64", shape=[None, 3], name="x")
    y = ops.square(x, name="y")
    z = ops.neg(y, name="z")
    ops.exp(x, name="aside")
    assert (session.dtype(z), session.shape(z)) == (tw.DType.float64, (None, 3))
    assert session.shape(ops.placeholder("bool")) is None
    assert session.set_shape(x, [2, None]) == (2, 3)
    assert [c.node for c in session.get_nodes(y)[0].outputs[0].consumers] == ["z"]
    assert session.traverse(upstream_of=z) == ["x", "y", "z"]
    assert session.traverse(downstream_of=y) == ["y", "z"]


def test_collections(session):
    with tw.variable_scope("layer"):
        w = tw.get_variable("w", [1], collections=[tw.GraphKeys.WEIGHTS])
    assert tw.global_step() is tw.global_step()
    tw.add_to_collection(tw.GraphKeys.LOSSES, ops.l2_loss(w, name="penalty"))
    assert session.collections() == {
        "global_step": ["global_step"],
        "losses": ["penalty"],
        "trainable_variables": ["layer/w"],
        "variables": ["layer/w", "global_step"],
        "weights": ["layer/w"],
    }
    assert session.collections("variables", scope="layer") == {"variables": ["layer/w"]}
    session.clear_collection("losses")
    assert session.collections("losses") == {"losses": []}


def test_graph_is_imported_twice_under_prefixes(session, target):
    with tw.Graph().as_default(), tw.Session(target) as source:
        ops.square(ops.placeholder("float32", name="in"), name="out")
        exported = source.get_graph()
    once = session.import_graph(exported, "copy", input_map={"in": tw.constant(3.0)})("out")
    twice = session.import_graph(exported.SerializeToString(), "copy", input_map={"in": once})
    assert session.run([once, twice("out") + 1]) == [9, 82]


def test_function_is_called_and_has_its_own_gradient(session):
    x, dy = (ops.placeholder("float64", shape=[]) for _ in range(2))
    backward = session.make_function("Backward", [x, dy], dy * 100)
    square = session.make_function("Squared", x, x * x, gradient=backward)
    assert session.run(square(3)) == [9]
    assert square.output_shapes == [()]
    assert session.run(session.gradients(square(x), x), {x: 3}) == [100]
    assert session.run(ops.partitioned_call([x], ["float64"], square), {x: 4}) == [16]
