"""Tuning and calibration by a trial run on part of the rows, for every method that reads rows."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from zslearn.core.arrays import nest, section
from zslearn.core.classes import ClassTable
from zslearn.core.features import row_chunks
from zslearn.core.types import Array
from zslearn.data.splits import random_ranks
from zslearn.estimators.base import ZeroShotClassifier
from zslearn.estimators.calibration import Evidence
from zslearn.estimators.holdout import Holdout, hold_out, rows_to_score
from zslearn.estimators.task import Learned, Task

Judge: TypeAlias = Callable[[Learned], float]

_FEWEST_CLASSES_TO_JUDGE = 4  # on fewer, luck picks barely trained networks
_RECENT_SHARE, _RECENT_CLASSES = 0.25, (10, 40)


@dataclass(eq=False, repr=False, kw_only=True)
class ValidatedClassifier(ZeroShotClassifier):
    """The first task is tried without some classes and rows, then learned whole as tuned.

    `tune` turns on early stopping and the method's other searches. A later task needs no
    held-out classes: until it is learned, its own classes are unseen ones with real rows.
    """

    tune: bool = True

    @abstractmethod
    def _train(self, learned: Learned, task: Task, judge: Judge | None) -> Learned:
        """Learn a task. With a judge, return what it scores highest, with the note "chosen"."""

    def _learn(self, learned: Learned, task: Task) -> Learned:
        first, calibrating = task.number == 0, self._gathers_evidence(learned)
        evidence = []
        if calibrating and not first and (task.earlier_counts[task.y] == 0).any():
            evidence.append(self._observe_arrivals(learned, task))
        holdout = hold_out(task, whole_classes=first) if calibrating or (self.tune and first) else None
        if holdout and len(holdout.scored.y):
            held_out = np.count_nonzero(task.seen & ~holdout.train.seen)
            judge = self._judge(holdout) if self.tune and held_out >= _FEWEST_CLASSES_TO_JUDGE else None
            tried = self._train(learned, holdout.train, judge)
            evidence.append(self._observe(tried, holdout))
            learned = self._after_trial(learned, tried)
        recent = float(np.clip(_RECENT_SHARE * task.seen.sum(), *_RECENT_CLASSES))
        return _with_evidence(self._train(learned, task, None), evidence, recent)

    def _after_trial(self, learned: Learned, tried: Learned) -> Learned:
        """What the final run starts from."""
        return learned.updated(chosen=tried.notes.get("chosen", {}))

    def _gathers_evidence(self, learned: Learned) -> bool:
        return self.calibrate

    def _evidence(self, learned: Learned, table: ClassTable, counts: Array) -> Evidence | None:
        return _stored_evidence(learned)

    def _judge(self, holdout: Holdout) -> Judge:
        return lambda learned: _merit(self._observe(learned, holdout))

    def _observe(self, learned: Learned, holdout: Holdout) -> Evidence:
        return self._score(learned, holdout.scored, holdout.train.counts, holdout.candidates)

    def _observe_arrivals(self, learned: Learned, task: Task) -> Evidence:
        few = random_ranks(task.y, task.rng("arrivals")) < rows_to_score(len(np.unique(task.y)))
        arrivals = task.take(few & (task.earlier_counts[task.y] == 0))
        return self._score(learned, arrivals, task.earlier_counts, np.arange(len(task.table)))

    def _score(self, learned: Learned, rows: Task, counts: Array, candidates: Array) -> Evidence:
        head = self._head(learned, rows.table, counts).take(candidates)
        by_class = rows.take(np.argsort(rows.y, kind="stable"))
        y, seen = np.searchsorted(candidates, by_class.y), counts[candidates] > 0
        # Chunks end between classes, since evidence weighs each class's rows together.
        ends = [np.searchsorted(y, y[c.stop - 1], "right") for c in row_chunks(len(y), len(seen))]
        chunks = np.split(np.arange(len(y)), np.unique(ends)[:-1])
        return Evidence.join([Evidence.observe(head(by_class.X[c]), y[c], seen) for c in chunks])


def _merit(evidence: Evidence) -> float:
    """Zero-shot accuracy plus the best H: the two figures that a model is judged by."""
    curve = evidence.curve
    return float(curve.unseen[-1] + curve.h.max())


def _stored_evidence(learned: Learned) -> Evidence | None:
    columns = section("evidence", learned.arrays)
    return Evidence(**columns) if columns else None


def _with_evidence(learned: Learned, pieces: list[Evidence], classes: float) -> Learned:
    """Top new evidence up to this many classes with the latest of the old, which ages quickly."""
    if not pieces:
        return learned
    fresh = Evidence.join(pieces)
    if old := _stored_evidence(learned):
        keep = np.zeros(len(old), dtype=bool)
        for side in (True, False):
            room = classes - fresh.weight @ (fresh.is_seen == side)
            own = old.is_seen == side
            keep |= own & ((old.weight * own)[::-1].cumsum()[::-1] <= room + 1e-6)
        fresh = Evidence.join([old.take(keep), fresh])
    return learned.updated(nest("evidence", vars(fresh)))
