"""Shapes that depend on data, and loops whose length changes from run to run."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from servers import refused

import tensorweir as tw
from tensorweir import ops

RANDOM = np.random.default_rng(3)
WEIGHTS = RANDOM.standard_normal((3, 80, 80), "float32") / 9
DEFERRED = "Compile once the shapes are known"


def kept_rows(x, column=0):
    return ops.gather_v2(x, ops.reshape(ops.where(x[:, column] > 0.0), [-1]), 0)


def layers(y, weights):
    for w in weights:
        y = ops.tanh(ops.mat_mul(y, w) + 0.5)
    return y


def numpy_layers(y, weights):
    for w in weights:
        y = np.tanh(y @ w + 0.5)
    return y


def test_what_follows_is_one_plan_that_sees_new_weights(session):
    x = ops.placeholder("float32", shape=[None, 80])
    variables = [tw.Variable(w) for w in WEIGHTS]
    y = layers(kept_rows(x), variables)
    session.initialize()
    weights = WEIGHTS.copy()
    for rows in (0, 1, 30, 30, 7, 30):
        value = RANDOM.standard_normal((rows, 80), "float32")
        assert_allclose(
            session.run(y, {x: value}), numpy_layers(value[value[:, 0] > 0], weights), atol=1e-5
        )
        weights[1] *= 0.9
        session.write_variable(variables[1], weights[1])
    assert session.explain(y, {x: value}).count(DEFERRED) == 1
    kinds = [step.kind for step in session.trace(y, {x: value})[1].steps]
    assert [kind for kind in kinds[kinds.index("MatMul") :] if kind != "Pack"] == ["MatMul"] * 3


def test_one_filter_after_another(session):
    x = y = ops.placeholder("float32", shape=[None, 80])
    value = expected = RANDOM.standard_normal((3000, 80), "float32")
    for column in range(6):
        y = kept_rows(y, column) * 2.0 + 0.0
        expected = expected[expected[:, column] > 0] * 2
    assert_allclose(session.run(y, {x: value}), expected)


def test_training_takes_the_steps_that_it_takes_on_fed_rows(target):
    batches = RANDOM.standard_normal((4, 50, 80), "float32")

    def train(is_filtered):
        with tw.Graph().as_default(), tw.Session(target) as session:
            x = ops.placeholder("float32", shape=[None, 80])
            y = layers(kept_rows(x) if is_filtered else x, [tw.Variable(w) for w in WEIGHTS])
            loss = ops.mean(ops.square(y), [0, 1])
            step = session.minimize(loss, tw.Adam(0.01))
            session.initialize()
            # Each update has a plan of its own.
            assert session.explain(step, {x: batches[0]}).count(DEFERRED) <= 1 + len(WEIGHTS)
            feeds = [{x: b if is_filtered else b[b[:, 0] > 0]} for b in batches]
            return [session.run([loss, step], each)[0] for each in feeds]

    assert_allclose(train(True), train(False), rtol=1e-5)


def test_an_error_names_its_node_and_comes_before_a_later_write(session):
    x = ops.placeholder("float32", shape=[None, 80])
    count = tw.Variable(0.0)
    y = ops.reshape(ops.abs(kept_rows(x)), [3, 80], name="three_rows")
    with tw.control_dependencies([y]):
        write = ops.assign_add_variable_op(count.handle, 1.0)
    session.initialize()
    with refused("INVALID_ARGUMENT", "three_rows"):
        session.run(write, {x: np.ones((2, 80), "float32")})
    session.run(write, {x: np.ones((3, 80), "float32")})
    assert session.read_variable(count) == 1


@pytest.mark.parametrize("runs", [1, 12])
def test_once_lengths_vary_only_those_that_come_back_are_unrolled(session, runs):
    x = ops.placeholder("float32", shape=[None, 80])
    length = ops.shape(x)[0]

    def advance(i, state):
        return i + 1, layers(state + ops.gather_v2(x, i, 0), WEIGHTS)

    y = tw.while_loop(lambda i, _: i < length, advance, (0, np.zeros((1, 80), "float32")))[1]
    for steps in range(60, 66):
        value = RANDOM.standard_normal((steps, 80), "float32")
        expected = np.zeros((1, 80))
        for row in value:
            expected = numpy_layers(expected + row, WEIGHTS)
        for _ in range(runs):
            assert_allclose(session.run(y, {x: value}), expected, atol=1e-4)
        is_unrolled = "Host" not in session.explain(y, {x: value})
        assert is_unrolled == (steps < 64 or runs > 8)


def test_what_a_loop_does_with_the_items_of_lists_is_fused(session):
    count = ops.placeholder("int32", shape=[])
    values = RANDOM.standard_normal((2, 7, 80), "float32")
    lists = [ops.tensor_list_from_tensor(each, -1) for each in values]

    def advance(i, y, kept):
        y = ops.tanh(y + ops.tensor_list_get_item(lists[0], i, -1, "float32"))
        kept = ops.tensor_list_push_back(kept, y)
        return i + 1, y * ops.tensor_list_get_item(lists[1], i, -1, "float32") + 1.0, kept

    y = np.zeros(80, "float32")
    start = 0, y, ops.empty_tensor_list(-1, -1, "float32")
    _, last, kept = tw.while_loop(lambda i, *_: i < count, advance, start)
    expected = []
    for shift, scale in values.transpose(1, 0, 2):
        expected.append(np.tanh(y + shift))
        y = expected[-1] * scale + 1
    actual, metadata = session.trace([last, ops.tensor_list_stack(kept, -1, "float32")], {count: 7})
    assert_allclose(actual[0], y, atol=1e-5)
    assert_allclose(actual[1], expected, atol=1e-5)
    # The condition and the counter take the other two.
    assert [step.kind for step in metadata.steps].count("Map") == 3 * 7 + 1


@pytest.mark.parametrize("has_loop", [False, True])
def test_weights_that_were_read_before_a_loop_are_not_read_again_after_it(session, has_loop):
    """Another client may write them between the loop's iterations."""
    x, count = ops.placeholder("float32", shape=[None, 80]), ops.placeholder("int32", shape=[])
    weights = ops.identity(tw.Variable(WEIGHTS[0], name="w"))
    rows = x
    if has_loop:
        with tw.control_dependencies([weights]):
            rows = tw.while_loop(lambda i, _: i < count, lambda i, y: (i + 1, y), (0, x))[1]
    y = layers(kept_rows(rows), [weights])
    session.initialize()
    feeds = {x: np.ones((3, 80), "float32"), count: 2}
    assert_allclose(session.run(y, feeds), numpy_layers(feeds[x], WEIGHTS[:1]), atol=1e-5)
    assert ("Read 'w'" in session.explain(y, feeds)) == has_loop


