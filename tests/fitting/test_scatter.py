import numpy as np
import pytest

from zslearn.fitting.covariance import Scatter

WIDTH = 12


def residuals(rows, seed=0):
    return np.random.default_rng(seed).normal(size=(rows, WIDTH)) * np.linspace(0.5, 3, WIDTH)


@pytest.mark.parametrize("shrinkage", [0.001, 0.3, 1])
@pytest.mark.parametrize("sizes", [(2, 3), (3, 4), (5, 7), (3, 30), (20, 30), (0, 5)])
def test_a_stored_sum_solves_like_the_shrunk_covariance_of_all_rows(sizes, shrinkage):
    first, second = residuals(sizes[0]), residuals(sizes[1], seed=1)
    total = Scatter.of(first, len(first)) + Scatter.of(second, len(second) - 1)
    rows, rhs = np.vstack([first, second]), residuals(4, seed=2).T
    covariance = rows.T @ rows / (len(rows) - 1)
    shrunk = (1 - shrinkage) * covariance + shrinkage * covariance.trace() / WIDTH * np.eye(WIDTH)
    solved = Scatter.unpack(total.pack()).solve(rhs, shrinkage)
    np.testing.assert_allclose(shrunk @ solved, rhs, atol=5e-3)


def test_no_scatter_means_the_identity():
    rhs = residuals(2).T
    np.testing.assert_array_equal(Scatter.of(np.zeros((3, WIDTH)), 0).solve(rhs, 0.5), rhs)


def test_the_stored_factor_depends_on_the_scatter_and_not_on_the_rows():
    rows = residuals(5)
    turn = np.linalg.qr(residuals(5, seed=1)[:, :5]).Q
    stored = [np.abs(Scatter.of(r, 5).anonymised().values) for r in (rows, turn @ rows)]
    np.testing.assert_allclose(*stored, atol=1e-4)
