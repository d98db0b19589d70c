"""Texts that an encoder cannot read, from the choice of encoder to the answers."""

import numpy as np
import pytest
from tiny_encoders import save_text_encoder

import zslearn as zs
from zslearn.data.classes import find_classes
from zslearn.data.encoding import encode_task
from zslearn.encoders import encode, source  # noqa: F401
from zslearn.encoders.cache import cache_folder
from zslearn.encoders.inputs import Unencoded
from zslearn.estimators import tasks  # noqa: F401 (both copy a name that a fixture replaces)

TEXTS, LABELS = ["aaa", "aab", "aba", "zzz", "zzy", "zyz"], ["first"] * 3 + ["last"] * 3
RUSSIAN = ["ааа", "ааб", "аба", "яяя", "яяю", "яюя"]
THAI = "สวัสดี"


@pytest.fixture
def multilingual(tmp_path, text_encoder, monkeypatch):
    folder = save_text_encoder(tmp_path / "bilingual", more="".join(map(chr, range(0x430, 0x450))))
    monkeypatch.setitem(source.DEFAULT_ENCODERS, "text", text_encoder)
    monkeypatch.setattr(source, "MULTILINGUAL_ENCODER", str(folder))
    return str(folder)


def test_a_fit_takes_the_multilingual_encoder_where_it_is_needed(multilingual):
    model = zs.GDA().fit(RUSSIAN, LABELS)
    assert model.encoder_.name == multilingual and model.predict(RUSSIAN).tolist() == LABELS
    assert zs.Gaussian().fit(TEXTS, LABELS).encoder_.name != multilingual
    one_foreign_class = zs.Gaussian().fit(TEXTS * 50 + RUSSIAN[:1], LABELS * 50 + ["rare"])
    assert one_foreign_class.encoder_.name == multilingual
    assert (
        zs.Gaussian(["первый", "второй"]).fit(TEXTS[:2], ["первый", "второй"]).encoder_.name
        == multilingual
    )
    names, none = find_classes(["first", "last"]), Unencoded("text", [])
    assert encode_task(none, names, None, None, pile=RUSSIAN)[0].encoder.name == multilingual


def test_descriptions_of_bare_vectors_may_be_in_another_script(multilingual):
    model = zs.Gaussian({"a": "это первый класс", "b": "это второй класс"}).fit(np.eye(2), ["a", "b"])
    assert model.predictor_.classes.encoder.name == multilingual


def test_an_unreadable_example_is_not_learned_and_loses_no_class(text_encoder):
    model = zs.Gaussian(encoder=text_encoder, random_state=0)
    expected = model.fit(TEXTS, LABELS).predict_proba(TEXTS)
    with pytest.warns(zs.ZslearnWarning) as warned:
        model.fit([*TEXTS, THAI], [*LABELS, "last"])
    assert any("1 of the examples are left out" in str(each.message) for each in warned)
    np.testing.assert_allclose(model.predict_proba(TEXTS), expected)
    with pytest.raises(zs.InputError, match=r"No example of 'other' .*Thai.*multilingual"):
        model.fit([*TEXTS, THAI], [*LABELS, "other"])


def test_an_unreadable_text_gets_no_label(text_encoder):
    predictor, asked = zs.GDA(encoder=text_encoder).fit(TEXTS, LABELS).predictor_, ["aaa", THAI]
    with pytest.warns(zs.ZslearnWarning, match="Thai"):
        assert predictor.predict(asked).tolist() == ["first", zs.NONE_OF_THESE]
    names, probabilities = predictor.predict_top(predictor.examples(asked), 2)
    assert names.tolist() == [["first", "last"], [zs.NONE_OF_THESE] * 2] and not probabilities[1].any()
    assert predictor.predict_proba(asked).sum(1) == pytest.approx([1, 0])
    assert np.isfinite(predictor.confidence(asked)).tolist() == [True, False]
    several = zs.MultiLabel(encoder=text_encoder).fit(TEXTS, [["first", "last"]] * 6)
    assert several.predict(asked)[1] == []


def test_nothing_of_a_predicted_text_is_kept(text_encoder):
    model = zs.Gaussian(encoder=text_encoder).fit(TEXTS, LABELS)

    def cached():
        return {file: file.read_bytes() for file in cache_folder().rglob("*") if file.is_file()}

    before = cached()
    for ask in (model.predict, model.predict_proba, model.predict_top, model.predictor_.confidence):
        ask(["my secret"])
    assert before and cached() == before


def test_an_unreadable_text_scores_as_wrong_and_teaches_no_label(multilingual):
    model = zs.Cosine(["first", "last"]).fit(TEXTS, LABELS)
    assert model.score(["aaa", THAI], ["first", "first"]) == model.score(["aaa"], ["first"]) / 2
    several = zs.MultiLabel(encoder=multilingual).fit([*TEXTS, THAI], [["one"]] * 3 + [["two"]] * 4)
    assert several.counts_.tolist() == [3, 3]
