"""Which training rows a trial run sets aside: whole classes, and some rows of the others."""

from dataclasses import dataclass, replace

import numpy as np

from zslearn.core.limits import FEWEST_CLASSES_TO_HOLD_OUT
from zslearn.core.types import Array
from zslearn.data.splits import random_ranks
from zslearn.estimators.task import Task

_SHARE = 0.2
_MOST_SCORED_ROWS = 5000


@dataclass(frozen=True, eq=False)
class Holdout:
    """`candidates` are the classes that compete when `scored` rows are classified."""

    train: Task
    scored: Task
    candidates: Array


def hold_out(task: Task, whole_classes: bool) -> Holdout:
    rng = task.rng("holdout")
    counts = np.bincount(task.y, minlength=len(task.table))
    present = rng.permutation(np.flatnonzero(counts))
    enough = whole_classes and len(present) >= FEWEST_CLASSES_TO_HOLD_OUT
    held_classes = present[: max(2, round(_SHARE * len(present))) if enough else 0]

    quota = np.where(counts > 1, np.maximum(1, np.round(_SHARE * counts)), 0)
    quota[held_classes] = counts[held_classes]
    rank = random_ranks(task.y, rng)
    scored = rank < np.minimum(quota, rows_to_score(len(present)))[task.y]
    train = replace(task.take(~scored & ~np.isin(task.y, held_classes)), is_trial=True)

    # The held-out classes stand in for as many unseen ones, so the odds match the final model's.
    candidates = np.ones(len(task.table), dtype=bool)
    candidates[rng.permutation(np.flatnonzero(~task.seen))[: len(held_classes)]] = False
    return Holdout(train, task.take(scored), np.flatnonzero(candidates))


def rows_to_score(classes: int) -> int:
    """The most rows of one class that are worth scoring."""
    return max(1, _MOST_SCORED_ROWS // classes)
