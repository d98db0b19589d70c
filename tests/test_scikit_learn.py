import numpy as np
import pytest
import quick
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from synthetic import make_dataset

import zslearn as zs
from zslearn.catalog import METHODS

DATA = make_dataset()


def test_folds_hold_out_each_class_once():
    y, tested = DATA.train.y, []
    for train, test in zs.ClassKFold(3).split(DATA.train.X, y):
        assert not set(y[train]) & set(y[test])
        tested += set(y[test])
    assert sorted(tested) == sorted(set(y))


def test_grid_search_over_a_pipeline_prefers_the_sensible_setting():
    pipeline = make_pipeline(StandardScaler(), zs.SAE(DATA.classes, random_state=0))
    grid = {"sae__encoder_weight": [1e6, 0.1]}
    search = GridSearchCV(
        pipeline, grid, cv=zs.ClassKFold(3), scoring=zs.unseen_scorer, error_score="raise"
    )
    search.fit(DATA.train.X, DATA.train.y)
    assert search.best_params_ == {"sae__encoder_weight": 0.1} and search.best_score_ > 0.7


@pytest.mark.parametrize("wrap", [lambda model: model, make_pipeline], ids=["alone", "pipeline"])
@pytest.mark.parametrize("method", METHODS)
def test_every_method_is_scored_on_held_out_classes(method, wrap):
    X, y, folds = DATA.train.X, DATA.train.y, zs.ClassKFold(2)
    model = quick.create(method, DATA.classes, calibrate=False)
    scores = cross_val_score(wrap(model), X, y, cv=folds, scoring=zs.unseen_scorer, error_score="raise")
    train, test = next(folds.split(X, y))
    assert scores[0] == model.fit(X[train], y[train]).score(X[test], y[test], np.unique(y[test]))


def test_integer_labels_come_back_as_integers():
    y = DATA.classes.rows(DATA.train.y)
    model = zs.Gaussian(zs.ClassTable(range(30), DATA.classes.vectors))
    model.partial_fit(DATA.train.X, y, classes=np.arange(30))
    assert (model.predict(DATA.train.X) == y).mean() > 0.7


def test_an_unfitted_model_says_so():
    with pytest.raises(NotFittedError):
        zs.Gaussian(DATA.classes).predict(DATA.test.X)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"steps": 0}, "steps must be a whole number from 1"),
        ({"head": "tree"}, "'gaussian' or 'softmax'"),
        ({"dropout": float("nan")}, "dropout must be"),
        ({"disjoint": "no"}, "true or false"),
        ({"stepz": 3}, "did you mean 'steps'"),
        ({"preset": "best"}, "no preset 'best'"),
    ],
)
def test_a_bad_setting_is_named(settings, message):
    with pytest.raises(zs.InputError, match=message):
        zs.create("meta-vgan", DATA.classes, **settings)
