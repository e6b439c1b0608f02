"""Features, categories, linear models and support vector machines."""

import numpy as np
import pytest
from onnx import numpy_helper
from oracle import expected_of, ints, normal, one_node

import tensorweir as tw

ML = "ai.onnx.ml."
X = normal(9, 3)
WORDS = np.array([["b", "z"], ["", "a"]], object)
HOLES = np.float32([[1, np.nan, 0], [np.nan, -0.0, 2]])
COUNTS = ints(1, 0, 2, 7, -1, 0).reshape(2, 3)
TRANSFORMS = ["NONE", "SOFTMAX", "LOGISTIC", "SOFTMAX_ZERO"]


def floats(count, seed=0):
    return normal(count, seed=seed).tolist()


def ml_node(op, inputs, version=3, **options):
    model, feeds = one_node(ML + op, inputs, **options)
    model.opset_import[1].version = version
    return model, feeds


@pytest.mark.parametrize(
    ("op", "inputs", "attrs"),
    [
        ("ArrayFeatureExtractor", [X, ints(2, 0, 1, 1).reshape(2, 2)], {}),
        ("ArrayFeatureExtractor", [WORDS[0], ints(1, 1, 0)], {}),
        ("Binarizer", [X], {"threshold": 0.25}),
        ("FeatureVectorizer", [X, X, normal(9, 2, 2)], {"inputdimensions": [2, 5, 4]}),
        ("FeatureVectorizer", [ints(1, 2, 3)], {"inputdimensions": [3]}),
        ("Imputer", [HOLES], {"imputed_value_floats": floats(3), "replaced_value_float": np.nan}),
        ("Imputer", [HOLES], {"imputed_value_floats": [5.0]}),
        ("Imputer", [COUNTS], {"imputed_value_int64s": [4, 5, 6], "replaced_value_int64": -1}),
        *[
            ("Normalizer", [np.float32([[-4, 2], [0, 0], [-1, -2]])], {"norm": norm})
            for norm in ["MAX", "L1", "L2"]
        ],
        ("Normalizer", [ints(3, -4)], {"norm": "L2"}),
        ("Scaler", [X], {"offset": floats(3), "scale": floats(3, 1)}),
        ("Scaler", [COUNTS], {"offset": [0.5], "scale": [2.0]}),
        ("Scaler", [X.astype("float64") + 1e9], {"offset": [1e9], "scale": [2.0]}),
        ("CategoryMapper", [WORDS], {"cats_strings": ["a", "b"], "cats_int64s": [7, 2]}),
        ("CategoryMapper", [COUNTS], {"cats_strings": ["a", "b"], "cats_int64s": [7, 2]}),
        ("LabelEncoder", [WORDS], {"version": 1, "classes_strings": ["a", "b"]}),
        ("LabelEncoder", [COUNTS], {"version": 1, "classes_strings": ["a"], "default_string": "?"}),
        ("LabelEncoder", [WORDS], {"keys_strings": ["a", ""], "values_floats": [1.5, 2.5]}),
        ("LabelEncoder", [COUNTS], {"keys_int64s": [7], "values_int64s": [2**60 + 1]}),
        (
            "LabelEncoder",
            [HOLES],
            {"version": 4, "keys_floats": [np.nan, 0.0], "values_strings": ["nan", "zero"]},
        ),
        (
            "LabelEncoder",
            [COUNTS],
            {
                "version": 4,
                "keys_tensor": numpy_helper.from_array(ints(0, 7)),
                "values_tensor": numpy_helper.from_array(np.array([0.1, 0.2])),
                "default_tensor": numpy_helper.from_array(np.array([0.3])),
            },
        ),
        ("OneHotEncoder", [WORDS], {"cats_strings": ["a", "b", "c"]}),
        ("OneHotEncoder", [np.float32([1.5, 2, 9])], {"cats_int64s": [2, 1]}),
    ],
)
def test_features_and_categories(check, op, inputs, attrs):
    check(*ml_node(op, inputs, **attrs))


@pytest.mark.parametrize("transform", TRANSFORMS)
@pytest.mark.parametrize(("scores", "classes"), [(1, 2), (2, 2), (4, 4)])
def test_linear_models(check, transform, scores, classes):
    attrs = {
        "coefficients": floats(3 * scores),
        "intercepts": floats(scores, 1),
        "post_transform": transform,
    }
    labels = list("wxyz"[:classes])
    check(*ml_node("LinearClassifier", [X], outputs=2, classlabels_strings=labels, **attrs))
    check(*ml_node("LinearRegressor", [X], targets=scores, **attrs))


