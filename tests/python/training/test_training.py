"""Gradients, optimizers, data sets and Train."""

import linecache

import numpy as np
import pytest
from numpy.testing import assert_allclose

import tensorweir as tw
from tensorweir import ops


def test_gradients_of_gradients(session):
    x = tw.constant(2.0)
    (first,) = session.gradients(x * x * x, x)
    (second,) = session.gradients(first, x)
    assert session.run([first + 1, second]) == [13, 12]


def test_gradient_options(session):
    x, unused = tw.constant(2.0), tw.constant(1.0)
    square = x * x
    y = square * x
    with pytest.raises(tw.Error, match=unused.name):
        session.gradients(y, unused)
    gradients = session.gradients(
        y,
        [x, unused],
        grad_ys=[tw.constant(10.0)],
        stop_gradients=square,
        zeros_if_unconnected=True,
    )
    assert session.run(gradients) == [40, 0]


def test_sparse_gradient_is_applied(session):
    table = tw.Variable("ones", [3, 1])
    (gradient,) = session.gradients(ops.embedding_lookup([table], [2, 0, 2]), table, sparse=True)
    assert session.run(gradient.indices).tolist() == [2, 0, 2]
    step = session.apply_gradients([(gradient, table)], tw.SGD(0.25))
    session.initialize()
    session.run(step)
    assert session.run(table).tolist() == [[0.75], [1], [0.5]]


# How far each rule's first step moves a variable of 1 whose gradient is 2.
@pytest.mark.parametrize(
    "optimizer, distance",
    [
        (tw.SGD(), 0.01 * 2),
        (tw.SGD(0.1, clip_norm=0.5), 0.1 * 0.5),
        (tw.SGD(0.1, global_clip_norm=1, warmup_steps=4), 0.1 / 4),
        (tw.Momentum(0.1, momentum=0.5, nesterov=True), 0.1 * (2 + 0.5 * 2)),
        (tw.Adam(0.1), 0.1),
        (tw.AdamW(0.1, weight_decay=0.5), 0.1 + 0.1 * 0.5),
        (tw.Adadelta(0.1, rho=0.5, epsilon=1), 0.1 * 2 / np.sqrt(0.5 * 4 + 1)),
        (tw.Adagrad(0.1, initial_accumulator=12), 0.1 * 2 / np.sqrt(12 + 4)),
        (tw.RMSProp(0.1, decay=0.5, centered=True), 0.1 * 2 / np.sqrt(0.5 + 0.5 * 4 - 1)),
    ],
)
def test_optimizers_first_step(session, optimizer, distance):
    v = tw.Variable(1, dtype="float64")
    step = session.minimize(v * v, optimizer)
    session.initialize()
    session.run(step)
    assert_allclose(1 - session.run(v), distance, rtol=1e-5)


@pytest.mark.parametrize(
    "schedule, factor", [(tw.ExponentialDecay(1, 0.5), 0.25), (tw.CosineDecay(4, floor=0.2), 0.6)]
)
def test_schedule_follows_the_global_step(session, schedule, factor):
    v = tw.Variable(1.0)
    optimizer = tw.SGD(tw.constant(0.5), schedule=schedule)
    step = session.minimize(v * v, optimizer, global_step=tw.global_step())
    session.initialize()
    for _ in range(2):
        session.run(step)
    assert_allclose(session.run([tw.global_step(), step.learning_rate]), [2, 0.5 * factor])


def test_slots_are_found_by_name_and_reset(session):
    v, frozen = tw.Variable(1.0, name="v"), tw.Variable(3.0)
    step = session.minimize(v * frozen, tw.Momentum(), [v])
    session.initialize()
    session.run(step)
    assert step.variables == ["v"]
    assert session.read_variable(step.slot("momentum", v)) == 3
    session.run(step.reset)
    assert session.read_variable(step.slot("momentum", v)) == 0
    with pytest.raises(KeyError, match="momentum"):
        step.slot("m", v)


