"""f-CLSWGAN: a Wasserstein GAN whose rows must satisfy a softmax trained on real ones."""

from dataclasses import dataclass

from torch import Tensor

from zslearn.estimators.settings import Weight
from zslearn.estimators.wasserstein import GuidedClassifier, wgan_shape
from zslearn.nn.batch import Batch
from zslearn.nn.graphs import recordable
from zslearn.nn.losses import cross_entropy
from zslearn.nn.objective import Objective, Problem
from zslearn.nn.wgan import GuidedWgan


@dataclass(eq=False, repr=False, kw_only=True)
class FCLSWGAN(GuidedClassifier):
    """f-CLSWGAN: a Wasserstein GAN whose rows must satisfy a softmax trained on real ones.

    References
    ----------
    Xian, Lorenz, Schiele and Akata, "Feature Generating Networks for Zero-Shot Learning", CVPR 2018.

    Examples
    --------
    >>> model = FCLSWGAN(["cat", "dog", "horse"], random_state=0)
    >>> model.fit(texts, labels).predict(["it neighs"])  # doctest: +SKIP
    """

    name = "f-clswgan"

    guide_weight: Weight = 0.3

    def _objective(self, problem: Problem) -> Objective:
        return ClassifiedWgan(problem, wgan_shape(self, problem), problem.seen_count, self.guide_weight)


@recordable
class ClassifiedWgan(GuidedWgan):
    def guide_error(self, x: Tensor, batch: Batch) -> Tensor:
        return cross_entropy(self.guide(x), batch.y)
