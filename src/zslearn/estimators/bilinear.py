"""The base of closed-form methods with a bilinear score, solved from class means and a scatter."""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from zslearn.core.classes import ClassTable
from zslearn.core.head import Head
from zslearn.core.types import Array, Json
from zslearn.estimators.moments import Moments, accumulated
from zslearn.estimators.scaled import ScaledClassifier
from zslearn.estimators.scalers import unpack_scalers
from zslearn.estimators.task import Learned, Task
from zslearn.estimators.validated import Judge

Eigen: TypeAlias = tuple[Array, Array]


@dataclass(frozen=True, eq=False)
class Products:
    """The sums over rows that these methods need, for X (rows x width) and seen descriptions A.

    `features` is the spectrum of X'X, on as many axes as there are rows or columns, whichever is
    fewer; `sums` is X'Y for one-hot Y.
    """

    features: Eigen
    sums: Array
    counts: Array
    descriptions: Array

    @classmethod
    def of(cls, moments: Moments, descriptions: Array, balanced: bool) -> "Products":
        seen = moments.counts > 0
        counts, means = moments.counts[seen], moments.means[seen].astype(np.float64)
        if balanced:
            counts = np.full(len(counts), counts.mean())
        between, within = np.sqrt(counts)[:, None] * means, moments.scatter
        if within.is_factor:
            features = spectrum(np.vstack([within.values, between]))
        else:
            features = np.linalg.eigh(within.values + between.T @ between)
        return cls(features, means.T * counts, counts, descriptions[seen].astype(np.float64))


def spectrum(rows: Array) -> Eigen:
    """The eigenvalues and eigenvector columns of `rows.T @ rows`, without its null space."""
    wide = len(rows) < rows.shape[1]
    values, vectors = np.linalg.eigh(rows @ rows.T if wide else rows.T @ rows)
    kept = values > 1e-12 * values[-1]
    values, vectors = values[kept], vectors[:, kept]
    return values, rows.T @ vectors / np.sqrt(values) if wide else vectors


@dataclass(eq=False, repr=False, kw_only=True)
class BilinearClassifier(ScaledClassifier):
    """The statistics add up, so later tasks need no memory of rows."""

    @abstractmethod
    def _solutions(self, products: Products, chosen: Json | None) -> Iterator[tuple[Json, Array]]:
        """Each choice of penalties, with its matrix from descriptions to prototypes.

        Given `chosen`, only that one, with defaults for what it leaves open.
        """

    def _prototypes(self, mapped: Array) -> Array:
        return mapped

    def _train(self, learned: Learned, task: Task, judge: Judge | None) -> Learned:
        learned = self._with_scalers(learned, task)
        features, descriptions = unpack_scalers(learned.arrays)
        moments = accumulated(learned.arrays, features(task.X), task.y, len(task.table))
        learned = learned.without("moments").updated(moments.pack())
        products = Products.of(moments, descriptions(task.table), self.balanced)
        solutions = self._solutions(products, None if judge else learned.notes.get("chosen", {}))
        candidates = (learned.updated({"map": W.astype(np.float32)}, chosen=c) for c, W in solutions)
        return max(candidates, key=judge) if judge else next(candidates)

    def _scaled_head(self, learned: Learned, table: ClassTable) -> Head:
        descriptions = unpack_scalers(learned.arrays)[1](table)
        return Head.linear(self._prototypes(descriptions @ learned.arrays["map"]).T)


def options(setting: float | str, chosen: Json | None, name: str, grid: Array) -> list[float]:
    """The values of a penalty to solve for: the user's, the tuned one, or the grid to search."""
    if not isinstance(setting, str):
        return [setting]
    return grid.tolist() if chosen is None else [chosen.get(name, float(np.median(grid)))]
