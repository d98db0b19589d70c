"""Tuning and calibration by a trial run without some classes, and some rows of the others."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Generic, TypeAlias, TypeVar

import numpy as np

from zslearn.core.classes import ClassTable
from zslearn.core.features import row_chunks
from zslearn.core.limits import FEWEST_CLASSES_TO_HOLD_OUT
from zslearn.core.types import Array
from zslearn.data.splits import classes_to_hold_out, random_ranks, rows_to_hold_out
from zslearn.fitting.calibration import HeldOutScores
from zslearn.fitting.task import Task
from zslearn.model.head import Head

S = TypeVar("S")
Scorer: TypeAlias = Callable[[S], float]

_MOST_SCORED_ROWS = 5000
_FEWEST_CLASSES_TO_TUNE = 4  # on fewer, luck picks barely trained networks
_RECENT_SHARE, _RECENT_CLASSES = 0.25, (10, 40)


@dataclass(frozen=True)
class HoldoutFit(Generic[S]):
    """The first task is tried on part of its rows, then learned whole as tuned.

    `train(task, scorer, trial)` learns a task. Given a scorer, it returns the state that scores
    highest; given a trial run's state, it follows what that chose. A later task needs no held-out
    classes: until it is learned, its own classes are unseen ones with real rows.
    """

    train: Callable[[Task, Scorer[S] | None, S | None], S]
    head: Callable[[S, ClassTable, Array], Head]
    tune: bool
    calibrate: bool

    def __call__(
        self, task: Task, earlier: S | None, old_scores: HeldOutScores | None
    ) -> tuple[S, HeldOutScores | None]:
        first, pieces, trial = earlier is None, [], None
        if self.calibrate and earlier is not None and (arrivals := _arrivals(task)):
            everyone = np.arange(len(task.table))
            pieces.append(self._observe(earlier, arrivals, task.earlier_counts, everyone))
        split = hold_out(task, whole_classes=first) if self.calibrate or (self.tune and first) else None
        if split and len(split.scored.y):

            def observe(state: S) -> HeldOutScores:
                return self._observe(state, split.scored, split.train.counts, split.candidates)

            def scorer(state: S) -> float:
                """Zero-shot accuracy plus the best H: the two figures that a model is judged by."""
                curve = observe(state).curve
                return float(curve.unseen[-1] + curve.h.max())

            tunable = np.count_nonzero(task.seen & ~split.train.seen) >= _FEWEST_CLASSES_TO_TUNE
            trial = self.train(split.train, scorer if self.tune and tunable else None, None)
            pieces.append(observe(trial))
        recent = float(np.clip(_RECENT_SHARE * task.seen.sum(), *_RECENT_CLASSES))
        return self.train(task, None, trial), _topped_up(pieces, old_scores, recent)

    def _observe(self, state: S, rows: Task, counts: Array, candidates: Array) -> HeldOutScores:
        head = self.head(state, rows.table, counts).take(candidates)
        by_class = rows.take(np.argsort(rows.y, kind="stable"))
        y, seen = np.searchsorted(candidates, by_class.y), counts[candidates] > 0
        # Chunks end between classes, since each class's rows are weighed together.
        ends = [np.searchsorted(y, y[c.stop - 1], "right") for c in row_chunks(len(y), len(seen))]
        chunks = np.split(np.arange(len(y)), np.unique(ends)[:-1])
        return HeldOutScores.join(
            [HeldOutScores.observe(head(by_class.X[c]), y[c], seen) for c in chunks]
        )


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
    held_classes = present[: classes_to_hold_out(len(present)) if enough else 0]

    quota = rows_to_hold_out(counts)
    quota[held_classes] = counts[held_classes]
    scored = random_ranks(task.y, rng) < np.minimum(quota, _rows_to_score(len(present)))[task.y]
    train = replace(task.take(~scored & ~np.isin(task.y, held_classes)), is_trial=True)

    # The held-out classes stand in for as many unseen ones, so the odds match the final model's.
    candidates = np.ones(len(task.table), dtype=bool)
    candidates[rng.permutation(np.flatnonzero(~task.seen))[: len(held_classes)]] = False
    return Holdout(train, task.take(scored), np.flatnonzero(candidates))


def _rows_to_score(classes: int) -> int:
    """The most rows of one class that are worth scoring."""
    return max(1, _MOST_SCORED_ROWS // classes)


def _arrivals(task: Task) -> Task | None:
    """Some rows of each class that is new in this task."""
    few = random_ranks(task.y, task.rng("arrivals")) < _rows_to_score(len(np.unique(task.y)))
    new = few & (task.earlier_counts[task.y] == 0)
    return task.take(new) if new.any() else None


def _topped_up(
    pieces: list[HeldOutScores], old: HeldOutScores | None, classes: float
) -> HeldOutScores | None:
    """New scores, filled up to this many classes with the latest of the old, which age quickly."""
    if not pieces:
        return old
    fresh = HeldOutScores.join(pieces)
    if not old:
        return fresh
    keep = np.zeros(len(old), dtype=bool)
    for side in (True, False):
        room = classes - fresh.weight @ (fresh.is_seen == side)
        own = old.is_seen == side
        keep |= own & ((old.weight * own)[::-1].cumsum()[::-1] <= room + 1e-6)
    return HeldOutScores.join([old.take(keep), fresh])
