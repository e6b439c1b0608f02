"""Files that pass between Tensorweir and TensorFlow, Keras, TensorBoard and Graphviz."""

import json
import shutil
import subprocess
import unittest

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal
from support import TARGET, call, load, new_folder

# isort: split
import keras
import tensorflow as tf
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from tensorflow.core.framework.step_stats_pb2 import StepStats
from tensorflow.python.client.timeline import Timeline

import tensorweir as tw
from tensorweir import ops

tf1 = tf.compat.v1
layers = keras.layers
RANDOM = np.random.default_rng(1)


def attention_block():
    ids = keras.Input((12,), dtype="int32")
    x = layers.Embedding(50, 32)(ids)
    x = layers.LayerNormalization()(x + layers.MultiHeadAttention(4, 8)(x, x, use_causal_mask=True))
    return keras.Model(ids, x + layers.Dense(32)(layers.Dense(64, activation="gelu")(x)))


def mobile_net():
    """Without trained statistics its activations would vanish, and any result would match."""
    model = keras.applications.MobileNetV2((96, 96, 3), weights=None, classifier_activation=None)
    for layer in model.layers:
        if isinstance(layer, layers.BatchNormalization):
            layer.momentum = 0.0
    model(RANDOM.random((4, 96, 96, 3), "float32"), training=True)
    return model


def sequence(shape, *stack):
    return keras.Sequential([keras.Input(shape), *stack])


class KerasExports(unittest.TestCase):
    def check(self, model, x):
        """Here, then in TensorFlow again as a SavedModel of ours, and as a frozen graph."""
        folder = new_folder()
        model.export(folder / "keras", verbose=False)
        expected = model(x).numpy()
        self.assertGreater(expected.std(), 1e-3)
        with load(folder / "keras") as session:
            signature = session.describe().signatures["serving_default"]
            ((key, fed),), ((_, fetched),) = signature.inputs.items(), signature.outputs.items()
            (ours,) = call(session, "serving_default", {key: x}).values()
            session.export(folder / "again")
            session.export(folder / "frozen.pb", freeze=True)
        (again,) = (
            tf.saved_model.load(folder / "again").signatures["serving_default"](**{key: x}).values()
        )
        with tf.Graph().as_default(), tf1.Session() as session:
            tf.import_graph_def(
                tf1.GraphDef.FromString((folder / "frozen.pb").read_bytes()), name=""
            )
            frozen = session.run(fetched.name, {fed.name: x})
        for result in (ours, again, frozen):
            assert_allclose(result, expected, 1e-4, 1e-4)

    def test_mlp(self):
        stack = layers.Dense(32, "relu"), layers.Dropout(0.5), layers.Dense(4, "softmax")
        self.check(sequence((8,), *stack), RANDOM.random((5, 8), "float32"))

    def test_lstm(self):
        stack = layers.LSTM(16, return_sequences=True), layers.Bidirectional(layers.GRU(4))
        self.check(sequence((None, 8), *stack), RANDOM.random((3, 7, 8), "float32"))

    def test_mobile_net(self):
        self.check(mobile_net(), RANDOM.random((2, 96, 96, 3), "float32"))

    def test_attention(self):
        self.check(attention_block(), RANDOM.integers(0, 50, (3, 12), "int32"))

    def test_a_vocabulary_and_examples(self):
        folder = new_folder()
        (folder / "words.txt").write_text("cat\ndog\n")
        module = tf.Module()
        words = tf.lookup.TextFileInitializer(
            str(folder / "words.txt"), tf.string, -2, tf.int64, -1
        )
        module.table = tf.lookup.StaticHashTable(words, -1)

        @tf.function(input_signature=[tf.TensorSpec([None], tf.string)])
        def serve(examples):
            parsed = tf.io.parse_example(
                examples,
                {
                    "word": tf.io.VarLenFeature(tf.string),
                    "x": tf.io.FixedLenSequenceFeature([], tf.float32, allow_missing=True),
                },
            )
            return {
                "ids": module.table.lookup(tf.sparse.to_dense(parsed["word"])),
                "x": parsed["x"],
            }

        tf.saved_model.save(module, folder / "model", serve)
        batch = [tf.train.Example() for _ in range(2)]
        batch[0].features.feature["word"].bytes_list.value[:] = [b"dog", b"eel", b"cat"]
        batch[1].features.feature["x"].float_list.value[:] = [1.5, 2]
        inputs = {"examples": [example.SerializeToString() for example in batch]}
        with load(folder / "model") as session:
            ours = call(session, "serving_default", inputs)
            session.export(folder / "again")
        again = tf.saved_model.load(folder / "again")
        for key, expected in serve(inputs["examples"]).items():
            assert_array_equal(ours[key], expected)
            assert_array_equal(
                again.signatures["serving_default"](tf.constant(inputs["examples"]))[key], expected
            )


