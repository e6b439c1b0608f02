"""Sequence examples, CSV records and serialized tensors, against TensorFlow."""

import unittest

import numpy as np
from agreement import agree, both_refuse, normal, raw, tf
from google.protobuf import text_format

SEQUENCES = [
    text_format.Parse(text, tf.train.SequenceExample()).SerializeToString()
    for text in [
        """context { feature { key: "id" value { int64_list { value: 7 } } }
                     feature { key: "tags" value { bytes_list { value: ["a", "b"] } } } }
           feature_lists {
             feature_list { key: "xy" value { feature { float_list { value: [1, 2] } }
                                              feature { float_list { value: [3, 4] } } } }
             feature_list { key: "words" value { feature { bytes_list { value: ["c", "d"] } }
                                                 feature {}
                                                 feature { bytes_list { value: "e" } } } } }""",
        "",
    ]
]
CONTEXT = {"id": tf.io.FixedLenFeature([], "int64", -1), "tags": tf.io.VarLenFeature("string")}
LISTS = {
    "xy": tf.io.FixedLenSequenceFeature([2], "float32", allow_missing=True),
    "words": tf.io.VarLenFeature("string"),
}


class Parsing(unittest.TestCase):
    def test_sequence_examples(self):
        agree(lambda x: tf.io.parse_sequence_example(x, CONTEXT, LISTS), SEQUENCES)
        ragged = {key: tf.io.RaggedFeature("string") for key in ("tags", "words")}
        agree(lambda x: tf.io.parse_sequence_example(x, ragged, ragged), SEQUENCES)
        for each in SEQUENCES:
            agree(lambda x: tf.io.parse_single_sequence_example(x, CONTEXT, LISTS), each)
        for needed in tf.io.FixedLenSequenceFeature([2], "float32"), tf.io.VarLenFeature("int64"):
            both_refuse(lambda x: tf.io.parse_sequence_example(x, {}, {"xy": needed}), SEQUENCES)

    def test_the_ops_of_tensorflow_1(self):
        lists = {
            "feature_list_dense_missing_assumed_empty": ["xy"],
            "context_sparse_keys": [],
            "context_dense_keys": ["id"],
            "feature_list_sparse_keys": ["words"],
            "feature_list_dense_keys": ["xy"],
            "context_dense_defaults": [np.int64(-1)],
            "context_dense_shapes": [[]],
            "feature_list_sparse_types": ["string"],
            "feature_list_dense_types": ["float32"],
            "feature_list_dense_shapes": [[2]],
        }
        counts = {"Ncontext_dense": 1, "Nfeature_list_sparse": 1, "Nfeature_list_dense": 1}
        agree(
            lambda x: raw.ParseSequenceExample(serialized=x, debug_name=[], **lists, **counts),
            SEQUENCES,
        )
        agree(
            lambda x: raw.ParseSingleSequenceExample(serialized=x, debug_name="", **lists),
            SEQUENCES[0],
        )
        plain = {"sparse_keys": ["tags"], "sparse_types": ["string"], "num_sparse": 1}
        plain |= {"dense_keys": ["id"], "dense_defaults": [np.int64(0)], "dense_shapes": [[]]}
        agree(lambda x: raw.ParseSingleExample(serialized=x, **plain), SEQUENCES[0])

    def test_csv(self):
        def decode(records, **options):
            return tf.io.decode_csv(records, [[0.5], ["none"], tf.zeros([0], "int64")], **options)

        agree(decode, ['1e3,"a ""b"", c",-3', ",, 4", '"2.5","",5'])
        agree(
            lambda x: decode(x, field_delim=";", use_quote_delim=False, na_value="NA"),
            [['NA;"x;1']],
        )
        agree(lambda x: decode(x, select_cols=[0, 2, 3]), "1,skipped,b,2,more")
        for record in "1,a,", "1,a", "1,a,2,3", "x,a,2", '1,"a,2', '1,a"b,2', '1,"a"b,2':
            both_refuse(decode, record)

    def test_serialized_tensors(self):
        for value in normal(2, 3), [["a"], [""]], np.int64(3), [True, False]:
            agree(lambda x: tf.io.parse_tensor(tf.io.serialize_tensor(x), x.dtype), value)
        agree(tf.io.serialize_tensor, normal(2, 3))
        both_refuse(lambda x: tf.io.parse_tensor(tf.io.serialize_tensor(x), "int32"), 1.0)


class RawBytes(unittest.TestCase):
    def test_strings_are_cut_or_padded(self):
        texts = [[b"\1\2\3", b""], [b"abcdefghijk", b"12345678"]]
        for dtype, little in ("uint8", True), ("int16", False), ("int32", True):
            agree(lambda x: tf.io.decode_raw(x, dtype, little, fixed_length=8), texts)
        agree(lambda x: tf.io.decode_raw(x, "complex64", False), [b"\x3f\x80\0\0\xc0\0\0\0"])
