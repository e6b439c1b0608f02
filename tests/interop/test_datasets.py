"""tf.data's pipelines, in TensorFlow 1's sessions and in saved functions, against TensorFlow."""

import gzip
import itertools
import subprocess
import unittest
import zlib

import numpy as np
from numpy.testing import assert_allclose, assert_equal
from support import ROOT, TARGET, call, load, new_folder

# isort: split
import tensorflow as tf

import tensorweir as tw

tf1 = tf.compat.v1
Dataset = tf.data.Dataset
experimental = tf.data.experimental
numbers = Dataset.range
REMOTE = f"grpc://{TARGET}"


def drain(session, element, most=200):
    """The elements, with the class of each error in its place."""
    seen = []
    for _ in range(most):
        try:
            seen.append(tf.nest.flatten(session.run(element)))
        except tf.errors.OutOfRangeError:
            break
        except tf.errors.OpError as error:
            seen.append(type(error))
    return seen


def elements(target, make, most=200, one_shot=False):
    with tf.Graph().as_default(), tf1.Session(target) as session:
        if one_shot:
            iterator = tf1.data.make_one_shot_iterator(make())
        else:
            iterator = tf1.data.make_initializable_iterator(make())
            session.run([tf1.global_variables_initializer(), tf1.tables_initializer()])
            session.run(iterator.initializer)
        element = tf.nest.flatten(iterator.get_next(), expand_composites=True)
        return drain(session, element, most)


class Case(unittest.TestCase):
    def same(self, *makers, **options):
        for number, make in enumerate(makers):
            with self.subTest(number):
                expected = elements("", make, **options)
                assert_equal(elements(REMOTE, make, **options), expected)


def uneven():
    return numbers(7).map(lambda n: tf.range(n * 3 % 5))


def failing():
    return Dataset.from_tensor_slices(["1", "x", "3", "4", "5"]).map(tf.strings.to_number)


