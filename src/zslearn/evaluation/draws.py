"""Which rows train and which test. A draw depends on the data and the seed, never on the method.

Rows are numbered through the training set and on through the test set.
"""

from dataclasses import dataclass

import numpy as np

from zslearn.core.dataset import Dataset, Examples
from zslearn.core.errors import InputError
from zslearn.core.types import Array
from zslearn.data.splits import (
    HELD_OUT_SHARE,
    classes_to_hold_out,
    draw_shots,
    random_ranks,
    rows_to_hold_out,
)


@dataclass(frozen=True, eq=False)
class Draw:
    """`names` holds the class of every row, drawn or not, and `tasks` the classes of each task."""

    names: Array
    train: Array
    test: Array
    tasks: tuple[Array, ...] = ()
    note: str | None = None

    def examples(self, dataset: Dataset, rows: Array) -> Examples:
        """The features and labels of these ascending rows. A whole set is not copied."""
        train, test = dataset.train, dataset.test
        cut = np.searchsorted(rows, len(train))
        pieces = [
            source.X if len(own) == len(source) else source.X[own]
            for source, own in ((train, rows[:cut]), (test, rows[cut:] - len(train)))
            if source is not None and len(own)
        ]
        X = pieces[0] if len(pieces) == 1 else np.concatenate(pieces)
        return Examples(X, self.names[rows], encoder=train.encoder)


def draw(dataset: Dataset, shots: int | None, tasks: int | None, seed: int) -> Draw:
    sets = [dataset.train] if dataset.test is None else [dataset.train, dataset.test]
    table = dataset.classes
    names = np.array(table.names)[np.concatenate([table.rows(examples.labels) for examples in sets])]
    is_test = np.arange(len(names)) >= len(dataset.train)
    rng = np.random.default_rng([seed, *b"held out"])
    note = None
    groups: tuple[Array, ...] = ()
    if tasks is not None:
        groups = _cut_into_tasks(np.array(table.names), names, tasks)
        if dataset.test is None or not np.isin(names[is_test], names[~is_test]).all():
            is_test = _some_rows_of_each_class(names, rng)
            note = f"Each seed holds out {HELD_OUT_SHARE:.0%} of each class's rows for testing."
            if dataset.test is not None:
                note = f"Every task needs training rows, so training and test rows were pooled. {note}"
    elif dataset.test is None:
        classes = np.unique(names)
        unseen = rng.choice(classes, classes_to_hold_out(len(classes)), replace=False)
        is_test = _some_rows_of_each_class(names, rng) | np.isin(names, unseen)
        note = (
            f"There is no test set, so each seed holds out {len(unseen)} of the "
            f"{len(classes)} classes with examples as unseen, and {HELD_OUT_SHARE:.0%} of "
            "the other classes' rows."
        )
    if not is_test.any():
        raise InputError("There are too few examples to hold any out. Add more, or give a test set.")
    train = np.flatnonzero(~is_test)
    if shots is not None:
        train = np.sort(train[draw_shots(names[train], shots, seed)])
    return Draw(names, train, np.flatnonzero(is_test), groups, note)


def _cut_into_tasks(ordered: Array, names: Array, tasks: int) -> tuple[Array, ...]:
    present = ordered[np.isin(ordered, names)]
    if not 2 <= tasks <= len(present):
        raise InputError(
            f"Cannot cut {len(present)} classes with examples into {tasks} tasks. "
            "Ask for at least 2 tasks, and no more than there are classes."
        )
    return tuple(np.array_split(present, tasks))


def _some_rows_of_each_class(names: Array, rng: np.random.Generator) -> Array:
    _, y, counts = np.unique(names, return_inverse=True, return_counts=True)
    return np.asarray(random_ranks(y, rng) < rows_to_hold_out(counts)[y])
