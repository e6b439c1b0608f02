"""Ensembles of decision trees, in their old and new forms."""

import subprocess

import numpy as np
import onnx
import pytest
from onnx import numpy_helper
from oracle import assert_same, expected_of, normal, one_node

import tensorweir as tw

MODES = ["BRANCH_LEQ", "BRANCH_LT", "BRANCH_GTE", "BRANCH_GT", "BRANCH_EQ", "BRANCH_NEQ"]
TRANSFORMS = ["NONE", "SOFTMAX", "LOGISTIC", "SOFTMAX_ZERO"]
REGRESSOR = "ai.onnx.ml.TreeEnsembleRegressor"
CLASSIFIER = "ai.onnx.ml.TreeEnsembleClassifier"
# Features and thresholds are halves, so that many are equal. Only the last rows have NaNs.
X = np.round(normal(600, 4) * 2) / 2
X[-40::3, 1] = X[-40::5, 2] = np.nan
X[:2, 0] = np.inf, -np.inf


def forest(prefix, voted, trees=11, modes=MODES[:4], low=-1.0, high=1.0):
    """The attributes of random trees, whose leaves each vote for the targets in `voted`."""
    random = np.random.default_rng(trees)
    nodes, votes = [], []
    for tree in range(trees):
        depths = [0]
        for node, depth in enumerate(depths):
            if random.random() < 0.1 + depth / 6:
                nodes.append((tree, node, "LEAF", 0, 0.0, 0, 0, 0))
                votes += [(tree, node, target, random.uniform(low, high)) for target in voted]
                continue
            test = (str(random.choice(modes)), int(random.integers(4)), random.integers(-2, 3) / 2)
            nodes.append((tree, node, *test, len(depths), len(depths) + 1, int(random.integers(2))))
            depths.extend([depth + 1] * 2)
    fields = "treeids nodeids modes featureids values truenodeids falsenodeids"
    names = [f"nodes_{name}" for name in [*fields.split(), "missing_value_tracks_true"]]
    names += [f"{prefix}_{name}" for name in ["treeids", "nodeids", "ids", "weights"]]
    columns = [*zip(*nodes, strict=True), *zip(*votes, strict=True)]
    return {name: list(column) for name, column in zip(names, columns, strict=True)}


def stump(prefix="target", **changes):
    """One tree, which gives 1 if the first feature is at most 0, and else 2."""
    return {
        "nodes_treeids": [0, 0, 0],
        "nodes_nodeids": [0, 1, 2],
        "nodes_modes": ["BRANCH_LEQ", "LEAF", "LEAF"],
        "nodes_featureids": [0, 0, 0],
        "nodes_values": [0.0, 0.0, 0.0],
        "nodes_truenodeids": [1, 0, 0],
        "nodes_falsenodeids": [2, 0, 0],
        f"{prefix}_treeids": [0, 0],
        f"{prefix}_nodeids": [1, 2],
        f"{prefix}_ids": [0, 0],
        f"{prefix}_weights": [1.0, 2.0],
    } | changes


@pytest.mark.parametrize("aggregate", ["SUM", "AVERAGE", "MIN", "MAX"])
@pytest.mark.parametrize("targets", [1, 3])
@pytest.mark.parametrize("modes", [MODES[:4], MODES])
def test_regressors(check, aggregate, targets, modes):
    trees = forest("target", range(targets), modes=modes) | {"base_values": [0.5] * targets}
    model, feeds = one_node(
        REGRESSOR, [X], n_targets=targets, aggregate_function=aggregate, **trees
    )
    check(model, feeds, {"in0": X[:1]})


