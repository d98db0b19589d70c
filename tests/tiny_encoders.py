"""Encoders with a few random weights, saved as real ones are, and inputs for them."""

import json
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


def save_tokenizer(folder):
    from transformers import BertTokenizer

    signs = string.ascii_lowercase + string.digits + ":"
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *signs, *(f"##{sign}" for sign in signs)]
    vocabulary = {word: number for number, word in enumerate(words)}
    BertTokenizer(vocabulary, model_max_length=LONGEST).save_pretrained(folder)
    return len(words)


def save_text_encoder(folder, seed=0):
    from transformers import BertConfig, BertModel

    config = BertConfig(vocab_size=save_tokenizer(folder), max_position_embeddings=LONGEST, **TINY)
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


@pytest.fixture(scope="session")
def encoders(tmp_path_factory):
    root = tmp_path_factory.mktemp("encoders")
    return {"text": save_text_encoder(root / "text"), "image": save_image_encoder(root / "image")}
