"""Encoders with a few random weights, saved as real ones are, and inputs for them."""

import json
import os
import string

import numpy as np
import pytest
from PIL import Image

TINY = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 32}
LONGEST = 48


def save_model(model_class, config, folder, seed=0, **options):
    import torch

    with torch.random.fork_rng():
        torch.manual_seed(seed)
        model_class(config, **options).save_pretrained(folder)
    return folder


def write_json(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(content))


def save_tokenizer(folder, cased=False, more=""):
    from transformers import BertTokenizer

    signs = string.ascii_lowercase + string.digits + ":" + more + string.ascii_uppercase * cased
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *signs, *(f"##{sign}" for sign in signs)]
    vocabulary = {word: number for number, word in enumerate(words)}
    BertTokenizer(vocabulary, do_lower_case=not cased, model_max_length=LONGEST).save_pretrained(folder)
    return len(words)


def save_text_encoder(folder, seed=0, **vocabulary):
    from transformers import BertConfig, BertModel

    size = save_tokenizer(folder, **vocabulary)
    config = BertConfig(vocab_size=size, max_position_embeddings=LONGEST, **TINY)
    return save_model(BertModel, config, folder, seed)


def save_processor(folder):
    settings = {"image_processor_type": "ViTImageProcessor", "size": {"height": 16, "width": 16}}
    write_json(folder / "preprocessor_config.json", settings)


def save_image_encoder(folder, seed=0):
    """A ViT without pooler weights, as classification checkpoints are."""
    from transformers import ViTConfig, ViTModel

    save_processor(folder)
    config = ViTConfig(image_size=16, patch_size=8, initializer_range=0.2, **TINY)
    return save_model(ViTModel, config, folder, seed, add_pooling_layer=False)


def save_photo(path, colour, seed=0):
    noise = np.random.default_rng(seed).normal(0, 8, (20, 24, 3))
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray((np.asarray(colour) + noise).clip(0, 255).astype(np.uint8)).save(path)
    return path


def save_joint_encoder(folder, family="Siglip", cased=False):
    import transformers

    save_processor(folder)
    tokens = {"eos_token_id": 3, "bos_token_id": 2, "pad_token_id": 0}
    tokens["vocab_size"] = save_tokenizer(folder, cased)
    config = getattr(transformers, f"{family}Config")(
        text_config={"max_position_embeddings": LONGEST, **tokens, **TINY},
        vision_config={"image_size": 16, "patch_size": 8, **TINY},
    )
    return save_model(getattr(transformers, f"{family}Model"), config, folder)


def token_states(folder, texts):
    """Each text alone and unpadded, in plain float32."""
    import transformers

    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    model = transformers.AutoModel.from_pretrained(folder)
    return [model(**tokenizer(text, return_tensors="pt"))[0][0].detach().numpy() for text in texts]


def assert_same_vectors(found, expected, in_float32=1e-4):
    """To within what 8 bits or bfloat16 change, unless float32 was asked for."""
    expected, error = np.asarray(expected), in_float32 if os.environ.get("ZSLEARN_FLOAT32") else 0.03
    assert found.dtype == np.float32 and found.shape == expected.shape
    assert (np.linalg.norm(found - expected, axis=1) < error * np.linalg.norm(expected, axis=1)).all()


@pytest.fixture(scope="session")
def encoders(tmp_path_factory):
    root = tmp_path_factory.mktemp("encoders")
    return {"text": save_text_encoder(root / "text"), "image": save_image_encoder(root / "image")}
