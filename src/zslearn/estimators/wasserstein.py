"""The settings of methods that are built on a guided Wasserstein GAN."""

import math
from dataclasses import dataclass, replace

from zslearn.estimators.generative import GenerativeClassifier
from zslearn.estimators.settings import Count, Fraction, Share, Weight
from zslearn.nn.loop import Schedule
from zslearn.nn.objective import Problem
from zslearn.nn.wgan import WganShape


@dataclass(eq=False, repr=False, kw_only=True)
class WassersteinClassifier(GenerativeClassifier):
    """A Wasserstein GAN whose generator also answers to a frozen guide.

    Parameters
    ----------
    latent_like_descriptions : bool
        Make the noise as wide as the descriptions.
    critic_hidden : int
        The critic's hidden width.
    critic_steps : int
        Its updates for each one of the generator.
    penalty_weight : float
        The weight of its gradient penalty.
    guide_weight : float
        The weight of the guide's error on generated rows.
    guide_epochs : int
        The passes over the real rows that train the guide first.
    """

    patience: Count = 4
    momentum: Fraction = 0.0
    averaging: Share = 0.3
    latent_like_descriptions: bool = False
    critic_hidden: Count = 512
    critic_steps: Count = 1
    penalty_weight: Weight = 10.0
    guide_weight: Weight = 0.01
    guide_epochs: Count = 10

    def _latent(self, description_width: int) -> int:
        return description_width if self.latent_like_descriptions else self.latent

    def _schedule(self, steps: int, rows: int) -> Schedule:
        guide_steps = self.guide_epochs * math.ceil(rows / self.batch_size)
        return replace(super()._schedule(steps, rows), pretraining_steps=guide_steps)

    def _shape(self, problem: Problem) -> WganShape:
        return WganShape(
            self.hidden,
            self.critic_hidden,
            self._latent(problem.description_width),
            self.dropout,
            self.critic_steps,
            self.penalty_weight,
            self.guide_weight,
        )
