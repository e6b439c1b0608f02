"""Training from tf.data's iterators, and their positions in durable sessions."""

import gzip
import random
import shutil
import time

import numpy as np
import pytest
from numpy.testing import assert_allclose
from servers import attach, refused

import tensorweir as tw
from tensorweir import ops
from tensorweir.v1.jobs_pb2 import Job

X = np.random.default_rng(0).normal(size=(23, 2)).astype("float32")
Y = X @ np.float32([2, -3])


def build(session, rows=X, seed=1):
    """A line to fit, whose batches of 5 come from an iterator that "start" initializes."""
    with session.graph.as_default():
        data = ops.tensor_slice_dataset([rows, Y[: len(rows)]])
        data = ops.batch_dataset(ops.shuffle_dataset(data, 9, seed, seed), 5)
        iterator = ops.iterator_v2()
        ops.make_iterator(data, iterator, name="start")
        shapes = [[None, 2], [None]]
        x, y = ops.iterator_get_next(iterator, ["float32"] * 2, output_shapes=shapes, name="batch")
        guess = ops.sum(x * tw.Variable([0.0, 0.0], name="w"), 1)
        ops.mean(ops.square(guess - y), 0, name="loss")
        ops.mean(y, 0, name="label")
        session.minimize("loss", tw.SGD(1e-3))
        session.initialize()
    return session


def train(session, **options):
    return session.train("", "train/step", loss="loss", **options).wait()


def test_train_takes_the_steps_of_a_clients_own_loop(session):
    build(session)
    for _ in range(2):
        session.run(tw.Node(session.graph, "start"))
        with refused("OUT_OF_RANGE", "End of sequence"):
            while True:
                session.run(tw.Node(session.graph, "train/step"))
    expected = session.run("w")
    session.write_variable("w", np.zeros(2, "float32"))
    last = train(session, epochs=2, initializer="start")
    assert (last.step, last.total_steps, last.epochs) == (10, 10, 2)
    assert_allclose(session.run("w"), expected, 1e-6)
    # The last batch has 3 rows, and counts for less.
    assert_allclose(session.evaluate("", ["label"], initializer="start"), [Y.mean()], 1e-5)


def test_the_end_of_the_data_ends_the_call(session):
    build(session)
    with refused("FAILED_PRECONDITION", "has not been initialized"):
        train(session)
    assert train(session, steps=12, initializer="start").epochs == pytest.approx(2.4)
    assert train(session, steps=100).step == 3
    with refused("OUT_OF_RANGE", "is at its end"):
        train(session)
    with refused("INVALID_ARGUMENT", "needs its `initializer`"):
        train(session, epochs=2)
    with refused("INVALID_ARGUMENT", "makes its own batches"):
        train(session, batch_size=4)


def test_a_step_that_meets_nan_is_no_end_and_gives_its_batch_back(session):
    rows = X.copy()
    rows[11] = np.nan
    build(session, rows)
    with refused("OUT_OF_RANGE", "NaN"):
        train(session, initializer="start")
    assert np.isnan(session.run("batch:0")).any()


def start_job(session, epochs):
    session.upload_dataset("held", {"batch:0": X[:4], "batch:1": Y[:4]})
    options = {"epochs": epochs, "initializer": "start", "validation": {"dataset": "held"}}
    session.start_job("fit", "", "train/step", loss="loss", **options)
    return session


def outcome_of(session):
    session.wait_for_job("fit")
    job = session.get_job("fit")
    histories = [list(job.training_history), list(job.validation_history)]
    return session.run("w").tolist(), job.step, job.total_steps, histories


def test_a_job_takes_the_steps_of_train(launch):
    target = launch()[1]
    by_train = build(tw.Session(target, tw.Graph()))
    train(by_train, epochs=500, initializer="start")
    session = start_job(build(tw.Session(target, tw.Graph())), 500)
    weights, step, total_steps, (training, validation) = outcome_of(session)
    assert_allclose(weights, by_train.run("w"), 1e-4)
    assert step == total_steps == 2500
    assert [point.step for point in training] == list(range(4, 2501, 4))
    assert [point.epochs for point in validation] == list(range(1, 501))


def test_a_validation_must_not_take_the_trainings_batches(session):
    build(session).upload_dataset("held", {"batch:0": X})
    with refused("INVALID_ARGUMENT", "must feed each output"):
        session.start_job("", "", "train/step", loss="loss", validation={"dataset": "held"})


