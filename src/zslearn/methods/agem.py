"""A-GEM: a prototype classifier whose steps may not raise the loss on a memory of old rows."""

from dataclasses import dataclass

import numpy as np

from zslearn.core.types import Array
from zslearn.estimators.compatibility import CompatibilityClassifier
from zslearn.estimators.settings import Count, Positive
from zslearn.fitting.memory import Memory
from zslearn.nn.game import Update
from zslearn.nn.objective import Objective, Problem
from zslearn.nn.prototypes import PrototypeNetwork
from zslearn.nn.updates import Batches, ProjectedUpdate


@dataclass(eq=False, repr=False, kw_only=True)
class AGEM(CompatibilityClassifier):
    """A-GEM: a prototype classifier whose steps may not raise the loss on a memory of old rows.

    Its model file holds real training rows.

    Parameters
    ----------
    hidden : int
        The hidden width of the network from descriptions to prototypes.
    logit_scale : float
        What multiplies the cosines before the softmax.

    References
    ----------
    Chaudhry, Ranzato, Rohrbach and Elhoseiny, "Efficient Lifelong Learning with A-GEM", ICLR 2019.

    Examples
    --------
    >>> model = AGEM(["cat", "dog", "horse"], random_state=0)
    >>> model.fit(texts, labels).predict(["it neighs"])  # doctest: +SKIP
    """

    name = "agem"

    memory: Memory = "ring"
    memory_rows: Count = 10
    hidden: Count = 512
    logit_scale: Positive = 25.0
    learning_rate: Positive = 2e-4

    def _objective(self, problem: Problem) -> Objective:
        return PrototypeNetwork(problem, self.hidden, self.logit_scale, class_norm=False)

    def _update(self, y: Array, is_new: Array) -> Update:
        if is_new.all():
            return super()._update(y, is_new)
        new, old = np.flatnonzero(is_new), np.flatnonzero(~is_new)
        return ProjectedUpdate(self._batches(y, new), self._batches(y, old))

    def _batches(self, y: Array, rows: Array) -> Batches:
        return Batches(
            rows, self.batch_size, 1 / np.bincount(y[rows])[y[rows]] if self.balanced else None
        )
