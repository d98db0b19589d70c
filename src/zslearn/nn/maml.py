"""The model-agnostic meta-learning update (Finn et al. 2017), for any number of players."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from zslearn.core.types import Array
from zslearn.nn.buffers import Weights
from zslearn.nn.episodes import Episodes
from zslearn.nn.game import Game
from zslearn.nn.losses import precise
from zslearn.nn.objective import Losses


@dataclass(frozen=True)
class MetaUpdate:
    """Adapt to the support rows by SGD, then follow the gradient of the query rows' loss.

    `rates` holds the inner rate of each player that meta-learns. Any other player is not adapted,
    and follows its mean gradient on the support and query rows, so that it sees the same data.
    `unadapted_weight` adds the query loss at the weights from before adaptation.
    """

    episodes: Episodes
    tasks: int
    rates: dict[str, float]
    inner_steps: int = 1
    second_order: bool = False
    pooled: bool = True
    unadapted_weight: float = 0.0

    def draw(self, rng: np.random.Generator) -> Sequence[Array]:
        """Each episode's support rows, then its query rows."""
        support, query = self.episodes.draw(self.tasks, rng)
        if self.pooled:
            return support.ravel(), query.ravel()
        return [rows for episode in zip(support, query, strict=True) for rows in episode]

    def __call__(
        self, game: Game, players: tuple[str, ...], batches: Sequence[Tensor]
    ) -> tuple[Weights, Losses]:
        first, *others = zip(batches[::2], batches[1::2], strict=True)
        mean, losses = self.gradients(game, *first, players)
        for count, episode in enumerate(others, start=2):
            gradients, _ = self.gradients(game, *episode, players)
            mean = {name: _towards(mean[name], gradients[name], 1 / count) for name in mean}
        return mean, losses

    def gradients(
        self, game: Game, support: Tensor, query: Tensor, players: tuple[str, ...]
    ) -> tuple[Weights, Losses]:
        """The outer gradients of one episode, which apply to the weights from before adaptation."""
        rates = {n: self.rates[p] for p in players if p in self.rates for n in game.owned[p]}
        rounded = dict if self.second_order else game.rounded
        adapted, ordinary = game.weights, {}
        for step in range(self.inner_steps if rates else 1):
            used = rounded(adapted)
            inner = game.gradients(game.losses(used, support, players), used, self.second_order)
            if step == 0:
                ordinary = {name: g.detach() for name, g in inner.items() if name not in rates}
            with torch.set_grad_enabled(self.second_order):
                adapted = adapted | {
                    name: torch.add(adapted[name], inner[name], alpha=-rate).requires_grad_()
                    for name, rate in rates.items()
                }

        used = rounded(adapted)
        losses = game.losses(used, query, players)
        # To first order, the adapted weights move one for one with the initial ones.
        outer = game.gradients(losses, game.weights if self.second_order else used)
        if self.unadapted_weight and rates:
            unadapted, _ = game.descend(query, players)
            outer |= {
                n: precise(outer[n]).add(unadapted[n], alpha=self.unadapted_weight) for n in rates
            }
        return outer | {n: _towards(outer[n], g, 0.5) for n, g in ordinary.items()}, losses


def _towards(start: Tensor, end: Tensor, share: float) -> Tensor:
    return precise(start).lerp(precise(end), share)