class Pipelines(Case):
    def test_sources(self):
        self.same(
            lambda: Dataset.from_tensor_slices({"a": np.eye(3), "b": (["x", "", "z"], [1, 2, 3])}),
            lambda: Dataset.from_tensor_slices(np.zeros((0, 2))),
            lambda: Dataset.from_tensors((1.5, [True, False])),
            lambda: numbers(10, -3, -4, output_type=tf.int32),
            lambda: numbers(2**63 - 4, 2**63 - 2),
            lambda: Dataset.counter(5, 2).take(3),
            lambda: Dataset.random(seed=4).take(6),
        )

    def test_selections(self):
        self.same(
            *(lambda n=n: numbers(5).take(n) for n in (-1, 0, 2, 9)),
            *(lambda n=n: numbers(5).skip(n) for n in (-1, 0, 2, 9)),
            *(lambda n=n: numbers(3).repeat(n) for n in (None, 0, 2)),
            lambda: numbers(0).repeat(),
            lambda: numbers(11).shard(3, 1).enumerate(5),
            lambda: numbers(9).shuffle(9, seed=1).cache().repeat(3).prefetch(2),
            lambda: numbers(9).cache().take(2).repeat(2),
            lambda: numbers(4).apply(experimental.assert_cardinality(4)),
            lambda: failing().ignore_errors(),
            failing,
            most=30,
        )

    def test_shuffles_have_tensorflows_order(self):
        self.same(
            lambda: numbers(20).shuffle(7, seed=3).repeat(3),
            lambda: numbers(20).shuffle(50, seed=3, reshuffle_each_iteration=False).repeat(2),
            lambda: numbers(6).repeat(3).shuffle(4, seed=0),
            lambda: numbers(9).apply(experimental.shuffle_and_repeat(4, 3, seed=2)),
        )

    def test_a_shuffle_without_a_seed_differs_each_time(self):
        first, second = (elements(REMOTE, lambda: numbers(50).shuffle(50)) for _ in range(2))
        self.assertNotEqual(first, second)
        self.assertEqual(sorted(first), [[i] for i in range(50)])

    def test_functions(self):
        def with_state():
            scale = tf1.get_variable("scale", initializer=np.int64(3))
            total = tf1.get_variable("total", initializer=np.int64(0))
            table = tf.lookup.StaticHashTable(
                tf.lookup.KeyValueTensorInitializer(np.int64([1, 2]), ["a", "b"]), "?"
            )
            return numbers(4).map(lambda n: (n * scale, total.assign_add(n), table.lookup(n)))

        self.same(
            with_state,
            lambda: numbers(9).map(tf.square, num_parallel_calls=-1).filter(lambda n: n % 2 > 0),
            lambda: numbers(9).take_while(lambda n: n < 4),
            lambda: numbers(5).scan(np.int64(1), lambda total, n: (total + n, (total, n))),
            lambda: numbers(7).apply(experimental.map_and_batch(tf.square, 3)),
            lambda: numbers(3).with_options(tf.data.Options()),
        )

    def test_combinations(self):
        def inner(n):
            return numbers(10 * n, 10 * n + n * 3 % 5)

        cycles = itertools.product((1, 3, 20), (1, 2), (None, -1))
        self.same(
            *(lambda c=c: numbers(8).interleave(inner, *c) for c in cycles),
            lambda: numbers(8).apply(experimental.parallel_interleave(inner, 3, 2)),
            lambda: numbers(6).flat_map(inner),
            lambda: Dataset.zip(numbers(9), (uneven(), numbers(3).repeat())),
            lambda: Dataset.zip(failing(), numbers(9)),
            lambda: numbers(2).concatenate(numbers(0)).concatenate(numbers(5, 7)),
            lambda: Dataset.choose_from_datasets([numbers(2), numbers(5, 9)], numbers(2).repeat()),
            lambda: Dataset.sample_from_datasets([numbers(4), numbers(5, 9)], [0.3, 0.7], seed=1),
        )

    def test_batches(self):
        def words():
            return uneven().map(lambda x: (tf.as_string(x), tf.ones([tf.size(x), 2, tf.size(x)])))

        self.same(
            lambda: numbers(7).batch(3),
            lambda: numbers(7).batch(3, drop_remainder=True, num_parallel_calls=2).batch(2),
            lambda: uneven().batch(2),
            lambda: failing().batch(2),
            lambda: uneven().unbatch(),
            lambda: numbers(3).padded_batch(2),
            lambda: uneven().padded_batch(3, [5], np.int64(-1), drop_remainder=True),
            lambda: uneven().padded_batch(2, [3]),
            lambda: words().padded_batch(3, ([None], [None, 3, None]), ("pad", 0.5)),
        )

    def test_windows(self):
        def windows(*options):
            return numbers(9).window(*options).flat_map(lambda window: window.batch(9))

        self.same(
            *(lambda o=o: windows(*o) for o in [(3,), (3, 1, 2), (2, 5), (3, 2, 2, True)]),
            lambda: numbers(-5, 9).group_by_window(lambda n: n % 3 - 1, lambda _, w: w.batch(9), 2),
            lambda: uneven().repeat(2).bucket_by_sequence_length(tf.size, [2, 4], [3, 2, 2]),
        )

    def test_sparse_and_ragged_components(self):
        def sparse():
            return Dataset.from_tensor_slices(
                tf.sparse.from_dense([[1, 0, 2], [0, 0, 0], [0, 3, 0]])
            )

        def ragged():
            return Dataset.from_tensor_slices(tf.ragged.constant([[["a"], []], [], [["b", "c"]]]))

        self.same(
            sparse,
            lambda: sparse().map(lambda x: x * 2).repeat(2).batch(2).batch(3),
            lambda: uneven().map(tf.sparse.from_dense).batch(3).unbatch(),
            ragged,
            lambda: ragged().batch(2),
            lambda: ragged().repeat(2).batch(2).batch(2).unbatch(),
            lambda: uneven().ragged_batch(3),
        )

    def test_cardinalities(self):
        with tf.Graph().as_default():
            five = numbers(5)
            made = [
                *(five.batch(2), five.batch(2, True), five.repeat(), five.repeat(3), five.skip(2)),
                *(five.shard(2, 0), five.repeat().take(7), five.filter(lambda n: n > 0)),
                *(Dataset.zip(five, five.repeat()), five.concatenate(five), five.map(tf.square)),
                *(numbers(9, 0, -4), numbers(3, 1), five.shuffle(2).cache().prefetch(1)),
            ]
            counts = [dataset.cardinality() for dataset in made]
            with tf1.Session() as local, tf1.Session(REMOTE) as remote:
                self.assertEqual(remote.run(counts), local.run(counts))