def test_a_job_that_is_killed_ends_as_an_unbroken_one(launch, restart):
    epochs = 3000
    expected = outcome_of(start_job(build(tw.Session(launch()[1], tw.Graph())), epochs))
    session = start_job(build(tw.Session(restart(), tw.Graph(), name="model")), epochs)
    moments = random.Random(1)
    for kill in True, False, True, False:
        time.sleep(moments.uniform(0, 0.02))
        session.set_durable()
        session = attach(restart(kill=kill), "model")
    assert outcome_of(session) == expected
    assert session.get_job("fit").state == Job.SUCCEEDED


def build_pipeline(target, **options):
    """Most kinds of dataset, over a file, a variable and a table. Wrote state_v4_iterator, with
    three elements taken."""
    session = tw.Session(target, tw.Graph(), **options)
    with session.graph.as_default():
        scale = tw.Variable(np.int64(10), name="scale")
        table = ops.hash_table_v2("string", "int64", name="table")
        line, handle = ops.placeholder("string", shape=[]), ops.placeholder("resource")
        words = ops.placeholder("resource")
        found = ops.lookup_table_find_v2(words, line, np.int64(-1))
        number = ops.read_variable_op(handle, dtype="int64") * found
        look_up = session.make_function("look_up", [line, words, handle], number)
        first = ops.placeholder("int64", shape=[])
        three = session.make_function("three", first, ops.range_dataset(first, first + 3, 1))

        data = ops.text_line_dataset("lines.gz", "GZIP", 0)
        data = ops.map_dataset(data, [table, scale.handle], look_up)
        data = ops.interleave_dataset(data, [], 3, 2, three)
        data = ops.shuffle_dataset(ops.cache_dataset(data, ""), 4, 1, 2)
        data = ops.skip_dataset(ops.repeat_dataset(data, 3), 1)
        data = ops.zip_dataset([data, ops.tensor_slice_dataset([np.arange(99)])])
        data = ops.unbatch_dataset(ops.batch_dataset(ops.shard_dataset(data, 2, 1), 4))
        iterator = ops.iterator_v2()
        ops.iterator_to_string_handle(iterator, name="handle")
        fed = ops.iterator_from_string_handle_v2(ops.placeholder("string", name="fed"))
        ops.pack(ops.iterator_get_next(fed, ["int64"] * 2), name="next")
        session.initialize(scale)
        session.run(ops.initialize_table_v2(table, list("abcde"), np.arange(5)))
        session.run(ops.make_iterator(data, iterator))
    return session


def take(session, handle, count):
    return [session.run("next", {"fed": handle}).tolist() for _ in range(count)]


@pytest.fixture
def lines(tmp_path):
    """The flag for a data folder with the pipeline's file."""
    (tmp_path / "data").mkdir()
    (tmp_path / "data/lines.gz").write_bytes(gzip.compress(b"a\nb\nc\nd\ne\n", compresslevel=0))
    return f"--data_dir={tmp_path / 'data'}"


def all_elements(target):
    with build_pipeline(target) as session:
        return take(session, session.run("handle"), 22)


def test_a_durable_iterator_goes_on_from_where_it_was(restart, lines):
    target = restart(lines)
    expected = all_elements(target)
    session = build_pipeline(target, name="kept", durable=True)
    handle, seen = session.run("handle"), []
    for count in 0, 1, 2, 7, 0, 12:
        seen += take(session, handle, count)
        session = attach(restart(lines), "kept")
    assert seen == expected
    with refused("OUT_OF_RANGE"):
        take(session, handle, 1)


def test_the_iterator_of_version_4_goes_on(restart, root, state, lines):
    shutil.copytree(root / "tests/python/state_v4_iterator", state)
    target = restart(lines)
    session = attach(target, "kept")
    assert take(session, session.run("handle"), 19) == all_elements(target)[3:]


def test_a_file_that_changed_meanwhile_is_refused(restart, lines, tmp_path):
    session = build_pipeline(restart(lines), name="kept", durable=True)
    take(session, session.run("handle"), 1)
    (tmp_path / "data/lines.gz").write_bytes(gzip.compress(b"e\n" * 9))
    session = attach(restart(lines), "kept")
    with refused("DATA_LOSS", "changed while it was being read"):
        take(session, session.run("handle"), 21)


def test_a_position_that_cannot_be_saved_is_not_made_up(restart):
    session = tw.Session(restart(), name="kept", durable=True)
    iterator = ops.iterator_v2()
    data = ops.tensor_dataset([ops.tensor_list_from_tensor([1.0, 2.0], -1)])
    start = ops.make_iterator(data, iterator, name="start")
    ops.tensor_list_length(ops.iterator_get_next(iterator, ["variant"])[0], name="length")
    session.run(start)
    session = attach(restart(), "kept")
    with refused("FAILED_PRECONDITION", "lost its position"):
        session.run("length")
    session.run(tw.Node(session.graph, "start"))
    assert session.run("length") == 2
