"""Sequences and optionals inside a model."""

import re

import numpy as np
import pytest
from differences import assert_gradients
from oracle import ints, normal, parse

import tensorweir as tw

EDITS = """g (TYPE[2, A] a, TYPE[2, B] b, int64 put, int32 cut, int64 pick)
        => (joined, item, count) {
    c = Mul(a, a)
    three = SequenceConstruct(a, b, c)
    d = Sin(b)
    four = SequenceInsert(three, d, put)
    five = SequenceInsert(four, b)
    fewer = SequenceErase(five, cut)
    rest = SequenceErase(fewer)
    joined = ConcatFromSequence<axis = -1>(rest)
    item = SequenceAt(rest, pick)
    count = SequenceLength(rest) }"""


def edit_feeds(put, cut, pick, dtype="float32"):
    places = {"put": np.array(put), "cut": np.array(cut, "int32"), "pick": np.array(pick)}
    return {"a": normal(2, 3, dtype=dtype), "b": normal(2, 1, dtype=dtype), **places}


def test_items_are_inserted_erased_and_picked_anywhere(check, load):
    cases = [(0, 1, 2), (3, -5, -3), (-3, 4, 0), (-1, -2, -1)]
    session = check(parse(EDITS.replace("TYPE", "float")), *(edit_feeds(*each) for each in cases))
    assert session.shape("joined") == session.shape("item") == (2, None)
    session = load(parse(EDITS.replace("TYPE", "double")))
    assert_gradients(session, ["joined", "item"], edit_feeds(1, 2, -1, "float64"))


@pytest.mark.parametrize("places", [(4, 0, 0), (-4, 0, 0), (0, 5, 0), (0, 0, -4), (0, 0, 2**32)])
def test_a_position_outside_the_sequence_is_refused(load, places):
    with pytest.raises(tw.Error, match="list of"):
        load(parse(EDITS.replace("TYPE", "float"))).run("item", edit_feeds(*places))


@pytest.mark.parametrize("axis", [0, 1, -1, -3])
@pytest.mark.parametrize(
    ("split", "keepdims"),
    [
        ("", 0),
        ("", 1),
        ("one", 1),
        ("two", 1),
        ("huge", 1),
        ("listed", 1),
        ("size", 1),
        ("sizes", 1),
    ],
)
def test_a_tensor_is_split_and_joined(check, load, split, keepdims, axis):
    text = f"""g (float[A, B, C] x, int64 size, int64[N] sizes) => (y, first, last) {{
        parts = SplitToSequence<axis = {axis}, keepdims = {keepdims}>(x, {split or '""'})
        y = ConcatFromSequence<axis = {axis}, new_axis = {1 - keepdims}>(parts)
        first = SequenceAt(parts, zero)
        last = SequenceAt(parts, end) }}"""
    numbers = {"zero": 0, "end": -1, "one": 1, "two": 2, "huge": 2**40, "listed": ints(1, 4)}
    shape = [2, 3, 4]
    shape[axis] = 5
    feeds = {"x": normal(*shape), "size": np.array(3), "sizes": ints(2, 0, 3)}
    session = check(parse(text, **numbers), feeds)
    assert len(session.shape("first")) == 2 + keepdims
    if split in ("", "one", "two", "listed"):
        assert not re.search("Host|Compile once", session.explain(["y", "last"], feeds))
    if axis == 1:
        session = load(parse(text.replace("float", "double"), **numbers))
        assert_gradients(session, ["y", "last"], {**feeds, "x": normal(*shape, dtype="float64")})


@pytest.mark.parametrize("size", [0, -1])
def test_the_size_of_a_part_must_be_positive(load, size):
    text = "g (float[4] x, int64 k) => (y) { s = SplitToSequence(x, k) y = SequenceLength(s) }"
    with pytest.raises(tw.Error, match="must be positive"):
        load(parse(text)).run("y", {"x": normal(4), "k": size})


