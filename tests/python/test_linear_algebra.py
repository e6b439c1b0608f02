"""Factorizations of several blocks, against NumPy."""

import numpy as np
import pytest

from tensorweir import ops

RANDOM = np.random.default_rng(7)


def assert_close(actual, expected):
    np.testing.assert_allclose(actual, expected, rtol=1e-7, atol=1e-8)


@pytest.mark.parametrize("n", [1, 17, 64, 65, 200])
@pytest.mark.parametrize("batch", [1, 5])
def test_square_matrices(session, batch, n):
    a, b = RANDOM.normal(size=(batch, n, n)), RANDOM.normal(size=(batch, n, 70))
    positive = a @ a.transpose(0, 2, 1) + np.eye(n)
    lower = np.linalg.cholesky(positive)
    assert_close(session.run(ops.cholesky(positive)), lower)
    assert_close(session.run(ops.matrix_solve(a, b)), np.linalg.solve(a, b))
    assert_close(session.run(ops.log_matrix_determinant(a)), np.linalg.slogdet(a))
    for triangle, is_lower in (lower, True), (lower.transpose(0, 2, 1), False):
        solved = ops.matrix_triangular_solve(triangle, b, lower=is_lower)
        assert_close(session.run(solved), np.linalg.solve(triangle, b))


@pytest.mark.parametrize("shape", [(200, 130), (130, 200), (70, 70)])
@pytest.mark.parametrize("is_full", [False, True])
def test_qr(session, shape, is_full):
    a = RANDOM.normal(size=shape)
    q, r = session.run(ops.qr(a, full_matrices=is_full))
    assert_close(q @ r, a)
    assert_close(q.T @ q, np.eye(q.shape[1]))
    assert_close(abs(r), abs(np.linalg.qr(a, "complete" if is_full else "reduced")[1]))


def test_a_float64_matmul_of_several_blocks(session):
    a, b = RANDOM.normal(size=(600, 530)), RANDOM.normal(size=(520, 530))
    assert_close(session.run(ops.mat_mul(a, b, transpose_b=True)), a @ b.T)
