"""What every method promises."""

import pickle
import random
from functools import cache
from pathlib import Path

import numpy as np
import pytest
import quick
import torch
from sklearn.base import clone
from synthetic import make_dataset

import zslearn as zs
from zslearn.catalog import METHODS
from zslearn.core.encoder_id import EncoderId
from zslearn.presets import presets_of

pytestmark = pytest.mark.parametrize("method", quick.LEARN_DESCRIPTIONS)

DATA = make_dataset()
TABLE, TRAIN, TEST = DATA.classes, DATA.train, DATA.test
SEEN_TEST = TEST.take(np.isin(TEST.y, TRAIN.y))
UNSEEN_TEST = TEST.take(~np.isin(TEST.y, TRAIN.y))
EARLY, LATE = (TRAIN.take(mask) for mask in (TRAIN.y < "class 012", TRAIN.y >= "class 012"))


@cache
def trained(method):
    return quick.create(method, TABLE, quick.SMALL).fit(TRAIN.X, TRAIN.y)


@cache
def barely_trained(method):
    return quick.create(method, TABLE).fit(TRAIN.X, TRAIN.y)


def assert_same_model(first, second, atol=0.0):
    columns = second.predictor_.classes.rows(first.classes_)
    expected, found = first.predict_proba(TEST.X), second.predict_proba(TEST.X)[:, columns]
    np.testing.assert_allclose(found, expected, rtol=0, atol=atol)


def assert_usable(model, X=TEST.X):
    probabilities = model.predict_proba(X)
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)


def test_recognises_seen_and_unseen_classes(method):
    model = trained(method)
    assert model.score(UNSEEN_TEST, among="unseen") > 0.6  # chance is 1/6
    assert model.score(UNSEEN_TEST) > 0.25 and model.score(SEEN_TEST) > 0.25  # chance is 1/30
    assert model.outlook_.accuracy > 2 * model.outlook_.chance


def test_shuffled_descriptions_give_chance(method):
    data = make_dataset(seen=100, unseen=60, rows=4)
    table = zs.ClassTable(
        data.classes.names, np.random.default_rng(0).permutation(data.classes.vectors)
    )
    with pytest.warns(zs.ZslearnWarning, match="the descriptions do not predict the features"):
        model = quick.create(method, table, quick.SMALL).fit(data.train)
    unseen = data.test.take(~np.isin(data.test.y, data.train.y))
    assert model.score(unseen, among="unseen") < 0.07  # chance is 1/60


def test_probabilities_follow_classes_and_candidates(method):
    model = barely_trained(method)
    assert list(model.classes_) == list(TABLE.names)
    assert (model.classes_[model.predict_proba(TEST.X).argmax(axis=1)] == model.predict(TEST.X)).all()
    assert not model.predict_proba(TEST.X, among="unseen")[:, model.seen_].any()
    assert set(model.predict(TEST.X, among=["class 001", "class 029"])) <= {"class 001", "class 029"}
    assert_usable(model)


def test_one_row_and_an_empty_batch(method):
    model = barely_trained(method)
    np.testing.assert_allclose(
        model.predict_proba(TEST.X[7]), model.predict_proba(TEST.X)[7:8], atol=1e-4
    )
    assert model.predict(TEST.X[:0]).shape == (0,)
    assert model.predict_proba(TEST.X[:0]).shape == (0, len(TABLE))


def test_a_seed_repeats_and_global_random_state_is_untouched(method):
    def states():
        return pickle.dumps((random.getstate(), np.random.get_state(), torch.get_rng_state().tolist()))  # noqa: NPY002

    before = states()
    assert_same_model(barely_trained(method), clone(barely_trained(method)).fit(TRAIN))
    assert states() == before


def test_reordering_the_class_table_changes_nothing(method):
    rng = np.random.default_rng(0)
    rows, columns = rng.permutation(len(TABLE)), rng.permutation(TABLE.width)
    table = zs.ClassTable(TABLE.labels[rows], TABLE.vectors[rows][:, columns])
    assert_same_model(barely_trained(method), quick.create(method, table).fit(TRAIN), atol=1e-3)


def test_test_rows_never_reach_the_model(method):
    fitted = []

    class Spy(METHODS[method].load()):
        def fit(self, X, y=None):
            fitted.append(super().fit(X, y))
            return self

    model = Spy(**quick.create(method, TABLE).get_params())
    other_rows = zs.Examples(TEST.X[::-1] * 5 + 1, np.roll(TEST.y, 30))
    for test in (TEST, other_rows):
        zs.evaluate(model, zs.Dataset(TABLE, TRAIN, test), shots=5, seeds=1)
    assert_same_model(*fitted)


def test_a_saved_model_goes_on_as_if_unbroken(method, tmp_path):
    model = quick.create(method, TABLE).partial_fit(EARLY)
    model.save(tmp_path / "model.zsl")
    np.testing.assert_array_equal(
        zs.load_predictor(tmp_path / "model.zsl").predict_proba(TEST.X), model.predict_proba(TEST.X)
    )
    assert_same_model(zs.load(tmp_path / "model.zsl").partial_fit(LATE), model.partial_fit(LATE))
    assert_same_model(model, pickle.loads(pickle.dumps(model)))


def test_classes_can_be_added_without_retraining(method):
    described = TABLE.take(np.arange(24))
    model = quick.create(method, described, quick.SMALL).fit(TRAIN)
    wider = model.with_classes(TABLE.take(np.arange(24, 30)))
    assert len(model.classes_) == 24 and len(wider.classes_) == 30
    assert (wider.predict(TEST.X, among="seen") == model.predict(TEST.X)).mean() > 0.99
    assert wider.score(UNSEEN_TEST) > 0.25 and wider.score(SEEN_TEST) > 0.25


