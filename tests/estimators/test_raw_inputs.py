"""Texts, paths and pictures go straight into a model, and classes come in any form."""

import numpy as np
import pandas as pd
import pytest
from command_line import csv_rows, zslearn
from PIL import Image
from sklearn.base import clone
from sklearn.model_selection import cross_val_score
from tiny_encoders import encoders, save_photo  # noqa: F401

import zslearn as zs

NAMES = ["zzz zz", "aaa aa", "mmm mm", "777 77"]
TEXTS = [name[0] * length + " " + name for name in NAMES[:3] for length in (2, 4, 6, 7)]
LABELS = np.repeat(NAMES[:3], 4)
COLOURS = {"red": (220, 30, 30), "green": (30, 220, 30), "blue": (30, 30, 220)}


@pytest.fixture
def text_model(encoders):  # noqa: F811
    return lambda classes=NAMES: zs.Gaussian(classes, encoder=encoders["text"])


@pytest.mark.parametrize(
    "container", [list, tuple, np.array, pd.Series, lambda t: pd.DataFrame({"text": t})]
)
def test_texts_give_what_their_vectors_give(text_model, encoders, container, tmp_path):  # noqa: F811
    vectors = zs.encode_texts(TEXTS, encoders["text"], views=True)
    expected = text_model().fit(vectors, LABELS).predict_proba(vectors.X)
    text_model().fit(container(TEXTS), LABELS).save(tmp_path / "model.zsl")
    for model in (zs.load(tmp_path / "model.zsl"), zs.load_predictor(tmp_path / "model.zsl")):
        np.testing.assert_allclose(model.predict_proba(container(TEXTS)), expected, atol=1e-3)
        assert model.predict(TEXTS[0]).tolist() == [LABELS[0]]
        assert model.predict([]).shape == (0,)


def test_every_form_of_a_class_table_gives_one_model(text_model, tmp_path):
    sentences = {name: f"all about {name} and so on" for name in NAMES}
    frame = pd.DataFrame({"class": NAMES, "description": sentences.values()})
    frame.to_csv(tmp_path / "classes.csv", index=False)
    forms = [
        sentences,
        frame,
        frame.set_index("class"),
        tmp_path / "classes.csv",
        str(tmp_path / "classes.csv"),
    ]
    first, *others = (clone(text_model(form)).fit(TEXTS, LABELS) for form in forms)
    assert first.classes_.tolist() == sorted(NAMES)
    for model in others:
        np.testing.assert_allclose(model.predict_proba(TEXTS), first.predict_proba(TEXTS), atol=1e-4)


def test_a_saved_model_remembers_its_class_texts_and_reads_more_the_same_way(text_model, tmp_path):
    text_model({name: f"about {name}" for name in NAMES}).fit(TEXTS, LABELS).save(
        tmp_path / "model.zsl"
    )
    model = zs.load(tmp_path / "model.zsl").with_classes({"new": "about news"})
    model.partial_fit(["qqq qq q"], ["q"], classes={"q": "about q"})
    table = model.predictor_.classes
    assert [list(table.texts[row]["description"]) for row in table.rows(["aaa aa", "new", "q"])] == [
        ["about aaa aa"], ["about news"], ["about q"]]  # fmt: skip
    assert clone(model).fit(TEXTS, LABELS).encoder_ == model.encoder_


def test_a_model_reads_the_columns_that_it_was_fitted_on(text_model, encoders, tmp_path):  # noqa: F811
    frame = pd.DataFrame(
        {"body": [f"{text} and many more words" for text in TEXTS[::-1]], "subject": TEXTS}
    )
    assert (text_model().fit(frame[["subject"]], LABELS).predict(frame) == LABELS).all()
    frame.assign(label=LABELS).to_csv(table := tmp_path / "tickets.csv", index=False)
    pd.DataFrame({"class": NAMES}).to_csv(classes := tmp_path / "classes.csv", index=False)
    options = [
        "--text-column",
        "subject",
        "--encoder",
        encoders["text"],
        "--out",
        tmp_path / "model.zsl",
    ]
    zslearn("fit", table, "--classes", classes, *options)
    assert [row["label"] for row in csv_rows(zslearn("predict", tmp_path / "model.zsl", table))] == [
        *LABELS
    ]
    assert (zs.load_predictor(tmp_path / "model.zsl").predict(frame) == LABELS).all()
    with pytest.raises(zs.InputError, match="'subject'"):
        zs.load(tmp_path / "model.zsl").predict(frame.rename(columns={"subject": "title"}))


def test_paths_and_pictures_give_the_same_answers(encoders, tmp_path):  # noqa: F811
    labels = np.repeat(list(COLOURS), 3)
    paths = [save_photo(tmp_path / f"{i}.png", COLOURS[name], i) for i, name in enumerate(labels)]
    classes = pd.DataFrame(COLOURS.values(), index=list(COLOURS), columns=["r", "g", "b"])
    model = zs.Gaussian(classes, encoder=encoders["image"]).fit(paths, labels)
    pictures = [Image.open(path).copy() for path in paths]
    np.testing.assert_allclose(model.predict_proba(pictures), model.predict_proba(paths), atol=1e-3)
    assert model.predict(pictures[0]).tolist() == model.predict(paths[0]).tolist() == ["red"]
    assert zs.explain(model, paths[:1])[0].answer == "red"
    with pytest.raises(zs.InputError, match=r"pathlib\.Path is a picture"):
        model.predict([str(paths[0])])


def test_texts_work_in_scikit_learns_cross_validation(text_model):
    assert cross_val_score(text_model(), TEXTS, LABELS, cv=2).mean() > 0.8


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        ([*TEXTS[1:], None], "Input 11 .* is None"),
        (TEXTS[1:], "11 texts but 12 labels"),
        (pd.DataFrame({"text": TEXTS, "age": range(12)}), "not all numbers or all texts"),
    ],
)
def test_odd_inputs_are_named(text_model, inputs, message):
    with pytest.raises(zs.InputError, match=message):
        text_model().fit(inputs, LABELS)


def test_a_model_of_bare_vectors_lets_no_encoder_stand_in():
    model = zs.Gaussian().fit(np.eye(384)[:4], ["a", "a", "b", "b"])
    with pytest.raises(zs.InputError, match="fitted on feature vectors"):
        model.predict(["a text"])
