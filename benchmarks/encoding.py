"""Encoding speed and fidelity beside the same models on other runtimes.

    python benchmarks/encoding.py DATA_FOLDER [--texts 2000] [--photos 48] [--device cuda]

DATA_FOLDER holds birds/, clinc150/ and texts/. Every side reads the same raw inputs with its model
already loaded, and the sides take turns; each one's fastest turn counts. Ours keeps no vectors, like
a prediction, and gives a text's three views.
"""

import argparse
import csv
import time
from functools import partial
from pathlib import Path

import numpy as np
from peer_encoders import PLAIN, photo_peers, text_peers

import zslearn as zs
from zslearn.encoders.source import JOINT_ENCODER, identify, model_folder

OURS, TURNS, SINGLE_TEXTS = "zslearn", 3, 200


def compare(title, sides, inputs, one_by_one=False):
    vectors, seconds = {}, dict.fromkeys(sides, np.inf)
    for turn in range(TURNS):
        for name, encode in sides.items():
            if name == PLAIN and turn:
                continue
            encode(inputs[:4])
            time.sleep(0.3)  # until the last side's threads have stopped spinning
            start = time.perf_counter()
            vectors[name] = (
                np.vstack([encode([each]) for each in inputs]) if one_by_one else encode(inputs)
            )
            seconds[name] = min(seconds[name], time.perf_counter() - start)
    exact = vectors[PLAIN]
    print(f"\n| {title} | A second | Ours is faster by | Mean cosine | Least |\n|---|--:|--:|--:|--:|")
    for name, found in vectors.items():
        found = found[:, : exact.shape[1]]
        cosines = (
            np.vecdot(found, exact) / np.linalg.norm(found, axis=1) / np.linalg.norm(exact, axis=1)
        )
        speed = f"{len(inputs) / seconds[name]:,.1f} | {seconds[name] / seconds[OURS]:.2f}"
        print(f"| {name} | {speed} | {cosines.mean():.4f} | {cosines.min():.4f} |", flush=True)


def read_texts(file, count):
    with file.open(encoding="utf-8", newline="") as lines:
        texts = sorted({row["text"] for row in csv.DictReader(lines)})
    return np.random.default_rng(0).permutation(texts)[:count].tolist()


def ours(encode, encoder, inputs, **options):
    return encode(inputs, encoder, cache=False, **options).X


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--texts", type=int, default=2000)
    parser.add_argument("--photos", type=int, default=48)
    parser.add_argument("--device", default="cpu")
    options = parser.parse_args()
    if options.texts:
        encoder = zs.encode_texts([], views=True).encoder
        sides = text_peers(model_folder(encoder.original), options.device)
        sides[OURS] = partial(ours, zs.encode_texts, encoder, device=options.device)
        short = read_texts(options.data / "clinc150/train.csv", options.texts)
        compare("Short texts", sides, short)
        longer = read_texts(options.data / "texts/symptoms/train.csv", options.texts // 4)
        compare("Longer texts", sides, longer)
        compare("One text a call", sides, short[:SINGLE_TEXTS], one_by_one=True)
    photos = np.random.default_rng(0).permutation(sorted(options.data.glob("birds/*/*/*"))).tolist()
    for name in (None, JOINT_ENCODER) if options.photos else ():
        encoder = identify(name, "image")
        sides = photo_peers(model_folder(encoder), options.device)
        sides[OURS] = partial(ours, zs.encode_images, encoder, device=options.device)
        compare(f"Photos, {encoder.name}", sides, photos[: options.photos])


if __name__ == "__main__":
    main()
