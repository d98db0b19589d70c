import json
import shutil
import subprocess
import sys

import huggingface_hub
import numpy as np
import pytest
import torch
import transformers
from PIL import Image
from safetensors.torch import save_file
from tiny_encoders import (
    LONGEST,
    TINY,
    encoders,  # noqa: F401
    save_model,
    save_photo,
    save_processor,
    save_text_encoder,
    save_tokenizer,
    write_json,
)
from transformers.models.auto.image_processing_auto import AutoImageProcessor

import zslearn as zs
from zslearn.encoders import encode, network, pictures
from zslearn.encoders.cache import VectorCache
from zslearn.encoders.pictures import read_picture
from zslearn.encoders.pixels import Pixels
from zslearn.encoders.source import identify
from zslearn.encoders.texts import TextEncoder

TEXTS = ["a", "my card never came", "hello there", "a"]


@pytest.fixture
def text_encoder(encoders, tmp_path):  # noqa: F811
    return shutil.copytree(encoders["text"], tmp_path / "encoder")


@pytest.fixture
def image_encoder(encoders):  # noqa: F811
    return encoders["image"]


@pytest.fixture
def encoded(monkeypatch):
    """The texts that reach the model."""
    seen, batches = [], TextEncoder.batches
    monkeypatch.setattr(TextEncoder, "batches", lambda self, t: seen.extend(t) or batches(self, t))
    return seen


