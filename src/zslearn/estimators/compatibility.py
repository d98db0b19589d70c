"""The base of neural methods that score a row against one prototype a class."""

from dataclasses import dataclass
from typing import cast

from zslearn.core.classes import ClassTable
from zslearn.estimators.neural import NeuralClassifier
from zslearn.estimators.neural_state import NeuralState
from zslearn.model.head import Head
from zslearn.nn.objective import CompatibilityObjective


@dataclass(eq=False, repr=False, kw_only=True)
class CompatibilityClassifier(NeuralClassifier):
    """A subclass supplies `_objective`, whose networks have `prototypes`."""

    def _network_head(self, state: NeuralState, table: ClassTable) -> Head:
        objective, problem = self._restore(state, table)
        prototypes = cast(CompatibilityObjective, objective).prototypes(problem.descriptions)
        return state.scalers.features.before(Head.linear(prototypes.numpy().T))
