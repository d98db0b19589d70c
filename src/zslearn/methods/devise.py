"""DeViSE: a bilinear score with a hinge for every wrong class.

Frome et al., "DeViSE: A Deep Visual-Semantic Embedding Model", NeurIPS 2013.
"""

from dataclasses import dataclass

from zslearn.estimators.compatibility import CompatibilityClassifier
from zslearn.estimators.settings import Positive
from zslearn.nn.objective import Objective, Problem
from zslearn.nn.ranking import BilinearRanking


@dataclass(eq=False, repr=False, kw_only=True)
class DeViSE(CompatibilityClassifier):
    name = "devise"

    ranking_margin: Positive = 1.0

    def _objective(self, problem: Problem) -> Objective:
        return BilinearRanking(problem, self.ranking_margin, lambda violations: violations.sum(dim=1))
