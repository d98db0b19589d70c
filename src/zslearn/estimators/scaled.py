"""The base of methods that work on features and descriptions scaled once, at the first task."""

from abc import abstractmethod
from dataclasses import dataclass

from zslearn.core.classes import ClassTable
from zslearn.core.head import Head, RowScaling
from zslearn.core.types import Array
from zslearn.estimators.scalers import (
    DescriptionScaler,
    DescriptionScaling,
    FeatureScaler,
    FeatureScaling,
    pack_scalers,
    unpack_scalers,
)
from zslearn.estimators.task import Learned, Task
from zslearn.estimators.validated import ValidatedClassifier


@dataclass(eq=False, repr=False, kw_only=True)
class ScaledClassifier(ValidatedClassifier):
    scaling: FeatureScaling = "auto"
    description_scaling: DescriptionScaling = "centred"
    balanced: bool = True

    @abstractmethod
    def _scaled_head(self, learned: Learned, table: ClassTable) -> Head:
        """A head of scaled rows."""

    def _head(self, learned: Learned, table: ClassTable, counts: Array) -> Head:
        return unpack_scalers(learned.arrays)[0].before(self._scaled_head(learned, table))

    def _row_scaling(self, learned: Learned) -> RowScaling | None:
        """A row scaling that overrides the one that `scaling` implies."""
        return None

    def _with_scalers(self, learned: Learned, task: Task) -> Learned:
        if task.number:
            return learned
        features = FeatureScaler.fit(task.X, self.scaling, self._row_scaling(learned))
        descriptions = DescriptionScaler.fit(task.table, task.seen, self.description_scaling)
        return learned.updated(pack_scalers(features, descriptions))
