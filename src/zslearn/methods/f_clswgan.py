"""f-CLSWGAN: a Wasserstein GAN whose rows must satisfy a softmax trained on real ones.

Xian, Lorenz, Schiele and Akata, "Feature Generating Networks for Zero-Shot Learning", CVPR 2018.
"""

from dataclasses import dataclass

from torch import Tensor

from zslearn.estimators.settings import Weight
from zslearn.estimators.wasserstein import WassersteinClassifier
from zslearn.nn.batch import Batch
from zslearn.nn.graphs import recordable
from zslearn.nn.losses import cross_entropy
from zslearn.nn.objective import Objective, Problem
from zslearn.nn.wgan import GuidedWgan


@dataclass(eq=False, repr=False, kw_only=True)
class FCLSWGAN(WassersteinClassifier):
    name = "f-clswgan"

    guide_weight: Weight = 0.3

    def _objective(self, problem: Problem) -> Objective:
        return ClassifiedWgan(problem, self._shape(problem), problem.seen_count)


@recordable
class ClassifiedWgan(GuidedWgan):
    def guide_error(self, x: Tensor, batch: Batch) -> Tensor:
        return cross_entropy(self.guide(x), batch.y)
