"""What 8-bit encoding costs in accuracy, from raw texts and photos, with classes known by name.

    python benchmarks/precision.py DATA_FOLDER

DATA_FOLDER holds texts/ and birds/. A model has 5 examples of each seen class, in 3 draws.
"""

import csv
import os
import sys
from pathlib import Path

import numpy as np

import zslearn as zs

TEXT_SETS = ("trec", "hwu64", "symptoms", "products", "emotions")
SHOTS, DRAWS = 5, 3


def read_texts(folder):
    def rows(name):
        with (folder / name).open(encoding="utf-8", newline="") as file:
            return [(row["text"], row["label"]) for row in csv.DictReader(file)]

    return rows("train.csv"), rows("test.csv")


def read_photos(folder):
    sides = (sorted(folder.glob(f"{side}/*/*")) for side in ("train", "test"))
    return [[(path, path.parent.name.replace("_", " ")) for path in side] for side in sides]


def drawn(train, seed):
    order = np.random.default_rng(seed).permutation(len(train))
    labels = np.array([label for _, label in train])[order]
    return [train[i] for name in np.unique(labels) for i in order[labels == name][:SHOTS]]


def one_draw(train, test):
    """Cosine's accuracy, ours in float32 and in 8 bits, and how often one model agrees with itself."""
    names, (inputs, labels) = sorted({label for _, label in train + test}), zip(*test, strict=True)
    accuracies, rows = [], []
    for float32 in "10":
        os.environ["ZSLEARN_FLOAT32"] = float32
        model = zs.Gaussian(names).fit(*zip(*train, strict=True))
        rows.append(model.predictor_.examples(inputs, labels, cache=True))
        accuracies.append(model.score(rows[-1]))
    cosine = zs.Cosine(names).fit(*zip(*train, strict=True)).score(rows[-1])
    return cosine, *accuracies, np.mean(model.predict(rows[0]) == model.predict(rows[1]))


def main(data):
    sets = {name: read_texts(data / "texts" / name) for name in TEXT_SETS}
    sets["birds, photos"] = read_photos(data / "birds")
    print("| Set | Cosine | float32 | 8 bits | Same answer |\n|---|--:|--:|--:|--:|")
    for name, (train, test) in sets.items():
        figures = 100 * np.mean([one_draw(drawn(train, seed), test) for seed in range(DRAWS)], axis=0)
        print(f"| {name} | {' | '.join(f'{figure:.1f}' for figure in figures)} |", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