class Files(Case):
    def setUp(self):
        self.folder = new_folder()

    def write(self, name, content):
        (self.folder / name).parent.mkdir(exist_ok=True)
        (self.folder / name).write_bytes(content)
        return str(self.folder / name)

    def records(self, name, records, compression=""):
        with tf.io.TFRecordWriter(str(self.folder / name), compression) as writer:
            for record in records:
                writer.write(record)
        return str(self.folder / name)

    def test_tfrecords(self):
        large = np.random.default_rng(1).bytes(300_000)
        for kind in "", "GZIP", "ZLIB":
            lists = [b"a", b"", large, b"b"], [], [b"c"]
            names = [self.records(f"{kind}{i}", each, kind) for i, each in enumerate(lists)]
            self.same(
                lambda n=names, k=kind: tf.data.TFRecordDataset(n, k),
                lambda n=names, k=kind: tf.data.TFRecordDataset(n, k, num_parallel_reads=2),
            )
        cut = self.write("cut", (self.folder / "0").read_bytes()[:1000])
        self.same(lambda: tf.data.TFRecordDataset([cut, str(self.folder / "2")]))

    def test_examples_are_parsed(self):
        def example(n):
            feature = {
                "ids": {"int64_list": {"value": range(n)}},
                "x": {"float_list": {"value": [n]}},
            }
            return tf.train.Example(features={"feature": feature}).SerializeToString()

        name = self.records("examples", map(example, range(5)))
        spec = {
            "ids": tf.io.VarLenFeature(tf.int64),
            "x": tf.io.FixedLenFeature([], tf.float32),
            "absent": tf.io.FixedLenFeature([2], tf.string, ["a", "b"]),
            "rows": tf.io.RaggedFeature(tf.int64, "ids2"),
        }
        self.same(
            lambda: (
                tf.data.TFRecordDataset(name).map(lambda x: tf.io.parse_example(x, spec)).batch(2)
            ),
            lambda: experimental.make_batched_features_dataset(
                name, 2, spec, num_epochs=2, shuffle_seed=1
            ),
        )

    def test_lines_and_fixed_lengths(self):
        text = b"one\r\n\n" + b"long" * 100_000 + b"\nlast"
        names = [self.write("a", text), self.write("b", b""), self.write("c", b"x\n")]
        packed = self.write("z", zlib.compress(text))
        joined = self.write("gz", gzip.compress(b"a\nb") + gzip.compress(b"c\n"))
        fixed = self.write("fixed", b"<<<aabbcc>")
        self.same(
            lambda: tf.data.TextLineDataset(names),
            lambda: tf.data.TextLineDataset(packed, "ZLIB"),
            lambda: tf.data.TextLineDataset(joined, "GZIP"),
            lambda: tf.data.FixedLengthRecordDataset([fixed, fixed], 2, 3, 1),
        )

    def test_csv(self):
        name = self.write("a.csv", b'n,x,"s"\r\n1,2.5,"a,""b""\nc"\r\n2,,NA\nbad,1,c\n4,1\n5,1e3,z')
        good = self.write("b.csv", b"n,x,s\n1,2.5,a\n2,,b\n3,4,\n")
        self.same(
            lambda: experimental.CsvDataset(name, [tf.int32, 0.5, "-"], header=True, na_value="NA"),
            lambda: experimental.CsvDataset([good, good], ["", ""], select_cols=[0, 2]),
            lambda: experimental.CsvDataset(
                good, [np.float64(7)], header=True, exclude_cols=[0, 2]
            ),
            lambda: experimental.make_csv_dataset(
                good, 2, label_name="n", num_epochs=2, shuffle_seed=1
            ),
        )

    def test_a_table_from_a_spreadsheet_reads_as_the_clean_one(self):
        def rows(content):
            name = self.write("a.csv", content)
            return elements(REMOTE, lambda: experimental.CsvDataset(name, [0, ""]))

        self.assertEqual(rows(b"\xef\xbb\xbf1,a\r\n\r\n2,b\r\n\r\n"), [[1, b"a"], [2, b"b"]])

    def test_patterns(self):
        for name in "x/1.txt", "x/2.txt", "x/3.csv", "y/1.txt":
            self.write(name, name.encode())
        self.same(
            lambda: Dataset.list_files(f"{self.folder}/*/?.txt", shuffle=False),
            lambda: Dataset.list_files(
                [f"{self.folder}/x/[13].*", f"{self.folder}/y/1.txt"], seed=2
            ),
        )

    def test_files_stay_inside_the_data_folder(self):
        (self.folder / "link").symlink_to(__file__)
        for name in __file__, "../elsewhere", str(self.folder / "link"):
            found = elements(REMOTE, lambda name=name: tf.data.TextLineDataset(name))
            self.assertEqual(found, [tf.errors.PermissionDeniedError])
        with self.assertRaises(tf.errors.PermissionDeniedError):
            elements(REMOTE, lambda: Dataset.list_files("../*"))


