import numpy as np
import pytest
from synthetic import make_dataset

import zslearn as zs
from zslearn.estimators.suspects import find_suspects

SWAPPED = [3, 25, 47, 58]


@pytest.fixture(scope="module")
def task():
    data = make_dataset(seen=6, unseen=0, rows=10, noise=0.3)
    y = data.train.y.copy()
    y[SWAPPED] = np.roll(y[SWAPPED], 1)
    return zs.Gaussian(data.classes).fit(data.train.X, y), data.train, y


def test_swapped_labels_come_first_with_their_true_classes(task):
    model, train, y = task
    before = model.predict_proba(train.X)
    found = find_suspects(model, train.X, y)
    assert sorted(found.positions[:4]) == SWAPPED
    assert len(found.positions) <= 6
    assert found.likelier[:4].tolist() == train.y[found.positions[:4]].tolist()
    assert np.array_equal(model.predict_proba(train.X), before)


def test_copies_of_a_row_do_not_vouch_for_it(task):
    model, train, y = task
    rows = np.r_[np.arange(60), [3] * 30]
    assert {3, *range(60, 90)} <= set(find_suspects(model, train.X[rows], y[rows]).positions)


def test_positions_count_the_rows_without_a_label(task):
    model, train, y = task
    found = find_suspects(model, np.vstack([train.X[:2], train.X]), ["", "", *y])
    assert sorted(found.positions[:4] - 2) == SWAPPED


@pytest.mark.parametrize("rows", [[], [0], [0, 0], [0, 1]])
def test_the_fewest_rows_raise_no_suspicion(task, rows):
    model, train, y = task
    assert not len(find_suspects(model, train.X[rows], y[rows]).positions)
