"""Copies of a row stay on one side of every split."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from nearest_mean import row_set
from ridge import Ridge
from synthetic import make_dataset

import zslearn as zs
from zslearn.evaluation.draws import draw
from zslearn.evaluation.pool import Pool
from zslearn.evaluation.tuning import folds

DATA = make_dataset(seen=10, unseen=2, rows=8, noise=1.2)


@given(
    seed=st.integers(0, 999),
    shots=st.sampled_from([None, 0, 1, 3]),
    tasks=st.sampled_from([None, 2]),
    with_test=st.booleans(),
)
def test_no_split_parts_copies_even_under_two_labels(seed, shots, tasks, with_test):
    rng = np.random.default_rng(seed)
    train = DATA.train.take(rng.permutation(np.r_[np.arange(80), rng.integers(80, size=60)]))
    train.y[:6] = rng.permutation(train.y[:6])
    data = replace(DATA, train=train, test=DATA.test if with_test else None)
    rows = draw(Pool.of(data), shots, tasks, seed)
    splits = [(rows.train, rows.test, rows.pile("rest"))]
    if shots != 0:
        splits += folds(rows, data.classes, seed)
    for split in splits:
        sides = [row_set(rows.pool.unlabelled(side).X) for side in split]
        assert sum(map(len, sides)) == len(set().union(*sides))


@pytest.mark.parametrize("options", [{}, {"shots": 3}, {"tasks": 2}, {"tasks": 2, "shots": 2}])
def test_every_row_twice_gives_the_figures_of_every_row_once(options):
    once, doubled = (
        zs.sweep(Ridge(penalty=1e-9), replace(DATA, train=train, test=None), seeds=2, **options)[0]
        for train in (DATA.train, DATA.train.take(np.tile(np.arange(80), 2)))
    )
    assert [doubled[name] for name in once.headings] == pytest.approx([once[n] for n in once.headings])
    assert doubled.data["test_rows_in_train"] == 0 and "80 of the 160 are copies" in doubled.notes[0]


@pytest.mark.parametrize(("shots", "tasks"), [(3, None), (None, 2)])
def test_one_copy_changes_the_draw_of_its_own_class_alone(shots, tasks):
    X = DATA.train.X.copy()
    X[1] = X[0]
    clean, copied = (
        draw(Pool.of(data), shots, tasks, 0).train
        for data in (DATA, replace(DATA, train=replace(DATA.train, X=X)))
    )
    names = Pool.of(DATA).names
    assert set(names[np.setxor1d(clean, copied)]) <= {names[0]}


def test_the_count_of_leaked_rows_is_that_of_the_draw():
    X = np.vstack([DATA.train.X[:40], DATA.test.X[40:]])
    data = replace(DATA, test=replace(DATA.test, X=X))
    assert zs.evaluate(Ridge(), data).data["test_rows_in_train"] == 40
    assert zs.evaluate(Ridge(), data, shots=1).data["test_rows_in_train"] == 5
    pooled = zs.evaluate_continual(Ridge(), data, tasks=2)
    assert pooled.data["test_rows_in_train"] == 0 and "flatter" not in " ".join(pooled.notes)


def test_data_that_is_one_row_over_and_over_is_refused():
    data = replace(DATA, train=replace(DATA.train, X=np.zeros((80, 3))), test=None)
    with pytest.raises(zs.InputError, match="too few distinct"):
        zs.evaluate(Ridge(), data)
