"""What a neural method is: networks, and named loss terms for each player."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import ClassVar, TypeAlias

import torch
from torch import Tensor, nn

from zslearn.core.types import Array
from zslearn.nn.batch import Batch, Descriptions
from zslearn.nn.blocks import Generator

Terms: TypeAlias = dict[str, Tensor]
Losses: TypeAlias = dict[str, Terms]


@dataclass(frozen=True, eq=False)
class Problem:
    """What an objective is built for.

    `descriptions` covers every class, `latest_task` is the last task in which each had rows
    (-1 if it is unseen), and `task` is the number of the current task. `row_length` is the root
    mean square length of the scaled rows.
    """

    width: int
    non_negative: bool
    row_length: float
    descriptions: Tensor
    latest_task: Array
    task: int

    @property
    def description_width(self) -> int:
        return self.descriptions.shape[1]

    @property
    def seen(self) -> Array:
        return self.latest_task >= 0

    @property
    def seen_count(self) -> int:
        return int(self.seen.sum())

    def describe(self, classes: Array) -> Tensor:
        """The descriptions where this mask is true."""
        return self.descriptions[torch.from_numpy(classes)]


class Objective(nn.Module):
    """An objective never calls `backward` or an optimiser: `nn.loop` does.

    `players` gives the submodules that each player's loss trains. A step is one update for each
    of `rounds`, by the players listed there; the `pretrained` players are trained before the first
    step. The `transient` submodules serve one task and are not kept. `paces` multiplies the learning
    rate of the players that it names.
    """

    players: dict[str, tuple[str, ...]]
    paces: Mapping[str, float] = {}
    pretrained: ClassVar[tuple[str, ...]] = ()
    transient: ClassVar[tuple[str, ...]] = ()

    @property
    def rounds(self) -> list[tuple[str, ...]]:
        return [tuple(player for player in self.players if player not in self.pretrained)]

    def forward(self, batch: Batch, players: Collection[str]) -> Losses:
        """The weighted loss terms of at least these players. Each minimises the sum of its own."""
        raise NotImplementedError

    def start_task(self) -> None:
        """Called once the weights of earlier tasks are loaded."""

    def lasting_weights(self) -> dict[str, Tensor]:
        weights = self.state_dict()
        return {name: w for name, w in weights.items() if name.split(".")[0] not in self.transient}


class GenerativeObjective(Objective):
    generator: Generator

    def sample(self, z: Tensor, a: Descriptions) -> Tensor:
        """Features for these latent codes and descriptions."""
        return self.generator(z, a)


class CompatibilityObjective(Objective):
    seen_descriptions: Tensor

    def __init__(self, problem: Problem) -> None:
        super().__init__()
        self.register_buffer("seen_descriptions", problem.describe(problem.seen), persistent=False)

    def prototypes(self, descriptions: Tensor) -> Tensor:
        """One vector a class, whose product with a row is that class's score."""
        raise NotImplementedError
