import csv

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.linear_model import Ridge
from sklearn.metrics import f1_score
from sklearn.preprocessing import MultiLabelBinarizer, normalize
from tiny_encoders import encoders  # noqa: F401

import zslearn as zs
from zslearn.fitting import multi_label

RNG = np.random.default_rng(0)
NAMES = np.array([f"label {letter}" for letter in "lkjihgfedcba"])
MEANS = normalize(RNG.normal(size=(12, 100)))
TABLE = zs.ClassTable(NAMES, MEANS + 0.1 * RNG.normal(size=MEANS.shape))
MARKS = RNG.random((600, 12)) < 0.15
X = MARKS @ MEANS + 0.17 * RNG.normal(size=(600, 100))
LISTS = [NAMES[row].tolist() for row in MARKS]
TEST = X[300:], LISTS[300:]


def fitted(rows, lists=LISTS):
    return zs.MultiLabel(TABLE, shared_space=True).fit(X[:rows], lists[:rows])


def test_the_score_is_scikit_learns_micro_f1_and_is_high():
    model, marks = fitted(300), MultiLabelBinarizer().fit([NAMES]).transform
    expected = f1_score(marks(TEST[1]), marks(model.predict(TEST[0])), average="micro")
    assert model.score(*TEST) == pytest.approx(expected) and expected > 0.9


def test_probabilities_match_how_often_labels_apply():
    probabilities, marks = fitted(300).predict_proba(TEST[0]), MARKS[300:, ::-1]
    for side in (probabilities > 0.5, probabilities <= 0.5):
        assert probabilities[side].mean() == pytest.approx(marks[side].mean(), abs=0.05)


@given(st.integers(1, 40))
def test_a_few_rows_do_not_spoil_the_names(rows):
    assert fitted(rows).score(*TEST) > fitted(0).score(*TEST) - 0.05 > 0.4


@pytest.mark.parametrize("rows", [2, 3, 4, 8])
def test_the_first_rows_correct_a_name_that_misleads(rows):
    wrong = NAMES[~MARKS[0]][0]
    lists = [[*LISTS[0], wrong], *LISTS[1:]]
    before, after = (
        model.predict_proba(X[:1])[0, model.classes_ == wrong]
        for model in (fitted(0), fitted(rows, lists))
    )
    assert after / (1 - after) > 3 * before / (1 - before)


def test_a_label_with_only_a_name_is_still_given():
    model = fitted(300, [[name for name in own if name != "label a"] for own in LISTS])
    found = ["label a" in own for own in model.predict(TEST[0])]
    assert model.counts_[0] == 0 and f1_score(MARKS[300:, -1], found) > 0.6


def test_held_out_predictions_are_those_of_a_fit_without_the_row(monkeypatch):
    monkeypatch.setattr(multi_label, "_PENALTIES", [1.0])
    rows, marks = X[:20] - X[:20].mean(axis=0), MARKS[:20]
    held_out = multi_label._ridge(rows, marks, marks, np.arange(20))[2][0]
    penalty = np.square(rows).sum() / 20
    design = np.c_[rows, np.full(20, (penalty / multi_label._PRIOR_BLANK_ROWS) ** 0.5)]
    oracle = Ridge(penalty, fit_intercept=False).fit(design[1:], marks[1:])
    np.testing.assert_allclose(held_out[0], oracle.predict(design[:1])[0], atol=1e-6)


def test_cells_lists_and_a_saved_model_agree(tmp_path):
    model = fitted(100)
    fitted(100, [" ; ".join(own) or None for own in LISTS]).save(tmp_path / "model.zsl")
    for each in (zs.load(tmp_path / "model.zsl"), zs.load_predictor(tmp_path / "model.zsl")):
        assert each.predict(TEST[0]) == model.predict(TEST[0])
        assert each.predict(TEST[0][:0]) == []
        assert {name for own in each.predict(TEST[0], ["label b"]) for name in own} == {"label b"}


def test_without_a_shared_space_a_label_with_no_examples_is_never_given():
    lists = [[name for name in own if name != "label a"] for own in LISTS]
    with pytest.warns(zs.ZslearnWarning, match="names cannot stand in: 'label a'"):
        model = zs.MultiLabel(TABLE).fit(X[:300] * np.logspace(-3, 3, 100), lists[:300])
    assert model.score(X[300:] * np.logspace(-3, 3, 100), lists[300:]) > 0.85


def test_texts_with_no_class_table(encoders):  # noqa: F811
    texts = ["aaa aaa", "zzz zzz", "aaa zzz", "777 777"] * 5
    lists = [["first"], ["last"], ["first", "last"], []] * 5
    model = clone(zs.MultiLabel(encoder=encoders["text"])).fit(texts, lists)
    assert list(map(sorted, model.predict(texts[:4]))) == lists[:4]


@pytest.mark.parametrize(
    ("y", "message"),
    [
        (LISTS[:9], "10 inputs but 9"),
        (MARKS[:10], "list of names"),
        ([["lable a"]] * 10, "did you mean"),
    ],
)
def test_bad_labels_are_named(y, message):
    with pytest.raises(zs.InputError, match=message):
        zs.MultiLabel(TABLE).fit(X[:10], y)


def test_banking_messages(real_data):
    folder = real_data / "texts" / "multilabel"
    train, test = (
        list(csv.reader((folder / f"{part}.csv").read_text().splitlines()))[1:]
        for part in ("train", "test")
    )
    score = (
        zs.MultiLabel(folder / "classes.csv")
        .fit(*zip(*train, strict=True))
        .score(*zip(*test, strict=True))
    )
    assert score > 0.79