def token_states(folder, texts):
    """Each text alone and unpadded, in plain float32."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    model = transformers.AutoModel.from_pretrained(folder)
    return [model(**tokenizer(text, return_tensors="pt"))[0][0].detach().numpy() for text in texts]


def assert_same_vectors(found, expected):
    expected = np.asarray(expected)
    assert found.dtype == np.float32 and found.shape == expected.shape
    assert (np.linalg.norm(found - expected, axis=1) < 0.03 * np.linalg.norm(expected, axis=1)).all()


def add_modules(folder, pooling, *later):
    kinds = ("Transformer", "Pooling", *later)
    write_json(
        folder / "modules.json",
        [
            {"path": f"{i}_{k}", "type": f"sentence_transformers.models.{k}"}
            for i, k in enumerate(kinds)
        ],
    )
    write_json(folder / "1_Pooling/config.json", pooling)


@pytest.mark.parametrize(
    ("settings", "pool"),
    [
        (None, lambda s: s.mean(0)),
        ({"pooling_mode_cls_token": True, "pooling_mode_mean_tokens": False}, lambda s: s[0]),
        ({"pooling_mode": "lasttoken"}, lambda s: s[-1]),
        ({"pooling_mode_mean_sqrt_len_tokens": True}, lambda s: s.sum(0) / len(s) ** 0.5),
        ({"pooling_mode_weightedmean_tokens": True}, lambda s: np.average(s, 0, 1 + np.arange(len(s)))),
        (
            {"pooling_mode_mean_tokens": True, "pooling_mode_max_tokens": True},
            lambda s: np.r_[s.max(0), s.mean(0)],
        ),
    ],
)
def test_texts_follow_the_models_pooling(text_encoder, settings, pool):
    if settings:
        add_modules(text_encoder, settings)
    examples = zs.encode_texts(TEXTS, text_encoder)
    assert_same_vectors(examples.X, [pool(states) for states in token_states(text_encoder, TEXTS)])
    assert examples.ids.tolist() == TEXTS and examples.encoder.kind == "text"


def test_dense_and_normalising_modules_are_applied(text_encoder):
    add_modules(text_encoder, {"pooling_mode": "mean"}, "Dense", "Normalize")
    weight = np.random.default_rng(0).normal(0, 0.2, (5, 32)).astype(np.float32)
    dense = {
        "in_features": 32,
        "out_features": 5,
        "bias": False,
        "activation_function": "torch.nn.Tanh",
    }
    write_json(text_encoder / "2_Dense/config.json", dense)
    save_file({"linear.weight": torch.tensor(weight)}, text_encoder / "2_Dense/model.safetensors")
    expected = np.tanh([weight @ states.mean(0) for states in token_states(text_encoder, TEXTS)])
    expected /= np.linalg.norm(expected, axis=1, keepdims=True)
    assert_same_vectors(zs.encode_texts(TEXTS, text_encoder).X, expected)


def test_an_unknown_module_is_refused_rather_than_skipped(text_encoder):
    add_modules(text_encoder, {"pooling_mode": "mean"}, "LSTM")
    with pytest.raises(zs.InputError, match="LSTM is not supported"):
        zs.encode_texts(TEXTS, text_encoder)


def test_prompts_come_from_the_models_files_or_its_family(text_encoder):
    states = token_states(text_encoder, ["query: hello"])[0]
    family = shutil.copytree(text_encoder, text_encoder.with_name("e5-small-v2"))
    assert identify(family, "text").revision != identify(text_encoder, "text").revision
    assert_same_vectors(zs.encode_texts(["hello"], family).X, [states.mean(0)])
    prompts = {"prompts": {"passage": "passage: ", "query": "query: "}}
    write_json(text_encoder / "config_sentence_transformers.json", prompts)
    add_modules(text_encoder, {"pooling_mode": "mean", "include_prompt": False})
    assert_same_vectors(zs.encode_texts(["hello"], text_encoder).X, [states[-6:].mean(0)])


@pytest.mark.parametrize("longest", [LONGEST, 10])
def test_an_overlong_text_is_cut_at_the_models_own_length(text_encoder, longest):
    if longest != LONGEST:
        write_json(text_encoder / "sentence_bert_config.json", {"max_seq_length": longest})
    with pytest.warns(zs.ZslearnWarning, match=f"first {longest} tokens"):
        found = zs.encode_texts(["a " * 1_000_000], text_encoder).X
    assert_same_vectors(found, [token_states(text_encoder, ["a " * (longest - 2)])[0].mean(0)])


def test_empty_and_odd_texts(text_encoder):
    with pytest.warns(zs.ZslearnWarning, match="2 of the 3 texts are empty"):
        assert np.isfinite(zs.encode_texts(["", " \n", "\udcff"], text_encoder).X).all()
    assert zs.encode_texts([], text_encoder).X.shape == (0, 32)
    with pytest.raises(zs.InputError, match=r"Text 1 .* is nan"):
        zs.encode_texts(["a", float("nan")], text_encoder)


def test_without_fast_bfloat16_the_vectors_are_plain_float32_ones(text_encoder, monkeypatch):
    monkeypatch.setattr(network, "has_fast_bfloat16", lambda device: False)
    expected = [states.mean(0) for states in token_states(text_encoder, TEXTS)]
    np.testing.assert_allclose(zs.encode_texts(TEXTS, text_encoder).X, expected, atol=1e-5)


def plain_pixels(paths):
    resized = [Image.open(path).resize((16, 16), Image.Resampling.BILINEAR) for path in paths]
    return torch.tensor(np.array(resized) / 127.5 - 1, dtype=torch.float32).permute(0, 3, 1, 2)


@pytest.fixture
def photos(tmp_path):
    colours = np.random.default_rng(0).integers(0, 255, (11, 3))
    paths = [save_photo(tmp_path / f"{i}.png", colour, i) for i, colour in enumerate(colours)]
    Image.open(paths[0]).resize((9, 3)).save(paths[0])  # as high as it has channels
    return paths


@torch.no_grad()
def test_a_vit_without_pooler_weights_gives_its_class_token(image_encoder, photos):
    states = transformers.AutoModel.from_pretrained(image_encoder)(plain_pixels(photos))[0]
    assert_same_vectors(zs.encode_images(photos, image_encoder).X, states[:, 0])
    assert zs.encode_images([], image_encoder).X.shape == (0, 32)


@pytest.mark.parametrize(
    ("kind", "settings"),
    [
        ("ViT", {"image_mean": [0.2, 0.5, 0.7], "image_std": [0.1, 0.3, 2.0]}),
        ("ViT", {"do_normalize": False}),
        ("ViT", {"do_rescale": False, "do_normalize": False}),
        ("ViT", {"do_pad": True, "pad_size": {"height": 20, "width": 24}}),
        ("EfficientNet", {"rescale_offset": True, "rescale_factor": 1 / 127.5, "include_top": True}),
        ("MobileViT", {"size": {"shortest_edge": 16}, "crop_size": {"height": 20, "width": 20}}),
        ("CLIP", {"size": {"shortest_edge": 16}, "do_center_crop": False}),
    ],
)
def test_batched_pixels_are_those_of_the_models_own_processor(tmp_path, photos, kind, settings):
    described = {"image_processor_type": f"{kind}ImageProcessor", "size": {"height": 16, "width": 16}}
    write_json(tmp_path / "preprocessor_config.json", described | settings)
    pixels, shots = Pixels(tmp_path, torch.device("cpu")), [Image.open(path) for path in photos[1:]]
    processor = AutoImageProcessor.from_pretrained(tmp_path, backend="pil")
    found = pixels.batch([pixels.of(shot) for shot in shots])
    np.testing.assert_allclose(found, processor(shots)["pixel_values"], atol=1e-4)


@torch.no_grad()
def test_a_convolutional_network_gives_its_pooled_features(tmp_path, photos):
    config = transformers.ResNetConfig(embedding_size=8, hidden_sizes=[16, 32], depths=[1, 1])
    save_processor(folder := save_model(transformers.ResNetModel, config, tmp_path / "resnet"))
    pooled = transformers.AutoModel.from_pretrained(folder)(plain_pixels(photos)).pooler_output
    assert_same_vectors(zs.encode_images(photos, folder).X, pooled.flatten(1))


@torch.no_grad()
@pytest.mark.parametrize(("family", "padding"), [("CLIP", False), ("Siglip", "max_length")])
def test_a_dual_model_encodes_both_kinds_in_its_shared_space(tmp_path, photos, family, padding):
    save_processor(folder := tmp_path / "dual")
    tokens = {
        "vocab_size": save_tokenizer(folder),
        "eos_token_id": 3,
        "bos_token_id": 2,
        "pad_token_id": 0,
    }
    config = getattr(transformers, f"{family}Config")(
        text_config={"max_position_embeddings": LONGEST, **tokens, **TINY},
        vision_config={"image_size": 16, "patch_size": 8, **TINY},
    )
    save_model(getattr(transformers, f"{family}Model"), config, folder)
    model = transformers.AutoModel.from_pretrained(folder)
    ids = transformers.AutoTokenizer.from_pretrained(folder)(TEXTS, padding=padding).input_ids
    texts = [model.get_text_features(torch.tensor([text])).pooler_output[0] for text in ids]
    images = model.get_image_features(plain_pixels(photos)).pooler_output
    assert_same_vectors(zs.encode_texts(TEXTS, folder).X, torch.stack(texts))
    assert_same_vectors(zs.encode_images(photos, folder).X, images)


@torch.no_grad()
def test_an_encoder_decoder_model_uses_its_encoder(tmp_path):
    sizes = {"d_model": 32, "d_kv": 16, "d_ff": 32, "num_layers": 1, "num_heads": 2}
    config = transformers.T5Config(vocab_size=save_tokenizer(tmp_path / "t5"), **sizes)
    folder = save_model(transformers.T5EncoderModel, config, tmp_path / "t5")
    model = transformers.T5EncoderModel.from_pretrained(folder)
    ids = transformers.AutoTokenizer.from_pretrained(folder)(TEXTS).input_ids
    expected = [model(torch.tensor([text]))[0][0].mean(0) for text in ids]
    assert_same_vectors(zs.encode_texts(TEXTS, folder).X, torch.stack(expected))


GREY = np.add.outer(np.arange(16) * 4, np.arange(24) * 8).astype(np.uint8)


@pytest.mark.parametrize(
    ("name", "image"),
    [
        ("grey.png", Image.fromarray(GREY)),
        ("palette.gif", Image.fromarray(GREY).convert("P")),
        ("cmyk.JPG", Image.fromarray(GREY).convert("CMYK")),
        ("16-bit.png", Image.fromarray(GREY.astype(np.uint16) * 257)),
        ("16-bit.tif", Image.fromarray(GREY.astype(">u2") * 257)),
        ("float.tif", Image.fromarray(GREY.astype(np.float32) / 255)),
        ("black ink on nothing.png", Image.fromarray(np.dstack([0 * GREY] * 3 + [255 - GREY]))),
        ("grey ink on nothing.png", Image.fromarray(np.dstack([0 * GREY, 255 - GREY]))),
    ],
)
def test_every_colour_mode_gives_the_same_picture(tmp_path, name, image):
    image.save(tmp_path / name, quality=100)
    assert np.abs(np.asarray(read_picture(tmp_path / name), int) - GREY[..., None]).max() <= 2


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif", ".webp"])
def test_exif_rotation_is_applied(tmp_path, suffix):
    exif, path = Image.Exif(), tmp_path / f"sideways{suffix}"
    exif[0x0112] = 6  # shown after a quarter turn clockwise
    Image.fromarray(np.rot90(GREY)).save(path, exif=exif, quality=100)
    assert np.abs(np.asarray(read_picture(path), int) - GREY[..., None]).max() <= 4


def test_bad_images_are_named(tmp_path, image_encoder, photos, monkeypatch):
    (tmp_path / "page.jpg").write_text("<html>")
    (tmp_path / "empty.png").touch()
    Image.new("L", (1, 5000)).save(tmp_path / "thread.png")
    bad = [tmp_path / name for name in ("page.jpg", "empty.png", "thread.png")]
    with pytest.raises(zs.InputError, match=r"(?s)page\.jpg.*empty\.png.*thread\.png is 1 x 5000"):
        zs.encode_images([*photos, *bad], image_encoder)
    photos[9].write_bytes(photos[9].read_bytes()[:300])
    with pytest.raises(zs.InputError, match=r"9\.png.*truncated"):
        zs.encode_images(photos, image_encoder)
    monkeypatch.setattr(pictures, "MAX_PIXELS", 100)
    with pytest.raises(zs.InputError, match=r"10\.png is past the limit"):
        zs.encode_images(photos[10:], image_encoder)


def test_nothing_is_encoded_twice(text_encoder, encoded):
    first = zs.encode_texts(TEXTS, text_encoder).X
    second = zs.encode_texts(["new", *TEXTS], text_encoder).X
    assert sorted(encoded) == sorted({"new", *TEXTS})
    np.testing.assert_array_equal(second[1:], first)


def test_images_are_cached_by_content_rather_than_by_name(image_encoder, photos, monkeypatch):
    before = zs.encode_images(photos[:2], image_encoder).X
    shutil.copy(photos[0], photos[1])
    monkeypatch.setattr(encode, "_load", None)
    np.testing.assert_array_equal(zs.encode_images(photos[1:2], image_encoder).X, before[:1])


def test_an_interrupted_run_keeps_its_finished_batches(text_encoder, encoded, monkeypatch):
    texts, vectors, sizes = [f"text number {i}" for i in range(200)], TextEncoder._vectors, []

    def interrupted_once(self, tokens):
        sizes.append(len(tokens))
        if len(sizes) == 2:
            raise KeyboardInterrupt
        return vectors(self, tokens)

    zs.encode_texts(["loads the model"], text_encoder)
    monkeypatch.setattr("zslearn.encoders.texts._BATCH_TOKENS", {"cpu": 256, "cuda": 256})
    monkeypatch.setattr(TextEncoder, "_vectors", interrupted_once)
    with pytest.raises(KeyboardInterrupt):
        zs.encode_texts(texts, text_encoder)
    encoded.clear()
    zs.encode_texts(texts, text_encoder)
    assert len(encoded) == 200 - sizes[0]


def test_a_cached_run_loads_no_torch(text_encoder):
    expected = zs.encode_texts(TEXTS, text_encoder).X
    code = (
        f"import sys, zslearn as zs; X = zs.encode_texts({TEXTS}, sys.argv[1]).X\n"
        "assert not {'torch', 'transformers', 'huggingface_hub'} & set(sys.modules); print(X.tolist())"
    )
    assert (
        json.loads(subprocess.check_output([sys.executable, "-c", code, text_encoder]))
        == expected.tolist()
    )


WRITER = """
import itertools, sys, warnings, numpy as np
from zslearn.core.encoder_id import EncoderId
from zslearn.encoders.cache import VectorCache
warnings.simplefilter("error")
cache = VectorCache(EncoderId("name", "revision", "text"))
for batch in itertools.count(int(sys.argv[1]), 2):
    cache.put({b"%d" % n: np.full(64, n) for n in range(50 * batch, 50 * batch + 50)})
    print(batch, flush=True)
