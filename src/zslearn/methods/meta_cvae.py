"""Meta-VGAN without its discriminator: the ablation in section 5.5 of its paper."""

from dataclasses import dataclass

from zslearn.estimators.meta import MetaLearner
from zslearn.estimators.settings import Count, Fraction, Positive, Share, Weight
from zslearn.estimators.variational import VariationalClassifier, vae_shape
from zslearn.nn.objective import Objective, Problem
from zslearn.nn.vae import Cvae


@dataclass(eq=False, repr=False, kw_only=True)
class MetaCVAE(MetaLearner, VariationalClassifier):
    """Meta-VGAN without its discriminator: the ablation in section 5.5 of its paper.

    References
    ----------
    Verma, Mishra, Pandey, Murthy and Rai, "Towards Zero-Shot Learning with Fewer Seen Class
    Examples", WACV 2021.

    Examples
    --------
    >>> model = MetaCVAE(["cat", "dog", "horse"], random_state=0)
    >>> model.fit(texts, labels).predict(["it neighs"])  # doctest: +SKIP
    """

    name = "meta-cvae"
    players = ("generator",)

    steps: Count = 400
    earliest_stop: Share = 0.7
    continuation: Share = 0.5
    learning_rate: Positive = 2e-3
    weight_decay: Weight = 2e-4
    averaging: Share = 0.3
    latent: Count = 16
    leak: Fraction = 0.3
    description_noise: Weight = 0.2
    prior_rows: Positive = 40.0
    tasks_per_step: Count = 2

    def _objective(self, problem: Problem) -> Objective:
        return Cvae(problem, vae_shape(self, problem))