class Iterators(Case):
    def test_one_shot(self):
        self.same(lambda: numbers(7).map(tf.square).shuffle(3, seed=1).batch(2), one_shot=True)

    def test_reinitializable_and_feedable(self):
        def story(target):
            with tf.Graph().as_default(), tf1.Session(target) as session:
                rows, handle = tf1.placeholder(tf.int64, [None]), tf1.placeholder(tf.string, [])
                shared = tf1.data.Iterator.from_structure(tf.int64, [])
                starts = [shared.make_initializer(Dataset.from_tensor_slices(rows))]
                starts.append(shared.make_initializer(numbers(3)))
                other = tf1.data.make_one_shot_iterator(numbers(100, 200))
                chosen = tf1.data.Iterator.from_string_handle(handle, tf.int64, []).get_next()
                handles = session.run([shared.string_handle(), other.string_handle()])
                seen = drain(session, shared.get_next(), most=1)
                for start in starts * 2:
                    session.run(start, {rows: [7, 8]})
                    seen += [session.run(chosen, {handle: each}) for each in handles]
                    seen += drain(session, shared.get_next())
                    seen.append(session.run(shared.get_next_as_optional().has_value()))
                return seen

        self.assertEqual(story(REMOTE), story(""))

    def test_training_matches_tensorflows_loop(self):
        x = np.random.default_rng(2).standard_normal((23, 3)).astype("float32")
        with tf.Graph().as_default() as graph:
            data = Dataset.from_tensor_slices((x, x @ np.float32([1, 2, 3]))).shuffle(9, seed=1)
            iterator = tf1.data.make_initializable_iterator(data.batch(5))
            rows, labels = iterator.get_next()
            w = tf1.get_variable("w", initializer=tf.zeros(3))
            loss = tf.reduce_mean(tf.square(tf.linalg.matvec(rows, w) - labels))
            step = tf1.train.GradientDescentOptimizer(0.1).minimize(loss)
            read = tf.identity(w)
            with tf1.Session() as local:
                local.run(w.initializer)
                for _ in range(3):
                    local.run(iterator.initializer)
                    drain(local, step)
                expected = local.run(w)
        path = new_folder() / "graph.pb"
        path.write_bytes(graph.as_graph_def().SerializeToString())
        with load(path) as session:
            session.run(tw.Node(session.graph, w.initializer.name))
            options = {"loss": loss.name, "epochs": 3, "initializer": iterator.initializer.name}
            last = session.train("", step.name, **options).wait()
            self.assertEqual((last.step, last.total_steps, last.epochs), (15, 15, 3))
            assert_allclose(session.run(read.name), expected, rtol=1e-5)


