"""The settings of methods that are built on a Wasserstein GAN."""

import math
from dataclasses import dataclass, replace

from zslearn.estimators.generative import GenerativeClassifier
from zslearn.estimators.settings import Count, Fraction, Positive, Share, Weight
from zslearn.nn.loop import Schedule
from zslearn.nn.objective import Problem
from zslearn.nn.wgan import LEAK, WganShape


@dataclass(eq=False, repr=False, kw_only=True)
class WassersteinClassifier(GenerativeClassifier):
    """Adds settings, and no behaviour.

    Parameters
    ----------
    latent_like_descriptions : bool
        Make the noise as wide as the descriptions.
    critic_hidden : int
        The critic's hidden width.
    critic_steps : int
        Its updates for each one of the generator.
    critic_pace : float
        Its learning rate, as a multiple of `learning_rate`.
    penalty_weight : float
        The weight of its gradient penalty.
    """

    patience: Count = 4
    momentum: Fraction = 0.0
    averaging: Share = 0.3
    leak: Fraction = LEAK
    latent_like_descriptions: bool = False
    critic_hidden: Count = 512
    critic_steps: Count = 1
    critic_pace: Positive = 1.0
    penalty_weight: Weight = 10.0


@dataclass(eq=False, repr=False, kw_only=True)
class GuidedClassifier(WassersteinClassifier):
    """A Wasserstein GAN whose generator also answers to a frozen guide.

    Parameters
    ----------
    guide_weight : float
        The weight of the guide's error on generated rows.
    guide_epochs : int
        The passes over the real rows that train the guide first.
    """

    guide_weight: Weight = 0.01
    guide_epochs: Count = 10

    def _schedule(self, steps: int, rows: int) -> Schedule:
        guide_steps = self.guide_epochs * math.ceil(rows / self.batch_size)
        return replace(super()._schedule(steps, rows), pretraining_steps=guide_steps)


def wgan_shape(of: WassersteinClassifier, problem: Problem) -> WganShape:
    latent = problem.description_width if of.latent_like_descriptions else of.latent
    generator = replace(of._generator_shape(problem), widths=(latent, of.hidden, problem.width))
    return WganShape(generator, of.critic_hidden, of.critic_steps, of.critic_pace, of.penalty_weight)
