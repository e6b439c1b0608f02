"""A step whose loss or gradient is NaN or infinite fails, and changes nothing."""

import numpy as np
import pytest

import tensorweir as tw
from tensorweir import ops

OPTIMIZERS = [tw.SGD, tw.Momentum, tw.Adam, tw.AdamW, tw.Adadelta, tw.Adagrad, tw.RMSProp]


def state_of(session):
    names = [variable.name for variable in session.list_variables()]
    return {name: session.read_variable(name).tobytes() for name in names}


def refusal(session, attempt):
    """The message of an attempt that must fail and leave every variable as it was."""
    before = state_of(session)
    with pytest.raises(tw.Error, match="OUT_OF_RANGE") as caught:
        attempt()
    assert state_of(session) == before
    return caught.value.message


def train(session, step, columns, **options):
    session.upload_dataset("rows", columns)
    return list(session.train("rows", step, shuffle=False, **options))


@pytest.mark.parametrize("optimizer", OPTIMIZERS)
@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_no_optimizer_takes_a_bad_step(session, optimizer, dtype, bad):
    x = ops.placeholder(dtype, shape=[None])
    dense, table = tw.Variable(1, dtype=dtype), tw.Variable("ones", [3], dtype)
    loss = ops.mean(ops.square(x * dense + ops.embedding_lookup([table], [2, 2])), 0)
    rule = optimizer(0.1, warmup_steps=2, global_clip_norm=5)
    step = session.minimize(loss, rule, global_step=tw.global_step())
    session.initialize()
    session.run(step, {x: [1, 2]})
    refusal(session, lambda: session.run(step, {x: [1, bad]}))
    session.run(step, {x: [1, 2]})
    assert session.run(tw.global_step()) == 2


def test_train_names_the_step_and_its_rows(session):
    x, w = ops.placeholder("float32", shape=[None], name="x"), tw.Variable(1.0)
    loss = ops.mean(ops.square(x * w), 0, name="loss")
    step = session.minimize(loss, tw.SGD(0.0))
    session.initialize()
    rows = {x: [1, 1, 1, 1, 1, np.nan]}
    message = refusal(session, lambda: train(session, step, rows, loss=loss, batch_size=2))
    for part in ["step 3", "'loss'", "rows 4, 5 (", "row 5 has nan for 'x"]:
        assert part in message


@pytest.mark.parametrize("way", ["minimize", "apply_gradients"])
def test_either_a_loss_or_a_gradient_is_enough(session, way):
    x, offset = ops.placeholder("float32", shape=[]), ops.placeholder("float32", shape=[])
    w = tw.Variable(1.0, name="w")
    loss = ops.sqrt(ops.square(w - x)) + offset
    if way == "minimize":
        step = session.minimize(loss, tw.Adam())
    else:
        step = session.apply_gradients([(session.gradients(loss, w)[0], w)], tw.Adam())
    session.initialize()
    assert "gradient of 'w'" in refusal(session, lambda: session.run(step, {x: 1, offset: 0}))
    assert "the loss" in refusal(session, lambda: session.run(step, {x: 0, offset: np.inf}))


def test_a_fed_gradient_and_a_fed_rate_are_checked(session):
    x, rate = ops.placeholder("float32", shape=[2]), ops.placeholder("float32", shape=[])
    w = tw.Variable(np.float32([1, 1]))
    (gradient,) = session.gradients(ops.sum(w * x, 0), w)
    step = session.apply_gradients([(gradient, w)], tw.SGD(rate))
    session.initialize()
    refusal(session, lambda: session.run(step, {gradient: [0, np.nan], rate: 1}))
    refusal(session, lambda: session.run(step, {gradient: [1, 1], rate: np.nan}))
    session.run(step, {gradient: [1, 2], rate: 1})
    assert session.run(w).tolist() == [0, -1]


