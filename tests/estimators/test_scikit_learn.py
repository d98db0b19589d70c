import numpy as np
import pandas as pd
import pytest
import quick
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_predict, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks
from synthetic import make_dataset

import zslearn as zs

DATA = make_dataset()
ALL_SEEN = make_dataset(seen=6, unseen=0, rows=15, noise=0.2)
UNSORTED = ALL_SEEN.classes.take([3, 0, 5, 1, 4, 2])

DO_NOT_APPLY = {
    "check_fit2d_predict1d": "One vector is one row, as documented.",
    "check_supervised_y_2d": "Labels of shape (n, 1), as in .mat files, need no warning.",
    "check_dtype_object": "A feature that is no number is an InputError, not a TypeError.",
    "check_sample_weight_equivalence_on_dense_data": "A weight moves a class's mean, but adds no rows.",
}


@parametrize_with_checks(
    [zs.Gaussian()], expected_failed_checks=lambda _: DO_NOT_APPLY, xfail_strict=True
)
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("scoring", ["roc_auc_ovr", "top_k_accuracy", "neg_log_loss"])
def test_scorers_do_not_depend_on_the_order_of_the_table(scoring):
    scores = cross_val_score(
        zs.Gaussian(UNSORTED), ALL_SEEN.train.X, ALL_SEEN.train.y, scoring=scoring, cv=3
    )
    assert scores.min() > (-0.2 if scoring == "neg_log_loss" else 0.99)


def test_two_classes_are_scored_by_roc_auc():
    two = ALL_SEEN.train.take(np.arange(30))
    model = zs.Gaussian(UNSORTED.select(["class 001", "class 000"]))
    assert cross_val_score(model, two.X, two.y, scoring="roc_auc", cv=3).min() > 0.99


def test_cross_val_predict_keeps_each_description_with_its_class():
    data = make_dataset(seen=24, unseen=0, noise=0.2)
    table = data.classes.take(np.random.default_rng(0).permutation(24))
    X, y = data.train.X, data.train.y
    found = cross_val_predict(zs.Gaussian(table), X, y, cv=zs.ClassKFold(6), method="predict_proba")
    assert (np.unique(y)[found.argmax(axis=1)] == y).mean() > 0.8
    numbers = np.unique(y, return_inverse=True)[1] + 1  # which sort otherwise as the table's text
    table = zs.ClassTable([*map(str, range(1, 26))], np.r_[data.classes.vectors, np.ones((1, 6))])
    again = cross_val_predict(
        zs.Gaussian(table), X, numbers, cv=zs.ClassKFold(6), method="predict_proba"
    )
    assert again.shape == (240, 24) and (again.argmax(axis=1) + 1 == numbers).mean() > 0.8
    with pytest.raises(zs.InputError, match="No description for '0'"):
        zs.Gaussian(table).fit(X, np.unique(y, return_inverse=True)[1])


def test_a_search_is_scored_inside_cross_validation():
    pipeline = make_pipeline(StandardScaler(), zs.Gaussian(DATA.classes))
    search = GridSearchCV(
        pipeline, {"gaussian__noise": [0.1]}, cv=zs.ClassKFold(2), scoring=zs.unseen_scorer
    )
    scores = cross_val_score(
        search, DATA.train.X, DATA.train.y, cv=zs.ClassKFold(3), scoring=zs.unseen_scorer
    )
    assert scores.min() > 0.6


@pytest.mark.parametrize("method", ["gaussian", "eszsl", "cvae", "meta-cvae", "class-norm"])
def test_rows_with_a_slight_weight_hardly_count(method):
    X, y = np.tile(DATA.train.X, (2, 1)), np.concatenate([DATA.train.y, np.roll(DATA.train.y, 10)])
    X[240:] += 0.01
    model = quick.create(method, DATA.classes, quick.SMALL, calibrate=False)
    seen = DATA.test.take(np.isin(DATA.test.y, y))
    weighted = model.fit(X, y, sample_weight=np.repeat([1, 1e-3], 240)).score(seen, among="seen")
    assert weighted > model.fit(X, y).score(seen, among="seen") + 0.15


def test_feature_names_are_kept():
    frame = pd.DataFrame(DATA.train.X).add_prefix("x")
    assert list(zs.Gaussian(DATA.classes).fit(frame, DATA.train.y).feature_names_in_) == list(frame)
    assert not hasattr(zs.Gaussian(DATA.classes).fit(DATA.train), "feature_names_in_")


@pytest.mark.parametrize("fitted", [False, True])
def test_classes_that_arrive_later_reach_a_clone(fitted):
    first, later = DATA.train.take(np.arange(120)), DATA.train.take(np.arange(120, 240))
    model = zs.Gaussian(DATA.classes.take(np.arange(12)))
    (model.fit(first) if fitted else model).partial_fit(later, classes=DATA.classes)
    assert len(clone(model).fit(DATA.train).classes_) == 30
    assert zs.evaluate(model, DATA).zsl > 60


def test_a_fit_keeps_the_settings_that_it_was_made_with(tmp_path):
    model = quick.create("cvae", DATA.classes).fit(DATA.train)
    before = model.predict_proba(DATA.test), model.sample(1)[0]
    model.set_params(head="svm", hidden=7).save(tmp_path / "model.zsl")
    for each in (model, zs.load(tmp_path / "model.zsl")):
        np.testing.assert_array_equal(
            each.with_classes(DATA.classes).predict_proba(DATA.test), before[0]
        )
        np.testing.assert_array_equal(each.sample(1)[0], before[1])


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
@pytest.mark.parametrize("method", quick.LEARN_DESCRIPTIONS)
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
