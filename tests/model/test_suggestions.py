import numpy as np
import pytest
from synthetic import make_dataset

import zslearn as zs
from zslearn.model.sampling import distinct_rows, evenly_spaced
from zslearn.model.suggestions import greedy_cover, suggest


@pytest.fixture(scope="module")
def task():
    data = make_dataset(seen=8, unseen=2, rows=3, noise=0.3)
    return zs.Gaussian(data.classes).fit(data.train).predictor_, data.test


@pytest.mark.parametrize("seed", range(3))
def test_each_pick_is_the_one_that_covers_most(seed):
    rng = np.random.default_rng(seed)
    likeness, weights, picks = rng.random((30, 30)), rng.random(30), []
    for _ in range(6):
        picks.append(max(range(30), key=lambda j: weights @ likeness[:, [*picks, j]].max(1)))
    assert greedy_cover(likeness, weights, 6).tolist() == picks


def test_suggestions_spread_over_the_classes(task):
    predictor, pile = task
    chosen = suggest(predictor, pile, 10)
    assert len(set(pile.y[chosen])) >= 9
    assert suggest(predictor, pile, 4).tolist() == chosen[:4].tolist()


@pytest.mark.parametrize("rows", [0, 1, 2, 7])
def test_each_distinct_row_is_suggested_once(task, rows):
    predictor, pile = task
    chosen = suggest(predictor, np.tile(pile.X[:rows], (3, 1)), 50)
    assert sorted(chosen) == list(range(rows))


def test_more_may_be_asked_for_than_one_sample_holds(task, monkeypatch):
    monkeypatch.setattr("zslearn.model.suggestions._CANDIDATES", 20)
    assert len(set(suggest(*task, 75))) == 75


@pytest.mark.parametrize("count", [0, -1, 2.5, "3"])
def test_a_bad_count_is_refused(task, count):
    with pytest.raises(zs.InputError, match="whole number"):
        suggest(*task, count)


@pytest.mark.parametrize("scales", [1, np.logspace(-8, 8, 12)])
def test_repeats_are_found_whatever_the_units(scales):
    X = (np.random.default_rng(0).normal(size=(500, 12)) + 5) * scales
    assert sorted(distinct_rows(np.vstack([X, X[:100], np.tile(X[0], (5000, 1))]))) == list(range(500))


def test_a_sample_is_fair_where_the_pile_is_periodic():
    kinds = np.arange(4000) % 2
    X = np.random.default_rng(0).normal(size=(4000, 5)) + 3 * kinds[:, None]
    assert 0.4 < kinds[evenly_spaced(distinct_rows(X), 200)].mean() < 0.6


def test_a_bad_row_is_named():
    X = np.ones((10, 3))
    X[7, 1] = np.nan
    with pytest.raises(zs.InputError, match="row 7, column 1"):
        distinct_rows(X)