def test_a_loop_fills_a_sequence_that_is_then_mapped(check, load):
    text = """g (float[N, 2] x, int64 count) => (y, z) {
        none = SequenceEmpty<dtype = 1>()
        all, last = Loop(count, "", none, x) <body = step (
                int64 i, bool c, seq(float[A, 2]) s, float[A, 2] h) => (go, t, next) {
            go = Identity(c)
            t = SequenceInsert(s, h)
            next = Concat<axis = 0>(h, x) }>
        squares, sums = SequenceMap(all, all, w) <body = each (
                float[A, 2] a, float[A, 2] b, float[2] v) => (float[A, 2] square, float[1, 2] sum) {
            scaled = Mul(a, v)
            square = Mul(scaled, b)
            sum = ReduceSum(square, first) }>
        y = ConcatFromSequence<axis = 0>(squares)
        z = ConcatFromSequence<axis = 1, new_axis = 1>(sums) }"""
    feeds = {"x": normal(3, 2), "count": np.array(4)}
    session = check(parse(text, w=normal(2), first=ints(0)), feeds)
    assert (session.shape("y"), session.shape("z")) == ((None, 2), (1, None, 2))
    text = text.replace("float", "double").replace("dtype = 1", "dtype = 11")
    session = load(parse(text, w=normal(2, dtype="float64"), first=ints(0)))
    assert_gradients(session, ["y", "z"], {**feeds, "x": normal(3, 2, dtype="float64")}, ["w"])


def test_a_sequence_holds_strings(check):
    text = """g (string[A, B] x) => (y) {
        s = SplitToSequence<axis = 1, keepdims = 0>(x) y = ConcatFromSequence<axis = 0>(s) }"""
    check(parse(text), {"x": np.array([["a", "bc", ""], ["d", "e", "f"]], object)})


OPTIONAL = """g (float[2] x, bool c) => (has, y) {
    maybe = If(c) <then_branch = a () => (out) { out = Optional(x) },
                   else_branch = b () => (out) { out = Optional<type = float[2]>() }>
    has = OptionalHasElement(maybe)
    y = If(has) <then_branch = d () => (out) { v = OptionalGetElement(maybe) out = Sin(v) },
                 else_branch = e () => (out) { out = Neg(x) }> }"""


@pytest.mark.parametrize("is_present", [True, False])
def test_an_optional_may_be_empty(check, load, is_present):
    session = check(parse(OPTIONAL), {"x": normal(2), "c": np.array(is_present)})
    assert session.shape("y") == (2,)
    feeds = {"x": normal(2, dtype="float64"), "c": is_present}
    assert_gradients(load(parse(OPTIONAL.replace("float", "double"))), ["y"], feeds)


def test_a_loop_takes_an_optional_sequence_and_returns_a_plain_one(check):
    model = parse(
        """g (float[2] x, int64 count) => (y) {
            none = Optional<type = seq(float[2])>()
            all = Loop(count, "", none) <body = step (int64 i, bool c, optional(seq(float[2])) s)
                    => (go, seq(float[2]) t) {
                go = Identity(c)
                has = OptionalHasElement(s)
                old = If(has) <then_branch = a () => (out) { out = OptionalGetElement(s) },
                               else_branch = b () => (out) { out = SequenceConstruct(x) }>
                last = SequenceAt(old, i)
                item = Sin(last)
                t = SequenceInsert(old, item) }>
            y = ConcatFromSequence<axis = 0>(all) }""",
        opset=16,
    )
    check(model, {"x": normal(2), "count": np.array(3)})


@pytest.mark.parametrize(
    ("nodes", "message"),
    [
        ("y = SequenceLength(x)", "needs a sequence"),
        ("s = SequenceConstruct(x) y = SequenceConstruct(s)", "needs a tensor"),
        ("y = SequenceConstruct(x, k)", "cannot be both"),
        ("s = SequenceConstruct(x) y = SequenceAt(s, x)", "position"),
        ("s = SequenceConstruct(x) y = ConcatFromSequence<axis = 1>(s)", "axis 1"),
        ("y = SplitToSequence<axis = 9223372036854775807>(x, k)", "axis"),
        ("y = Optional()", "type"),
    ],
)
def test_a_malformed_node_is_refused(load, nodes, message):
    with pytest.raises(tw.Error, match=message):
        load(parse(f"g (float[2] x, int64 k) => (y) {{ {nodes} }}"))
