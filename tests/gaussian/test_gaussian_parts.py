"""The Gaussian method's closed forms, each against the slow computation that it replaces."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import reduce
from operator import add

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from synthetic import make_dataset

from zslearn.core.classes import ClassTable
from zslearn.core.threads import blas_threads, one_blas_thread
from zslearn.fitting.views import View
from zslearn.gaussian import probes, regression
from zslearn.gaussian.descriptions import Descriptions
from zslearn.gaussian.fingerprints import Fingerprints
from zslearn.gaussian.prototypes import MeanModel
from zslearn.gaussian.settings import Hyperparameters
from zslearn.gaussian.statistics import SCALINGS, Statistics, class_keys
from zslearn.gaussian.whitening import Columns, Whitened


def statistics_of(X, keys):
    return Statistics.of(X, Fingerprints.of(X, keys), SCALINGS)


@given(st.integers(1, 260), st.integers(1, 5), st.sampled_from([3, 40]), st.integers(0, 99))
def test_statistics_of_pieces_add_up_to_those_of_the_whole(classes, pieces, width, seed):
    rng = np.random.default_rng(seed)
    keys = rng.integers(classes, size=3 * classes + 2)
    X, piece = rng.random((len(keys), width)), rng.integers(pieces, size=len(keys))
    parts = [statistics_of(X[piece == p], keys[piece == p]) for p in np.unique(piece)]
    total = reduce(add, (Statistics.unpack(part.pack()) for part in parts))
    whole = statistics_of(X, keys)
    for name, scaling in SCALINGS.items():
        rows, found = scaling(X), total.moments[name]
        means = np.array([rows[keys == key].mean(0) for key in total.keys])
        residuals = rows - means[np.searchsorted(total.keys, keys)]
        np.testing.assert_allclose(found.means, means, atol=1e-6)
        np.testing.assert_allclose(found.scatter.dense, residuals.T @ residuals, atol=1e-4)
        assert found.scatter.degrees == len(X) - len(means)
        for field in ("probes", "squares", "lengths"):
            expected = getattr(whole.moments[name], field)
            np.testing.assert_allclose(getattr(found, field), expected, atol=1e-4)
    np.testing.assert_allclose(total.weight_sums, whole.weight_sums, atol=1e-6)


def test_draws_have_their_own_classs_covariance():
    rng, keys = np.random.default_rng(0), np.repeat(np.arange(16), 50)
    spreads = np.where(np.arange(16)[:, None] % 2, [1, 5], [5, 1])
    draws = statistics_of(9 + rng.normal(size=(800, 2)) * spreads[keys], keys).draws("none")
    np.testing.assert_allclose(np.sqrt(np.mean((draws / spreads[:, None]) ** 2, (0, 1))), 1, atol=0.1)


def test_sparse_rows_get_distinct_weights():
    assert len(np.unique(probes.probe_weights(probes.row_hashes(np.eye(300)), 4), axis=1).T) == 300


@pytest.mark.parametrize("landmarks", [100, 25])
def test_hold_outs_equal_refitting_without_those_classes(landmarks, monkeypatch):
    monkeypatch.setattr(regression, "LANDMARKS", landmarks)
    rng, held = np.random.default_rng(0), np.array([3, 7, 28])
    points, targets, noise = rng.normal(size=(35, 2)), rng.normal(size=(30, 3)), rng.random(30) + 0.1
    covariance = np.exp(-0.2 * np.square(points[:, None] - points).sum(2) / 2) / 0.2 + 30
    if landmarks < 30:
        inner = covariance[:landmarks, :landmarks] + 1e-6 * np.eye(landmarks)
        covariance = covariance[:, :landmarks] @ np.linalg.solve(inner, covariance[:landmarks])
    found = regression.Prediction(regression.regression(points, 0.2, noise), targets).without(held)
    for c in range(35):
        rest = np.setdiff1d(np.arange(30), [*held, c])
        solved = np.linalg.solve(covariance[np.ix_(rest, rest)] + np.diag(noise[rest]), targets[rest])
        np.testing.assert_allclose(found[c], covariance[c, rest] @ solved, atol=2e-3)


def columns_and_descriptions(width):
    data = make_dataset(seen=10, unseen=2, rows=4, width=width)
    statistics = statistics_of(data.train.X, class_keys(data.train.y))
    descriptions = Descriptions(data.classes, statistics.keys, (View(0, width),))
    return Columns(statistics, descriptions, Hyperparameters("none")), descriptions


@pytest.mark.parametrize("width", [10, 100])
def test_a_draw_is_whitened_by_a_scatter_that_lacks_it(width):
    columns = columns_and_descriptions(width)[0]
    space, draw, scatter = Whitened.of(columns, 0.4), columns.draws[2, 1], columns.scatter
    covariance = (scatter.dense - np.outer(draw, draw)) / scatter.degrees
    kept = 0.6 * scatter.degrees / (scatter.degrees + 2)
    solved = np.linalg.solve(kept * covariance + (1 - kept) * columns.within * np.eye(width), draw)
    for found in (space, space.narrowed()):
        products = found.means @ found.draws[2, 1]
        np.testing.assert_allclose(products, columns.means @ solved, rtol=1e-3, atol=1e-3)
        assert found.lengths[2, 1] == pytest.approx(draw @ solved, rel=1e-3)


@pytest.mark.parametrize("copies", [1, [9, 9, 1, 1, 1]], ids=str)
@pytest.mark.parametrize("classes", [5, 100])
def test_draws_of_wide_rows_are_as_long_as_new_rows(classes, copies):
    """Each has a leverage near 1, where any excess length would blow its correction up."""
    rng, keys = np.random.default_rng(0), np.repeat(np.arange(classes), 5)
    X, times = rng.normal(size=(len(keys), 3000)), np.resize(copies, len(keys))
    table = ClassTable(range(classes), rng.normal(size=(classes, 3)))
    statistics = statistics_of(
        X.repeat(times, 0), class_keys(table.names)[keys].repeat(times)
    ).distinct()
    descriptions = Descriptions(table, statistics.keys, (View(0, 3000),))
    columns = Columns(statistics, descriptions, Hyperparameters("none"))
    space = Whitened.of(columns, 0.1)
    new = np.square(space.whitener(rng.normal(size=(50, 3000)) / columns.spread)).sum(1).mean()
    assert 0.5 < space.within / new < 1.5 and space.lengths.max() < 3 * new


def test_leaning_is_how_the_weights_move_with_a_mean():
    columns, descriptions = columns_and_descriptions(30)
    space, held, settings = (
        Whitened.of(columns, 0.4),
        np.array([0, 1]),
        Hyperparameters(residual_share=1, levelling=0),
    )

    def with_new_direction(step):
        nudge = step * (np.arange(10) == 4)
        means = np.c_[space.means, nudge].astype(np.float32)
        return MeanModel(replace(space, means=means), descriptions.points("none", ()), settings)

    mean_model = with_new_direction(0)
    influence = mean_model.influence(mean_model.prototypes(held), np.array([4]), held)[:, 0]
    np.testing.assert_allclose(
        with_new_direction(0.01).prototypes(held).weights[:, -1] / 0.01, influence, atol=1e-3
    )


@pytest.mark.parametrize("leaving", [(0, 1), (1, 0)])
def test_threads_that_overlap_give_the_blas_threads_back(leaving):
    with ThreadPoolExecutor(1) as first, ThreadPoolExecutor(1) as second:
        before, pools, limits = blas_threads(), (first, second), (one_blas_thread(), one_blas_thread())
        for pool, limit in zip(pools, limits, strict=True):
            pool.submit(limit.__enter__).result()
            assert pool.submit(blas_threads).result() == 1
        for i in leaving:
            pools[i].submit(limits[i].__exit__, None, None, None).result()
        assert blas_threads() == before
