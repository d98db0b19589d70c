"""Meta-VGAN without its discriminator: the ablation in section 5.5 of its paper."""

from dataclasses import dataclass

from zslearn.estimators.meta import MetaLearner
from zslearn.estimators.settings import Count, Share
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

    steps: Count = 400
    continuation: Share = 0.3

    def _objective(self, problem: Problem) -> Objective:
        return Cvae(problem, vae_shape(self))
