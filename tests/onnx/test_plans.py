"""The steps that imported models are compiled to."""

import re

from oracle import ints, normal, parse


def kernels(session, feeds):
    return re.findall(r"\d+  (\w+) on /device", session.explain("y", feeds))


def test_a_channels_first_image_is_transposed_only_on_its_way_in(check):
    model = parse(
        """g (float[N, 3, 9, 8] x) => (y) {
            a = Conv(x, first)
            b = BatchNormalization(a, scale, bias, bias, variance)
            c = Relu(b)
            d = Conv(c, second, bias)
            e = Add(d, c)
            f = Concat<axis = 1>(e, c)
            g = Pad(f, pads)
            h = Conv(g, third)
            y = GlobalAveragePool(h) }""",
        first=normal(4, 3, 2, 2),
        second=normal(4, 4, 1, 1),
        third=normal(5, 8, 2, 2),
        scale=normal(4),
        bias=normal(4, seed=1),
        variance=normal(4) ** 2 + 1,
        pads=ints(0, 0, 1, 0, 0, 0, 0, 1),
    )
    feeds = {"x": normal(2, 3, 9, 8)}
    steps = kernels(check(model, feeds, tolerance=1e-4), feeds)
    assert steps == ["Map", "MatMul", "MatMul", "Copy", "Copy", "MatMul", "ReduceColumns", "Map"]


def test_weights_are_normalized_once(check):
    model = parse(
        """g (float[N, 4, 9] x) => (y) {
            norm = ReduceL2(direction, axes)
            weight = Div(direction, norm)
            y = Conv(x, weight) }""",
        direction=normal(6, 4, 3),
        axes=ints(0, 1),
    )
    feeds = {"x": normal(2, 4, 9)}
    session = check(model, feeds)
    assert "ReduceColumns" not in kernels(session, feeds)
    before = session.run("y", feeds)
    session.write_variable("direction", -normal(6, 4, 3))
    assert (session.run("y", feeds) == -before).all()
