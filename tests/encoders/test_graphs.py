"""Prepared graphs against the torch models that they were written from."""

import json
import os
import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch
import transformers
from PIL import Image
from tiny_encoders import (
    LONGEST,
    assert_same_vectors,
    save_joint_encoder,
    save_model,
    save_text_encoder,
    save_tokenizer,
    token_states,
    write_json,
)
from tokenizers import Tokenizer
from transformers.models.auto.image_processing_auto import AutoImageProcessor

import zslearn as zs
from zslearn.core.graph import open_session
from zslearn.encoders import runtimes
from zslearn.encoders.cache import cache_folder
from zslearn.encoders.graphs import preparation, store
from zslearn.encoders.source import identify

TEXTS = ["a", "my card never came", "Hello there", "x y", "is it late?", "no"]
LABELS = ["left", "right"] * 3
SIZES = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 4, "intermediate_size": 64}
CROPPED = {"size": {"shortest_edge": 19}, "crop_size": {"height": 16, "width": 16}, "resample": 3}


@pytest.fixture(autouse=True)
def nothing_loaded(monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    runtimes.loaded.cache_clear()


def trained_look(model_class):
    """Fresh models have no biases and gains of 1, which would hide a mistake with either."""

    def build(config):
        model = model_class(config)
        for weight in model.parameters():
            weight.data += torch.randn_like(weight) * (0.2 if weight.ndim == 1 else 0.05)
        return model

    return build


def prepared_weights():
    return [json.loads(f.read_text())["weights"] for f in cache_folder().glob("encoders/*/facts.json")]


@pytest.mark.parametrize("weights", ["int8", "float32"])
@pytest.mark.parametrize("family", ["Bert", "DistilBert", "Roberta", "XLMRoberta"])
def test_each_text_family_gives_its_torch_vectors(tmp_path, monkeypatch, family, weights):
    monkeypatch.setenv("ZSLEARN_FLOAT32", "1" * (weights == "float32"))
    sizes = SIZES | {"hidden_dim": 64, "pad_token_id": 0, "max_position_embeddings": LONGEST + 2}
    config = getattr(transformers, f"{family}Config")(
        vocab_size=save_tokenizer(tmp_path / "m"), **sizes
    )
    folder = save_model(trained_look(getattr(transformers, f"{family}Model")), config, tmp_path / "m")
    expected = [states.mean(0) for states in token_states(folder, TEXTS)]
    assert_same_vectors(zs.encode_texts(TEXTS, folder).X, expected)
    assert [each.removeprefix("u") for each in prepared_weights()] == [weights]


@torch.no_grad()
@pytest.mark.parametrize("weights", ["int8", "float32"])
@pytest.mark.parametrize("family", ["ViT", "Dinov2", "CLIPVision", "SiglipVision"])
def test_each_image_family_gives_its_torch_vectors(tmp_path, monkeypatch, photos, family, weights):
    monkeypatch.setenv("ZSLEARN_FLOAT32", "1" * (weights == "float32"))
    side = 32 if family == "Dinov2" else 16  # its positions are interpolated
    config = getattr(transformers, f"{family}Config")(image_size=side, patch_size=4, **SIZES)
    folder = save_model(trained_look(getattr(transformers, f"{family}Model")), config, tmp_path / "m")
    write_json(
        folder / "preprocessor_config.json", {"image_processor_type": "BitImageProcessor", **CROPPED}
    )
    Image.open(photos[1]).rotate(90, expand=True).save(photos[1])
    processor = AutoImageProcessor.from_pretrained(folder, backend="pil")
    pixels = processor([Image.open(path) for path in photos[1:]], return_tensors="pt").pixel_values
    expected = transformers.AutoModel.from_pretrained(folder)(pixels).pooler_output
    one_level_of_a_pixel = 1e-3
    assert_same_vectors(zs.encode_images(photos[1:], folder).X, expected, one_level_of_a_pixel)
    assert [each.removeprefix("u") for each in prepared_weights()] == [weights]


def test_a_setting_that_the_graph_ignores_leaves_the_model_with_torch(tmp_path):
    config = transformers.BertConfig(
        vocab_size=save_tokenizer(tmp_path / "m"), is_decoder=True, **SIZES
    )
    folder = save_model(trained_look(transformers.BertModel), config, tmp_path / "m")
    expected = [states.mean(0) for states in token_states(folder, TEXTS)]
    assert_same_vectors(zs.encode_texts(TEXTS, folder).X, expected)
    assert not prepared_weights()


def test_a_model_that_8_bits_would_spoil_gets_float32(text_encoder, monkeypatch):
    monkeypatch.setattr(preparation, "_MOST_8_BIT_ERROR", 0)
    zs.encode_texts(TEXTS, text_encoder)
    assert prepared_weights() == ["float32"]


def test_a_model_of_the_first_release_keeps_float32(text_encoder):
    found = zs.encode_texts(TEXTS, replace(identify(text_encoder, "text"), recipe=1)).X
    np.testing.assert_allclose(found, [s.mean(0) for s in token_states(text_encoder, TEXTS)], atol=1e-5)


def test_exact_vectors_are_not_taken_from_rounded_ones_in_the_cache(text_encoder, monkeypatch):
    zs.encode_texts(TEXTS, text_encoder)
    monkeypatch.setenv("ZSLEARN_FLOAT32", "1")
    expected = [states.mean(0) for states in token_states(text_encoder, TEXTS)]
    assert_same_vectors(zs.encode_texts(TEXTS, text_encoder).X, expected)


def test_a_vector_does_not_depend_on_its_batch_or_on_threads(text_encoder, monkeypatch):
    texts = [f"{'ab' * (i % 5)} {i}" for i in range(300)]
    alone = np.vstack([zs.encode_texts([text], text_encoder, cache=False).X for text in texts])
    for threads in "13":
        monkeypatch.setenv("OMP_NUM_THREADS", threads)
        runtimes.loaded.cache_clear()
        np.testing.assert_allclose(
            zs.encode_texts(texts, text_encoder, cache=False).X, alone, atol=1e-6
        )


def test_a_processor_whose_sums_overflow_gets_unsigned_weights(text_encoder, monkeypatch):
    before = zs.encode_texts(TEXTS, text_encoder, cache=False).X
    for module in (store, preparation):
        monkeypatch.setattr(module, "overflows", lambda test: True)
    runtimes.loaded.cache_clear()
    np.testing.assert_allclose(zs.encode_texts(TEXTS, text_encoder, cache=False).X, before, atol=1e-6)
    assert prepared_weights() == ["uint8"]


@pytest.mark.parametrize("file", ["graph.onnx", "weights", "tokenizer.json", "facts.json"])
def test_a_damaged_preparation_is_made_again(text_encoder, file):
    before = zs.encode_texts(TEXTS, text_encoder, cache=False).X
    runtimes.loaded.cache_clear()
    damaged = next(cache_folder().glob(f"encoders/*/{file}"))
    damaged.write_bytes(damaged.read_bytes()[:20])
    np.testing.assert_array_equal(zs.encode_texts(TEXTS, text_encoder, cache=False).X, before)
    assert damaged.stat().st_size > 20


def test_the_cache_may_vanish_or_be_unwritable(text_encoder, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    first = zs.encode_texts(TEXTS[:1], text_encoder, cache=False).X
    shutil.rmtree(cache_folder())
    assert_same_vectors(zs.encode_texts(TEXTS, text_encoder, cache=False).X[:1], first)
    cache_folder().touch()
    runtimes.loaded.cache_clear()
    assert_same_vectors(zs.encode_texts(TEXTS[:1], text_encoder, cache=False).X, first)


def test_only_the_last_used_preparations_are_kept(tmp_path, monkeypatch):
    monkeypatch.setattr(store, "_MOST_KEPT", 2)
    for seed in range(3):
        zs.encode_texts(["a"], save_text_encoder(tmp_path / str(seed), seed))
    assert len(prepared_weights()) == 2


def test_later_predictions_load_no_torch_and_report_to_nobody(
    tmp_path, text_encoder, image_encoder, photos
):
    zs.Gaussian(encoder=text_encoder).fit(TEXTS, LABELS).save(tmp_path / "texts.zsl")
    zs.Gaussian(encoder=image_encoder).fit(photos[:6], LABELS).save(tmp_path / "photos.zsl")
    code = """if True:
        import pathlib, sys, zslearn as zs
        zs.load_predictor("texts.zsl").predict(["something new"])
        zs.load_predictor("photos.zsl").predict([pathlib.Path("10.png")])
        assert not {"torch", "transformers", "huggingface_hub", "onnx", "sklearn"} & set(sys.modules)
    """
    (home := tmp_path / "home").mkdir()
    env = {k: v for k, v in os.environ.items() if k not in ("ORT_DISABLE_TELEMETRY", "XDG_CACHE_HOME")}
    subprocess.run(
        [sys.executable, "-c", code], cwd=tmp_path, env=env | {"HOME": str(home)}, check=True
    )
    assert not list(home.iterdir())  # where the runtime would keep an identifier of this machine


@pytest.mark.parametrize("prompt", ["", "query: "])
def test_an_exported_classifier_reads_texts_with_its_tokenizer(
    tmp_path, text_encoder, monkeypatch, prompt
):
    monkeypatch.setenv("ZSLEARN_FLOAT32", "1" * bool(prompt))
    write_json(text_encoder / "config_sentence_transformers.json", {"prompts": {"query": prompt}})
    model = zs.Gaussian(["left", "right", "other"], encoder=text_encoder).fit(TEXTS, LABELS)
    zs.export_onnx(model, tmp_path / "whole.onnx", with_encoder=True, reject=0.3)
    texts = [*TEXTS, " 12345 678 ", "zzz qqq"]
    tokens = Tokenizer.from_file(str(tmp_path / "whole.tokenizer.json")).encode_batch(texts)
    inputs = {
        "input_ids": [t.ids for t in tokens],
        "attention_mask": [t.attention_mask for t in tokens],
    }
    labels, features = open_session(tmp_path / "whole.onnx").run(["label", "features"], inputs)
    assert_same_vectors(features, model.predictor_.features(texts))
    assert labels.tolist() == model.predict(features, reject=0.3).tolist()


def test_an_exported_classifier_reads_a_picture_of_any_size(tmp_path, image_encoder, photos):
    both = f"{save_joint_encoder(tmp_path / 'joint')}+{image_encoder}"
    model = zs.Gaussian(["left", "right"], encoder=both).fit(photos[:6], LABELS)
    zs.export_onnx(model, tmp_path / "whole.onnx", with_encoder=True)
    session = open_session(tmp_path / "whole.onnx")
    found = [
        session.run(["probabilities"], {"picture": np.asarray(Image.open(p))})[0][0] for p in photos
    ]
    np.testing.assert_allclose(found, model.predict_proba(photos), atol=1e-3)


def test_an_encoder_that_only_torch_runs_is_not_exported(tmp_path):
    model = zs.Gaussian(encoder=save_joint_encoder(tmp_path / "joint")).fit(TEXTS, LABELS)
    with pytest.raises(zs.InputError, match="only in torch"):
        zs.export_onnx(model, tmp_path / "whole.onnx", with_encoder=True)
    assert not list(tmp_path.glob("whole*"))
