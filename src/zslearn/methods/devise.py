"""DeViSE: a bilinear score with a hinge for every wrong class."""

from dataclasses import dataclass

from zslearn.estimators.compatibility import CompatibilityClassifier
from zslearn.estimators.settings import Positive
from zslearn.nn.objective import Objective, Problem
from zslearn.nn.ranking import BilinearRanking


@dataclass(eq=False, repr=False, kw_only=True)
class DeViSE(CompatibilityClassifier):
    """DeViSE: a bilinear score with a hinge for every wrong class.

    Parameters
    ----------
    ranking_margin : float
        The lead that the true class must have.

    References
    ----------
    Frome et al., "DeViSE: A Deep Visual-Semantic Embedding Model", NeurIPS 2013.

    Examples
    --------
    >>> model = DeViSE(["cat", "dog", "horse"], random_state=0)
    >>> model.fit(texts, labels).predict(["it neighs"])  # doctest: +SKIP
    """

    name = "devise"

    ranking_margin: Positive = 1.0

    def _objective(self, problem: Problem) -> Objective:
        return BilinearRanking(problem, self.ranking_margin, lambda violations: violations.sum(dim=1))
