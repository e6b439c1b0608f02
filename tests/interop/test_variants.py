"""Ragged tensors and lists as variants, against TensorFlow."""

import unittest

import numpy as np
from agreement import agree, normal, raw, tf, tf1
from numpy.testing import assert_array_equal
from support import TARGET, new_folder


def ragged(values, *lengths):
    return tf.RaggedTensor.from_nested_row_lengths(values, lengths, validate=False)


class Ragged(unittest.TestCase):
    def test_mapping_rows_to_tensors(self):
        def norms(x):
            return tf.map_fn(tf.norm, ragged(x, [2, 1, 4]), fn_output_signature="float32")

        agree(norms, normal(7), by=[0])

    def test_mapping_rows_to_ragged_rows(self):
        for lengths in [[2, 0, 5]], [[1, 0, 3], [2, 0, 4, 1]]:
            agree(
                lambda x: tf.map_fn(lambda row: row * row, ragged(x, *lengths)),
                normal(7, 2),
                by=[0],
            )

    def test_mapping_text(self):
        def words(texts):
            spec = tf.RaggedTensorSpec([None], tf.string, ragged_rank=0)
            return tf.map_fn(lambda x: tf.strings.split(x)[::-1], texts, fn_output_signature=spec)

        agree(words, [b"a good film", b"", b"so so"])
        agree(words, np.array([], object))


class Lists(unittest.TestCase):
    def test_a_variable_holds_one_between_runs_and_in_a_checkpoint(self):
        path = str(new_folder() / "list")
        with tf.Graph().as_default(), tf1.Session(f"grpc://{TARGET}") as session:
            handle = raw.VarHandleOp(dtype=tf.variant, shape=[], shared_name="history")
            read = raw.ReadVariableOp(resource=handle, dtype=tf.variant)
            x = tf1.placeholder("float32", [2])
            two = raw.TensorListReserve(element_shape=[2], num_elements=2, element_dtype="float32")
            longer = raw.TensorListPushBack(input_handle=read, tensor=x)
            start, push = (raw.AssignVariableOp(resource=handle, value=v) for v in (two, longer))
            rows = raw.TensorListStack(
                input_handle=read, element_shape=[2], element_dtype="float32"
            )
            with self.assertRaises(tf.errors.FailedPreconditionError):
                session.run(rows)
            session.run(start)
            for i in range(3):
                session.run(push, {x: [i, 7]})
            expected = [[0, 0], [0, 0], [0, 7], [1, 7], [2, 7]]
            assert_array_equal(session.run(rows), expected)

            text = raw.VarHandleOp(dtype=tf.string, shape=[], shared_name="history")
            stored = raw.ReadVariableOp(resource=text, dtype=tf.string)
            names = {"prefix": path, "tensor_names": ["history"], "shape_and_slices": [""]}
            session.run(raw.SaveV2(tensors=[stored], **names))
            session.run(start)
            (saved,) = raw.RestoreV2(dtypes=[tf.string], **names)
            session.run(raw.AssignVariableOp(resource=text, value=saved))
            assert_array_equal(session.run(rows), expected)