@pytest.mark.parametrize("transform", [*TRANSFORMS, "PROBIT"])
@pytest.mark.parametrize("targets", [1, 3])
def test_post_transforms(check, transform, targets):
    # The third target gets no votes, which SOFTMAX_ZERO passes over.
    trees = forest("target", range(min(targets, 2)), low=0.01, high=0.03)
    check(*one_node(REGRESSOR, [X], n_targets=targets, post_transform=transform, **trees))


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("threshold", [np.inf, -np.inf, np.nan, 0.0])
def test_extreme_thresholds(check, mode, threshold):
    x = np.float32([[np.inf], [-np.inf], [np.nan], [0], [-0.0], [1e-37], [-1]])
    tree = stump(nodes_modes=[mode, "LEAF", "LEAF"], nodes_values=[threshold, 0.0, 0.0])
    check(*one_node(REGRESSOR, [x], n_targets=1, **tree))


@pytest.mark.parametrize("mode", MODES[:4])
@pytest.mark.parametrize("threshold", [-1e-45, 1e-45])
def test_zero_is_on_the_right_side_of_a_subnormal_threshold(check, mode, threshold):
    tree = stump(nodes_modes=[mode, "LEAF", "LEAF"], nodes_values=[threshold, 0.0, 0.0])
    check(*one_node(REGRESSOR, [np.float32([[0], [-1e-37], [1e-37]])], n_targets=1, **tree))


def test_thresholds_in_float64_are_not_rounded(check):
    thresholds = numpy_helper.from_array(np.array([0.1, 0, 0]))
    tree = stump(nodes_values=None, nodes_values_as_tensor=thresholds)
    check(*one_node(REGRESSOR, [np.array([[0.1], [0.1 + 1e-12]])], n_targets=1, **tree))


@pytest.mark.parametrize("transform", TRANSFORMS)
@pytest.mark.parametrize("voted", [[0, 1, 2], [1]])
@pytest.mark.parametrize("base", [None, [0.5, -0.25, 0.125]])
def test_three_classes(check, transform, voted, base):
    attrs = {"classlabels_strings": ["a", "b", "c"], "post_transform": transform}
    check(
        *one_node(CLASSIFIER, [X], outputs=2, base_values=base, **attrs, **forest("class", voted))
    )


@pytest.mark.parametrize("transform", TRANSFORMS[:3])
@pytest.mark.parametrize("low", [0, -0.1])
@pytest.mark.parametrize(
    ("voted", "base"), [(0, None), (0, [0.05]), (0, [0.05, 0.0]), (1, None), (1, [0.05])]
)
def test_two_classes_with_one_score(check, transform, low, voted, base):
    trees = forest("class", [voted], low=low, high=0.1)
    attrs = {"classlabels_int64s": [7, 9], "post_transform": transform, "base_values": base}
    check(*one_node(CLASSIFIER, [X], outputs=2, **attrs, **trees))


def test_of_two_classes_with_scores_the_higher_wins(load):
    # ONNX Runtime answers 1 here, which is none of the labels.
    tree = stump("class", class_ids=[0, 1])
    model, feeds = one_node(
        CLASSIFIER, [np.float32([[-1], [1]])], outputs=2, classlabels_int64s=[7, 9], **tree
    )
    labels, scores = load(model).run(["out0", "out1"], feeds)
    assert labels.tolist() == [7, 9]
    assert scores.tolist() == [[1, 0], [0, 2]]


def trees_with_sets(dtype="float32", targets=2, aggregate=1, transform=0):
    def tensor(*values, dtype=dtype):
        return numpy_helper.from_array(np.array(values, dtype))

    model, feeds = one_node(
        "ai.onnx.ml.TreeEnsemble",
        [np.round(X).astype(dtype)],  # ONNX Runtime would cut off fractions to look in a set.
        n_targets=targets,
        aggregate_function=aggregate,
        post_transform=transform,
        tree_roots=[0, 2],
        nodes_modes=tensor(0, 6, 6, dtype="uint8"),
        nodes_featureids=[0, 1, 2],
        nodes_splits=tensor(0.5, 0, 0),
        membership_values=tensor(1, -1, 0, np.nan, 2, np.nan),
        nodes_missing_value_tracks_true=[0, 0, 1],
        nodes_truenodeids=[1, 0, 3],
        nodes_trueleafs=[0, 1, 1],
        nodes_falsenodeids=[2, 1, 4],
        nodes_falseleafs=[1, 1, 1],
        leaf_targetids=[0, targets - 1, 0, targets - 1, 0],
        leaf_weights=tensor(1, 2, -3, 4, 5),
    )
    model.opset_import[1].version = 5
    return model, feeds


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("targets", [1, 2])
@pytest.mark.parametrize("aggregate", range(4))
def test_the_newer_op_has_sets(check, dtype, targets, aggregate):
    check(*trees_with_sets(dtype, targets, aggregate))