def count_of(kind, session, fetches, feeds):
    return [step.kind for step in session.trace(fetches, feeds)[1].steps].count(kind)


def test_a_loop_computes_only_what_leads_to_a_fetch_an_effect_or_its_condition(session):
    count = ops.placeholder("int32", shape=[])
    x = ops.placeholder("float32", shape=[80, 80])
    total = tw.Variable(0.0)

    def body(i, wanted, source, aside, written):
        with tw.control_dependencies([total.assign_add(written)]):
            return i + 1, wanted + source, source * 2.0, aside @ x, written + 1.0

    _, wanted, _, aside, _ = tw.while_loop(lambda i, *_: i < count, body, [0, 0.0, 1.0, x, 1.0])
    session.initialize()
    feeds = {count: 3, x: WEIGHTS[0]}
    assert session.run(wanted, feeds) == 7 and session.read_variable(total) == 6
    with tw.control_dependencies([ops.identity(aside)]):
        later = ops.identity(wanted)
    assert count_of("MatMul", session, [wanted, later], feeds) == 0
    assert count_of("MatMul", session, ops.identity(aside), feeds) == 3
    power = np.linalg.matrix_power(WEIGHTS[0], 4)
    assert_allclose(session.run([later, aside], feeds)[1], power, atol=1e-5)


def test_a_dynamic_region_in_a_loop_packs_what_stays_and_sees_what_changes(session):
    count = ops.placeholder("int32", shape=[])
    x = ops.placeholder("float32", shape=[None, 80])
    first = ops.placeholder("float32", shape=[80, 80])
    second = ops.placeholder("float32", shape=[80, 80])

    def body(i, total, weights):
        total += ops.sum(layers(kept_rows(x + total * 0.0), [weights]), [0, 1])
        return i + 1, total, tw.cond(ops.equal(i, 5), lambda: second, lambda: weights)

    _, total, _ = tw.while_loop(lambda i, *_: i < count, body, [0, 0.0, first])
    value = RANDOM.standard_normal((60, 80), "float32")
    feeds = {count: 6, x: value, first: WEIGHTS[0], second: WEIGHTS[1]}
    assert count_of("Pack", session, total, feeds) == 1
    before, after = (numpy_layers(value[value[:, 0] > 0], [w]).sum() for w in WEIGHTS[:2])
    assert_allclose(session.run(total, feeds | {count: 10}), 6 * before + 4 * after, rtol=1e-5)
