"""ZSML: a conditional GAN with an auxiliary classifier, meta-learned on disjoint classes."""

from collections.abc import Collection
from dataclasses import dataclass

import torch

from zslearn.estimators.meta import MetaLearner
from zslearn.estimators.settings import Count, Fraction, Share, Weight
from zslearn.nn.batch import Batch
from zslearn.nn.blocks import Generator, Network
from zslearn.nn.graphs import recordable
from zslearn.nn.losses import cross_entropy, judged_as
from zslearn.nn.objective import GenerativeObjective, Losses, Objective, Problem
from zslearn.nn.wgan import LEAK


@dataclass(eq=False, repr=False, kw_only=True)
class ZSML(MetaLearner):
    """ZSML: a conditional GAN with an auxiliary classifier, meta-learned on disjoint classes.

    Parameters
    ----------
    discriminator_hidden : int
        The discriminator's hidden width.
    classifier_weight : float
        The weight of the auxiliary classifier's loss on generated rows.

    References
    ----------
    Verma, Brahma and Rai, "Meta-Learning for Generalized Zero-Shot Learning", AAAI 2020.

    Examples
    --------
    >>> model = ZSML(["cat", "dog", "horse"], random_state=0)
    >>> model.fit(texts, labels).predict(["it neighs"])  # doctest: +SKIP
    """

    name = "zsml"

    patience: Count = 4
    momentum: Fraction = 0.0
    averaging: Share = 0.3
    tasks_per_step: Count = 2
    generator_inner_rate: Weight = 1e-4
    discriminator_inner_rate: Weight = 1e-4
    discriminator_hidden: Count = 512
    classifier_weight: Weight = 0.3

    def _objective(self, problem: Problem) -> Objective:
        return AuxiliaryGan(problem, self)


@recordable
class AuxiliaryGan(GenerativeObjective):
    """The classifier learns from real rows, as part of the discriminator's player."""

    transient = ("discriminator", "classifier")

    def __init__(self, problem: Problem, settings: ZSML) -> None:
        super().__init__()
        width, described, dropout = problem.width, problem.description_width, settings.dropout
        self.generator = Generator(
            width, described, settings.hidden, settings.latent, problem.non_negative, dropout, LEAK
        )
        self.discriminator = Network(
            [width, settings.discriminator_hidden, 1], described, dropout, LEAK
        )
        self.classifier = Network([width, problem.seen_count])
        self.players = {"generator": ("generator",), "discriminator": self.transient}
        self.classifier_weight = settings.classifier_weight

    def forward(self, batch: Batch, players: Collection[str]) -> Losses:
        rows = torch.cat([batch.x, self.generator.from_prior(batch.a)])
        real_scores, fake_scores = self.discriminator(rows, batch.a.repeat(2)).chunk(2)
        real_logits, fake_logits = self.classifier(rows).chunk(2)
        generator = {
            "adversarial": judged_as(True, fake_scores, "least-squares"),
            "classification": self.classifier_weight * cross_entropy(fake_logits, batch.y),
        }
        discriminator = {
            "real": judged_as(True, real_scores, "least-squares"),
            "fake": judged_as(False, fake_scores, "least-squares"),
            "classification": cross_entropy(real_logits, batch.y),
        }
        return {"generator": generator, "discriminator": discriminator}