@pytest.mark.parametrize("transform", [1, 2])
def test_the_newer_op_numbers_its_transforms_as_the_standard_does(load, transform):
    # ONNX Runtime swaps these two.
    powers = np.exp(expected_of(*trees_with_sets())["out0"])
    expected = powers / (powers.sum(1, keepdims=True) if transform == 1 else 1 + powers)
    model, feeds = trees_with_sets(transform=transform)
    assert_same(load(model).run("out0", feeds), expected)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"nodes_truenodeids": [0, 0, 0]}, "cycle"),
        ({"nodes_modes": ["BRANCH_LT", "BRANCH_LT", "LEAF"]}, "cycle"),
        ({"nodes_falsenodeids": [3, 0, 0]}, "no node with the id 3"),
        ({"nodes_nodeids": [0, 1, 1]}, "two nodes with the id 1"),
        ({"nodes_featureids": [-1, 0, 0]}, "'features' has -1"),
        ({"nodes_featureids": [0]}, "has 1 entries, but needs 3"),
        ({"nodes_modes": ["BRANCH", "LEAF", "LEAF"]}, "must have one of"),
        ({"target_ids": [0, 1]}, "'vote_targets' has 1"),
        ({"base_values": [1.0, 2.0]}, "2 base values for 1 targets"),
    ],
)
def test_broken_trees_are_refused_at_load(load, changes, message):
    with pytest.raises(tw.Error, match=message):
        load(one_node(REGRESSOR, [X], n_targets=1, **stump(**changes))[0])


def test_rows_must_have_the_features_that_the_trees_read(load):
    model, feeds = one_node(REGRESSOR, [X], n_targets=1, **stump(nodes_featureids=[4, 0, 0]))
    with pytest.raises(tw.Error, match="read 5 features, but the rows have 4"):
        load(model).run("out0", feeds)


def test_a_long_walk_stops_at_its_deadline(server_binary, tmp_path):
    # Each of a million rows would pass through a chain of 50,000 splits.
    count = 50_000
    tree = stump(
        nodes_treeids=[0] * (count + 1),
        nodes_nodeids=list(range(count + 1)),
        nodes_modes=["BRANCH_LEQ"] * count + ["LEAF"],
        nodes_featureids=[0] * (count + 1),
        nodes_values=[0.0] * (count + 1),
        nodes_truenodeids=list(range(1, count + 2)),
        nodes_falsenodeids=list(range(1, count + 2)),
        target_nodeids=[count, count],
    )
    model, feeds = one_node(REGRESSOR, [np.zeros((1_000_000, 1), "float32")], n_targets=1, **tree)
    onnx.save(model, tmp_path / "model.onnx")
    command = [server_binary, "--port=0", "--log_level=error", "--max_run_seconds=1"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            target = server.stdout.readline().split()[-1]
            session = tw.Session.load(tmp_path / "model.onnx", target)
            with session, pytest.raises(tw.Error, match="DEADLINE_EXCEEDED"):
                session.run("out0", feeds)
        finally:
            server.kill()


def test_trees_survive_a_copy_of_their_graph(check, target):
    attrs = {"classlabels_strings": ["a", "b", "c"], **forest("class", [0, 1, 2])}
    model, feeds = one_node(CLASSIFIER, [X], outputs=2, **attrs)
    session = check(model, feeds)
    with tw.Session(target) as copy:
        copy.import_graph(session.get_graph())
        np.testing.assert_equal(
            copy.run(["out0", "out1"], feeds), session.run(["out0", "out1"], feeds)
        )