"""


def test_the_cache_survives_writers_that_overlap_and_are_killed():
    writers = [
        subprocess.Popen([sys.executable, "-c", WRITER, n], stdout=subprocess.PIPE) for n in "01"
    ]
    finished = []
    for writer in writers:
        with writer:
            try:
                finished += [int(writer.stdout.readline()) for _ in range(10)]
            finally:
                writer.kill()
    cache = VectorCache(zs.core.encoder_id.EncoderId("name", "revision", "text"))
    found = dict(cache.get([b"%d" % n for n in range(5000)]))
    assert {int(key) // 50 for key in found} >= set(finished) and len(found) % 50 == 0
    assert all((vector == int(key)).all() for key, vector in found.items())


def test_a_damaged_cache_costs_only_a_warning(text_encoder):
    first = zs.encode_texts(TEXTS, text_encoder)
    VectorCache(first.encoder).path.write_bytes(b"damage" * 1000)
    with pytest.warns(zs.ZslearnWarning, match="without the cache"):
        assert_same_vectors(zs.encode_texts(TEXTS, text_encoder).X, first.X)


def test_a_folder_may_move_but_not_change(text_encoder, tmp_path):
    identity = identify(text_encoder, "text")
    assert (
        identify(shutil.copytree(text_encoder, tmp_path / "moved"), "text").revision
        == identity.revision
    )
    save_text_encoder(text_encoder, seed=1)
    with pytest.raises(zs.InputError, match="has changed"):
        zs.encode_texts(TEXTS, identity)


def test_a_hub_model_is_served_at_its_recorded_revision(tmp_path, monkeypatch):
    repository = tmp_path / "hub/models--owner--model"
    old, new = (save_text_encoder(repository / "snapshots" / (str(n) * 40), seed=n) for n in (1, 2))
    (repository / "refs").mkdir()

    def download(name, revision, allow_patterns):
        return repository / "snapshots" / (revision or (repository / "refs/main").read_text())

    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr(huggingface_hub, "snapshot_download", download)
    (repository / "refs/main").write_text(old.name)
    recorded = identify("owner/model", "text")
    (repository / "refs/main").write_text(new.name)
    assert (recorded.revision, identify("owner/model", "text").revision) == (old.name, new.name)
    monkeypatch.setattr(huggingface_hub, "snapshot_download", None)  # the network is gone
    assert identify(f"owner/model@{old.name}", "text") == recorded
    assert_same_vectors(zs.encode_texts(["hi"], recorded).X, [token_states(old, ["hi"])[0].mean(0)])
    with pytest.raises(zs.InputError, match="Could not get the encoder 'owner/other'"):
        identify("owner/other", "text")


def test_wrong_encoders_are_refused(text_encoder, image_encoder, tmp_path):
    with pytest.raises(zs.InputError, match="reads images, not texts"):
        zs.encode_texts(TEXTS, image_encoder)
    with pytest.raises(zs.InputError, match="neither a folder nor a hub name"):
        zs.encode_texts(TEXTS, "./no/such/folder")
    with pytest.raises(zs.InputError, match="not a transformers model"):
        zs.encode_texts(TEXTS, tmp_path)
    save_file({"other": torch.zeros(1)}, text_encoder / "model.safetensors")
    with pytest.raises(zs.InputError, match="its weights lack"):
        zs.encode_texts(TEXTS, text_encoder)
