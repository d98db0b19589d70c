"""A conditional Wasserstein GAN whose generator also answers to a pretrained, frozen guide."""

from collections.abc import Collection
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from zslearn.nn.batch import Batch
from zslearn.nn.blocks import Generator, Network
from zslearn.nn.losses import gradient_penalty, judged_as
from zslearn.nn.objective import GenerativeObjective, Losses, Problem, Terms

LEAK = 0.2


@dataclass(frozen=True)
class WganShape:
    hidden: int
    critic_hidden: int
    latent: int
    dropout: float
    critic_steps: int
    penalty_weight: float
    guide_weight: float


class GuidedWgan(GenerativeObjective):
    """A subclass says what the linear `guide` predicts from a row, through `guide_error`."""

    pretrained = ("guide",)
    transient = ("critic", "guide")

    def __init__(self, problem: Problem, shape: WganShape, guide_outputs: int) -> None:
        super().__init__()
        width, described = problem.width, problem.description_width
        self.generator = Generator(
            width, described, shape.hidden, shape.latent, problem.non_negative, shape.dropout, LEAK
        )
        self.critic = Network([width, shape.critic_hidden, 1], described, leak=LEAK)
        self.guide = nn.Linear(width, guide_outputs)
        self.players = {name: (name,) for name in ("generator", "critic", "guide")}
        self.shape = shape

    @property
    def rounds(self) -> list[tuple[str, ...]]:
        return [*[("critic",)] * self.shape.critic_steps, ("generator",)]

    def guide_error(self, x: Tensor, batch: Batch) -> Tensor:
        raise NotImplementedError

    def forward(self, batch: Batch, players: Collection[str]) -> Losses:
        if "guide" in players:
            return {"guide": {"error": self.guide_error(batch.x, batch)}}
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
        return {
            "adversarial": judged_as(True, self.critic(fake, batch.a), "wasserstein"),
            "guide": self.shape.guide_weight * self.guide_error(fake, batch),
        }
