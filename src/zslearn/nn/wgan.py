"""A conditional Wasserstein GAN, alone or with a pretrained, frozen guide for its generator."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import ClassVar

import torch
from torch import Tensor, nn

from zslearn.nn.batch import Batch
from zslearn.nn.blocks import Generator, GeneratorShape, Network
from zslearn.nn.graphs import recordable
from zslearn.nn.losses import gradient_penalty, judged_as
from zslearn.nn.objective import GenerativeObjective, Losses, Problem, Terms

LEAK = 0.2


@dataclass(frozen=True)
class WganShape:
    generator: GeneratorShape
    critic_hidden: int
    critic_steps: int
    critic_pace: float
    penalty_weight: float


@recordable
class Wgan(GenerativeObjective):
    transient: ClassVar[tuple[str, ...]] = ("critic",)

    def __init__(self, problem: Problem, shape: WganShape) -> None:
        super().__init__()
        width, described = problem.width, problem.description_width
        self.generator = Generator(shape.generator)
        self.critic = Network([width, shape.critic_hidden, 1], described, leak=LEAK)
        self.players = {"generator": ("generator",), "critic": ("critic",)}
        self.shape, self.paces = shape, {"critic": shape.critic_pace}

    @property
    def rounds(self) -> list[tuple[str, ...]]:
        return [*[("critic",)] * self.shape.critic_steps, ("generator",)]

    def forward(self, batch: Batch, players: Collection[str]) -> Losses:
        fake = self.generator.from_prior(batch.a)
        if "critic" in players:
            return {"critic": self.critic_terms(fake, batch)}
        return {"generator": self.generator_terms(fake, batch)}

    def critic_terms(self, fake: Tensor, batch: Batch) -> Terms:
        real_scores, fake_scores = self.critic(torch.cat([batch.x, fake]), batch.a.repeat(2)).chunk(2)
        penalty = gradient_penalty(lambda rows: self.critic(rows, batch.a), batch.x, fake)
        return {
            "real": judged_as(True, real_scores, "wasserstein"),
            "fake": judged_as(False, fake_scores, "wasserstein"),
            "penalty": self.shape.penalty_weight * penalty,
        }

    def generator_terms(self, fake: Tensor, batch: Batch) -> Terms:
        return {"adversarial": judged_as(True, self.critic(fake, batch.a), "wasserstein")}


class GuidedWgan(Wgan):
    """A subclass says what the linear `guide` predicts from a row, through `guide_error`."""

    pretrained = ("guide",)
    transient = ("critic", "guide")

    def __init__(self, problem: Problem, shape: WganShape, outputs: int, guide_weight: float) -> None:
        super().__init__(problem, shape)
        self.guide, self.guide_weight = nn.Linear(problem.width, outputs), guide_weight
        self.players["guide"] = ("guide",)

    def guide_error(self, x: Tensor, batch: Batch) -> Tensor:
        raise NotImplementedError

    def forward(self, batch: Batch, players: Collection[str]) -> Losses:
        if "guide" in players:
            return {"guide": {"error": self.guide_error(batch.x, batch)}}
        return super().forward(batch, players)

    def generator_terms(self, fake: Tensor, batch: Batch) -> Terms:
        guide = self.guide_weight * self.guide_error(fake, batch)
        return super().generator_terms(fake, batch) | {"guide": guide}
