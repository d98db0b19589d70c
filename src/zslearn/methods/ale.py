"""ALE: a bilinear score whose hinge loss cares most about the top of the ranking."""

from dataclasses import dataclass

import torch
from torch import Tensor

from zslearn.estimators.compatibility import CompatibilityClassifier
from zslearn.estimators.settings import Positive
from zslearn.nn.objective import Objective, Problem
from zslearn.nn.ranking import BilinearRanking


@dataclass(eq=False, repr=False, kw_only=True)
class ALE(CompatibilityClassifier):
    """ALE: a bilinear score whose hinge loss cares most about the top of the ranking.

    Parameters
    ----------
    ranking_margin : float
        The lead that the true class must have.

    References
    ----------
    Akata, Perronnin, Harchaoui and Schmid, "Label-Embedding for Image Classification", TPAMI 2016.

    Examples
    --------
    >>> model = ALE(["cat", "dog", "horse"], random_state=0)
    >>> model.fit(texts, labels).predict(["it neighs"])  # doctest: +SKIP
    """

    name = "ale"

    ranking_margin: Positive = 1.0

    def _objective(self, problem: Problem) -> Objective:
        return BilinearRanking(problem, self.ranking_margin, rank_weighted)


def rank_weighted(violations: Tensor) -> Tensor:
    """A row with r violations weighs their mean by 1 + 1/2 + ... + 1/r."""
    rank = (violations > 0).sum(dim=1).clamp(min=1)
    harmonic = (1 / torch.arange(1, violations.shape[1] + 1, device=violations.device)).cumsum(0)
    return harmonic[rank - 1] / rank * violations.sum(dim=1)
