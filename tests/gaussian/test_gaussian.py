import numpy as np
import pytest
from synthetic import make_dataset

import zslearn as zs
from zslearn.core.classes import Part
from zslearn.core.graph import open_session
from zslearn.core.metrics import SeenUnseenCurve, calibration_error

DATA = make_dataset(seen=40, unseen=10, noise=1.2)
TRAIN, TEST = DATA.train, DATA.test
PLAIN = {"scaling": "none", "standardise": 0, "residual_share": 0, "levelling": 0, "spread_share": 0}


def unseen_accuracy(model, test=TEST):
    rows = ~model.seen_[model.classes.rows(test.y)]
    return model.score(test.take(rows), among="unseen")


def fitted(classes=DATA.classes, train=TRAIN, **settings):
    return zs.Gaussian(classes, **settings).fit(train)


@pytest.fixture(scope="module")
def model():
    return fitted()


@pytest.mark.parametrize("width", [8, 200])
def test_seen_classes_are_scored_as_in_shrunk_linear_discriminant_analysis(width):
    data = make_dataset(seen=6, unseen=0, width=width)
    X, y = data.train.X.astype(float), data.classes.rows(data.train.y)
    means = np.array([X[y == c].mean(0) for c in range(6)])
    covariance = (X - means[y]).T @ (X - means[y]) / (len(X) - 6)
    degrees, within = len(X) - 6, covariance.trace() / width
    level = (degrees * within + 2 * 0.65 * (within + means.var(0).mean())) / (degrees + 2)
    kept = 0.7 * degrees / (degrees + 2)
    precision = np.linalg.inv(kept * covariance + (1 - kept) * level * np.eye(width))
    gaps = data.test.X[:, None] - means
    expected = -np.einsum("ncd,de,nce->nc", gaps, precision, gaps) / 2
    model = fitted(data.classes, data.train, shrinkage=0.3, pull=1e-9, calibrate=False, **PLAIN)
    found = model.decision_function(data.test.X)
    np.testing.assert_allclose(found - found[:, :1], expected - expected[:, :1], rtol=1e-3, atol=1e-2)


