"""Cycle-(U)WGAN: a Wasserstein GAN whose rows must regress back to their descriptions."""

from dataclasses import dataclass

import torch
from torch import Tensor

from zslearn.estimators.wasserstein import GuidedClassifier, wgan_shape
from zslearn.nn.batch import Batch, Descriptions
from zslearn.nn.graphs import recordable
from zslearn.nn.losses import squared_error
from zslearn.nn.objective import Objective, Problem, Terms
from zslearn.nn.wgan import GuidedWgan


@dataclass(eq=False, repr=False, kw_only=True)
class CycleUWGAN(GuidedClassifier):
    """Cycle-(U)WGAN: a Wasserstein GAN whose rows must regress back to their descriptions.

    Parameters
    ----------
    unseen_cycle : bool
        The "U": unseen classes' descriptions, never their rows, join the cycle.

    References
    ----------
    Felix, Kumar, Reid and Carneiro, "Multi-modal Cycle-consistent Generalized Zero-Shot Learning",
    ECCV 2018.

    Examples
    --------
    >>> model = CycleUWGAN(["cat", "dog", "horse"], random_state=0)
    >>> model.fit(texts, labels).predict(["it neighs"])  # doctest: +SKIP
    """

    name = "cycle-uwgan"

    unseen_cycle: bool = True

    def _objective(self, problem: Problem) -> Objective:
        return CycleWgan(problem, self)


@recordable
class CycleWgan(GuidedWgan):
    unseen: Tensor

    def __init__(self, problem: Problem, settings: CycleUWGAN) -> None:
        shape = wgan_shape(settings, problem)
        super().__init__(problem, shape, problem.description_width, settings.guide_weight)
        unseen = problem.describe(~problem.seen & settings.unseen_cycle)
        self.register_buffer("unseen", unseen, persistent=False)

    def guide_error(self, x: Tensor, batch: Batch) -> Tensor:
        return self.cycle_error(x, batch.a)

    def cycle_error(self, x: Tensor, a: Descriptions) -> Tensor:
        return 2 * squared_error(self.guide(x), a.per_row)

    def generator_terms(self, fake: Tensor, batch: Batch) -> Terms:
        terms = super().generator_terms(fake, batch)
        if len(self.unseen):
            classes = torch.randint(len(self.unseen), (len(fake),), device=fake.device)
            a = Descriptions.of(self.unseen, classes)
            error = self.cycle_error(self.generator.from_prior(a), a)
            terms["unseen cycle"] = self.guide_weight * error
        return terms
