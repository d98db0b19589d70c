"""The base of neural methods that score a row against one prototype a class."""

from dataclasses import dataclass
from typing import cast

from zslearn.core.classes import ClassTable
from zslearn.core.head import Head
from zslearn.estimators.neural import NeuralClassifier
from zslearn.estimators.task import Learned
from zslearn.nn.objective import CompatibilityObjective


@dataclass(eq=False, repr=False, kw_only=True)
class CompatibilityClassifier(NeuralClassifier):
    def _scaled_head(self, learned: Learned, table: ClassTable) -> Head:
        objective, problem = self._restore(learned, table)
        prototypes = cast(CompatibilityObjective, objective).prototypes(problem.descriptions)
        return Head.linear(prototypes.numpy().T)
