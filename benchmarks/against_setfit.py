"""The Gaussian method, frozen and fine-tuned, beside SetFit on the same draws of 5 texts a class.

    python benchmarks/against_setfit.py DATA_FOLDER [--only RUN]... [--set NAME]... [--draws N] [--half]

DATA_FOLDER holds texts/. The run `setfit` needs `pip install setfit`, and takes minutes a draw. With
--half, only half of the classes have examples, and the figure is H. With --validation, training rows
that were not drawn are scored in place of the test rows: use that to choose a default.
"""

import argparse
import csv
import importlib.util
import os
import tempfile
import time
import warnings
from pathlib import Path
from unittest import mock

import numpy as np

import zslearn as zs
from zslearn.encoders.source import DEFAULT_ENCODERS

SETS = ("trec", "hwu64", "symptoms", "products", "emotions")
SHOTS, VALIDATION_ROWS, REJECT = 5, 400, 0.05


def one_view(names, texts, labels, seed):
    return zs.Gaussian(names, encoder=zs.encode_texts([]).encoder, random_state=seed).fit(texts, labels)


def frozen(names, texts, labels, seed):
    return zs.Gaussian(names, random_state=seed).fit(texts, labels)


def finetuned(names, texts, labels, seed):
    return zs.Gaussian(names, finetune=True, random_state=seed).fit(texts, labels)


def setfit(names, texts, labels, seed):
    from datasets import Dataset
    from setfit import SetFitModel, Trainer, TrainingArguments

    model = SetFitModel.from_pretrained(DEFAULT_ENCODERS["text"])
    rows = Dataset.from_dict({"text": list(texts), "label": list(labels)})
    with tempfile.TemporaryDirectory() as folder:
        quiet = {"save_strategy": "no", "report_to": "none", "show_progress_bar": False}
        arguments = TrainingArguments(folder, num_iterations=20, seed=seed, **quiet)
        Trainer(model, arguments, train_dataset=rows).train()
    return model


def columns(path):
    with path.open(encoding="utf-8", newline="") as file:
        return [np.array(column[1:], object) for column in zip(*csv.reader(file), strict=True)]


def measure(run, folder, seed, options):
    """Accuracy or H, CPU seconds to fit, stated probability less accuracy, rejected, and tuned."""
    (names,), (texts, labels) = columns(folder / "classes.csv"), columns(folder / "train.csv")
    rng = np.random.default_rng(seed)
    seen = rng.permutation(names)[: len(names) // (1 + options.half)]
    drawn = zs.draw_shots(labels, SHOTS, seed)
    drawn = drawn[np.isin(labels[drawn], seen)]
    test, truth = columns(folder / "test.csv")
    if options.validation:
        rest = rng.permutation(np.setdiff1d(np.arange(len(texts)), drawn))[:VALIDATION_ROWS]
        test, truth = texts[rest], labels[rest]
    with mock.patch.dict(os.environ, ZSLEARN_CACHE_MB="0"):  # so that encoding is timed too
        start = time.process_time()
        model = run(list(names), list(texts[drawn]), list(labels[drawn]), seed)
        seconds = time.process_time() - start
    if run is setfit:
        probabilities = np.asarray(model.predict_proba(list(test)))
        answers, stated = model.model_head.classes_[probabilities.argmax(1)], probabilities.max(1)
        rejected, is_tuned = np.full(len(test), np.nan), True
    else:
        is_tuned = model.encoder_.is_finetuned
        rows = zs.encode_texts(test, model.encoder_ if is_tuned else None, views=True)
        answers, stated = (column[:, 0] for column in model.predict_top(rows, 1))
        rejected = model.predictor_.rejects(rows, REJECT)
    classes = np.unique(truth)
    right, stated, rejected = (
        100 * np.array([values[truth == name].mean() for name in classes])
        for values in (answers == truth, stated, rejected)
    )
    figure = right.mean()
    if options.half:
        s, u = right[np.isin(classes, seen)].mean(), right[~np.isin(classes, seen)].mean()
        figure = 2 * s * u / (s + u)
    return figure, seconds, stated.mean() - right.mean(), rejected.mean(), is_tuned


def main():
    runs = {run.__name__: run for run in (one_view, frozen, finetuned, setfit)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", action="append", choices=runs)
    parser.add_argument("--set", action="append", dest="sets")
    parser.add_argument("--draws", type=int, default=3)
    parser.add_argument("--half", action="store_true")
    parser.add_argument("--validation", action="store_true")
    options = parser.parse_args()
    warnings.simplefilter("ignore", zs.ZslearnWarning)
    chosen = options.only or [r for r in runs if r != "setfit" or importlib.util.find_spec(r)]
    zs.encode_texts(["Imports are not timed."], cache=False)
    if "setfit" in chosen:
        importlib.import_module("setfit")
    print("| Run | Set | Score | CPU seconds | Overconfidence | Rejected | Tuned | Each draw |")
    print("|---|---|--:|--:|--:|--:|--:|---|")
    for name in chosen:
        means = []
        for folder in (options.data / "texts" / each for each in options.sets or SETS):
            found = np.array([measure(runs[name], folder, s, options) for s in range(options.draws)])
            means.append(found.mean(0))
            show(name, folder.name, means[-1], found[:, 0])
        show(name, "mean", np.mean(means, 0), [])


def show(run, name, means, draws):
    cells = [run, name, *(f"{mean:.1f}" for mean in means), " ".join(f"{d:.1f}" for d in draws)]
    print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
