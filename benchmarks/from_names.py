"""The Gaussian method from class names and few labels, beside plain cosine to the names.

    python benchmarks/from_names.py DATA_FOLDER [--only PART]... [--draws N] [--validation]

DATA_FOLDER holds texts/, photo_vectors/, clinc150/ and sensors/. With --validation, the training rows
that were not drawn are scored in place of the test rows: use that to choose a default.
"""

import argparse
import warnings
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

import zslearn as zs

SIZES = {
    "Nothing": lambda classes: [],
    "Half the classes x 1": lambda classes: [1] * (classes // 2),
    "Half x 5": lambda classes: [5] * (classes // 2),
    "All x 1": lambda classes: [1] * classes,
    "All x 5": lambda classes: [5] * classes,
}
FIRST_LABELS = {
    "One class x 1": lambda classes: [1],
    "One class x 5": lambda classes: [5],
    "3 classes x 1": lambda classes: [1] * 3,
    "4 classes x 1": lambda classes: [1] * 4,
    "8 classes x 1": lambda classes: [1] * 8,
    "A long tail": lambda classes: np.geomspace(9, 0.5, classes).astype(int),
}
REJECTION = [(5, 3, 0), (4, 5, 1), (5, 3, 5), (8, 5, 0), (8, 5, 8), (64, 5, 0), (48, 5, 16)]


@dataclass(eq=False)
class Problem:
    """Labels are row numbers of `table`, whose vectors share the space of the first columns."""

    name: str
    table: zs.ClassTable
    train: zs.Examples
    y: np.ndarray
    test: zs.Examples
    y_test: np.ndarray

    @classmethod
    def of(cls, name, table, train, test):
        return cls(name, table, train, table.rows(train.y), test, table.rows(test.y))

    def draw(self, counts, seed):
        """Positions of training rows, for classes in a random order."""
        rng = np.random.default_rng(seed)
        classes = rng.permutation(np.unique(self.y))
        rows = [
            rng.permutation(np.flatnonzero(self.y == c))[:n]
            for c, n in zip(classes, counts, strict=False)
        ]
        return np.concatenate([np.zeros(0, int), *rows])

    def fit(self, rows, method="gaussian", table=None):
        model = zs.create(method, table or self.table, shared_space=True)
        return model.fit(self.train.take(rows))

    def scored_rows(self, drawn):
        if not ARGUMENTS.validation:
            return self.test, self.y_test
        rest = np.setdiff1d(np.arange(len(self.y)), drawn)
        return self.train.take(rest), self.y[rest]

    @cache  # noqa: B019
    def measure(self, rows, method):
        """Accuracy, H, and the mean stated probability less the accuracy."""
        rows = np.array(rows, int)
        model, (test, y) = self.fit(rows, method), self.scored_rows(rows)
        answers, probabilities = model.predict_top(test, 1)
        right, classes = self.table.rows(answers[:, 0]) == y, np.unique(y)
        accuracy, stated = (
            np.array([v[y == c].mean() for c in classes]) for v in (right, probabilities)
        )
        seen, h = np.isin(classes, self.y[rows]), np.nan
        if 0 < seen.mean() < 1:
            s, u = accuracy[seen].mean(), accuracy[~seen].mean()
            h = 2 * s * u / (s + u)
        return 100 * np.array([accuracy.mean(), h, stated.mean() - accuracy.mean()])


@cache
def text_problem(folder):
    data = zs.read_dataset(folder / "train.csv", folder / "classes.csv", test=folder / "test.csv")
    return Problem.of(folder.name, data.classes, data.train, data.test)


@cache
def photo_problem(path):
    with np.load(path) as data:
        rows = zs.Examples(np.hstack([data["siglip2"], data["dinov2"]]).astype(np.float32), data["y"])
        table = zs.ClassTable(data["names"], data["name_vectors"])
        return Problem.of(path.stem, table, rows.take(~data["test"]), rows.take(data["test"]))


def problems():
    texts = ("trec", "symptoms", "products", "emotions", "hwu64")
    return {
        "Texts": [text_problem(ARGUMENTS.data / "texts" / name) for name in texts],
        "Photos": [photo_problem(path) for path in sorted(ARGUMENTS.data.glob("photo_vectors/*.npz"))],
    }


def draws(problem, shape):
    return [tuple(problem.draw(shape(len(problem.table)), seed)) for seed in range(ARGUMENTS.draws)]


def show(*cells):
    print(
        "|", " | ".join(f"{c:.1f}" if isinstance(c, float) else str(c) for c in cells), "|", flush=True
    )


def header(first, *others):
    print()
    show(first, *others)
    print("|---" + "|--:" * len(others) + "|")


def sizes():
    methods = ("cosine", "logistic", "gda", "gaussian")
    header("Labelled", *methods, "Stated probability less accuracy")
    for kind, sets in problems().items():
        for size, shape in SIZES.items():
            cases = [(problem, rows) for problem in sets for rows in draws(problem, shape)]
            found = [
                np.mean([problem.measure(rows, method) for problem, rows in cases], 0)
                for method in methods
            ]
            show(
                f"{kind}: {size.lower()}", *(each[int("Half" in size)] for each in found), found[-1][2]
            )


def first_labels():
    sets = [problem for each in problems().values() for problem in each]
    header("Accuracy less cosine's", *(problem.name for problem in sets))
    for size, shape in (FIRST_LABELS | SIZES).items():
        leads = (
            [p.measure(rows, "gaussian")[0] - p.measure(rows, "cosine")[0] for rows in draws(p, shape)]
            for p in sets
        )
        show(size, *map(np.mean, leads))


def one_more_row():
    sets = [problem for each in problems().values() for problem in each]
    header("Change in accuracy", *(problem.name for problem in sets))
    for size in ("Half the classes x 1", "All x 1"):
        changes = {"one more row": [], "every row twice": []}
        for problem in sets:
            found = []
            for rows in draws(problem, SIZES[size]):
                spare = np.setdiff1d(np.flatnonzero(problem.y == problem.y[rows[0]]), rows)[0]
                variants = (rows, (*rows, spare), rows * 2)
                before, *after = (problem.measure(variant, "gaussian")[0] for variant in variants)
                found.append(np.subtract(after, before))
            for column, change in zip(changes.values(), np.mean(found, 0), strict=True):
                column.append(change)
        for name, column in changes.items():
            show(f"{size}, {name}", *column)


def unit(rows):
    return rows / np.linalg.norm(rows, axis=-1, keepdims=True)


def cosine_rejection(names, rows, y):
    """The best cosine to each class's name plus rows, and its leave-one-out threshold at 5%.

    Where classes are unseen, their share of the threshold comes from rows that meet only their name.
    """
    view = slice(names.shape[1])
    rows = unit(rows[:, view])
    sums, own = names.copy(), (np.arange(len(y)), y)
    np.add.at(sums, y, rows)
    scores, best, unseen = rows @ unit(sums).T, [], 1 - len(set(y)) / len(names)
    for others in (unit(sums[y] - rows), names[y]):
        scores[own] = np.vecdot(rows, others)
        best.append(scores.max(1))
    weights = np.repeat([1 - unseen, unseen], len(y))
    threshold = np.quantile(np.concatenate(best), 0.05, weights=weights, method="inverted_cdf")
    return lambda X: (unit(X[:, view]) @ unit(sums).T).max(1), threshold if unseen else np.quantile(
        best[0], 0.05
    )


def rejection():
    problem = text_problem(ARGUMENTS.data / "clinc150")
    strangers = zs.read_examples(ARGUMENTS.data / "clinc150" / "out_of_scope.csv").X
    header("Intents", "In scope", "Caught", "Cosine: in scope", "Caught", "Caught at our in-scope rate")
    for seen, shots, unseen in REJECTION:
        found = []
        for seed in range(ARGUMENTS.draws * (10 if seen < 10 else 1)):
            drawn = problem.draw([shots] * (seen + unseen), seed)
            rows, classes = drawn[: seen * shots], np.unique(problem.y[drawn])
            table, (test, y) = problem.table.take(classes), problem.scored_rows(rows)
            outside = test.X[~np.isin(y, classes)][::10] if ARGUMENTS.validation else strangers
            sides, model = (test.X[np.isin(y, classes)], outside), problem.fit(rows, table=table)
            ours = [np.mean(model.predict(X, reject=0.05) == zs.NONE_OF_THESE) for X in sides]
            score, threshold = cosine_rejection(
                table.vectors, problem.train.X[rows], np.searchsorted(classes, problem.y[rows])
            )
            matched = np.mean(score(outside) < np.quantile(score(sides[0]), ours[0]))
            found.append([*ours, *(np.mean(score(X) < threshold) for X in sides), matched])
        show(f"{seen} x {shots}" + f", {unseen} unseen" * bool(unseen), *100 * np.mean(found, 0))


def sensors():
    table = zs.read_classes(ARGUMENTS.data / "sensors" / "classes.csv")
    with np.load(ARGUMENTS.data / "sensors" / "rows.npz") as data:
        X, y = data["X"], data["y"]
    rng, found = np.random.default_rng(int(ARGUMENTS.validation)), []
    for _ in range(20):
        unseen = np.isin(y, rng.choice(np.unique(y), 3, replace=False))
        model = zs.Gaussian(table).fit(X[~unseen], y[~unseen])
        found.append([model.score(X[unseen], y[unseen], among="unseen"), model.outlook_.accuracy])
    header("Sensors", "ZSL", "Expected")
    show("3 unseen faults of 15", *100 * np.mean(found, 0))


if __name__ == "__main__":
    parts = {part.__name__: part for part in (sizes, first_labels, rejection, sensors, one_more_row)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", action="append", choices=parts)
    parser.add_argument("--draws", type=int, default=3)
    parser.add_argument("--validation", action="store_true")
    ARGUMENTS = parser.parse_args()
    warnings.simplefilter("ignore", zs.ZslearnWarning)
    for name in ARGUMENTS.only or parts:
        parts[name]()