class Ours(unittest.TestCase):
    def setUp(self):
        self.folder = new_folder()
        self.enterContext(tw.Graph().as_default())
        self.session = self.enterContext(tw.Session(TARGET))
        self.x = ops.placeholder("float32", shape=[None, 3], name="x")
        self.w = tw.Variable("glorot_uniform", [3, 2], name="w")
        self.y = ops.tanh(self.x @ self.w, name="y")
        self.loss = ops.mean(ops.square(self.y), [0, 1], name="loss")
        self.step = self.session.minimize(self.loss, tw.Adam(0.1))
        self.rows = RANDOM.random((64, 3), "float32")
        self.session.initialize()
        self.session.run(self.step, {self.x: self.rows})

    def test_tensorflow_reads_a_checkpoint(self):
        tw.Variable(np.array([b"", b"\xff" * 200], object), name="words")
        self.session.initialize()
        for _ in range(2):
            self.session.save(f"{self.folder.name}/m", step=3)
        reader = tf.train.load_checkpoint(tf.train.latest_checkpoint(self.folder))
        names = [variable.name for variable in self.session.list_variables()]
        self.assertCountEqual(reader.get_variable_to_shape_map(), names)
        for name in names:
            assert_array_equal(reader.get_tensor(name), self.session.read_variable(name))

    def test_both_of_its_loaders_take_a_saved_model(self):
        self.session.export(self.folder, self.y)
        expected = self.session.run(self.y, {self.x: self.rows})
        model = tf.saved_model.load(self.folder)
        assert_allclose(model.signatures["serving_default"](x=self.rows)["y"], expected, 1e-5, 1e-6)
        assert_array_equal(model.variables, [self.session.run(self.w)])
        with tf.Graph().as_default(), tf1.Session() as session:
            tf1.saved_model.load(session, ["serve"], str(self.folder))
            assert_allclose(session.run("y:0", {"x:0": self.rows}), expected, 1e-5, 1e-6)

    def test_tensorboard_reads_the_loss_and_the_graph(self):
        self.session.upload_dataset("rows", {self.x: self.rows})
        summaries = (
            ops.histogram_summary("w", self.w),
            ops.image_summary("picture", ops.reshape(self.w, [1, 3, 2, 1])),
        )
        options = {
            "steps": 6,
            "report_every": 2,
            "summaries": summaries,
            "log_dir": self.folder.name,
        }
        reports = list(self.session.train("rows", self.step, loss=self.loss, **options))
        events = EventAccumulator(str(self.folder)).Reload()
        assert_allclose(
            [(e.step, e.value) for e in events.Scalars("loss")],
            [(r.step, r.loss) for r in reports],
            1e-6,
        )
        self.assertIn("loss", [node.name for node in events.Graph().node])
        self.assertEqual(events.Histograms("w")[0].histogram_value.num, 6)
        self.assertEqual(events.Images("picture/image/0")[0].height, 3)

    def test_the_timeline_reads_step_stats(self):
        stats = self.session.profile(self.step, {self.x: self.rows}, step_stats=True).step_stats
        trace = json.loads(Timeline(StepStats.FromString(stats)).generate_chrome_trace_format())
        self.assertIn("Tanh", [event["name"] for event in trace["traceEvents"]])

    @unittest.skipUnless(shutil.which("dot"), "needs Graphviz")
    def test_graphviz_draws_any_name(self):
        ops.neg(self.y, name='a"b\\n/<c>&lt;\x01')
        drawn = subprocess.run(
            ["dot", "-Tsvg"], input=self.session.draw(), text=True, capture_output=True
        )
        self.assertEqual(drawn.stderr, "")
        self.assertIn("&lt;c&gt;&amp;lt;\\001", drawn.stdout)


class StockClient(unittest.TestCase):
    def test_a_saver_works_both_ways(self):
        for sharded in (False, True):
            with self.subTest(sharded=sharded), tf.Graph().as_default():
                prefix = str(new_folder() / "m")
                table = tf1.get_variable(
                    f"t{sharded}", [200, 3], partitioner=tf1.fixed_size_partitioner(3)
                )
                values = [
                    tf.convert_to_tensor(table),
                    tf1.Variable(["a", "bc"], use_resource=False),
                ]
                saver, initialize = (
                    tf1.train.Saver(sharded=sharded),
                    tf1.global_variables_initializer(),
                )
                with tf1.Session() as local, tf1.Session("grpc://" + TARGET) as remote:
                    for writer, reader in ((remote, local), (local, remote), (remote, remote)):
                        writer.run(initialize)
                        expected = writer.run(values)
                        path = saver.save(writer, prefix)
                        reader.run(initialize)
                        saver.restore(reader, path)
                        for actual, wanted in zip(reader.run(values), expected, strict=True):
                            assert_array_equal(actual, wanted)
                with load(prefix + ".meta") as session:
                    assert_array_equal(session.run(values[0].name), expected[0])

    def test_summaries_equal_tensorflows(self):
        with (
            tf.Graph().as_default(),
            tf1.Session() as local,
            tf1.Session("grpc://" + TARGET) as remote,
        ):
            x = tf.constant(RANDOM.standard_normal((2, 4, 5, 3), "float32"))
            tf1.summary.scalar("s", x[0, 0, 0, 0])
            tf1.summary.histogram("h", tf.round(8 * x))
            tf1.summary.audio("a", x[0], 8000)
            tf1.summary.image("i", x)
            both = [
                tf1.Summary.FromString(each.run(tf1.summary.merge_all()))
                for each in (local, remote)
            ]
        theirs, ours = both
        for expected, actual in zip(theirs.value, ours.value, strict=True):
            if expected.HasField("image"):  # A pixel may be rounded the other way.
                pixels = [
                    tf.io.decode_png(v.image.encoded_image_string) for v in (actual, expected)
                ]
                assert_allclose(*np.int32(pixels), atol=1)
                actual.image.encoded_image_string = expected.image.encoded_image_string
        self.assertEqual(ours, theirs)
