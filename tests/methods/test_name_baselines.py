"""Cosine, logistic regression and GDA, against their formulas."""

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import normalize

import zslearn as zs

RNG = np.random.default_rng(0)
MEANS = RNG.normal(size=(5, 12))
NAMES = normalize(MEANS + 0.8 * RNG.normal(size=MEANS.shape))
TABLE = zs.ClassTable(range(5), NAMES)
Y = np.repeat(np.arange(5), 6)
X, TEST = (MEANS[Y] + 0.7 * RNG.normal(size=(30, 12)) for _ in range(2))
METHODS = ["cosine", "logistic", "gda"]


def test_cosine_is_the_nearest_name_whatever_the_examples():
    expected = (TEST @ NAMES.T).argmax(axis=1)
    model = zs.Cosine(TABLE, shared_space=True)
    assert (model.fit().predict(TEST) == expected).all()
    assert (model.fit(X, Y[::-1]).predict(TEST) == expected).all()


@pytest.mark.parametrize("classes", [2, 5])
@pytest.mark.parametrize("shared", [False, True])
def test_logistic_is_scikit_learns(classes, shared):
    rows, y, names = X[classes > Y], Y[classes > Y], classes * shared
    oracle = LogisticRegression(C=100).fit(
        np.r_[normalize(rows), NAMES[:names]], np.r_[y, np.arange(names)]
    )
    model = zs.Logistic(TABLE.take(range(classes)), shared_space=shared).fit(rows, y)
    np.testing.assert_allclose(
        model.predict_proba(TEST), oracle.predict_proba(normalize(TEST)), atol=5e-3
    )


def test_gda_is_its_formula():
    rows = normalize(X)
    means = rows.reshape(5, 6, -1).mean(axis=1)
    covariance = np.cov((rows - means[Y]).T)
    precision = 12 * np.linalg.inv(29 * covariance + covariance.trace() * np.eye(12))
    linear = normalize(TEST) @ precision @ means.T - np.diag(means @ precision @ means.T) / 2
    model = zs.GDA(TABLE, shared_space=True, weight=3.0).fit(X, Y)
    np.testing.assert_allclose(
        model.decision_function(TEST), 100 * normalize(TEST) @ NAMES.T + 3 * linear, atol=1e-3
    )


def test_gda_leans_on_the_examples_where_the_names_mislead():
    model = zs.GDA(zs.ClassTable(range(5), NAMES[::-1]), shared_space=True, random_state=0).fit(X, Y)
    assert model.chosen_["weight"] >= 10 and model.score(TEST, Y) > 0.85


def test_gda_does_not_give_up_the_classes_without_examples():
    rng = np.random.default_rng(0)
    means, y = rng.normal(size=(20, 64)), np.repeat(np.arange(20), 10)
    table = zs.ClassTable(range(20), means + 2 * rng.normal(size=means.shape))
    train, test = means[y] + rng.normal(size=(2, len(y), 64))
    gda, cosine = (
        zs.create(method, table, shared_space=True, random_state=0).fit(train[y < 10], y[y < 10])
        for method in ("gda", "cosine")
    )
    assert gda.score(test, y) >= cosine.score(test, y) - 0.02


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("rows", [1, 2, 7, 24])
def test_learning_in_pieces_through_a_file_equals_one_fit(method, rows, tmp_path):
    settings = {"shared_space": True} | ({"weight": 1.0} if method == "gda" else {})
    zs.create(method, TABLE.take(range(4)), **settings).fit(X[:rows], Y[:rows]).save(tmp_path / "m.zsl")
    pieces = zs.load(tmp_path / "m.zsl").partial_fit(X[rows:], Y[rows:], classes=TABLE)
    whole = zs.create(method, TABLE, **settings).fit(X, Y)
    np.testing.assert_allclose(pieces.predict_proba(TEST), whole.predict_proba(TEST), atol=1e-4)


@pytest.mark.parametrize("method", ["cosine", "gda"])
def test_equal_width_is_no_shared_space(method):
    with pytest.raises(zs.InputError, match="one encoder must read both"):
        zs.create(method, TABLE).fit(X, Y)


@pytest.mark.parametrize("method", METHODS)
def test_without_examples_names_that_cannot_serve_are_refused_with_the_reason(method):
    with pytest.raises(zs.InputError, match="Feature columns have none"):
        zs.create(method, TABLE).fit(X[:0], Y[:0])


@pytest.mark.parametrize("method", METHODS)
def test_a_second_view_changes_nothing(method):
    train, test = (np.c_[rows, 50 * rows[::-1, :5]] for rows in (X, TEST))
    model = zs.create(method, TABLE, shared_space=True, random_state=0)
    expected = model.fit(X, Y).predict_proba(TEST)
    np.testing.assert_allclose(model.fit(train, Y).predict_proba(test), expected, atol=1e-3)
