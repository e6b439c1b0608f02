"""Feature columns, from serialized Examples to a model's first layer, against TensorFlow."""

import unittest

import numpy as np
from agreement import tf, tf1
from numpy.testing import assert_allclose
from support import TARGET, new_folder

columns = tf1.feature_column


def example(age, colours, weights, shop):
    feature = {
        "age": {"float_list": {"value": [age]}},
        "colour": {"bytes_list": {"value": colours}},
        "weight": {"float_list": {"value": weights}},
        "shop": {"int64_list": {"value": shop}},
    }
    return tf.train.Example(features={"feature": feature}).SerializeToString()


EXAMPLES = [
    example(31, [b"red", b"mauve"], [0.5, 2], [3]),
    example(8, [], [], [0, 4]),
    example(77, [b"green"], [1], []),
]


def categorical():
    vocabulary = new_folder() / "colours.txt"
    vocabulary.write_text("green\nred\n")
    listed = columns.categorical_column_with_vocabulary_list("colour", ["red"], num_oov_buckets=2)
    ages = columns.bucketized_column(columns.numeric_column("age"), [18, 65])
    return [
        listed,
        ages,
        columns.categorical_column_with_vocabulary_file("colour", str(vocabulary), default_value=0),
        columns.categorical_column_with_hash_bucket("colour", 11),
        columns.categorical_column_with_identity("shop", 5),
        columns.weighted_categorical_column(listed, "weight"),
        columns.crossed_column([ages, "colour"], 13),
    ]


class FeatureColumns(unittest.TestCase):
    def test_each_kind_in_a_deep_and_a_wide_model_after_a_step_of_training(self):
        for column in categorical():
            with self.subTest(column.name), tf.Graph().as_default():
                tf1.set_random_seed(4)
                deep = [
                    columns.indicator_column(column),
                    columns.embedding_column(column, 3, "sqrtn"),
                ]
                serialized = tf1.placeholder("string", [None])
                features = tf.io.parse_example(serialized, columns.make_parse_example_spec(deep))
                outputs = [
                    columns.input_layer(features, deep),
                    columns.linear_model(features, [column]),
                ]
                loss = tf.add_n([tf.reduce_sum((y - 1) ** 2) for y in outputs])
                step = tf1.train.FtrlOptimizer(0.1).minimize(loss)
                results = []
                for target in "", f"grpc://{TARGET}":
                    with tf1.Session(
                        target, config=tf1.ConfigProto(isolate_session_state=True)
                    ) as session:
                        session.run([tf1.global_variables_initializer(), tf1.tables_initializer()])
                        session.run(step, {serialized: EXAMPLES})
                        results.append(np.hstack(session.run(outputs, {serialized: EXAMPLES})))
                assert_allclose(*results, rtol=1e-5, atol=1e-6)
