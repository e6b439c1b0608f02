"""Gradients of a loaded model, checked against finite differences."""

import numpy as np
from oracle import normal

from tensorweir import ops


def assert_gradients(session, outputs, feeds, variables=(), constants=()):
    """Checks the derivative of a weighted sum of float64 outputs along a random direction of each
    of the variables, and of each float feed that is not among the constants."""
    results = session.run(outputs, feeds)
    weights = [normal(*y.shape, dtype="float64", seed=7 + i) for i, y in enumerate(results)]
    fed = [name for name, x in feeds.items() if np.asarray(x).dtype.kind == "f"]
    fed = [name for name in fed if name not in constants]
    with session.graph.as_default():
        seeds = [ops.const(weight) for weight in weights]
    found = session.run(session.gradients(outputs, [*fed, *variables], grad_ys=seeds), feeds)

    def total(name, value):
        if name in variables:
            session.write_variable(name, value)
        results = session.run(outputs, feeds if name in variables else {**feeds, name: value})
        return sum(np.sum(y * weight) for y, weight in zip(results, weights, strict=True))

    for name, gradient in zip([*fed, *variables], found, strict=True):
        value = session.run(name) if name in variables else np.asarray(feeds[name])
        step = 1e-6 * normal(*value.shape, dtype="float64", seed=99)
        expected = (total(name, value + step) - total(name, value - step)) / 2e-6
        total(name, value)
        assert gradient.shape == value.shape, name
        assert abs(expected) > 1e-9, name
        np.testing.assert_allclose(
            np.sum(gradient * step) / 1e-6, expected, 1e-5, 1e-8, err_msg=name
        )
