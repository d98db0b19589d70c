"""The other views that a fit draws from one pass of a text encoder."""

import shutil
from dataclasses import replace

import numpy as np
import pytest
import transformers
from tiny_encoders import assert_same_vectors, save_joint_encoder, save_text_encoder, write_json

import zslearn as zs
from zslearn.encoders.source import relocated

TEXTS = ["a", "my card never came", "hello there", "x y"]
LABELS = ["left", "right", "left", "right"]


def fitted(encoder):
    return zs.Gaussian(encoder=encoder, random_state=0).fit(TEXTS, LABELS)


@pytest.mark.parametrize("prompt", ["", "query: "])
@pytest.mark.usefixtures("every_runtime")
def test_views_are_the_means_of_the_words_and_of_the_opening(text_encoder, prompt):
    write_json(text_encoder / "config_sentence_transformers.json", {"prompts": {"query": prompt}})
    tokenizer = transformers.AutoTokenizer.from_pretrained(text_encoder)
    model, start = transformers.AutoModel.from_pretrained(text_encoder), 1 + len(prompt.strip())
    expected = []
    for text in TEXTS:
        output = model(**tokenizer(prompt + text, return_tensors="pt"), output_hidden_states=True)
        first, last = (output.hidden_states[i][0].detach().numpy() for i in (0, -1))
        own, views = last.mean(0), (first[start:-1].mean(0), last[start:-1][:2].mean(0))
        scales = np.array([0.8, 0.5]) * np.linalg.norm(own) / np.linalg.norm(views, axis=1)
        expected.append(np.append(own, views * scales[:, None]))
    found = zs.encode_texts(TEXTS, text_encoder, views=True)
    assert_same_vectors(found.X, expected)
    assert [view.width for view in found.encoder.views] == [32] * 3
    assert_same_vectors(zs.encode_texts(TEXTS, text_encoder).X, found.X[:, :32])


def test_all_views_take_one_pass_and_one_entry_of_the_cache(text_encoder, encoded):
    encoder = zs.encode_texts([], text_encoder, views=True).encoder
    first, again = (zs.encode_texts(TEXTS, encoder).X for _ in range(2))
    assert encoded == TEXTS and np.array_equal(first, again) and first.shape == (4, 96)


@pytest.mark.filterwarnings("ignore:.*empty")
def test_empty_and_long_texts_have_views(text_encoder):
    X = zs.encode_texts(["", "word " * 100], text_encoder, views=True).X
    assert X.shape == (2, 96) and np.isfinite(X).all()


def test_an_encoder_of_pictures_too_has_no_other_views(tmp_path):
    assert not zs.encode_texts(TEXTS, save_joint_encoder(tmp_path), views=True).encoder.views


def test_a_fit_reads_views_that_survive_saving_and_moving(text_encoder, tmp_path):
    model = fitted(text_encoder)
    assert len(model.chosen_["view_weights"]) == 3 and model.predictor_.classes.width == 32
    expected = model.predict_proba(TEXTS)
    model.save(tmp_path / "model.zsl")
    assert str(tmp_path).encode() not in (tmp_path / "model.zsl").read_bytes()
    loaded = zs.load_predictor(tmp_path / "model.zsl")
    assert loaded.encoder.name == str(text_encoder)
    moved = relocated(loaded.encoder, shutil.move(text_encoder, tmp_path / "moved"))
    X = zs.encode_texts(TEXTS, moved, cache=False)
    assert loaded.head.scaling == model.predictor_.head.scaling
    assert np.allclose(loaded.predict_proba(X), expected, atol=0.02)


def test_vectors_serve_a_model_with_more_or_fewer_views(text_encoder, tmp_path):
    plain, viewed = (zs.encode_texts(TEXTS, text_encoder, views=views) for views in (False, True))
    models = fitted(text_encoder), fitted(plain.encoder), zs.Gaussian().fit(plain.X, LABELS)
    assert [model.n_features_in_ for model in models] == [96, 32, 32]
    other = zs.encode_texts(TEXTS, save_text_encoder(tmp_path / "other", seed=1), views=True)
    for model in models:
        assert np.allclose(model.predict_proba(plain), model.predict_proba(viewed), atol=0.02)
    for model in models[:2]:
        with pytest.raises(zs.InputError, match="come from the encoder"):
            model.predict(other)
    for ids in (None, ["row 1", "row 2", "row 3", "row 4"], [*TEXTS[:3], "row 4"]):
        with pytest.raises(zs.InputError, match="lack views"):
            models[0].predict(replace(plain, ids=ids))
