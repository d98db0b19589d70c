"""Removing, renaming and merging classes, and forgetting rows."""

import numpy as np
import pytest
import quick
from command_line import zslearn
from synthetic import make_dataset
from tiny_encoders import encoders  # noqa: F401

import zslearn as zs
from zslearn.fitting.class_statistics import accumulated
from zslearn.fitting.regrouping import Regrouping
from zslearn.tables.spreadsheet import write_table

DATA = make_dataset()
TABLE, TRAIN, TEST = DATA.classes, DATA.train, DATA.test
SOME_METHODS = ["gaussian", "eszsl", "class-norm", "a-czsl", "czsl-cv"]


def test_merged_statistics_are_those_of_the_relabelled_rows():
    places, y = np.array([1, 0, 1, 2, 1]), np.arange(240) % 5
    change = Regrouping(TABLE.take(range(5)), TABLE.take(range(3)), places)
    found, expected = (
        change.statistics(accumulated(None, TRAIN.X, y, 5)),
        accumulated(None, TRAIN.X, places[y], 3),
    )
    assert found.counts.tolist() == [48, 144, 48] and found.scatter.degrees == 237
    np.testing.assert_allclose(found.means, expected.means, atol=1e-5)
    np.testing.assert_allclose(found.scatter.dense, expected.scatter.dense, atol=1e-2)


@pytest.mark.parametrize("method", SOME_METHODS)
def test_an_edited_model_answers_under_its_new_classes_and_goes_on_learning(method, tmp_path):
    model = quick.create(method, TABLE, quick.SMALL | {"steps": 60}).fit(TRAIN)
    before = model.predict(TEST, "seen")
    mapping = {"class 001": "zebra", "class 002": "class 003", "class 029": "aardvark"}
    model.without_classes(["class 000", "class 028"]).renamed(mapping).save(tmp_path / "model.zsl")
    edited = zs.load(tmp_path / "model.zsl")
    counts = dict(zip(edited.classes_, edited.counts_, strict=True))
    assert (len(counts), counts["zebra"], counts["class 003"], counts["aardvark"]) == (27, 10, 20, 0)
    untouched = ~np.isin(before, ["class 000", "class 002", "class 003"])
    expected = np.array([mapping.get(name, name) for name in before])
    assert (edited.predict(TEST, "seen") == expected)[untouched].mean() > 0.8
    assert (model.predict(TEST, "seen") == before).all()
    assert edited.partial_fit(TEST.X[-20:], ["aardvark"] * 20).counts_[0] == 20


def test_two_classes_can_swap_names():
    model = zs.ESZSL(TABLE, random_state=0).fit(TRAIN)
    swapped = model.renamed({"class 000": "class 001", "class 001": "class 000"})
    np.testing.assert_allclose(
        swapped.predict_proba(TEST)[:, [1, 0]], model.predict_proba(TEST)[:, :2], atol=1e-5
    )


def test_a_new_name_describes_its_class_as_in_a_fit(encoders):  # noqa: F811
    texts, labels = ["aaa aa", "aa aaaa", "zzz z", "zz zzz"], ["aaa", "aaa", "zzz", "zzz"]
    first, second = (
        zs.Gaussian(["aaa", "zzz", name], encoder=encoders["text"]).fit(texts, labels)
        for name in ("mmm", "qqq")
    )
    np.testing.assert_allclose(
        first.renamed({"mmm": "qqq"}).predict_proba(texts), second.predict_proba(texts), atol=1e-3
    )


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda model: model.forget(TRAIN), "eszsl cannot forget"),
        (lambda model: model.without_classes(TABLE.names), "every class"),
        (lambda model: model.without_classes(np.unique(TRAIN.y)), "no examples"),
        (lambda model: model.without_classes(["clas 001"]), "did you mean 'class 001'"),
        (lambda model: model.renamed({"class 001": " "}), "empty"),
    ],
)
def test_an_edit_that_cannot_be_made_says_why(edit, message):
    with pytest.raises(zs.InputError, match=message):
        edit(zs.ESZSL(TABLE).fit(TRAIN))


def test_the_command_edits_all_or_nothing(tmp_path):
    model, wrong = tmp_path / "model.zsl", tmp_path / "wrong.csv"
    zs.Gaussian(TABLE).fit(TRAIN).renamed({"class 005": "a=b"}).save(model)
    write_table(wrong, [["label", *(f"x{j}" for j in range(20))], [TRAIN.y[0], *TRAIN.X[0].tolist()]])
    content = model.read_bytes()
    assert "no class 'owl'" in zslearn("edit", model, "--forget", wrong, "--remove", "owl", status=2)
    assert model.read_bytes() == content
    zslearn("edit", model, "--forget", wrong, "--remove", "class 001", "--rename", "a=b=c")
    edited = zs.load(model)
    assert edited.classes_[:3].tolist() == ["c", "class 000", "class 002"]
    assert edited.counts_[:3].tolist() == [10, 9, 10]
