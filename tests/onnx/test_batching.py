"""Exporters' shape arithmetic does not prevent batching, and what mixes requests does."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from oracle import assert_same, expected_of, ints, normal, one_node, parse

WIDTH = 1024  # A run then takes long enough for requests to meet.

# PyTorch's exporters make the first four of `token.expand(n, -1, -1)`, `x.view(n, 2, -1)`, and
# `x[arange(n)[:, None], arange(4)]`, which has two forms.
JOINED = {
    "expand": """
        wanted = Concat<axis = 0>(n1, minus)
        same = Equal(wanted, minus)
        sizes = Where(same, one, wanted)
        tokens = Expand(token, sizes)
        z = Add(x, tokens)""",
    "view": """
        count = Size(x)
        each = Div(count, n1)
        half = Div(each, two)
        sizes = Concat<axis = 0>(n1, two, half)
        split = Reshape(x, sizes)
        soft = Softmax(split)
        z = Flatten(soft)""",
    "coordinates": """
        grid = Max(column, across)
        sizes = Shape(grid)
        rows = Expand(column, sizes)
        columns = Expand(across, sizes)
        first = Unsqueeze(rows, minus)
        second = Unsqueeze(columns, minus)
        both = Concat<axis = -1>(first, second)
        z = GatherND(x, both)""",
    "offsets": """
        flat = Reshape(x, minus)
        starts = Mul(column, four)
        offsets = Add(starts, across)
        z = Gather(flat, offsets)""",
    "slice": "z = Slice(x, zero1, n1, zero1)",
}
ALONE = {
    "mean": (
        "mean = ReduceMean(x, zero1)\n z = Sub(x, mean)",
        "(Mean): does not keep the items apart",
    ),
    "size": ("count = Cast<to = 1>(n)\n z = Div(x, count)", "size of the batch"),
    "place": ("place = Cast<to = 1>(column)\n z = Add(x, place)", "place in it"),
    "first": ("none = Mul(places, zero)\n z = Gather(x, none)", "may mix"),
    "reversed": (
        "last = Sub(n1, one)\n back = Sub(last, places)\n z = Gather(x, back)",
        "not from that item's rows",
    ),
}


def model_of(lines, inputs="float[N, 4] x"):
    return parse(
        f"""g ({inputs}) => (float[N, 4] y) {{
            n1 = Shape<end = 1>(x)
            n = Squeeze(n1)
            places = Range(zero, n, step)
            column = Unsqueeze(places, one)
            {lines}
            wide = MatMul(z, up)
            mixed = MatMul(wide, square)
            again = MatMul(mixed, square)
            y = MatMul(again, down)
        }}""",
        zero=np.int64(0),
        step=np.int64(1),
        zero1=ints(0),
        one=ints(1),
        two=ints(2),
        four=ints(4),
        minus=ints(-1),
        across=ints(3, 1, 2, 0).reshape(1, 4),
        token=normal(1, 4),
        up=normal(4, WIDTH),
        square=normal(WIDTH, WIDTH) / 32,
        down=normal(WIDTH, 4) / 32,
    )


def count_joined(session, model, rounds, feeds_of=lambda x: {"x": x}):
    """Checks concurrent requests against ONNX Runtime's lone ones, until some have been joined."""
    requests = [feeds_of(normal(1 + seed % 3, 4, seed=seed)) for seed in range(6)]
    cases = [(feeds, expected_of(model, feeds)["y"]) for feeds in requests]

    def saved_runs():
        usage = session.usage()["default"]
        return usage.batched_requests - usage.batches

    def ask(case):
        assert_same(session.run("y", case[0]), case[1], 1e-3)

    before = saved_runs()
    with ThreadPoolExecutor(12) as pool:
        for _ in range(rounds):
            list(pool.map(ask, cases * 8))
            if saved_runs() > before:
                break
    return saved_runs() - before


@pytest.mark.parametrize("name", JOINED)
def test_requests_are_joined(load, name):
    model = model_of(JOINED[name])
    session = load(model)
    assert session.explain("y", {"x": normal(3, 4)}).endswith("Like requests can be batched\n")
    assert count_joined(session, model, rounds=500) > 0


def test_rows_may_be_empty_as_a_decoders_first_cache_is(load):
    model = model_of("z = Concat<axis = 1>(past, x)", "float[N, 4] x, float[N, P] past")
    assert count_joined(load(model), model, 500, lambda x: {"x": x, "past": x[:, :0]}) > 0


@pytest.mark.parametrize("name", ALONE)
def test_the_plan_says_why_requests_run_alone(load, name):
    lines, reason = ALONE[name]
    model = model_of(lines)
    session = load(model)
    verdict = session.explain("y", {"x": normal(3, 4)}).splitlines()[-1]
    assert verdict.startswith("Like requests cannot be batched: node ")
    assert reason in verdict
    assert count_joined(session, model, rounds=2) == 0


# scikit-learn's MLP, naive Bayes and SGD classifiers end in one of these.
@pytest.mark.parametrize(
    ("classes", "lines"),
    [
        (ints(7, 3, 5, 9), "y = Reshape(row, minus)"),
        (np.array(["a", "b", "c", "d"], object), "y = Reshape(row, minus)"),
        (
            np.array([7, 3, 5, 9], "int32"),
            "real = Cast<to = 1>(row) flat = Reshape(real, minus) y = Cast<to = 7>(flat)",
        ),
    ],
)
def test_labels_that_are_picked_as_a_row_are_batched(check, classes, lines):
    def classifier(outputs):
        text = f"""g (float[N, 4] x) => ({outputs}) {{
            best = ArgMax<axis = 1>(x)
            row = ai.onnx.ml.ArrayFeatureExtractor(classes, best)
            {lines} }}"""
        return parse(text, classes=classes, minus=ints(-1))

    feeds = [{"x": normal(rows, 4)} for rows in (1, 5)]
    assert check(classifier("y"), *feeds).explain("y", feeds[1]).endswith("can be batched\n")
    assert "cannot be batched" in check(classifier("y, row"), *feeds).explain("row", feeds[1])


@pytest.mark.parametrize(
    ("op", "x", "attrs", "expected"),
    [
        ("RegexFullMatch", np.array(["ab", "b"], object), {"pattern": "a.*"}, [True, False]),
        ("BitCast", np.array([1, -2], "float32"), {"to": 6}, [0x3F800000, -0x40000000]),
    ],
)
def test_matches_and_bit_casts_are_batched(load, op, x, attrs, expected):
    model, feeds = one_node(op, [x], opset=26, **attrs)
    session = load(model)
    assert session.run("out0", feeds).tolist() == expected
    assert session.explain("out0", feeds).endswith("can be batched\n")
