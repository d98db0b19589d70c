"""An objective's losses and gradients as functions of weights."""

from collections.abc import Collection, Sequence
from typing import Protocol

import numpy as np
import torch
from torch import Tensor
from torch.func import functional_call

from zslearn.core.types import Array
from zslearn.nn.batch import Rows
from zslearn.nn.buffers import Buffers, Weights
from zslearn.nn.objective import Losses, Objective


class Update(Protocol):
    def draw(self, rng: np.random.Generator) -> Sequence[Array]:
        """The row numbers of each batch that one update needs. Their sizes never change."""

    def __call__(
        self, game: "Game", players: tuple[str, ...], batches: Sequence[Tensor]
    ) -> tuple[Weights, Losses]:
        """The gradients that these players follow on the drawn rows, with the losses behind them."""


class Game:
    """Weights keep their precision. Each pass, and so its gradients, is in that of the rows."""

    def __init__(self, objective: Objective, rows: Rows, share_descriptions: bool = True) -> None:
        self.objective, self.rows, self.share_descriptions = objective, rows, share_descriptions
        parameters = dict(objective.named_parameters())
        self.owned = {
            player: [name for name in parameters if name.split(".")[0] in modules]
            for player, modules in objective.players.items()
        }
        self.weights: Weights = {n: parameters[n] for names in self.owned.values() for n in names}
        self._rounded = Buffers(rows.x.dtype, requires_grad=True)
        self._widened, self._adapted = Buffers(torch.float32), Weights()
        tensors = parameters | dict(objective.named_buffers())
        self._constants = {
            name: tensor.detach().to(rows.x.dtype)
            for name, tensor in tensors.items()
            if name not in self.weights and tensor.is_floating_point()
        }

    def rounded(self, weights: Weights) -> Weights:
        """Leaves in the rows' precision, for first-order gradients. The next call reuses them."""
        return self._rounded.holding(weights)

    def adapted(
        self, weights: Weights, gradients: Weights, rates: dict[str, float], differentiable: bool
    ) -> Weights:
        """After an SGD step. If it is only to be rounded, the next call reuses its memory."""
        if differentiable or self.rows.x.dtype != torch.bfloat16:
            with torch.set_grad_enabled(differentiable):
                return weights | {
                    name: torch.add(weights[name], gradients[name], alpha=-rate).requires_grad_()
                    for name, rate in rates.items()
                }
        with torch.no_grad():
            gradients = self._widened.holding(gradients)
            for name, rate in rates.items():
                kept = self._adapted.get(name)
                self._adapted[name] = torch.add(weights[name], gradients[name], alpha=-rate, out=kept)
        return weights | {name: self._adapted[name] for name in rates}

    def losses(self, weights: Weights, index: Tensor, players: Collection[str]) -> Losses:
        """The players' losses on the rows at `index`. Other players' weights are constants."""
        rounded = {
            name: (weights[name] if player in players else weights[name].detach()).to(self.rows.x.dtype)
            for player, names in self.owned.items()
            for name in names
        }
        batch = self.rows.batch(index, self.share_descriptions)
        losses = functional_call(
            self.objective, self._constants | rounded, (batch, players), tie_weights=False
        )
        return {player: losses[player] for player in players}

    def gradients(self, losses: Losses, weights: Weights, differentiable: bool = False) -> Weights:
        """The gradient of each player's loss with respect to that player's own weights."""
        gradients: Weights = {}
        for player, terms in losses.items():
            names = self.owned[player]
            found = torch.autograd.grad(
                torch.stack(list(terms.values())).sum(),
                [weights[name] for name in names],
                retain_graph=True,
                create_graph=differentiable,
            )
            gradients |= zip(names, found, strict=True)
        return gradients

    def descend(self, index: Tensor, players: Collection[str]) -> tuple[Weights, Losses]:
        weights = self.rounded(self.weights)
        losses = self.losses(weights, index, players)
        return self.gradients(losses, weights), losses