@pytest.mark.parametrize("kernel", ["LINEAR", "POLY", "RBF", "SIGMOID"])
@pytest.mark.parametrize("sizes", [[2, 3], [2, 1, 3, 2]])
@pytest.mark.parametrize("variant", ["NONE", "LOGISTIC", "probabilities"])
def test_support_vector_classifiers(check, kernel, sizes, variant):
    classes, vectors = len(sizes), sum(sizes)
    pairs = classes * (classes - 1) // 2
    attrs = {"post_transform": variant}
    if variant == "probabilities":
        attrs = {"prob_a": floats(pairs, 4), "prob_b": floats(pairs, 5)}
    model, feeds = ml_node(
        "SVMClassifier",
        [X],
        outputs=2,
        classlabels_ints=[5, 6, 7, 8][:classes],
        kernel_type=kernel,
        kernel_params=[0.3, 0.1, 3.0],
        vectors_per_class=sizes,
        support_vectors=floats(3 * vectors, 1),
        coefficients=floats(vectors * (classes - 1), 2),
        rho=floats(pairs, 3),
        **attrs,
    )
    check(model, feeds)


@pytest.mark.parametrize("one_class", [0, 1])
def test_other_support_vector_machines(check, one_class):
    attrs = {"kernel_params": [0.5, 0.0, 0.0], "rho": [0.1], "one_class": one_class}
    check(*ml_node("SVMRegressor", [X], coefficients=floats(3), **attrs))
    # Rows that are far from the origin and near each other show whether distances cancel.
    vectors = (normal(12) + 1000).tolist()
    attrs |= {"kernel_type": "RBF", "n_supports": 4, "support_vectors": vectors}
    check(*ml_node("SVMRegressor", [X + 1000], coefficients=floats(4), **attrs))


def test_a_classifier_without_support_vectors_is_linear(check):
    attrs = {"kernel_params": [0.0] * 3, "rho": [0.1], "classlabels_ints": [1, 2, 3]}
    check(*ml_node("SVMClassifier", [X], outputs=2, coefficients=floats(9), **attrs))


@pytest.mark.parametrize("metric", ["euclidean", "sqeuclidean"])
def test_distances(check, metric):
    check(*one_node("com.microsoft.CDist", [X, normal(4, 3)], metric=metric))


@pytest.mark.parametrize("x", [np.array(["", "a", "abcd", "héllo, world"], object), COUNTS, X])
@pytest.mark.parametrize("positive", [0, 1])
def test_hashes(check, x, positive):
    check(*one_node("com.microsoft.MurmurHash3", [x], seed=42, positive=positive))


def test_zip_map_gives_a_column_for_each_class(load):
    model, feeds = ml_node("ZipMap", [X], classlabels_strings=["c", "a", "b"])
    maps = expected_of(model, feeds)["out0"]
    assert load(model).run("out0", feeds).tolist() == [[row[c] for c in "cab"] for row in maps]


@pytest.mark.parametrize("dtype", ["int64", "float32", "str"])
@pytest.mark.parametrize("axis", [None, 0, 1, -1])
@pytest.mark.parametrize("is_sorted", [0, 1])
def test_unique(check, dtype, axis, is_sorted):
    x = np.random.default_rng(0).integers(-1, 2, (3, 2, 2)).astype(dtype)
    x = x[[2, 0, 2, 1]][:, [1, 0, 1]][..., [0, 1, 1]]
    x = x.astype(object) if dtype == "str" else x
    check(*one_node("Unique", [x], outputs=4, axis=axis, sorted=is_sorted))


def test_unique_puts_each_nan_last(load):
    model, feeds = one_node("Unique", [np.float32([np.nan, 1, np.nan, -0.0, 0])], outputs=2)
    session = load(model)
    values, firsts = session.run(["out0", "out1"], feeds)
    np.testing.assert_array_equal(values, [0, 1, np.nan, np.nan])
    assert firsts.tolist() == [3, 1, 0, 2]
    assert session.run("out1", {"in0": np.float32([])}).shape == (0,)


@pytest.mark.parametrize(
    ("op", "inputs", "attrs", "message"),
    [
        ("OneHotEncoder", [WORDS], {"cats_strings": ["b"], "zeros": 0}, "'z' is none of the 1"),
        ("LabelEncoder", [COUNTS], {"keys_int64s": [1], "values_int64s": [1, 2]}, "1 keys, but 2"),
        ("LabelEncoder", [X], {"keys_int64s": [1], "values_int64s": [1]}, "the input's type"),
        ("Scaler", [X[:, :1]], {"offset": floats(3)}, "(?i)shape"),
        ("ArrayFeatureExtractor", [X, ints(3)], {}, "3"),
        ("LinearRegressor", [X], {"coefficients": floats(3), "targets": 0}, "into 0 vectors"),
        (
            "SVMClassifier",
            [X],
            {"classlabels_ints": [0, 1], "vectors_per_class": [2**62, 2**62], "rho": [0.0]},
            "has 0 coefficients",
        ),
    ],
)
def test_what_does_not_fit_is_refused(load, op, inputs, attrs, message):
    model, feeds = ml_node(op, inputs, outputs=2 if op.endswith("Classifier") else 1, **attrs)
    with pytest.raises(tw.Error, match=message):
        load(model).run("out0", feeds)