def test_tasks_may_bring_one_class_an_old_class_or_new_descriptions(method):
    model = quick.create(method, TABLE.take(np.arange(13))).partial_fit(EARLY)
    model.partial_fit(TRAIN.take(TRAIN.y == "class 012"))
    model.partial_fit(TRAIN.take(TRAIN.y == "class 003"))
    model.partial_fit(TRAIN.take(TRAIN.y > "class 012"), classes=TABLE)
    assert model.n_tasks_ == 4
    assert model.counts_.tolist() == [10] * 3 + [20] + [10] * 20 + [0] * 6
    assert_usable(model)


def test_a_failed_task_leaves_the_model_as_it_was(method, monkeypatch):
    model, twin = (quick.create(method, TABLE).fit(EARLY) for _ in range(2))
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("zslearn.estimators.base.Predictor", lambda *_, **__: signal_interrupt())
        model.partial_fit(LATE)
    assert_same_model(model, twin)
    assert_same_model(model.partial_fit(LATE), twin.partial_fit(LATE))


def signal_interrupt():
    raise KeyboardInterrupt


@pytest.mark.parametrize("classes", [1, 2, 3])
def test_very_few_seen_classes_work_with_a_warning(method, classes):
    with pytest.warns(zs.ZslearnWarning, match="transfer to unseen classes is weak"):
        model = quick.create(method, TABLE).fit(TRAIN.take(np.arange(10 * classes)))
    assert_usable(model)


def test_the_outlook_counts_each_class_once(method):
    assert (
        2 <= quick.create(method, TABLE).fit(TRAIN.take(np.arange(90))).outlook_.held_out_classes <= 9
    )


def test_one_example_a_class(method):
    model = quick.create(method, TABLE).fit(TRAIN.take(np.arange(0, 240, 10)))
    assert model.counts_.max() == 1
    assert_usable(model)


def test_extreme_scales_and_degenerate_columns(method):
    scales = np.logspace(-8, 8, 20)
    constant, only_unseen = np.ones((30, 1)), 1e-12 + (np.arange(30) == 29)[:, None]
    vectors = np.hstack([TABLE.vectors * np.logspace(-3, 3, 6), constant, only_unseen])

    def measured(X):
        return np.hstack([(X + 1000.0) * scales, np.full((len(X), 1), 7.0)])

    model = quick.create(method, zs.ClassTable(TABLE.names, vectors), quick.SMALL)
    model.fit(measured(TRAIN.X), TRAIN.y)
    assert model.score(measured(UNSEEN_TEST.X), UNSEEN_TEST.y, among="unseen") > 0.5


def test_a_huge_class_does_not_drown_the_rest(method):
    rng = np.random.default_rng(0)
    crowd = TRAIN.X[:10].mean(axis=0) + 0.6 * rng.normal(size=(10_000, 20)).astype(np.float32)
    kept = TRAIN.take(np.arange(len(TRAIN)) < 231)  # the last class keeps one row
    X, y = np.vstack([kept.X, crowd]), np.concatenate([kept.y, ["class 000"] * len(crowd)])
    model = quick.create(method, TABLE, quick.SMALL).fit(X, y)
    assert model.score(UNSEEN_TEST, among="unseen") > 0.5
    assert model.score(SEEN_TEST, among="seen") > 0.4


def test_bad_input_is_refused_with_its_cause(method):
    X = TRAIN.X.copy()
    X[3, 5] = np.nan
    model = barely_trained(method)
    for call in (clone(model).fit, model.partial_fit, lambda X, y: model.predict(X)):
        with pytest.raises(zs.InputError, match="row 3, column 5"):
            call(X, TRAIN.y)
    for call in (model.partial_fit, lambda X, y: model.predict(X)):
        with pytest.raises(zs.InputError, match=r"width 19.*width 20"):
            call(TRAIN.X[:, 1:], TRAIN.y)
    with pytest.raises(zs.InputError, match=r"'clas 000' \(did you mean 'class 000'"):
        clone(model).fit(TRAIN.X, np.where(TRAIN.y == "class 000", "clas 000", TRAIN.y))


def test_vectors_from_another_encoder_are_refused(method):
    ours, other = (
        zs.Examples(TRAIN.X, TRAIN.y, encoder=EncoderId(n, n, "text")) for n in ("ours", "other")
    )
    model = quick.create(method, TABLE).fit(ours)
    for call in (model.predict, model.partial_fit):
        with pytest.raises(zs.InputError, match="encoder other@other"):
            call(other)


def test_every_preset_is_valid_and_the_first_runs(method):
    for preset in presets_of(method):
        zs.create(method, TABLE, preset=preset)
    if method != "gaussian":
        short = quick.TINY | {
            "epochs": None,
            "classifier_epochs": 1,
            "samples": 5,
            "learning_rate": 1e-3,
        }
        assert_usable(quick.create(method, TABLE, short, preset="paper").fit(EARLY).partial_fit(LATE))


def test_has_a_docs_entry(method):
    pages = (Path(__file__).parents[2] / "docs" / "methods").glob("*.md")
    headings = [
        line for page in pages for line in page.read_text("utf-8").splitlines() if line[:1] == "#"
    ]
    assert any(f"`{method}`" in heading for heading in headings)
