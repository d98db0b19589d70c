"""What a pile of unlabelled rows adds, and how well `suggest` and `suspects` choose.

python benchmarks/unlabelled.py DATA [--only even|uneven|suggest|suspects|cub|speed]... [--draws N]
    [--validation]

DATA holds texts/, photo_vectors/ and cub/. `suspects` also runs cleanlab, if that is installed.
With --validation, a fifth of the texts' and photos' training rows stand in for their test rows: use
that to choose a default.
"""

import argparse
import time
import tracemalloc
import warnings
from collections import defaultdict
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict

import zslearn as zs
from zslearn.data.splits import random_ranks

SETS = {
    "texts": ("trec", "symptoms", "products", "emotions", "hwu64"),
    "photos": ("birds50", "grocery", "eurosat", "clothing"),
}
LABELS = {
    "nothing": (0, 0),
    "half x 1": (0.5, 1),
    "half x 5": (0.5, 5),
    "all x 1": (1, 1),
    "all x 5": (1, 5),
}
PILES = ("long tail", "a fifth", "one class", "ten rows", "junk")


@cache
def read(name):
    data = read_whole(name)
    if not VALIDATION:
        return data
    held = random_ranks(data.classes.rows(data.train.y), np.random.default_rng(0)) % 5 == 4
    return zs.Dataset(data.classes, data.train.take(~held), data.train.take(held), name)


def read_whole(name):
    if name in SETS["texts"]:
        folder = ROOT / "texts" / name
        return zs.read_dataset(folder / "train.csv", folder / "classes.csv", test=folder / "test.csv")
    file = np.load(ROOT / "photo_vectors" / f"{name}.npz")
    rows = zs.Examples(np.hstack([file["siglip2"], file["dinov2"]], dtype=np.float32), file["y"])
    table = zs.ClassTable(file["names"], file["name_vectors"])
    return zs.Dataset(table, rows.take(~file["test"]), rows.take(file["test"]), name)


def gaussian(data):
    return zs.Gaussian(data.classes, shared_space=data.train.encoder is None)


def fit(data, labelled, pile=None):
    return gaussian(data).fit(data.train.take(labelled), unlabelled=pile)


def draw(data, labels, rng):
    """The positions of the labelled training rows, and of the others."""
    (share, shots), y = LABELS[labels], data.train.y
    seen = rng.permutation(data.classes.labels)[: int(share * len(data.classes))]
    chosen = np.array(
        [i for name in seen for i in rng.permutation(np.flatnonzero(y == name))[:shots]], int
    )
    return chosen, np.setdiff1d(np.arange(len(y)), chosen)


def accuracy(model, test):
    """A mean over classes; H where only some are seen."""
    seen = np.isin(test.y, model.classes_[model.seen_])
    if seen.all() or not seen.any():
        return 100 * model.score(test)
    s, u = (model.score(test.take(side)) for side in (seen, ~seen))
    return 200 * s * u / (s + u or 1)


def report(title, measure, rows):
    """`measure(data, row, rng)` gives a dict of figures, of which the means are printed."""
    print(f"\n{title}")
    for kind, names in SETS.items():
        for row in rows:
            figures = defaultdict(list)
            for name in names:
                for seed in range(1 if row == "nothing" else DRAWS):  # no labels, no draw
                    for key, value in measure(read(name), row, np.random.default_rng(seed)).items():
                        figures[key].append(value)
            cells = ", ".join(f"{key} {np.mean(values):.1f}" for key, values in figures.items())
            print(f"{kind}, {row}: {cells}", flush=True)


def even():
    def measure(data, labels, rng):
        labelled, rest = draw(data, labels, rng)
        model = fit(data, labelled, data.train.take(rest))
        names, probabilities = model.predict_top(data.test, 1)
        return {
            "no pile": accuracy(fit(data, labelled), data.test),
            "pile": accuracy(model, data.test),
            "probability less accuracy": 100
            * (probabilities.mean() - np.mean(names[:, 0] == data.test.y)),
        }

    report("The pile is the training rows that were not drawn", measure, LABELS)


