"""The base of the plain baselines, which work on the rows and the names' vectors as they are."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from zslearn.core.classes import ClassTable
from zslearn.core.types import Array, Json
from zslearn.estimators.base import ZeroShotClassifier
from zslearn.fitting.regrouping import Regrouping
from zslearn.fitting.task import Learned, Task
from zslearn.fitting.views import View
from zslearn.model.head import Head, RowScaling

UNIT = RowScaling(unit=True)


@dataclass(frozen=True, eq=False)
class KeptRows:
    """The training rows at unit length, cut to the `view` that holds the names if one does."""

    X: Array
    y: Array
    weights: Array
    view: View
    width: int
    chosen: Json

    def take(self, rows: Array) -> "KeptRows":
        return replace(self, X=self.X[rows], y=self.y[rows], weights=self.weights[rows])

    def pack(self) -> Learned:
        view = [self.view.start, self.view.stop, list(self.view.parts)]
        arrays = {"X": self.X, "y": self.y, "weights": self.weights}
        return Learned(arrays, {"view": view, "width": self.width, "chosen": self.chosen})


@dataclass(eq=False, repr=False, kw_only=True)
class NameClassifier(ZeroShotClassifier):
    """A subclass supplies `_logits`. Its probabilities are its own: nothing is calibrated."""

    keeps_rows: ClassVar[bool] = True
    starts_from_names = needs_names = True
    initial_state = None

    @abstractmethod
    def _logits(self, rows: KeptRows, names: Array | None, classes: int) -> tuple[Array, Array]:
        """The weights and biases for unit rows, given the classes' unit vectors if they have any."""

    def _choose(self, rows: KeptRows, names: Array | None, task: Task) -> Json:
        return {}

    def _learn(self, state: KeptRows | None, task: Task) -> KeptRows:
        view = next((view for view in task.views if view.parts), View(0, task.X.shape[1]))
        kept = slice(None if self.keeps_rows else 0)
        weights = np.ones(len(task.y)) if task.weights is None else task.weights
        columns = [UNIT(task.X[kept, view.columns]).astype(np.float32), task.y[kept], weights[kept]]
        if state:
            columns = list(
                map(np.concatenate, zip((state.X, state.y, state.weights), columns, strict=True))
            )
        rows = KeptRows(columns[0], columns[1], columns[2], view, task.X.shape[1], {})
        return replace(rows, chosen=self._choose(rows, name_vectors(task.table, view), task))

    def _head(self, state: KeptRows, table: ClassTable, counts: Array) -> Head:
        weight = np.zeros((state.width, len(table)))
        weight[state.view.columns], bias = self._logits(
            state, name_vectors(table, state.view), len(table)
        )
        if len(starts := sorted({0, state.view.start, state.view.stop} - {state.width})) == 1:
            return Head(((weight, bias),), UNIT)
        # Each of these blocks gets an equal share of a unit row, whatever the others hold.
        return Head(((weight * len(starts) ** 0.5, bias),), replace(UNIT, view_starts=tuple(starts)))

    def _evidence(self, state: KeptRows, table: ClassTable, counts: Array) -> None:
        return None

    def _regroup(self, state: KeptRows, change: Regrouping) -> KeptRows:
        return replace(state, y=change.places[state.y]).take(change.places[state.y] >= 0)

    def _unpack(self, learned: Learned) -> KeptRows:
        (start, stop, parts), arrays = learned.notes["view"], learned.arrays
        view = View(start, stop, tuple(parts))
        return KeptRows(
            arrays["X"], arrays["y"], arrays["weights"], view, learned.notes["width"], learned.chosen
        )


def name_vectors(table: ClassTable, view: View) -> Array | None:
    """The unit mean of each class's unit vectors in this view's space."""
    parts = [UNIT(table.vectors[:, table.part_slices[j]]) for j in view.parts]
    return UNIT(np.sum(parts, axis=0)) if parts else None
