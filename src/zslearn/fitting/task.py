"""What the base estimator hands to a method, and what it gets back."""

from dataclasses import dataclass, field, replace
from typing import Protocol

import numpy as np

from zslearn.core.arrays import nest, section
from zslearn.core.classes import ClassTable
from zslearn.core.types import Array, Arrays, Json
from zslearn.fitting.views import View


@dataclass(frozen=True, eq=False)
class Task:
    """One batch of labelled rows. `y` holds row numbers of `table`.

    A class keeps its row number from task to task, whatever the order of the user's table.
    `earlier_counts` is the number of rows each class had in earlier tasks, and `number` counts
    those tasks. Any `weights` average 1 within each class. `unlabelled` holds more rows like `X`.
    A trial is a run on part of the rows, made in order to tune.
    """

    X: Array
    y: Array
    table: ClassTable
    earlier_counts: Array
    number: int
    seed: int
    weights: Array | None = None
    views: tuple[View, ...] = ()
    unlabelled: Array | None = None
    is_trial: bool = False

    @property
    def counts(self) -> Array:
        """Rows of each class so far, this task included."""
        return np.asarray(self.earlier_counts + np.bincount(self.y, minlength=len(self.table)))

    @property
    def seen(self) -> Array:
        return self.counts > 0

    def rng(self, purpose: str) -> np.random.Generator:
        """A random stream of its own for each purpose and task."""
        return np.random.default_rng([self.seed, self.number, *purpose.encode()])

    def take(self, rows: Array) -> "Task":
        y, weights = self.y[rows], None if self.weights is None else self.weights[rows]
        return replace(self, X=self.X[rows], y=y, weights=relative_weights(weights, y))


def relative_weights(weights: Array | None, y: Array) -> Array | None:
    """Positive weights, each over its class's mean weight; None if that makes them all 1."""
    if weights is None:
        return None
    relative = weights * np.bincount(y)[y] / np.bincount(y, weights)[y]
    return None if np.allclose(relative, 1) else relative


class State(Protocol):
    """All that a method knows. It is never changed in place, so a failed update loses nothing."""

    @property
    def chosen(self) -> Json:
        """What tuning chose."""

    def pack(self) -> "Learned": ...


@dataclass(frozen=True, eq=False)
class Learned:
    """Named arrays and JSON notes: a `State` as it is saved, and the simplest one."""

    arrays: Arrays = field(default_factory=dict)
    notes: Json = field(default_factory=dict)

    @property
    def chosen(self) -> Json:
        return dict(self.notes.get("chosen", {}))

    @property
    def losses(self) -> dict[str, list[float]]:
        return dict(self.notes.get("losses", {}))

    def pack(self) -> "Learned":
        return self

    def updated(self, arrays: Arrays | None = None, **notes: object) -> "Learned":
        return Learned(self.arrays | (arrays or {}), self.notes | notes)

    def holding(self, name: str, inner: "Learned") -> "Learned":
        return self.updated(nest(name, inner.arrays), **{name: inner.notes})

    def inner(self, name: str) -> "Learned":
        """The inverse of `holding`."""
        return Learned(section(name, self.arrays), self.notes[name])
