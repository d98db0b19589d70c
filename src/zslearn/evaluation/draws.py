"""Which rows train and which test. A draw depends on the data and the seed, never on the method.

Copies of a row stay on one side of every split.
"""

from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from zslearn.core.errors import InputError
from zslearn.core.types import Array
from zslearn.data.splits import (
    HELD_OUT_SHARE,
    classes_to_hold_out,
    draw_shots,
    random_ranks,
    rows_to_hold_out,
)
from zslearn.evaluation.pool import Pool

Use: TypeAlias = Literal["rest", "given", "test"]
"""Where a fit's unlabelled rows come from."""


@dataclass(frozen=True, eq=False)
class Draw:
    """Ascending row numbers of `pool`. `tasks` holds the classes of each task."""

    pool: Pool
    train: Array
    test: Array
    tasks: tuple[Array, ...] = ()
    note: str | None = None

    def pile(self, use: Use | None) -> Array:
        """The rows whose labels a fit does not get. Only "test" lets in a test row or its copy."""
        pool = self.pool
        if use == "rest":
            rows = pool.distinct(np.arange(len(pool.dataset.train)))
            return np.asarray(rows[~pool.repeats(rows, np.r_[self.train, self.test])])
        if use == "given":
            rows = np.arange(len(pool.names), len(pool.originals))
            return np.asarray(rows[~pool.repeats(rows, self.test)])
        return self.test if use else self.test[:0]


def draw(pool: Pool, shots: int | None, tasks: int | None, seed: int, shuffled: bool = False) -> Draw:
    dataset, names = pool.dataset, pool.names
    rows = np.arange(len(names))
    is_test = rows >= len(dataset.train)
    rng = np.random.default_rng([seed, *b"held out"])
    by_rows = f"Each seed holds out {HELD_OUT_SHARE:.0%} of each class's rows for testing."
    notes, groups = [], []
    if tasks is not None:
        groups = _cut_into_tasks(np.array(dataset.classes.names), names, tasks)
        if shuffled:
            groups = [groups[i] for i in np.random.default_rng([seed, *b"order"]).permutation(tasks)]
        if dataset.test is None or not np.isin(names[is_test], names[~is_test]).all():
            is_test = held_out(pool, rows, [], rng)
            pooled = "Every task needs training rows, so training and test rows were pooled."
            notes = [by_rows] if dataset.test is None else [pooled, by_rows]
    elif dataset.test is None and shots == 0:
        is_test = held_out(pool, rows, [], rng)
        notes = [f"There is no test set, and with 0 shots every class is unseen. {by_rows}"]
    elif dataset.test is None:
        classes = np.unique(names)
        unseen = rng.choice(classes, classes_to_hold_out(len(classes)), replace=False)
        is_test = held_out(pool, rows, unseen, rng)
        notes = [
            f"There is no test set, so each seed holds out {len(unseen)} of the "
            f"{len(classes)} classes with examples as unseen, and {HELD_OUT_SHARE:.0%} of "
            "the other classes' rows."
        ]
    if is_test.all() or not is_test.any():
        raise InputError(
            "There are too few distinct examples to hold any out. Add more, or give a test set."
        )
    if notes and (copies := int((pool.originals[rows] != rows).sum())):
        notes.append(f"Copies of a row stay on its side: {copies:,} of the {len(rows):,} are copies.")
    train = rows[~is_test]
    if shots == 0:
        train = train[:0]
    elif shots is not None:
        y = _classes_but_copies(names[train], np.isin(train, pool.distinct(train)))
        drawn = draw_shots(y, shots, seed)
        train = train[drawn[y[drawn] > 0]]
    return Draw(pool, train, rows[is_test], tuple(groups), " ".join(notes) or None)


def held_out(pool: Pool, rows: Array, classes: ArrayLike, rng: np.random.Generator) -> Array:
    """A mask of `rows`: all of these classes and a share of each other, with their copies."""
    names = pool.names[rows]
    _, firsts, groups = np.unique(pool.originals[rows], return_index=True, return_inverse=True)
    y = _classes_but_copies(names, firsts[groups] == np.arange(len(rows)))
    held = (random_ranks(y, rng) < rows_to_hold_out(np.bincount(y))[y])[firsts]
    held[groups[np.isin(names, classes)]] = True
    return np.asarray(held[groups])


def _classes_but_copies(names: Array, is_first: Array) -> Array:
    """Class numbers from 1, and 0 for copies. Dropping those would change every later row's luck."""
    return np.where(is_first, np.unique(names, return_inverse=True)[1] + 1, 0)


def _cut_into_tasks(ordered: Array, names: Array, tasks: int) -> list[Array]:
    present = ordered[np.isin(ordered, names)]
    if not 2 <= tasks <= len(present):
        raise InputError(
            f"Cannot cut {len(present)} classes with examples into {tasks} tasks. "
            "Ask for at least 2 tasks, and no more than there are classes."
        )
    return np.array_split(present, tasks)
