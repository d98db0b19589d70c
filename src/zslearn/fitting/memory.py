"""Which real rows a method with an episodic memory keeps for later tasks."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from zslearn.core.types import Array, Arrays
from zslearn.data.splits import ranks_within_class

Memory: TypeAlias = Literal["replay", "reservoir", "ring", "mean", "none"]
KEEPS_ROWS = ("reservoir", "ring", "mean")


@dataclass(frozen=True, eq=False)
class StoredRows:
    """Rows in order of arrival. A reservoir keeps those with the lowest random `priorities`."""

    X: Array
    y: Array
    priorities: Array

    def after(self, earlier: "StoredRows | None") -> "StoredRows":
        if earlier is None:
            return self
        return StoredRows(
            *map(np.concatenate, zip(vars(earlier).values(), vars(self).values(), strict=True))
        )

    def kept(self, policy: Memory, rows_per_class: int, means: Array) -> "StoredRows":
        """`means` holds the running mean of every described class.

        "reservoir" is a uniform sample of all rows so far, with room for `rows_per_class` of each
        described class; "ring" keeps each class's latest rows, and "mean" those closest to its mean.
        """
        if policy == "reservoir":
            keep = np.argsort(np.argsort(self.priorities)) < rows_per_class * len(means)
        elif policy == "ring":
            keep = ranks_within_class(self.y, -np.arange(len(self.y))) < rows_per_class
        else:
            distances = np.linalg.norm(self.X - means[self.y], axis=1)
            keep = ranks_within_class(self.y, distances) < rows_per_class
        return StoredRows(self.X[keep], self.y[keep], self.priorities[keep])

    def relabelled(self, places: Array) -> "StoredRows | None":
        """With class `i` as class `places[i]`, or dropped if that is -1."""
        y = places[self.y]
        keep = y >= 0
        return StoredRows(self.X[keep], y[keep], self.priorities[keep]) if keep.any() else None

    def pack(self) -> Arrays:
        return {"X": self.X, "y": self.y, "lots": self.priorities}

    @classmethod
    def unpack(cls, arrays: Arrays) -> "StoredRows | None":
        return cls(arrays["X"], arrays["y"], arrays["lots"]) if arrays else None
