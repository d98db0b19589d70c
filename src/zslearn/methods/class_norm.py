"""Class normalisation: an MLP from descriptions to prototypes, standardised across classes."""

from dataclasses import dataclass, replace

from zslearn.estimators.compatibility import CompatibilityClassifier
from zslearn.estimators.settings import Count, Positive, Share, Weight
from zslearn.nn.loop import Schedule
from zslearn.nn.objective import Objective, Problem
from zslearn.nn.prototypes import PrototypeNetwork


@dataclass(eq=False, repr=False, kw_only=True)
class ClassNorm(CompatibilityClassifier):
    """Class normalisation: an MLP from descriptions to prototypes, standardised across classes.

    Parameters
    ----------
    hidden : int
        The hidden width of the network from descriptions to prototypes.
    logit_scale : float
        What multiplies the cosines before the softmax.
    decay_after : float
        The share of the steps after which the learning rate falls tenfold.

    References
    ----------
    Skorokhodov and Elhoseiny, "Class Normalization for (Continual)? Generalized Zero-Shot Learning",
    ICLR 2021.

    Examples
    --------
    >>> model = ClassNorm(["cat", "dog", "horse"], random_state=0)
    >>> model.fit(texts, labels).predict(["it neighs"])  # doctest: +SKIP
    """

    name = "class-norm"

    hidden: Count = 1024
    logit_scale: Positive = 18.0
    batch_size: Count = 256
    learning_rate: Positive = 2e-4
    weight_decay: Weight = 1e-3
    averaging: Share = 0.3
    decay_after: Share = 1.0

    def _objective(self, problem: Problem) -> Objective:
        return PrototypeNetwork(problem, self.hidden, self.logit_scale, class_norm=True)

    def _schedule(self, steps: int, rows: int) -> Schedule:
        return replace(super()._schedule(steps, rows), decay_after=self.decay_after * steps)
