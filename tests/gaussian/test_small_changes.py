"""Small changes put tuning off, and the model still ends where one fit ends."""

import copy
import pickle
from collections import Counter

import numpy as np
import pytest
from synthetic import make_dataset

import zslearn as zs
from zslearn.fitting.covariance import Scatter
from zslearn.gaussian import model as gaussian_model
from zslearn.gaussian import regression
from zslearn.methods import gaussian

DATA = make_dataset(seen=45, unseen=10, rows=6, width=24, attributes=24, noise=1.5)
TABLE, TRAIN, TEST = DATA.classes, DATA.train, DATA.test


@pytest.fixture(scope="module")
def fitted():
    return zs.Gaussian(TABLE).fit(TRAIN)


@pytest.fixture
def model(fitted):
    return copy.copy(fitted)


@pytest.fixture
def work(monkeypatch):
    """Counts the slow steps."""
    calls = Counter()

    def count(module, name):
        step = getattr(module, name)
        monkeypatch.setattr(module, name, lambda *a, **k: calls.update([name]) or step(*a, **k))

    count(gaussian, "tune")
    count(gaussian_model, "cross_validate")
    return calls


def joined(*parts):
    return zs.Examples(*(np.concatenate([getattr(part, name) for part in parts]) for name in "Xy"))


def assert_same(found, expected, tolerance=2e-3):
    np.testing.assert_allclose(found.predict_proba(TEST), expected.predict_proba(TEST), atol=tolerance)


@pytest.mark.parametrize("seed", range(4))
def test_any_stream_of_single_changes_stays_near_one_fit_and_is_saved_as_one(seed, tmp_path, work):
    rng, rows = np.random.default_rng(seed), joined(TRAIN, TEST)
    table = zs.ClassTable(TABLE.names, rows.X[len(TRAIN) :].reshape(55, 20, -1)[:, :5].mean(1))
    table, options = (table, {"shared_space": True}) if seed % 2 else (TABLE, {})
    learned = set(range(len(TRAIN)))
    model = zs.Gaussian(table, **options).fit(TRAIN)
    for row in rng.choice(len(rows), 16, replace=False).tolist() + rng.permutation(270)[:4].tolist():
        model = (model.forget if row in learned else model.partial_fit)(rows.take([row]))
        learned ^= {row}
    assert 2 <= work["tune"] <= 5
    whole = zs.Gaussian(table, **options).fit(rows.take(sorted(learned)))
    assert np.mean(model.predict(TEST) == whole.predict(TEST)) > 0.95
    model.save(tmp_path / "model.zsl")
    assert_same(zs.load_predictor(tmp_path / "model.zsl"), whole)
    assert_same(model, whole)
    assert model.chosen_ == whole.chosen_


@pytest.mark.parametrize("row", [0, -1], ids=["of a seen class", "of an unseen class"])
def test_one_row_moves_the_scores_as_it_does_in_a_fit_with_those_settings(model, row, work):
    settings, before = model.chosen_, model.decision_function(TEST)
    after = model.partial_fit(TEST.take([row])).decision_function(TEST)
    assert not work
    whole = zs.Gaussian(TABLE, **settings).fit(joined(TRAIN, TEST.take([row])))
    expected = whole.decision_function(TEST)
    # But for the calibration, which is one offset a class.
    assert (after - expected).std(0).max() < 0.05 * (before - expected).std(0).max()


@pytest.mark.parametrize("result", ["chosen_", "outlook_", "means_", "covariance_"])
def test_asking_for_what_tuning_found_tunes_once(model, result, work):
    model.partial_fit(TEST.take([0]))
    for _ in range(2):
        getattr(model, result)
        assert work["tune"] == 1


def test_small_edits_tune_nothing_and_a_rename_changes_no_answer(model, work, tmp_path):
    renamed = model.renamed({"class 054": "z", "class 000": "a"})
    renamed.save(tmp_path / "model.zsl")
    assert_same(renamed, model, 1e-5)
    fewer = model.without_classes(["class 003", "class 050"]).forget(TRAIN.take([0]))
    assert fewer.with_classes(TABLE.select(["class 050"])).counts_.sum() == len(TRAIN) - 7
    assert not work


