"""Updates that follow the gradient of a batch: plain, or kept from harming a memory (A-GEM)."""

from dataclasses import dataclass

import numpy as np
import torch

from zslearn.core.types import Array
from zslearn.nn.game import Game, Weights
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

    def __call__(
        self, game: Game, players: tuple[str, ...], rng: np.random.Generator
    ) -> tuple[Weights, Losses]:
        return game.descend(self.batches.draw(rng), players)


@dataclass(frozen=True)
class ProjectedUpdate:
    """A gradient g that opposes the memory's gradient r becomes g - (g.r / r.r) r."""

    batches: Batches
    memory: Batches

    def __call__(
        self, game: Game, players: tuple[str, ...], rng: np.random.Generator
    ) -> tuple[Weights, Losses]:
        gradient, losses = game.descend(self.batches.draw(rng), players)
        reference, _ = game.descend(self.memory.draw(rng), players)
        return without_conflict(gradient, reference), losses


def without_conflict(gradient: Weights, reference: Weights) -> Weights:
    agreement = _dot(gradient, reference)
    if not agreement < 0:
        return gradient
    share = agreement / _dot(reference, reference)
    return {name: torch.add(g, reference[name], alpha=-share) for name, g in gradient.items()}


def _dot(first: Weights, second: Weights) -> float:
    return float(sum(torch.dot(first[name].ravel(), second[name].ravel()) for name in first))
