"""The Gaussian method's speed and memory, each beside its reference from the same run.

python benchmarks/gaussian.py [--only predict|rows|classes|wide|update]...

`update` also times CUB and CLINC150, given --data with cub/ and clinc150/ in it.
`rows` writes 2 GB to the temporary folder. fit_time.py times the fit on CUB.
"""

import argparse
import copy
import tempfile
import time
import tracemalloc
import warnings
from functools import partial
from pathlib import Path

import numpy as np

import zslearn as zs


def seconds(work, repeats=1):
    """The fastest run, which is the one least disturbed by other programs."""
    times = []
    for _ in range(repeats):
        start = CLOCK()
        work()
        times.append(CLOCK() - start)
    return min(times)


def gigabytes(work):
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e9


def problem(seen, unseen, width, noise=3):
    """A class table, and a function that draws rows for an array of class numbers."""
    rng = np.random.default_rng(0)
    descriptions = rng.normal(size=(seen + unseen, 64))
    means = (descriptions @ rng.normal(size=(64, width)) / 8).astype(np.float32)
    table = zs.ClassTable([f"class {i}" for i in range(len(means))], descriptions)
    return table, lambda y: means[y] + noise * rng.standard_normal((len(y), width), np.float32)


def predict():
    for classes, width in ((200, 1000), (48, 256), (1000, 512), (200, 2048)):
        table, draw = problem(classes * 3 // 4, classes // 4, width)
        y, X = np.arange(classes * 3) // 4, draw(np.arange(50_000) % classes).clip(0)
        for scaling in ("none", "unit", "root"):
            model = zs.Gaussian(table, scaling=scaling).fit(draw(y).clip(0), table.labels[y])
            print(f"predict, {classes} classes, width {width}, {scaling}: {slowdown(model, X):.2f}x")


def slowdown(model, X):
    W = model.predictor_.head.layers[0][0]
    return seconds(lambda: model.predict(X), 5) / seconds(lambda: (X @ W).argmax(1), 5)


def rows():
    table, draw = problem(1000, 100, 512)
    y = np.random.default_rng(1).integers(1000, size=1_000_000)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "rows.npy"
        X = np.lib.format.open_memmap(path, "w+", np.float32, (len(y), 512))
        for start in range(0, len(y), 50_000):
            X[start : start + 50_000] = draw(y[start : start + 50_000])
        X, names, model = np.load(path, mmap_mode="r"), table.labels[y], zs.Gaussian(table)
        reference, ours = seconds(lambda: X.T @ X, 2), seconds(lambda: model.fit(X, names), 2)
        print(
            f"1,000,000 x 512 mapped rows: fit {ours:.1f} s, X.T @ X {reference:.1f} s "
            f"({ours / reference:.1f}x), {gigabytes(lambda: model.fit(X, names)):.2f} GB; "
            f"predict {gigabytes(lambda: model.predict(X)):.2f} GB"
        )


def classes():
    table, draw = problem(18_000, 2_000, 512)
    y, model = np.repeat(np.arange(18_000), 5), zs.Gaussian(table)
    X, new, start = draw(y), draw(np.arange(len(table))), CLOCK()
    memory = gigabytes(lambda: model.fit(X, table.labels[y]).predict_top(new, 5))
    elapsed, (top, chances) = CLOCK() - start, model.predict_top(new, 5)
    print(
        f"20,000 classes: fit and top-5 {elapsed:.0f} s, {memory:.1f} GB; accuracy "
        f"{np.mean(top[:, 0] == table.labels):.1%} at confidence {chances[:, 0].mean():.1%}"
    )
    label = seconds(lambda: model.partial_fit(new[:1], table.labels[:1]).predict(new[1:2]))
    print(f"one more label and a prediction: {label:.1f} s")


def wide():
    table, draw = problem(150, 50, 4096)
    for shots in (5, 50):
        y = np.repeat(np.arange(150), shots)
        examples, model = zs.Examples(draw(y), table.labels[y]), zs.Gaussian(table)
        print(f"{len(y)} rows of width 4096: fit {seconds(partial(model.fit, examples)):.1f} s")


def update():
    table, draw = problem(150, 50, 512)
    y, tested = np.repeat(np.arange(150), 10), np.arange(3000) % 200
    train, test = (zs.Examples(draw(each), table.labels[each]) for each in (y, tested))
    one_more_label("200 made-up classes", zs.Dataset(table, train, test), 5)
    if not DATA:
        return
    for name in ("att", "sent"):
        cub = zs.read_dataset(DATA / "cub/resnet_logits.mat", DATA / f"cub/{name}_splits.mat")
        for shots in (5, 40):
            one_more_label(f"CUB, {name}", cub, shots)
    train, classes, test = (DATA / f"clinc150/{name}.csv" for name in ("train", "classes", "test"))
    one_more_label("CLINC150", zs.read_dataset(train, classes, test=test), 5)


def one_more_label(name, data, shots, labels=64):
    """A stream of single labels, each with a prediction. The mean includes those that retune."""
    rng, train = np.random.default_rng(0), data.train
    rows = [rng.permutation(np.flatnonzero(train.y == label))[:shots] for label in np.unique(train.y)]
    first, model = np.concatenate(rows), zs.Gaussian(data.classes)
    whole, times, agreements = seconds(lambda: model.fit(train.take(first)), 2), [], []
    for row in rng.permutation(np.delete(np.arange(len(train)), first))[:labels]:
        more = train.take([row])
        times.append(seconds(lambda more=more: model.partial_fit(more).predict(data.test.X[:1])))
        if len(times) % 12 == 0:
            tuned = copy.copy(model)
            assert tuned.chosen_  # asking for it tunes
            agreements.append(np.mean(model.predict(data.test) == tuned.predict(data.test)))
    print(
        f"{name}, {shots} shots: fit {whole:.2f} s; one more label {1000 * np.median(times):.0f} ms "
        f"({whole / np.median(times):.0f}x; mean {whole / np.mean(times):.0f}x); "
        f"the answers of one fit on {np.mean(agreements):.1%} (least {min(agreements):.1%})"
    )


if __name__ == "__main__":
    parts = {part.__name__: part for part in (predict, rows, classes, wide, update)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", action="append", choices=parts)
    parser.add_argument("--cpu-time", action="store_true", help="for one thread on a busy machine")
    parser.add_argument("--data", type=Path)
    arguments = parser.parse_args()
    DATA = arguments.data
    warnings.simplefilter("ignore", zs.ZslearnWarning)
    CLOCK = time.process_time if arguments.cpu_time else time.perf_counter
    for name in arguments.only or parts:
        parts[name]()