@pytest.mark.parametrize(("shift", "seed"), [(0, 0), (20, 1)])
def test_tasks_in_any_order_end_where_one_fit_ends(shift, seed):
    train, rng = zs.Examples(TRAIN.X + shift, TRAIN.y), np.random.default_rng(seed)
    whole, stepwise = fitted(train=train), zs.Gaussian(DATA.classes)
    # Some classes come whole, and the rest return task after task.
    tasks = np.where(np.arange(400) < 200, np.arange(400) // 50, rng.integers(4, size=400))
    for task in rng.permutation(4):
        stepwise.partial_fit(train.take(rng.permutation(np.flatnonzero(tasks == task))))
    assert stepwise.chosen_ == whole.chosen_
    assert np.mean(stepwise.predict(TEST.X + shift) == whole.predict(TEST.X + shift)) >= 0.995


def test_classes_added_later_are_scored_as_if_they_had_been_there(model):
    later = fitted(DATA.classes.take(range(40))).with_classes(DATA.classes.take(range(49, 39, -1)))
    found = later.predict_proba(TEST.X)[:, later.classes.rows(model.classes_)]
    np.testing.assert_allclose(found, model.predict_proba(TEST.X), atol=1e-4)


@pytest.mark.parametrize(("rows", "width"), [(4, 300), (30, 20)])
def test_margin_temperature_and_outlook_hold_on_new_rows(rows, width):
    data = make_dataset(
        seen=120, unseen=60, rows=rows, width=width, attributes=30, noise=width**0.5 / 4
    )
    hidden = zs.ClassTable(data.classes.names, data.classes.vectors[:, :18])
    model, y = fitted(hidden, data.train), data.classes.rows(data.test.y)
    curve = SeenUnseenCurve.from_scores(model.decision_function(data.test.X), y, model.seen_)
    assert curve.h[np.searchsorted(curve.margins, 0)] > curve.h.max() - 0.02
    chances = model.predict_proba(data.test.X)
    weights = np.where(model.seen_[y], 1, 2)
    gap = np.average(chances.max(1) - (chances.argmax(1) == y), weights=weights)
    assert abs(gap) < 0.06
    assert model.outlook_.accuracy == pytest.approx(unseen_accuracy(model, data.test), abs=0.1)


def test_probabilities_are_calibrated_among_more_classes_than_the_evidence_keeps():
    data = make_dataset(seen=600, unseen=0, rows=4, attributes=20, noise=3)
    chances = fitted(data.classes, data.train, **PLAIN).predict_proba(data.test.X)
    assert calibration_error(chances.max(1), chances.argmax(1) == data.classes.rows(data.test.y)) < 0.03


def test_none_of_these_keeps_its_rate_and_catches_rows_of_no_class(model):
    assert np.mean(model.predict(TEST.X, reject=0.2) == zs.NONE_OF_THESE) == pytest.approx(
        0.2, abs=0.07
    )
    strangers = 1.2 * np.random.default_rng(0).normal(size=(300, 20))
    assert np.mean(model.predict(strangers, reject=0.2) == zs.NONE_OF_THESE) > 0.6


def test_column_scales_and_offsets_change_nothing():
    scales, settings = np.logspace(-8, 8, 20), {"scaling": "none", "standardise": 1}
    plain = fitted(**settings)
    sensors = fitted(
        train=zs.Examples((TRAIN.X.astype(float) + 1e6) * scales, TRAIN.y), **plain.chosen_
    )
    assert (
        np.mean(sensors.predict((TEST.X.astype(float) + 1e6) * scales) == plain.predict(TEST.X)) > 0.98
    )


def test_mixed_units_are_standardised_even_with_nothing_to_hold_out():
    data, units = make_dataset(seen=3, unseen=0, rows=1, noise=0.2), np.logspace(-8, 8, 20)
    model = fitted(data.classes, zs.Examples(data.train.X * units, data.train.y))
    assert model.score(data.test.X * units, data.test.y) > 0.95


@pytest.mark.parametrize("seen", [2, 3, 4, 8])
@pytest.mark.parametrize("rows", [1, 2])
def test_useless_descriptions_never_swap_the_means_of_few_classes(seen, rows):
    data = make_dataset(seen=seen, unseen=0, rows=rows, attributes=40, noise=0.4)
    table = zs.ClassTable(data.classes.names, np.eye(seen))
    assert fitted(table, data.train, pull=100).score(data.test) > 0.9


def test_a_column_too_small_to_square_is_ignored(model):
    def padded(examples):
        return zs.Examples(np.c_[examples.X, 1e-33 * examples.X[:, :1]].astype(np.float32), examples.y)

    assert unseen_accuracy(fitted(train=padded(TRAIN)), padded(TEST)) > unseen_accuracy(model) - 0.05


def test_length_is_kept_where_it_carries_the_class():
    rng, sizes = np.random.default_rng(0), np.linspace(1, 30, 30)
    y = np.repeat(np.arange(30), 10)
    X, seen = sizes[y, None] + 0.5 * rng.normal(size=(300, 20)), y % 5 != 2
    model = zs.Gaussian(zs.ClassTable(range(30), sizes[:, None])).fit(X[seen], y[seen])
    assert model.chosen_["scaling"] == "none"
    assert model.score(X[~seen], y[~seen]) > 0.9


def test_classes_that_differ_only_in_spread(tmp_path):
    rng = np.random.default_rng(0)
    table = zs.ClassTable(range(30), rng.normal(size=(30, 4)))
    spreads, y = np.exp(table.vectors @ rng.normal(size=(4, 20)) / 4), np.repeat(np.arange(30), 60)
    units = np.logspace(-4, 4, 20)
    X, seen = (5 + spreads[y] * rng.normal(size=(len(y), 20))) * units, y < 24
    model = zs.Gaussian(table).fit(X[seen], y[seen])
    best = np.argmin(
        (((X[~seen, None] / units - 5) / spreads[24:]) ** 2 / 2 + np.log(spreads[24:])).sum(2), 1
    )
    assert model.score(X[~seen], y[~seen], among="unseen") > np.mean(best + 24 == y[~seen]) - 0.06
    model.save(tmp_path / "model.zsl")
    np.testing.assert_array_equal(
        zs.load_predictor(tmp_path / "model.zsl").predict(X), model.predict(X)
    )
    assert np.corrcoef(model.sample(500, [29])[0].std(0) / units, spreads[29])[0, 1] > 0.9


def test_a_quadratic_head_exports_to_onnx(tmp_path):
    model = fitted(spread_share=0.5)
    zs.export_onnx(model, tmp_path / "model.onnx")
    session = open_session(tmp_path / "model.onnx")
    found = session.run(["probabilities"], {"features": TEST.X})[0]
    np.testing.assert_allclose(found, model.predict_proba(TEST.X), atol=1e-4)


def test_description_columns_in_large_units_do_not_drown_the_rest(model):
    table = zs.ClassTable(DATA.classes.names, DATA.classes.vectors * [1e6, 1, 1, 1e-3, 1, 1])
    assert unseen_accuracy(fitted(table)) > unseen_accuracy(model) - 0.05


def test_a_useless_part_is_weighed_down():
    noise = np.random.default_rng(1).normal(size=(50, 12))
    parts = [Part("facts", "attributes", 6), Part("motto", "text", 12)]
    model = fitted(zs.ClassTable(DATA.classes.names, np.c_[DATA.classes.vectors, noise], parts=parts))
    facts, motto = model.chosen_["part_weights"]
    assert motto <= facts / 10


def test_descriptions_from_the_features_own_encoder_need_few_seen_classes():
    rng, y = np.random.default_rng(0), np.repeat(np.arange(30), 10)
    table = zs.ClassTable(range(30), rng.normal(size=(30, 64)))
    X = table.vectors[y] + rng.normal(size=(300, 64))
    assert zs.Gaussian(table).fit(X[y < 6], y[y < 6]).score(X[y >= 6], y[y >= 6]) > 0.9


def test_accuracy_rises_smoothly_from_no_example_to_many():
    data = make_dataset(seen=80, unseen=0, rows=40, width=100, attributes=30, noise=2.4)
    table = zs.ClassTable(data.classes.names, data.classes.vectors[:, :16])
    y, rare = table.rows(data.train.y), data.test.take(table.rows(data.test.y) >= 68)
    scores = [
        fitted(table, data.train.take((y < 60) | ((y >= 68) & (np.arange(len(y)) % 40 < n)))).score(
            rare
        )
        for n in (0, 1, 3, 40)
    ]
    assert min(np.diff(scores)) > -0.03 and scores[-1] > scores[0] + 0.05


@pytest.mark.parametrize("scaling", ["none", "unit", "root"])
def test_samples_lie_in_the_users_feature_space(scaling):
    data = make_dataset(rows=60)
    model = fitted(data.classes, zs.Examples(3 * data.train.X + 30, data.train.y), scaling=scaling)
    for name in ("class 000", "class 029"):
        real, (rows, _) = 3 * data.test.X[data.test.y == name] + 30, model.sample(2000, name)
        assert np.abs(rows.mean(0) - real.mean(0)).mean() < 1
        assert rows.std(0).mean() == pytest.approx(1.8, rel=0.15)


@pytest.mark.parametrize("rows", [2, 10])
def test_no_training_row_is_stored(rows):
    data = make_dataset(rows=rows, width=200)
    X = data.train.X
    residuals = X - X.reshape(24, rows, -1).mean(1).repeat(rows, axis=0)
    arrays = fitted(data.classes, data.train)._fit.state.pack().arrays.values()
    stored = np.vstack([a.reshape(-1, 200) for a in arrays if a.ndim > 1 and a.shape[-1] == 200])
    for secret in (X, residuals) if rows > 2 else (X,):
        assert min(np.abs(stored - row).max(1).min() for row in secret) > 0.05


def test_repeated_rows_do_not_make_the_classes_look_wider(model):
    repeated = fitted(train=TRAIN.take(np.tile(np.arange(len(TRAIN)), 20)))
    assert repeated.outlook_.accuracy == pytest.approx(model.outlook_.accuracy, abs=0.08)


@pytest.mark.parametrize("seen", [1, 2, 3, 4, 5])
@pytest.mark.parametrize("rows", [1, 2])
@pytest.mark.parametrize("features", ["random", "constant", "one column"])
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_the_smallest_problems_give_probabilities_and_samples(seen, rows, features):
    data = make_dataset(seen=seen, unseen=2, rows=rows, width=1 if features == "one column" else 5)
    X = data.train.X * (features != "constant")
    for settings in ({}, {"spread_share": 0.5, "shrinkage": 0, "noise": 1e-9, "gamma": 1e-9}):
        model = fitted(data.classes, zs.Examples(X, data.train.y), **settings)
        np.testing.assert_allclose(model.predict_proba(data.test.X).sum(1), 1, rtol=1e-5)
        assert np.isfinite(model.sample(2)[0]).all()


def test_chosen_values_can_be_given_back_as_settings(model):
    np.testing.assert_allclose(
        fitted(**model.chosen_).predict_proba(TEST.X), model.predict_proba(TEST.X)
    )


def test_settings_that_cannot_be_met_are_refused():
    with pytest.raises(zs.InputError, match="for each part"):
        fitted(part_weights=[1, 2])
    with pytest.raises(zs.InputError, match="no statistics for scaling='unit'"):
        fitted(scaling="none").set_params(scaling="unit").partial_fit(TRAIN)


@pytest.mark.parametrize(("splits", "zsl", "h"), [("sent", 81.8, 70.3), ("att", 64.8, 58.3)])
def test_floors_on_cub(real_data, splits, zsl, h):
    cub = zs.read_dataset(real_data / "cub/resnet_logits.mat", real_data / f"cub/{splits}_splits.mat")
    model = fitted(cub.classes, cub.train)
    y = np.searchsorted(model.classes_, cub.test.y)
    curve = SeenUnseenCurve.from_scores(model.decision_function(cub.test), y, model.seen_)
    assert 100 * curve.unseen[-1] > zsl - 1
    assert 100 * curve.h[np.searchsorted(curve.margins, 0)] > max(h, 100 * curve.h.max()) - 1


@pytest.mark.parametrize("width", [1, 2, 10])
@pytest.mark.parametrize("shots", [1, 3])
def test_few_rows_of_few_columns_keep_their_lengths(width, shots):
    """The classes lie on one ray from the origin, so their directions are all alike."""
    rng = np.random.default_rng(0)
    y, y_new = np.repeat([1, 2, 3], shots), np.repeat([1, 2, 3], 20)
    X, new = (labels[:, None] + 0.05 * rng.normal(size=(len(labels), width)) for labels in (y, y_new))
    assert zs.Gaussian().fit(X, y).score(new, y_new) == 1
