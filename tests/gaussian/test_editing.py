"""Forgetting rows and regrouping classes, each against a fresh fit."""

import numpy as np
import pytest
from synthetic import make_dataset

import zslearn as zs


def assert_alike(model, fresh, X):
    assert model.chosen_ == fresh.chosen_ and model.counts_.tolist() == fresh.counts_.tolist()
    np.testing.assert_allclose(model.covariance_, fresh.covariance_, atol=1e-5)
    np.testing.assert_allclose(model.predict_proba(X), fresh.predict_proba(X), atol=5e-3)


@pytest.mark.parametrize(("width", "share"), [(8, 0.1), (8, 0.8), (200, 0.1), (200, 0.8), (70, 0.4)])
def test_forgetting_rows_ends_where_a_fit_without_them_ends(width, share):
    data = make_dataset(seen=10, unseen=3, rows=5, width=width, noise=2)
    gone = (np.random.default_rng(0).random(50) < share) | (data.train.y == "class 003")
    model = zs.Gaussian(data.classes).fit(data.train).forget(data.train.take(gone))
    assert_alike(model, zs.Gaussian(data.classes).fit(data.train.take(~gone)), data.test.X)
    again = model.partial_fit(data.train.take(gone))
    assert_alike(again, zs.Gaussian(data.classes).fit(data.train), data.test.X)


def test_only_what_was_learned_can_be_forgotten():
    data = make_dataset(seen=5, unseen=1, rows=4)
    X, y = data.train.X, data.train.y
    model = zs.Gaussian(data.classes).fit(X, y)
    for rows, labels in ((X[:2] + np.c_[:2], y[:2]), (X[:2], y[[0, -1]]), (X[[0, 0]], y[[0, 0]])):
        with pytest.raises(zs.InputError, match="Row 2 cannot be forgotten"):
            model.forget(rows, labels)
    with pytest.raises(zs.InputError, match="sample_weight"):
        zs.Gaussian(data.classes).fit(X, y, np.arange(1, 21)).forget(X[:1], y[:1])


def test_an_encoders_rounding_hides_no_row_and_all_can_be_forgotten():
    rng, y = np.random.default_rng(0), np.arange(12) % 3
    table = zs.ClassTable(range(4), rng.normal(size=(4, 50)))
    X = table.vectors[y] + rng.normal(size=(12, 50))
    model = zs.Gaussian(table, shared_space=True).fit(X, y)
    again = X + 1e-5 * rng.normal(size=X.shape)
    assert_alike(
        model.forget(again[:5], y[:5]), zs.Gaussian(table, shared_space=True).fit(X[5:], y[5:]), X
    )
    assert_alike(model.forget(again, y), zs.Gaussian(table, shared_space=True).fit(), X)


@pytest.mark.parametrize(("rows", "offset"), [(12, 0), (90, 0), (90, 30)])
def test_a_row_as_another_machine_encodes_it_is_forgotten_but_no_other_row(rows, offset):
    rng, y = np.random.default_rng(0), np.arange(rows) % 3
    table = zs.ClassTable(range(4), rng.normal(size=(4, 128)))
    X, others = offset + table.vectors[y] + rng.normal(size=(2, rows, 128))
    again = X + 0.08 * 2**0.5 * rng.normal(size=X.shape)  # 8% of a row's length, with no offset
    model, fresh = (zs.Gaussian(table, shared_space=True, shrinkage=0.01) for _ in range(2))
    found, expected = model.fit(X, y).forget(again[:5], y[:5]), fresh.fit(X[5:], y[5:])
    np.testing.assert_allclose(found.means_[:3], expected.means_[:3], atol=0.02)
    assert np.linalg.eigvalsh(found.covariance_)[0] > -1e-7
    assert not model.forget(again, y).counts_.any()
    for row in range(rows):
        with pytest.raises(zs.InputError, match="cannot be forgotten"):
            model.forget(others[[row]], y[[row]])
    with pytest.raises(zs.InputError, match="Row 1 cannot be forgotten"):
        found.forget(again[:1], y[:1])


def test_merging_and_renaming_end_where_a_fit_on_the_new_labels_ends():
    data = make_dataset(seen=10, unseen=3, rows=5, noise=2)
    mapping = {"class 001": "class 002", "class 004": "other", "class 011": "class 005"}
    model = zs.Gaussian(data.classes).fit(data.train).renamed(mapping)
    y = np.array([mapping.get(name, name) for name in data.train.y])
    fresh = zs.Gaussian(model.classes).fit(data.train.X, y)
    assert_alike(model, fresh, data.test.X)
    assert_alike(*(each.forget(data.train.X[5:7], y[5:7]) for each in (model, fresh)), data.test.X)


def test_a_model_of_many_classes_stays_calibrated_when_most_are_removed():
    data = make_dataset(seen=400, unseen=0, rows=4, attributes=20, noise=4)
    model = zs.Gaussian(data.classes).fit(data.train).without_classes(data.classes.names[100:])
    test = data.test.take(np.isin(data.test.y, model.classes_))
    assert model.predict_proba(test).max(1).mean() == pytest.approx(model.score(test), abs=0.06)
    assert model.partial_fit(test).counts_.sum() == 400 + len(test)
