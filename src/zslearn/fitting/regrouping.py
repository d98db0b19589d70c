"""Classes removed, renamed or merged."""

from dataclasses import dataclass
from functools import reduce
from operator import add

import numpy as np

from zslearn.core.classes import ClassTable
from zslearn.core.types import Array
from zslearn.data.splits import ranks_within_class
from zslearn.fitting.class_statistics import ClassStatistics, padded
from zslearn.fitting.covariance import Scatter


@dataclass(frozen=True, eq=False)
class Regrouping:
    """Row `i` of `before` becomes row `places[i]` of `after`, or is removed if that is -1."""

    before: ClassTable
    after: ClassTable
    places: Array

    @property
    def only_renames(self) -> bool:
        return len(self.before) == len(self.after)

    def combined(self, per_class: Array, combine: np.ufunc = np.add, empty: int = 0) -> Array:
        kept, result = self.places >= 0, np.full(len(self.after), empty, per_class.dtype)
        combine.at(result, self.places[kept], padded(per_class, len(self.before), empty)[kept])
        return result

    def statistics(self, old: ClassStatistics) -> ClassStatistics:
        """A removed class's residuals stay in the scatter. A merge adds its means' gap to it."""
        old, nothing = old.placed(len(self.before)), Scatter.empty(old.means.shape[1])
        ranks, layers = ranks_within_class(self.places, np.arange(len(self.places))), []
        for rank in np.unique(ranks[self.places >= 0]):
            own = (ranks == rank) & (self.places >= 0)
            layer = ClassStatistics(old.counts[own], old.means[own], nothing if rank else old.scatter)
            layers.append(layer.placed(len(self.after), self.places[own]))
        total = reduce(add, layers)
        return ClassStatistics(total.counts, total.means.astype(np.float32), total.scatter).anonymised()
