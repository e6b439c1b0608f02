"""What ONNX's reference evaluator makes of a model, for ops that ONNX Runtime lacks."""

import numpy as np
from onnx.reference import ReferenceEvaluator
from oracle import assert_same


def check_by_reference(load, model, feeds, tolerance=1e-5):
    evaluator = ReferenceEvaluator(model)
    actual = load(model).run(evaluator.output_names, feeds)
    for got, want in zip(actual, evaluator.run(None, feeds), strict=True):
        assert_same(got, np.asarray(want), tolerance)


def integers(*shape, dtype="uint8", below=None, seed=0):
    """Seeded integers from all of a type's range, or from 0 to `below`."""
    limits = np.iinfo(dtype)
    low, high = (0, below - 1) if below else (limits.min, limits.max)
    return np.random.default_rng([seed, *shape]).integers(low, high, shape, dtype, endpoint=True)
