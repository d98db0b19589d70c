"""What the base estimator hands to a method, and what it gets back."""

from dataclasses import dataclass, field, replace

import numpy as np

from zslearn.core.classes import ClassTable
from zslearn.core.types import Array, Arrays, Json


@dataclass(frozen=True, eq=False)
class Task:
    """One batch of labelled rows. `y` holds row numbers of `table`.

    A class keeps its row number from task to task, whatever the order of the user's table.
    `earlier_counts` is the number of rows each class had in earlier tasks, and `number` counts
    those tasks. A trial is a run on part of the rows, made in order to tune.
    """

    X: Array
    y: Array
    table: ClassTable
    earlier_counts: Array
    number: int
    seed: int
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
        return replace(self, X=self.X[rows], y=self.y[rows])


@dataclass(frozen=True, eq=False)
class Learned:
    """All that a method knows. It is never changed in place, so a failed update loses nothing.

    `notes` is JSON. Its entry "chosen" holds what tuning chose, and "losses" the training curves.
    """

    arrays: Arrays = field(default_factory=dict)
    notes: Json = field(default_factory=dict)

    def updated(self, arrays: Arrays | None = None, **notes: object) -> "Learned":
        return Learned(self.arrays | (arrays or {}), self.notes | notes)

    def choosing(self, **choices: object) -> "Learned":
        return self.updated(chosen=self.notes.get("chosen", {}) | choices)

    def without(self, prefix: str) -> "Learned":
        """Drop the arrays nested under `prefix`."""
        kept = {name: a for name, a in self.arrays.items() if not name.startswith(f"{prefix}.")}
        return Learned(kept, self.notes)
