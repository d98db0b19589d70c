import numpy as np
import pytest
import torch
import transformers
from PIL import Image
from tiny_encoders import (
    TINY,
    assert_same_vectors,
    save_joint_encoder,
    save_model,
    save_processor,
    write_json,
)
from transformers.models.auto.image_processing_auto import AutoImageProcessor

import zslearn as zs
from zslearn.encoders import pictures
from zslearn.encoders.torch_models import load_with_torch

TEXTS = ["a", "my card never came", "hello there"]
VISION = {"image_size": 16, "patch_size": 8, **TINY}


def plain_pixels(paths):
    resized = [Image.open(path).resize((16, 16), Image.Resampling.BILINEAR) for path in paths]
    return torch.tensor(np.array(resized) / 127.5 - 1, dtype=torch.float32).permute(0, 3, 1, 2)


@torch.no_grad()
@pytest.mark.usefixtures("every_runtime")
def test_a_vit_without_pooler_weights_gives_its_class_token(image_encoder, photos):
    states = transformers.AutoModel.from_pretrained(image_encoder)(plain_pixels(photos))[0]
    assert_same_vectors(zs.encode_images(photos, image_encoder).X, states[:, 0])
    assert zs.encode_images([], image_encoder).X.shape == (0, 32)


@torch.no_grad()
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
def test_pictures_go_through_the_models_own_processor(tmp_path, photos, kind, settings):
    config = transformers.ResNetConfig(embedding_size=8, hidden_sizes=[16, 32], depths=[1, 1])
    folder = save_model(transformers.ResNetModel, config, tmp_path / "resnet")
    described = {"image_processor_type": f"{kind}ImageProcessor", "size": {"height": 16, "width": 16}}
    write_json(folder / "preprocessor_config.json", described | settings)
    processor = AutoImageProcessor.from_pretrained(folder, backend="pil")
    pixels = processor([Image.open(path) for path in photos[1:]], return_tensors="pt").pixel_values
    pooled = transformers.AutoModel.from_pretrained(folder)(pixels.float()).pooler_output
    assert_same_vectors(zs.encode_images(photos, folder).X[1:], pooled.flatten(1))


@torch.no_grad()
@pytest.mark.usefixtures("every_runtime")
def test_a_vision_tower_saved_with_its_projection_is_projected(tmp_path, photos):
    kind, config = transformers.CLIPVisionModelWithProjection, transformers.CLIPVisionConfig(**VISION)
    save_processor(folder := save_model(kind, config, tmp_path / "tower"))
    expected = kind.from_pretrained(folder)(plain_pixels(photos)).image_embeds
    assert_same_vectors(zs.encode_images(photos, folder).X, expected)


@torch.no_grad()
def test_a_masked_autoencoder_sees_the_whole_picture_and_draws_nothing(tmp_path, photos):
    config = transformers.ViTMAEConfig(initializer_range=0.2, **VISION)
    save_processor(folder := save_model(transformers.ViTMAEModel, config, tmp_path / "mae"))
    states = transformers.AutoModel.from_pretrained(folder, mask_ratio=0.0)(plain_pixels(photos))[0]
    before = torch.get_rng_state()
    assert_same_vectors(zs.encode_images(photos, folder).X, states[:, 0])
    assert torch.equal(before, torch.get_rng_state())


@torch.no_grad()
@pytest.mark.parametrize(("family", "padding"), [("CLIP", False), ("Siglip", "max_length")])
@pytest.mark.usefixtures("every_runtime")
def test_a_joint_model_encodes_each_kind_with_one_tower(tmp_path, photos, family, padding):
    folder = save_joint_encoder(tmp_path / "joint", family)
    model = transformers.AutoModel.from_pretrained(folder)
    ids = transformers.AutoTokenizer.from_pretrained(folder)(TEXTS, padding=padding).input_ids
    texts = [model.get_text_features(torch.tensor([text])).pooler_output[0] for text in ids]
    assert_same_vectors(zs.encode_texts(TEXTS, folder).X, torch.stack(texts))
    found = zs.encode_images(photos, folder)
    assert_same_vectors(found.X, model.get_image_features(plain_pixels(photos)).pooler_output)
    held = load_with_torch(found.encoder, "cpu").network.model.state_dict()
    assert found.encoder.joint and not any(name.startswith("text_model") for name in held)


@torch.no_grad()
def test_a_model_that_takes_patches_of_any_aspect_gets_all_its_inputs(tmp_path, photos):
    config = transformers.Siglip2VisionConfig(patch_size=8, num_patches=4, **TINY)
    folder = save_model(transformers.Siglip2VisionModel, config, tmp_path / "naflex")
    settings = {"image_processor_type": "Siglip2ImageProcessor", "patch_size": 8, "max_num_patches": 64}
    write_json(folder / "preprocessor_config.json", settings)
    processor = AutoImageProcessor.from_pretrained(folder, backend="pil")
    inputs = processor([Image.open(path) for path in photos[1:]], return_tensors="pt")
    expected = transformers.AutoModel.from_pretrained(folder)(**inputs).pooler_output
    assert_same_vectors(zs.encode_images(photos[1:], folder).X, expected)


def test_joined_encoders_give_their_vectors_side_by_side(tmp_path, image_encoder, photos):
    joint = save_joint_encoder(tmp_path / "joint")
    found = zs.encode_images(photos, f"{joint}+{image_encoder}", cache=False)
    apart = [zs.encode_images(photos, each).X for each in (joint, image_encoder)]
    assert_same_vectors(found.X, np.hstack(apart))
    assert [view.width for view in found.encoder.views] == [32, 32]
    assert found.encoder.text_side == zs.encode_texts(["a"], joint).encoder


def test_bad_images_are_named(tmp_path, image_encoder, photos, monkeypatch):
    (tmp_path / "page.jpg").write_text("<html>")
    (tmp_path / "empty.png").touch()
    Image.new("L", (1, 5000)).save(tmp_path / "thread.png")
    bad = [tmp_path / name for name in ("page.jpg", "empty.png", "thread.png")]
    with pytest.raises(zs.InputError, match=r"(?s)page\.jpg.*empty\.png.*thread\.png: it is 1 x 5000"):
        zs.encode_images([*photos, *bad], image_encoder)
    photos[9].write_bytes(photos[9].read_bytes()[:300])
    with pytest.raises(zs.InputError, match=r"9\.png.*truncated"):
        zs.encode_images(photos, image_encoder)
    monkeypatch.setattr(pictures, "MAX_PIXELS", 100)
    with pytest.raises(zs.InputError, match=r"10\.png: it is past the limit"):
        zs.encode_images(photos[10:], image_encoder)


def test_bad_images_are_skipped_on_request_each_with_its_reason(tmp_path, image_encoder, photos):
    good = zs.encode_images(photos, image_encoder, cache=False).X
    photos[1].write_text("<html>")
    photos[4].unlink()
    photos[9].write_bytes(photos[9].read_bytes()[:300])
    found = zs.encode_images(photos, image_encoder, skip_unreadable=True)
    skipped = found.unreadable.astype(bool)
    assert np.flatnonzero(skipped).tolist() == [1, 4, 9] and "truncated" in found.unreadable[9]
    assert_same_vectors(found.X[~skipped], good[~skipped])
    with pytest.raises(zs.InputError, match="truncated"):  # the failure was not cached as a vector
        zs.encode_images(photos[9:], image_encoder)
