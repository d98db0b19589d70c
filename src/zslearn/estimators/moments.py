"""Class means and the pooled scatter around them, kept up to date from task to task."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from zslearn.core.arrays import nest, section
from zslearn.core.types import Array, Arrays
from zslearn.estimators.scatter import Scatter


def class_means(X: Array, y: Array, classes: int) -> Array:
    """The mean row of each class; zero for a class with none."""
    shares = (1 / np.bincount(y)[y]).astype(X.dtype)
    return np.asarray(csr_array((shares, (y, np.arange(len(y)))), (classes, len(y))) @ X)


def padded(per_class: Array, classes: int, fill: float = 0) -> Array:
    """A per-class array, lengthened for the classes described since it was made."""
    widths = [(0, classes - len(per_class))] + [(0, 0)] * (per_class.ndim - 1)
    return np.pad(per_class, widths, constant_values=fill)


@dataclass(frozen=True, eq=False)
class Moments:
    counts: Array
    means: Array
    scatter: Scatter

    @classmethod
    def of(cls, X: Array, y: Array, classes: int) -> "Moments":
        counts, means = np.bincount(y, minlength=classes), class_means(X, y, classes)
        return cls(counts, means, Scatter.of(X - means[y], len(y) - int(np.count_nonzero(counts))))

    def widened(self, classes: int) -> "Moments":
        return Moments(padded(self.counts, classes), padded(self.means, classes), self.scatter)

    def __add__(self, later: "Moments") -> "Moments":
        earlier = self.widened(len(later.counts))
        counts = earlier.counts + later.counts
        share = (later.counts / np.maximum(counts, 1))[:, None]
        moved = later.means - earlier.means
        # A returning class adds the spread between its two means.
        returning = earlier.counts * later.counts > 0
        between = (np.sqrt(earlier.counts[:, None] * share) * moved)[returning]
        scatter = earlier.scatter + later.scatter + Scatter.of(between, len(between))
        return Moments(counts, (earlier.means + share * moved).astype(np.float32), scatter)

    def pack(self) -> Arrays:
        scatter = nest("scatter", self.scatter.pack())
        return nest("moments", {"counts": self.counts, "means": self.means} | scatter)

    @classmethod
    def unpack(cls, arrays: Arrays) -> "Moments":
        own = section("moments", arrays)
        return cls(own["counts"], own["means"], Scatter.unpack(section("scatter", own)))


def accumulated(arrays: Arrays, X: Array, y: Array, classes: int) -> Moments:
    """The moments stored in `arrays`, if any, with these rows added."""
    moments = Moments.of(X, y, classes)
    return Moments.unpack(arrays) + moments if section("moments", arrays) else moments