def test_many_new_classes_are_calibrated_but_not_tuned(model, work):
    assert_same(model.without_classes(TABLE.names[45:]).with_classes(TABLE), model)
    assert work == {"cross_validate": 2}


def test_an_added_class_is_saved_as_if_it_had_been_there(model, tmp_path):
    zs.Gaussian(TABLE.take(range(54))).fit(TRAIN).with_classes(TABLE).save(tmp_path / "model.zsl")
    assert_same(zs.load(tmp_path / "model.zsl"), model)


@pytest.mark.parametrize(
    "change",
    [
        lambda model: model.partial_fit(TEST.take(np.arange(0, 600, 20))),
        lambda model: model.set_params(shrinkage=0.123).partial_fit(TEST.take([0])),
        lambda model: model.partial_fit(TEST.take([0]), unlabelled=TEST.X[1:100]),
        lambda model: model.without_classes(TABLE.names[:5]),
    ],
    ids=["many rows", "another setting", "a pile", "many classes"],
)
def test_a_large_change_is_tuned_at_once(model, change, work):
    change(model)
    assert work == {"tune": 1, "cross_validate": 1}


@pytest.mark.parametrize("rows", [np.arange(12), np.arange(0, 270, 6)], ids=["few", "one a class"])
def test_one_row_is_a_large_change_where_rows_are_few(rows):
    model = zs.Gaussian(TABLE).fit(TRAIN.take(rows)).partial_fit(TEST.take([0]))
    assert_same(model, zs.Gaussian(TABLE).fit(joined(TRAIN.take(rows), TEST.take([0]))))


def test_loaded_copied_and_pickled_models_go_on_alike_and_apart(model, tmp_path, work):
    model.save(tmp_path / "model.zsl")
    loaded = zs.load(tmp_path / "model.zsl").partial_fit(TEST.take([0]))
    model.partial_fit(TEST.take([0]))
    twins = [loaded, copy.copy(model), copy.deepcopy(model), pickle.loads(pickle.dumps(model))]
    for twin in twins:
        assert_same(twin, model, 0)
    assert not work
    before = model.predict_proba(TEST)
    assert len({twin.outlook_ for twin in twins}) == 1
    np.testing.assert_array_equal(model.predict_proba(TEST), before)


def test_tuning_that_fails_changes_nothing_and_is_still_due(model, monkeypatch, tmp_path):
    twin = copy.copy(model.partial_fit(TEST.take([0])))
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(gaussian_model, "cross_validate", lambda *_: 1 / 0)
        model.save(tmp_path / "model.zsl")
    assert_same(model, twin, 0)
    assert model.outlook_ == twin.outlook_ and not (tmp_path / "model.zsl").exists()


def test_among_many_classes_a_row_needs_no_regression(monkeypatch):
    data = make_dataset(seen=420, unseen=30, rows=3, width=16, attributes=8, noise=0.7)
    model, more = zs.Gaussian(data.classes).fit(data.train), data.test.take([0, 25, -1])
    with monkeypatch.context() as patch:
        patch.delattr(regression, "kernel")
        quick = model.partial_fit(more).without_classes(["class 007"])
    exact = copy.copy(quick)
    assert exact.outlook_.classes == 449
    assert np.mean(quick.predict(data.test) == exact.predict(data.test)) > 0.95
    assert len(quick.with_classes(zs.ClassTable(["new"], np.ones((1, 8)))).classes_) == 450


@pytest.mark.parametrize("rows", [0, 3, 40])
def test_whitened_rows_can_be_restored(rows):
    rng = np.random.default_rng(0)
    whitener = Scatter.of(rng.normal(size=(rows, 10)), rows).whitener(0.3, level=2)
    points = rng.normal(size=(5, 10))
    np.testing.assert_allclose(whitener.restore(whitener(points)), points, atol=1e-5)
