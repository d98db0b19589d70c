"""A conditional VAE trained task after task with no memory: the lower bound of continual learning."""

from dataclasses import dataclass

from zslearn.estimators.variational import VariationalClassifier, vae_shape
from zslearn.fitting.memory import Memory
from zslearn.nn.objective import Objective, Problem
from zslearn.nn.vae import Cvae


@dataclass(eq=False, repr=False, kw_only=True)
class SeqCVAE(VariationalClassifier):
    """A conditional VAE trained task after task with no memory: the lower bound of continual learning.

    References
    ----------
    Gautam, Parameswaran, Mishra and Sundaram, "Generalized Continual Zero-Shot Learning", 2020.

    Examples
    --------
    >>> model = SeqCVAE(["cat", "dog", "horse"], random_state=0)
    >>> model.fit(texts, labels).predict(["it neighs"])  # doctest: +SKIP
    """

    name = "seq-cvae"

    memory: Memory = "none"
    real_means: bool = False

    def _objective(self, problem: Problem) -> Objective:
        return Cvae(problem, vae_shape(self, problem))