def uneven():
    def measure(data, row, rng):
        (labelled, rest), classes = draw(data, row[1], rng), rng.permutation(data.classes.labels)
        ranks = np.arange(len(classes))
        shares = {
            "long tail": 1 / (1 + ranks),
            "a fifth": ranks < max(2, len(classes) // 5),
            "one class": ranks < 1,
        }.get(row[0], np.ones(len(classes)))
        kept = [rng.permutation(rest[data.train.y[rest] == name]) for name in classes]
        kept = np.concatenate(
            [own[: int(np.ceil(s * len(own)))] for own, s in zip(kept, shares, strict=True)]
        )
        pile = data.train.X[rng.permutation(kept)[: 10 if row[0] == "ten rows" else None]]
        if row[0] == "junk":  # inputs of the other sets, half as many as the pile has
            family = next(names for names in SETS.values() if any(read(n) is data for n in names))
            others = np.vstack([read(n).train.X for n in family if read(n) is not data])
            pile = np.vstack([pile, rng.permutation(others)[: len(pile) // 2]])

        def like_traffic(model):
            right = model.predict(data.test) == data.test.y
            tested = np.isin(classes, data.test.y)
            by_class = [right[data.test.y == name].mean() for name in classes[tested]]
            return 100 * np.average(by_class, weights=shares[tested])

        plain, model = fit(data, labelled), fit(data, labelled, pile)
        return {
            "no pile": like_traffic(plain),
            "pile": like_traffic(model),
            "change on even traffic": 100 * (model.score(data.test) - plain.score(data.test)),
        }

    rows = [(pile, "nothing") for pile in PILES] + [(pile, "all x 1") for pile in PILES[:2]]
    report("Uneven piles, each class weighed as in the pile", measure, rows)


def suggest():
    def measure(data, each, rng):
        pool = rng.permutation(len(data.train))[: len(data.train) * 19 // 20]  # so that draws differ
        pile, count = data.train.take(pool), each * len(data.classes)
        picks = {
            "suggested": pool[fit(data, pool[:0], pile).suggest(pile, count)],
            "random": pool[:count],
        }
        return {
            way: 100 * fit(data, rows, data.train.take(np.setdiff1d(pool, rows))).score(data.test)
            for way, rows in picks.items()
        }

    report("Labels for each class, asked for at once, with the pile", measure, [1])


def suspects():
    def measure(data, swapped, rng):
        X, y = data.train.X, data.classes.rows(data.train.y)
        wrong = rng.random(len(y)) < swapped
        y = np.where(wrong, (y + rng.integers(1, len(data.classes), len(y))) % len(data.classes), y)
        examples = zs.Examples(X, data.classes.labels[y], encoder=data.train.encoder)
        lists = {"ours": gaussian(data).fit(examples).suspects(examples)}
        if find_spec("cleanlab"):
            from cleanlab.filter import find_label_issues

            unit = X / np.linalg.norm(X, axis=1, keepdims=True)
            held_out = cross_val_predict(LogisticRegression(C=100), unit, y, method="predict_proba")
            lists["cleanlab"] = find_label_issues(
                y, held_out, return_indices_ranked_by="self_confidence", n_jobs=1
            )
        figures = {}
        for name, found in lists.items():
            figures[f"{name} found first"] = 100 * wrong[found[: wrong.sum()]].sum() / wrong.sum()
            figures[f"{name} F1"] = 200 * wrong[found].sum() / (len(found) + wrong.sum())
        return figures

    report("A share of the labels is swapped", measure, [0.1])


def cub():
    print("\nCUB, with the test rows as the pile: ZSL / H")
    for splits in ("sent", "att"):
        data = zs.read_dataset(
            ROOT / "cub" / "resnet_logits.mat", ROOT / "cub" / f"{splits}_splits.mat"
        )
        for shots, seeds in ((5, DRAWS), (None, 1)):
            for pile in (None, "test"):
                result = zs.evaluate(
                    zs.Gaussian(data.classes), data, shots=shots, seeds=seeds, unlabelled=pile
                )
                print(
                    f"{splits} x {shots or 'all'}, {result.label}: {result.zsl:.1f} / {result.h:.1f}",
                    flush=True,
                )


def speed():
    rng, width = np.random.default_rng(0), read("hwu64").train.X.shape[1]
    means = rng.standard_normal((200, width), np.float32)
    table = zs.ClassTable([f"class {i}" for i in range(200)], means + 3 * rng.normal(size=means.shape))
    pile = means[rng.integers(200, size=100_000)] + 2 * rng.standard_normal(
        (100_000, width), np.float32
    )
    model = zs.Gaussian(table, shared_space=True)
    # Numbered, so that no text is in the encoder's cache.
    texts = [f"{time.time_ns() % 9973} please set an alarm for {i} tomorrow" for i in range(3000)]
    reader = fit(read("hwu64"), np.zeros(0, int))
    reader.predict(texts[:10])
    encoding = seconds(lambda: reader.predict(texts)) * len(pile) / len(texts)
    tracemalloc.start()
    learning = seconds(lambda: model.fit(unlabelled=pile))
    peak = (tracemalloc.get_traced_memory()[1] + pile.nbytes) / 1e9
    tracemalloc.stop()
    print(f"\n100,000 x {width} rows, 200 classes: {learning:.1f} CPU s, {peak:.2f} GB with the pile")
    print(f"encoding as many texts: {encoding:.0f} CPU s, {encoding / learning:.0f} times as long")
    print(f"20 suggestions from 50,000: {seconds(lambda: model.suggest(pile[:50_000], 20)):.2f} CPU s")


def seconds(work):
    start = time.process_time()
    work()
    return time.process_time() - start


if __name__ == "__main__":
    parts = {part.__name__: part for part in (even, uneven, suggest, suspects, cub, speed)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", action="append", choices=parts)
    parser.add_argument("--draws", type=int, default=3)
    parser.add_argument("--validation", action="store_true")
    arguments = parser.parse_args()
    ROOT, DRAWS, VALIDATION = arguments.data, arguments.draws, arguments.validation
    warnings.simplefilter("ignore")
    for name in arguments.only or parts:
        parts[name]()