@pytest.mark.parametrize("size", [3, 5000, 40_003])
def test_large_finite_gradients_pass(session, size):
    gradient, w = ops.placeholder("float32", shape=[size]), tw.Variable("zeros", [size])
    step = session.apply_gradients([(gradient, w)], tw.SGD(1e-30))
    session.initialize()
    values = np.full(size, 3e38, "float32")
    session.run(step, {gradient: values})
    np.testing.assert_allclose(session.run(w), -3e8, rtol=1e-6)
    for position in np.linspace(0, size - 1, 20).astype(int):
        spoiled = np.where(np.arange(size) == position, -np.inf, values)
        refusal(session, lambda: session.run(step, {gradient: spoiled}))  # noqa: B023


@pytest.mark.parametrize("place", ["beside", "before", "in a branch", "in a loop"])
def test_a_moving_average_is_taken_back(session, place):
    x = ops.placeholder("float32", shape=[None])
    w, average = tw.Variable(1.0), tw.Variable(0.0, trainable=False)
    mean = ops.mean(x, 0)

    def move(*_):
        with tw.control_dependencies([average.assign_add(0.5 * (mean - average.read()))]):
            return ops.identity(mean)

    moved = {
        "in a branch": lambda: tw.cond(ops.size(x) > 0, move, lambda: mean),
        "in a loop": lambda: tw.while_loop(
            lambda i, _: i < ops.size(x), lambda i, _: (i + 1, move()), [0, 0.0]
        )[1],
    }.get(place, move)()
    with tw.control_dependencies([] if place == "beside" else [moved]):
        loss = ops.mean(ops.sqrt(ops.square(x * w)), 0)
    step = session.minimize(loss, tw.SGD(0.1), [w])
    session.initialize()
    session.run([step, moved], {x: [1, 3]})
    assert session.run(average) > 0
    # At 0 only the gradient is bad, so the average would have had a finite new value.
    for bad in [np.nan, 0]:
        refusal(session, lambda: session.run([step, moved], {x: [1, bad]}))  # noqa: B023


def test_shapes_that_depend_on_data_are_checked_too(session):
    x, w = ops.placeholder("float32", shape=[None]), tw.Variable("ones", [4])
    picked = ops.gather_v2(w, ops.where(x < 5)[:, 0], 0)
    step = session.minimize(ops.sum(ops.sqrt(picked - x[0]), 0), tw.Adagrad())
    session.initialize()
    session.run(step, {x: [0, 9, 0, 9]})
    refusal(session, lambda: session.run(step, {x: [session.run(w)[0], 9, 9, 9]}))


HAND_MADE = {
    "apply op": lambda v, g: ops.resource_apply_gradient_descent(v.handle, np.float32(0.1), g),
    "subtract": lambda v, g: v.assign_sub(0.1 * g),
    "assign": lambda v, g: v.assign(v - 0.1 * g),
    "scatter": lambda v, g: ops.resource_scatter_sub(v.handle, [0], 0.1 * g),
    "branch": lambda v, g: tw.cond(v[0] < 9, lambda: v.assign_sub(0.1 * g), lambda: None),
}


@pytest.mark.parametrize("update", HAND_MADE.values(), ids=HAND_MADE)
def test_train_guards_a_step_that_a_client_built(session, update):
    x = ops.placeholder("float32", shape=[None])
    first, second = tw.Variable(np.float32([1])), tw.Variable(np.float32([1]))
    good = update(first, ops.ones_like(first))
    with tw.control_dependencies([good]):
        step = update(second, second.read() / x[:1])
    session.initialize()
    train(session, step, {x: [2.0]})
    np.testing.assert_allclose(session.run([first, second]), [[0.9], [0.95]])
    refusal(session, lambda: train(session, step, {x: [0.0]}))
    refusal(session, lambda: train(session, step, {x: [-2.0]}, loss=ops.log(x[0])))
    # A plain run of it is the client's own affair, as it is in TensorFlow.
    session.run(step, {x: [0.0]})
    assert session.run(second) == -np.inf


def test_train_lets_a_variable_keep_its_infinities(session):
    x = ops.placeholder("float32", shape=[None])
    lowest = tw.Variable(np.float32([np.inf, np.inf]))
    step = lowest.assign(ops.pack([ops.minimum(lowest[0], ops.min(x, 0)), lowest[1]]))
    session.initialize()
    train(session, step, {x: [3.0, 2.0]}, batch_size=1)
    assert session.run(lowest).tolist() == [2, np.inf]
