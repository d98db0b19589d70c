import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from zslearn.fitting.class_statistics import ClassStatistics, accumulated
from zslearn.fitting.task import relative_weights


@given(st.integers(0, 99), st.integers(1, 39), st.sampled_from([3, 60]))
def test_statistics_of_pieces_equal_those_of_the_whole(seed, cut, width):
    rng = np.random.default_rng(seed)
    X, y = rng.normal(size=(40, width)).astype(np.float32), rng.integers(5, size=40)
    first = ClassStatistics.unpack(accumulated(None, X[:cut], y[:cut], 5).pack())
    merged = accumulated(first, X[cut:], y[cut:], 6)
    residuals = X - np.array([X[y == c].mean(axis=0) for c in y])
    np.testing.assert_allclose(merged.means[y], X - residuals, atol=1e-5)
    np.testing.assert_allclose(merged.scatter.dense, residuals.T @ residuals, atol=1e-3)
    assert merged.scatter.degrees == 40 - len(set(y))


@given(st.integers(0, 99))
def test_weighted_statistics_match_numpy(seed):
    rng = np.random.default_rng(seed)
    X, y, weights = rng.normal(size=(30, 4)), np.arange(30) % 3, rng.uniform(0.1, 5, 30)
    found = accumulated(None, X, y, 3, relative_weights(weights, y))
    scatter = sum(10 * np.cov(X[y == c].T, aweights=weights[y == c], ddof=0) for c in range(3))
    np.testing.assert_allclose(found.means[1], np.average(X[y == 1], 0, weights[y == 1]), atol=1e-5)
    np.testing.assert_allclose(found.scatter.dense, scatter, atol=1e-3)
