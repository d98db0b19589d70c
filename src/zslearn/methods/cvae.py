"""A conditional VAE whose generated rows train the classifier."""

from dataclasses import dataclass

from zslearn.estimators.variational import VariationalClassifier, vae_shape
from zslearn.nn.objective import Objective, Problem
from zslearn.nn.vae import Cvae


@dataclass(eq=False, repr=False, kw_only=True)
class CVAE(VariationalClassifier):
    """A conditional VAE whose generated rows train the classifier.

    References
    ----------
    Mishra, Reddy, Mittal and Murthy, "A Generative Model For Zero Shot Learning Using Conditional
    Variational Autoencoders", CVPR Workshops 2018.

    Examples
    --------
    >>> model = CVAE(["cat", "dog", "horse"], random_state=0)
    >>> model.fit(texts, labels).predict(["it neighs"])  # doctest: +SKIP
    """

    name = "cvae"

    def _objective(self, problem: Problem) -> Objective:
        return Cvae(problem, vae_shape(self, problem))
