"""Lookup tables that pass between Tensorweir and TensorFlow."""

import unittest

import numpy as np
from support import TARGET, call, load, new_folder

# isort: split
import tensorflow as tf

import tensorweir as tw
from tensorweir import ops

tf1 = tf.compat.v1
MutableHashTable = tf.lookup.experimental.MutableHashTable


class Ours(unittest.TestCase):
    """Words go through a table that is filled once, and then one that changes, in a function."""

    def setUp(self):
        self.folder = new_folder()
        self.enterContext(tw.Graph().as_default())
        self.session = self.enterContext(tw.Session(TARGET))
        word = ops.placeholder("string", shape=[None], name="word")
        words = ops.hash_table_v2("string", "int64", name="words")
        rows = ops.mutable_hash_table_of_tensors_v2(
            "int64", "float32", value_shape=[2], shared_name="rows"
        )
        ids = ops.lookup_table_find_v2(words, word, np.int64(-1))
        found = ops.lookup_table_find_v2(rows, ids, [0.0, 0.0])
        found = self.session.make_function("find", ids, found)(ids)[0]
        ops.mul(found, tw.Variable(2.0, name="scale"), name="y")
        self.session.initialize()
        self.session.run(ops.initialize_table_v2(words, ["a", "b"], np.int64([0, 1])))
        self.session.run(ops.lookup_table_insert_v2(rows, np.int64([1]), [[3.0, 4.0]]))

    def check(self, y):
        self.assertEqual(np.asarray(y).tolist(), [[6, 8], [0, 0]])

    def test_both_loaders_take_a_saved_model(self):
        for freeze in (False, True):
            self.session.export(self.folder, "y", freeze=freeze)
            model = tf.saved_model.load(self.folder)
            self.check(model.signatures["serving_default"](word=tf.constant(["b", "c"]))["y"])
            with tf.Graph().as_default(), tf1.Session() as session:
                tf1.saved_model.load(session, ["serve"], str(self.folder))
                self.check(session.run("y:0", {"word:0": ["b", "c"]}))

    def test_a_frozen_graph_needs_no_initializer(self):
        self.session.export(self.folder / "m.pb", "y", freeze=True)
        with tf.Graph().as_default(), tf1.Session() as session:
            tf.import_graph_def(
                tf1.GraphDef.FromString((self.folder / "m.pb").read_bytes()), name=""
            )
            for _ in range(2):
                self.check(session.run("y:0", {"word:0": ["b", "c"]}))

    def test_a_saver_reads_a_checkpoint(self):
        self.session.save(f"{self.folder.name}/c")
        with tf.Graph().as_default(), tf1.Session() as session:
            rows = MutableHashTable(tf.int64, tf.float32, [0.0, 0.0], name="rows")
            tf1.train.Saver().restore(session, str(self.folder / "c"))
            self.check(2 * session.run(rows.lookup(np.int64([1, 0]))))


class Theirs(unittest.TestCase):
    def test_tensorflow_2(self):
        folder = new_folder()
        module = tf.Module()
        module.first = MutableHashTable(tf.int64, tf.float32, -1.0)
        module.second = MutableHashTable(tf.int64, tf.float32, -1.0)
        module.words = tf.lookup.StaticHashTable(
            tf.lookup.KeyValueTensorInitializer(["a"], np.int64([7])), -1
        )

        @tf.function(input_signature=[tf.TensorSpec([], tf.string)])
        def serve(word):
            key = module.words.lookup(word)
            return {"y": tf.stack([module.first.lookup(key), module.second.lookup(key)])}

        def put(*values):
            for table, value in zip((module.first, module.second), values, strict=True):
                table.insert(np.int64([7]), [value])

        def answer(session):
            return call(session, "serving_default", {"word": "a"})["y"].tolist()

        put(1.0, 2.0)
        tf.saved_model.save(module, folder / "m", serve)
        put(3.0, 4.0)
        tf.train.Checkpoint(module).write(folder / "later")
        with load(folder / "m") as session:
            self.assertEqual(answer(session), [1, 2])
            session.save(f"{folder.name}/ours")
            session.export(folder / "w.safetensors")
            session.restore(f"{folder.name}/later")
            self.assertEqual(answer(session), [3, 4])
            session.export(folder / "again")
            session.export(folder / "frozen.pb", freeze=True)
            signature = session.describe().signatures["serving_default"]
        again = tf.saved_model.load(folder / "again")
        y = again.signatures["serving_default"](word=tf.constant("a"))["y"]
        self.assertEqual(y.numpy().tolist(), [3, 4])
        with load(folder / "frozen.pb") as session:
            y = session.run(signature.outputs["y"].name, {signature.inputs["word"].name: "a"})
            self.assertEqual(y.tolist(), [3, 4])
        for checkpoint in ("ours", "w.safetensors"):
            with load(folder / "again", checkpoint=folder / checkpoint) as session:
                self.assertEqual(answer(session), [1, 2])

        (folder / "m/variables/variables.index").unlink()
        with self.assertRaisesRegex(tw.Error, "has tables, but no file"):
            load(folder / "m")

    def test_tensorflow_1(self):
        folder = new_folder()
        with tf.Graph().as_default(), tf1.Session() as theirs:
            with tf.name_scope("scope"):
                table = MutableHashTable(tf.string, tf.int64, -1, name="ids")
            value = tf1.placeholder(tf.int64, [1], name="value")
            put, found = table.insert(["a"], value), table.lookup(["a"])
            saver = tf1.train.Saver()
            theirs.run(put, {value: [1]})
            saver.save(theirs, str(folder / "c"))
            with load(folder / "c.meta") as session:
                self.assertEqual(session.run(found.name), [1])
                session.run(tw.Node(session.graph, put.name), {"value": [2]})
                session.save(f"{folder.name}/ours")
                session.restore(f"{folder.name}/c")
                self.assertEqual(session.run(found.name), [1])
            saver.restore(theirs, str(folder / "ours"))
            self.assertEqual(theirs.run(found), [2])
        with tw.Graph().as_default(), tw.Session(TARGET) as session:
            table = ops.mutable_hash_table_v2("string", "int64", name="other/ids")
            session.restore(f"{folder.name}/c")
            self.assertEqual(session.run(ops.lookup_table_find_v2(table, "a", np.int64(-1))), 1)
