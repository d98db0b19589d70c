"""Class means and the pooled scatter around them, which add up across tasks and shards."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self, TypeAlias

import numpy as np

from zslearn.core.arrays import nest, section
from zslearn.core.types import Array, Arrays
from zslearn.fitting.covariance import Scatter
from zslearn.model.head import RowScaling, row_lengths

Observer: TypeAlias = Callable[[int, Array, float], None]

_BUFFER_ROWS = 4096
_AS_THEY_ARE = RowScaling()


def padded(per_class: Array, classes: int, fill: float = 0) -> Array:
    """A per-class array, lengthened for the classes described since it was made."""
    widths = [(0, classes - len(per_class))] + [(0, 0)] * (per_class.ndim - 1)
    return np.pad(per_class, widths, constant_values=fill)


def rows_by_class(y: Array, classes: int) -> list[Array]:
    return np.split(np.argsort(y, kind="stable"), np.bincount(y, minlength=classes).cumsum()[:-1])


@dataclass(frozen=True, eq=False)
class ClassStatistics:
    """A class with no rows has a mean of zero."""

    counts: Array
    means: Array
    scatter: Scatter

    @staticmethod
    def of(
        X: Array,
        members: list[Array],
        weights: Array | None = None,
        scaling: RowScaling = _AS_THEY_ARE,
        observe: Observer | None = None,
    ) -> "ClassStatistics":
        """`observe` gets each class's number, its residuals, and the total length scaled away."""
        counts, width = np.array([len(rows) for rows in members]), X.shape[1]
        means = np.zeros((len(members), width))
        scatter = Scatter.empty(width, counts.sum() - np.count_nonzero(counts))
        residuals, start = np.empty((max(_BUFFER_ROWS, counts.max()), width), np.float32), 0
        for i in np.flatnonzero(counts).tolist():
            rows = members[i]
            if start + len(rows) > len(residuals):
                scatter, start = scatter + Scatter.of(residuals[:start], 0), 0
            scaled, own, length = (
                scaling.before_unit(X[rows]),
                residuals[start : start + len(rows)],
                0.0,
            )
            if scaling.unit:
                lengths = row_lengths(scaled)
                scaled *= 1 / lengths
                length = float(lengths.sum())
            # Taking a row away first keeps the variation of a column with a large offset.
            np.subtract(scaled, scaled[0], out=own, casting="same_kind")
            shares = (
                np.full(len(own), 1 / len(own))
                if weights is None
                else weights[rows] / weights[rows].sum()
            )
            offset = shares.astype(np.float32) @ own
            own -= offset
            if weights is not None:
                own *= np.sqrt(len(own) * shares)[:, None]
            np.add(scaled[0], offset, out=means[i], dtype=np.float64)
            if observe:
                observe(i, own, length)
            start += len(rows) * (len(rows) > 1)
        return ClassStatistics(counts, means, scatter + Scatter.of(residuals[:start], 0))

    def placed(self, classes: int, places: Array | None = None) -> "ClassStatistics":
        """Among more classes: at these `places`, or else first."""
        index = slice(len(self.counts)) if places is None else places
        counts, means = np.zeros(classes, np.int64), np.zeros((classes, self.means.shape[1]))
        counts[index], means[index] = self.counts, self.means
        return ClassStatistics(counts, means, self.scatter)

    def between(self, other: "ClassStatistics") -> tuple[Array, Array]:
        """The classes on both sides, and the residual that each gains from its two means."""
        both = np.flatnonzero(self.counts * other.counts)
        ours, theirs = self.counts[both, None], other.counts[both, None]
        return both, (other.means[both] - self.means[both]) * np.sqrt(ours * (theirs / (ours + theirs)))

    def __add__(self, later: "ClassStatistics") -> "ClassStatistics":
        earlier = self.placed(len(later.counts))
        counts, (both, between) = earlier.counts + later.counts, earlier.between(later)
        share = (later.counts / np.maximum(counts, 1))[:, None]
        scatter = earlier.scatter + Scatter.of(between, len(both)) + later.scatter
        return ClassStatistics(counts, earlier.means + share * (later.means - earlier.means), scatter)

    def anonymised(self) -> Self:
        return replace(self, scatter=self.scatter.anonymised())

    def pack(self) -> Arrays:
        return {"counts": self.counts, "means": self.means} | nest("scatter", self.scatter.pack())

    @staticmethod
    def unpack(arrays: Arrays) -> "ClassStatistics":
        scatter = Scatter.unpack(section("scatter", arrays))
        return ClassStatistics(arrays["counts"], arrays["means"], scatter)


def accumulated(
    earlier: ClassStatistics | None, X: Array, y: Array, classes: int, weights: Array | None = None
) -> ClassStatistics:
    """The statistics of scaled rows, with any earlier ones, as they are kept."""
    new = ClassStatistics.of(X, rows_by_class(y, classes), weights)
    total = earlier + new if earlier else new
    return replace(total, means=total.means.astype(np.float32)).anonymised()
