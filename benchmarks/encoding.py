"""Encoding speed and fidelity against a plain float32 transformers loop.

    python benchmarks/encoding.py DATA_FOLDER [--images 96] [--texts 2000] [--device cuda]

DATA_FOLDER holds birds/ and clinc150/. Both sides read the same inputs, with the model already
loaded; ours starts from an empty cache and pays for filling it.
"""

import argparse
import csv
import os
import tempfile
import time
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from transformers import AutoModel, AutoTokenizer
from transformers.models.auto.image_processing_auto import AutoImageProcessor

from zslearn.encoders.encode import encode_images, encode_texts
from zslearn.encoders.source import family_prefix, identify, model_folder

BATCH = 32
# On one thread, processor time is the same measure and ignores other programs.
clock = time.process_time if torch.get_num_threads() == 1 else time.perf_counter


def plain_images(folder, device):
    model = AutoModel.from_pretrained(folder, dtype=torch.float32).eval().to(device)
    processor = AutoImageProcessor.from_pretrained(folder)

    def encode(paths):
        batch = processor([Image.open(p).convert("RGB") for p in paths], return_tensors="pt")
        output = model(**batch.to(device))
        if model.config.model_type == "vit":  # its checkpoints have no trained pooler
            return output.last_hidden_state[:, 0]
        return output.pooler_output.flatten(1)

    return encode


def plain_texts(folder, prefix, device):
    model = AutoModel.from_pretrained(folder, dtype=torch.float32).eval().to(device)
    tokenizer = AutoTokenizer.from_pretrained(folder)

    def encode(texts):
        batch = tokenizer(
            [prefix + t for t in texts], padding=True, truncation=True, return_tensors="pt"
        ).to(device)
        return (model(**batch).last_hidden_state * batch["attention_mask"][..., None]).sum(1)

    return encode


def timed(work):
    start = clock()
    return work(), clock() - start


@torch.inference_mode()
def compare(encoder, inputs, plain, ours, device):
    warm_up, inputs = inputs[:8], inputs[8:]
    plain(warm_up), ours(warm_up, encoder, device=device)
    batches = [inputs[start : start + BATCH] for start in range(0, len(inputs), BATCH)]
    expected, reference = timed(lambda: torch.cat([plain(batch) for batch in batches]).cpu())
    found, fresh = timed(lambda: ours(inputs, encoder, device=device).X)
    _, cached = timed(lambda: ours(inputs, encoder, device=device))
    cosines = torch.cosine_similarity(expected, torch.from_numpy(found))
    print(
        f"{encoder.name}, {len(inputs)} {encoder.kind}s: plain {reference:.2f} s, ours {fresh:.2f} s "
        f"({reference / fresh:.2f}x), cached {cached:.3f} s; "
        f"cosine mean {cosines.mean():.5f}, least {cosines.min():.5f}"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--images", type=int, default=96)
    parser.add_argument("--texts", type=int, default=2000)
    parser.add_argument("--image-encoder")
    parser.add_argument("--text-encoder")
    parser.add_argument("--device", default="cpu")
    options = parser.parse_args()
    rng = np.random.default_rng(0)
    if options.images:
        photos = rng.permutation(sorted(map(str, options.data.glob("birds/*/*/*")))).tolist()
        encoder = identify(options.image_encoder, "image")
        plain = plain_images(model_folder(encoder), options.device)
        compare(encoder, photos[: options.images + 8], plain, encode_images, options.device)
    if options.texts:
        with (options.data / "clinc150/train.csv").open(encoding="utf-8", newline="") as file:
            texts = rng.permutation([row["text"] for row in csv.DictReader(file)]).tolist()
        encoder = identify(options.text_encoder, "text")
        plain = plain_texts(model_folder(encoder), family_prefix(encoder.name), options.device)
        compare(encoder, texts[: options.texts + 8], plain, encode_texts, options.device)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as os.environ["ZSLEARN_CACHE"]:
        main()