@pytest.fixture
def line(session):
    """The loss and the slope of a line, with points of y = 3x as the data set "points"."""
    x, y = (ops.placeholder("float32", shape=[None], name=name) for name in "xy")
    slope = tw.Variable(0.0)
    points = np.linspace(-1, 1, 100)
    assert session.upload_dataset("points", {x: points, y: 3 * points}) == 100
    session.initialize()
    return ops.mean((slope * x - y) ** 2, 0), slope


def test_train_reports_progress(session, line):
    loss, slope = line
    step = session.minimize(loss, tw.SGD(0.5))
    reports = list(
        session.train("points", step, loss=loss, batch_size=10, epochs=6, report_every=20)
    )
    assert [report.step for report in reports] == [20, 40, 60]
    assert reports[-1].loss < reports[0].loss
    assert_allclose(session.evaluate("points", [loss, slope]), [0, 3], atol=1e-4)


def test_closing_the_iterator_stops_training(session, line):
    loss, _ = line
    step = session.minimize(loss, tw.SGD(), global_step=tw.global_step())
    session.initialize()
    reports = session.train("points", step, steps=10**12, report_every=100)
    assert next(reports).step == 100
    reports.close()
    counts = (session.run(tw.global_step()) for _ in range(2000))
    assert any(len({*window}) == 1 for window in zip(*[counts] * 20, strict=True))


def test_a_training_that_nobody_iterates_warns_at_its_line(session, line):
    loss, slope = line
    step = session.minimize(loss, tw.SGD(0.5))
    before = session.run(slope)
    with pytest.warns(RuntimeWarning, match=r"never ran: train\(\).*wait") as caught:
        session.train("points", step)
    assert linecache.getline(caught[0].filename, caught[0].lineno).strip().startswith("session.tr")
    assert session.run(slope) == before


@pytest.mark.filterwarnings("error")
def test_a_training_starts_only_when_it_is_iterated_or_waited_for(session, line):
    loss, slope = line
    step = session.minimize(loss, tw.SGD(0.5), global_step=tw.global_step())
    session.train("points", step).close()
    reports = session.train("points", step, batch_size=10, epochs=6, report_every=20)
    assert "not started" in repr(reports)
    session.initialize()
    assert reports.wait().step == session.run(tw.global_step()) == 60
    assert_allclose(session.run(slope), 3, atol=1e-4)
    assert reports.wait() is None


def test_diverging_loss_is_an_error(session, line):
    loss, _ = line
    step = session.minimize(loss, tw.SGD(1e6))
    with pytest.raises(tw.Error, match="OUT_OF_RANGE"):
        list(session.train("points", step, loss=loss, steps=100))


def test_large_dataset_is_replaced_only_by_a_whole_one(session):
    x = ops.placeholder("float64")
    column = np.arange(700_000.0)
    assert session.upload_dataset("table", {"a": column}) == len(column)
    with pytest.raises(tw.Error, match="INVALID_ARGUMENT"):
        session.upload_dataset("table", {"a": [1.0, 2.0], "b": [1.0]})
    mean = session.evaluate("table", [x], columns={x: "a"}, batch_size=65536)
    assert_allclose(mean, [column.mean()])
    session.delete_dataset("table")
    with pytest.raises(tw.Error, match="NOT_FOUND"):
        session.evaluate("table", [x], columns={x: "a"})


def test_a_tensor_that_changes_nothing_is_no_train_op(session):
    x, w = ops.placeholder("float32", shape=[None], name="x"), tw.Variable(1.0)
    loss = ops.mean(x * w, 0, name="loss")
    session.initialize()
    session.upload_dataset("rows", {"x": np.float32([1, 2])})
    with pytest.raises(tw.Error, match="'loss'.*changes no variable"):
        session.train("rows", loss, loss=loss).wait()
    with tw.control_dependencies([w.assign_add(loss)]):
        updated = ops.identity(loss)
    session.train("rows", updated, loss=loss).wait()
    assert session.run(w) == 2.5
