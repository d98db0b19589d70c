"""Updates that follow the gradient of a batch: plain, or kept from harming a memory (A-GEM)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from zslearn.core.types import Array
from zslearn.nn.buffers import Weights
from zslearn.nn.game import Game
from zslearn.nn.losses import precise
from zslearn.nn.objective import Losses


class Batches:
    """Draws row numbers from `rows`: without repeats, or in proportion to `weights`."""

    def __init__(self, rows: Array, size: int, weights: Array | None = None) -> None:
        self.rows, self.size = rows, min(size, len(rows))
        self._cumulative = None if weights is None else weights.cumsum() / weights.sum()

    def draw(self, rng: np.random.Generator) -> Array:
        if self._cumulative is None:
            return self.rows[rng.choice(len(self.rows), self.size, replace=False)]
        # Evenly spaced positions give each class close to its exact share of every batch.
        positions = (np.arange(self.size) + rng.random(self.size)) / self.size
        return self.rows[np.searchsorted(self._cumulative[:-1], positions)]


@dataclass(frozen=True)
class PlainUpdate:
    batches: Batches

    def draw(self, rng: np.random.Generator) -> Sequence[Array]:
        return [self.batches.draw(rng)]

    def __call__(
        self, game: Game, players: tuple[str, ...], batches: Sequence[Tensor]
    ) -> tuple[Weights, Losses]:
        return game.descend(batches[0], players)


@dataclass(frozen=True)
class ProjectedUpdate:
    """A gradient g that opposes the memory's gradient r becomes g - (g.r / r.r) r."""

    batches: Batches
    memory: Batches

    def draw(self, rng: np.random.Generator) -> Sequence[Array]:
        return [self.batches.draw(rng), self.memory.draw(rng)]

    def __call__(
        self, game: Game, players: tuple[str, ...], batches: Sequence[Tensor]
    ) -> tuple[Weights, Losses]:
        (gradient, losses), (reference, _) = (game.descend(rows, players) for rows in batches)
        return without_conflict(gradient, reference), losses


def without_conflict(gradient: Weights, reference: Weights) -> Weights:
    gradient, reference = ({n: precise(g) for n, g in each.items()} for each in (gradient, reference))
    agreement = _dot(gradient, reference)
    share = torch.where(agreement < 0, -agreement / _dot(reference, reference), 0)
    return {name: torch.addcmul(g, reference[name], share) for name, g in gradient.items()}


def _dot(first: Weights, second: Weights) -> Tensor:
    return torch.stack([torch.dot(first[name].ravel(), second[name].ravel()) for name in first]).sum()
