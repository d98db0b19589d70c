"""The base of closed-form methods with a bilinear score, solved from class means and a scatter."""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeAlias

import numpy as np

from zslearn.core.arrays import nest, section
from zslearn.core.classes import ClassTable
from zslearn.core.types import Array, Json
from zslearn.estimators.base import ZeroShotClassifier
from zslearn.fitting.calibration import HeldOutScores
from zslearn.fitting.class_statistics import ClassStatistics, accumulated
from zslearn.fitting.regrouping import Regrouping
from zslearn.fitting.scaling import Scalers, ScalingSettings
from zslearn.fitting.task import Learned, Task
from zslearn.fitting.validation import HoldoutFit, Scorer
from zslearn.model.head import Head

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
    def of(cls, statistics: ClassStatistics, descriptions: Array, balanced: bool) -> "Products":
        seen = statistics.counts > 0
        counts, means = statistics.counts[seen], statistics.means[seen].astype(np.float64)
        if balanced:
            counts = np.full(len(counts), counts.mean())
        between, within = np.sqrt(counts)[:, None] * means, statistics.scatter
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


@dataclass(frozen=True, eq=False)
class BilinearState:
    """`projection` maps scaled descriptions to prototypes."""

    scalers: Scalers
    statistics: ClassStatistics
    projection: Array
    chosen: Json
    held_out: HeldOutScores | None = None

    def pack(self) -> Learned:
        arrays = nest("scalers", self.scalers.pack()) | nest("moments", self.statistics.pack())
        arrays |= nest("evidence", self.held_out.pack() if self.held_out else {})
        return Learned(arrays | {"map": self.projection}, {"chosen": self.chosen})


@dataclass(eq=False, repr=False, kw_only=True)
class BilinearClassifier(ScalingSettings, ZeroShotClassifier):
    """A subclass supplies `_solutions`. Statistics add up, so no task needs earlier rows."""

    initial_state = None

    @abstractmethod
    def _solutions(self, products: Products, chosen: Json | None) -> Iterator[tuple[Json, Array]]:
        """Each choice of penalties, with its matrix from descriptions to prototypes.

        Given `chosen`, only that one, with defaults for what it leaves open.
        """

    def _prototypes(self, mapped: Array) -> Array:
        return mapped

    def _learn(self, state: BilinearState | None, task: Task) -> BilinearState:
        fit = HoldoutFit(partial(self._solve, state), self._head, self.tune, self.calibrate)
        solved, held_out = fit(task, state, state.held_out if state else None)
        return replace(solved, held_out=held_out)

    def _solve(
        self,
        earlier: BilinearState | None,
        task: Task,
        scorer: Scorer[BilinearState] | None,
        trial: BilinearState | None,
    ) -> BilinearState:
        scalers = earlier.scalers if earlier else Scalers.fit(task, self)
        X, before = scalers.features(task.X), earlier.statistics if earlier else None
        statistics = accumulated(before, X, task.y, len(task.table), task.weights)
        products = Products.of(statistics, scalers.descriptions(task.table), self.balanced)
        chosen = tuned.chosen if (tuned := trial or earlier) else {}
        candidates = (
            BilinearState(scalers, statistics, projection.astype(np.float32), penalties)
            for penalties, projection in self._solutions(products, None if scorer else chosen)
        )
        return max(candidates, key=scorer) if scorer else next(candidates)

    def _head(self, state: BilinearState, table: ClassTable, counts: Array) -> Head:
        prototypes = self._prototypes(state.scalers.descriptions(table) @ state.projection)
        return state.scalers.features.before(Head.linear(prototypes.T))

    def _evidence(self, state: BilinearState, table: ClassTable, counts: Array) -> HeldOutScores | None:
        return state.held_out

    def _regroup(self, state: BilinearState, change: Regrouping) -> BilinearState:
        return replace(state, statistics=change.statistics(state.statistics))

    def _unpack(self, learned: Learned) -> BilinearState:
        arrays = learned.arrays
        return BilinearState(
            Scalers.unpack(section("scalers", arrays)),
            ClassStatistics.unpack(section("moments", arrays)),
            arrays["map"],
            learned.chosen,
            HeldOutScores.unpack(section("evidence", arrays)),
        )


def options(setting: float | str, chosen: Json | None, name: str, grid: Array) -> list[float]:
    """The values of a penalty to solve for: the user's, the tuned one, or the grid to search."""
    if not isinstance(setting, str):
        return [setting]
    return grid.tolist() if chosen is None else [chosen.get(name, float(np.median(grid)))]