class Durable(unittest.TestCase):
    def test_iterators_go_on_after_each_restart(self):
        def example(n):
            feature = {"ids": {"int64_list": {"value": range(n)}}}
            return tf.train.Example(features={"feature": feature}).SerializeToString()

        def pipelines():
            parse = experimental.parse_example_dataset({"ids": tf.io.VarLenFeature(tf.int64)})
            rows = Dataset.from_tensor_slices(tf.ragged.constant([[[1], []], [], [[2, 3]]]))
            return [
                Dataset.from_tensor_slices([*map(example, range(9))])
                .batch(2)
                .apply(parse)
                .unbatch(),
                rows.apply(experimental.shuffle_and_repeat(2, seed=1)),
                uneven().repeat().bucket_by_sequence_length(tf.size, [2, 4], [3, 2, 2]),
                numbers(9).window(3, 2).shuffle(2, seed=1).interleave(lambda w: w, 2),
                numbers(9).scan(np.int64(1), lambda total, n: (total + n, total)),
            ]

        with tf.Graph().as_default() as graph, tf1.Session() as local:
            nexts = [tf1.data.make_one_shot_iterator(each).get_next() for each in pipelines()]
            fetches = [tf.identity(x) for x in tf.nest.flatten(nexts, expand_composites=True)]
            expected = drain(local, fetches)
        folder = new_folder()
        (folder / "graph.pb").write_bytes(graph.as_graph_def().SerializeToString())
        command = [ROOT / "bin/tensorweir-server", "--port=0", "--log_level=warn"]
        seen = []
        for count in 1, 3, 0, 5:
            with subprocess.Popen(
                [*command, f"--state_dir={folder}/state"], stdout=subprocess.PIPE, text=True
            ) as server:
                try:
                    target = server.stdout.readline().split()[-1]
                    if not seen:
                        tw.Session.load(folder / "graph.pb", target, name="kept").set_durable()
                    session = tw.Session(target, tw.Graph(), name="kept", attach=True)
                    seen += [session.run([x.name for x in fetches]) for _ in range(count)]
                finally:
                    server.terminate()
        assert_equal(seen, expected)


class SavedFunctions(unittest.TestCase):
    def test_loops_and_reductions(self):
        module = tf.Module()
        module.scale = tf.Variable(2.0)
        module.count = tf.Variable(0.0)

        def rows(x):
            return Dataset.from_tensor_slices(x).map(lambda row: row * module.scale)

        def reduce(x):
            return (
                rows(x).shuffle(3, seed=1).cache().batch(2).reduce(0.0, lambda a, b: 2 * a + b[0])
            )

        def single(x):
            return rows(x).batch(100).get_single_element()

        def loop(x):
            total = 0.0
            for row in rows(x):
                if row > 7:
                    break
                total += row * module.scale
            return total

        def iterate(x):
            iterator = iter(rows(x))
            total = next(iterator)
            for row in iterator:
                total = 2 * total + row
            return total

        def pairs(x):
            iterator, total = iter(rows(x).repeat()), 0.0
            for row in rows(x):
                total += row * next(iterator)
            return total

        def write(x):
            for row in rows(x):
                module.count.assign_add(row)
            return module.count + 0

        functions = {
            function.__name__: tf.function(function, input_signature=[tf.TensorSpec([None])])
            for function in (reduce, single, loop, iterate, pairs, write)
        }
        folder = new_folder()
        tf.saved_model.save(module, folder, functions)
        with load(folder) as session:
            for (name, function), size in itertools.product(functions.items(), (5, 2)):
                with self.subTest(name):
                    x = np.arange(1, size + 1, dtype="float32")
                    assert_allclose(call(session, name, {"x": x})["output_0"], function(x))
            # A snapshot's variables are frozen, so a loop must not seem to write them.
            outputs = session.describe().signatures["iterate"].outputs
            session.publish("iterate", [outputs["output_0"].name], snapshot=True)
            (served,) = session.predict("iterate", {"iterate_x": x}).values()
            assert_allclose(served, functions["iterate"](x))
