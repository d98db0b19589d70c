"""ZSML: a conditional GAN with an auxiliary classifier, meta-learned on disjoint classes."""

import zlib
from collections.abc import Collection
from dataclasses import dataclass, replace
from itertools import islice
from typing import Literal

import numpy as np
import torch
from torch import Tensor, nn

from zslearn.estimators.meta import InnerRate, MetaLearner
from zslearn.estimators.settings import Count, Fraction, Positive, Share, Weight, Whole
from zslearn.nn.batch import Batch, Descriptions
from zslearn.nn.blocks import Generator, Network, noise
from zslearn.nn.graphs import recordable
from zslearn.nn.losses import cross_entropy, judged_as
from zslearn.nn.objective import GenerativeObjective, Losses, Objective, Problem
from zslearn.nn.wgan import LEAK

_AUXILIARY_HIDDEN = 512
_BATCH_NORM_EPSILON = 0.8  # as in the authors' code


@dataclass(eq=False, repr=False, kw_only=True)
class ZSML(MetaLearner):
    """ZSML: a conditional GAN with an auxiliary classifier, meta-learned on disjoint classes.

    Parameters
    ----------
    depth : int
        The number of the generator's hidden layers. All but the first have batch normalisation.
    training_noise : float
        The standard deviation of its noise in training.
    sampling_noise : float
        The same after training.
    sampling_dropout : bool
        Keep dropout on after training too. The generator learns to ignore its noise, so that is what
        spreads a class's rows.
    discriminator_hidden : int
        The discriminator's hidden width.
    discriminator_depth : int
        The number of its hidden layers.
    discriminator_pace : float
        Its outer learning rate, as a multiple of `learning_rate`.
    auxiliary_rows : {"real", "generated"}
        What the auxiliary classifier learns from: real rows beside the discriminator, or generated
        ones beside the generator.
    auxiliary_depth : int
        The number of its hidden layers, each of 512 units.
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
    leak: Fraction = LEAK
    tasks_per_step: Count = 2
    generator_inner_rate: InnerRate = 1e-4
    discriminator_inner_rate: InnerRate = 1e-4
    depth: Count = 1
    training_noise: Weight = 1.0
    sampling_noise: Weight = 1.0
    sampling_dropout: bool = False
    discriminator_hidden: Count = 512
    discriminator_depth: Count = 1
    discriminator_pace: Positive = 1.0
    auxiliary_rows: Literal["real", "generated"] = "real"
    auxiliary_depth: Whole = 0
    classifier_weight: Weight = 0.3

    def _objective(self, problem: Problem) -> Objective:
        return AuxiliaryGan(problem, self)


class NormalisedGenerator(Generator):
    """After training, the seen classes at zero noise stand in for the batch."""

    seen_descriptions: Tensor

    def __init__(self, problem: Problem, settings: ZSML) -> None:
        hidden = settings.hidden
        widths = (settings.latent, *[hidden] * settings.depth, problem.width)
        super().__init__(replace(settings._generator_shape(problem), widths=widths))
        self.sampling_dropout = settings.sampling_dropout
        self.gains = nn.ParameterList(torch.ones(hidden) for _ in range(settings.depth - 1))
        self.shifts = nn.ParameterList(torch.zeros(hidden) for _ in range(settings.depth - 1))
        self.register_buffer("seen_descriptions", problem.describe(problem.seen), persistent=False)

    def activate(self, hidden: Tensor) -> Tensor:
        hidden = super().activate(hidden)
        if self.training or not self.sampling_dropout:
            return hidden
        # Seeded by the values, so that the same codes give the same rows.
        rng = np.random.default_rng(zlib.crc32(hidden.numpy().tobytes()))
        kept = torch.from_numpy(rng.random(hidden.shape, np.float32) >= self.dropout)
        return hidden * kept / (1 - self.dropout)

    def forward(self, x: Tensor, a: Descriptions | None = None) -> Tensor:
        hidden, batch = self.first_layer(x, a), slice(None)
        if self.gains and not self.training:
            seen = Descriptions.of(self.seen_descriptions, torch.arange(len(self.seen_descriptions)))
            hidden = torch.cat([hidden, self.first_layer(x.new_zeros(len(seen), self.latent), seen)])
            batch = slice(len(x), None)
        for gain, shift, layer in zip(
            self.gains, self.shifts, islice(self.layers, 1, None), strict=False
        ):
            hidden = layer(self.activate(hidden))
            variance, mean = torch.var_mean(hidden[batch], dim=0, correction=0)
            hidden = (hidden - mean) * (variance + _BATCH_NORM_EPSILON).rsqrt() * gain + shift
        return self.rectified(self.layers[-1](self.activate(hidden[: len(x)])))


@recordable
class AuxiliaryGan(GenerativeObjective):
    transient = ("discriminator", "classifier")

    def __init__(self, problem: Problem, settings: ZSML) -> None:
        super().__init__()
        width, dropout = problem.width, settings.dropout
        judging = [settings.discriminator_hidden] * settings.discriminator_depth
        classifying = [_AUXILIARY_HIDDEN] * settings.auxiliary_depth
        self.generator = NormalisedGenerator(problem, settings)
        self.discriminator = Network([width, *judging, 1], problem.description_width, dropout, LEAK)
        self.classifier = Network([width, *classifying, problem.seen_count], 0, dropout, LEAK)
        self.players = {"generator": ("generator",), "discriminator": ("discriminator",)}
        self.players["discriminator" if settings.auxiliary_rows == "real" else "generator"] += (
            "classifier",
        )
        self.settings, self.paces = settings, {"discriminator": settings.discriminator_pace}

    def forward(self, batch: Batch, players: Collection[str]) -> Losses:
        x, a, settings = batch.x, batch.a, self.settings
        fake = self.generator(settings.training_noise * noise(len(x), self.generator.latent, x), a)
        real_scores, fake_scores = self.discriminator(torch.cat([x, fake]), a.repeat(2)).chunk(2)
        generator = {
            "adversarial": judged_as(True, fake_scores, "least-squares"),
            "classification": settings.classifier_weight
            * cross_entropy(self.classifier(fake), batch.y),
        }
        discriminator = {
            "real": judged_as(True, real_scores, "least-squares"),
            "fake": judged_as(False, fake_scores, "least-squares"),
        }
        if settings.auxiliary_rows == "real":
            discriminator["classification"] = cross_entropy(self.classifier(x), batch.y)
        return {"generator": generator, "discriminator": discriminator}

    def sample(self, z: Tensor, a: Descriptions) -> Tensor:
        return self.generator(self.settings.sampling_noise * z, a)
