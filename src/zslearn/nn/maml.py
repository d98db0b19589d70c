"""The model-agnostic meta-learning update (Finn et al. 2017), for any number of players."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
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

    `rates` holds each player's inner rate. At 0, or without one, a player is not adapted but follows
    the same query rows, which makes it the control for meta-learning.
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
        adapting = [player for player in players if self.rates.get(player)]
        rates = {name: self.rates[player] for player in adapting for name in game.owned[player]}
        rounded = dict if self.second_order else game.rounded
        adapted = game.weights
        for _ in range(self.inner_steps if adapting else 0):
            used = rounded(adapted)
            support_losses = game.losses(used, support, players)
            inner = game.gradients({p: support_losses[p] for p in adapting}, used, self.second_order)
            adapted = game.adapted(adapted, inner, rates, self.second_order)

        used = rounded(adapted)
        losses = game.losses(used, query, players)
        # To first order, the adapted weights move one for one with the initial ones.
        outer = game.gradients(losses, game.weights if self.second_order else used)
        if self.unadapted_weight:
            unadapted, _ = game.descend(query, players)
            outer = {
                n: precise(g).add(unadapted[n], alpha=self.unadapted_weight) for n, g in outer.items()
            }
        return outer, losses


def _towards(start: Tensor, end: Tensor, share: float) -> Tensor:
    return precise(start).lerp(precise(end), share)
