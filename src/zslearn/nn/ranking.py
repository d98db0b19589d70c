"""A bilinear score x'Wa, trained to rank the true class first."""

from collections.abc import Callable, Collection

import torch
from torch import Tensor, nn

from zslearn.nn.batch import Batch
from zslearn.nn.graphs import recordable
from zslearn.nn.losses import ranking_violations
from zslearn.nn.objective import CompatibilityObjective, Losses, Problem


@recordable
class BilinearRanking(CompatibilityObjective):
    """`row_loss` turns each row's violations of the margin into that row's loss."""

    def __init__(self, problem: Problem, margin: float, row_loss: Callable[[Tensor], Tensor]) -> None:
        super().__init__(problem)
        self.weight = nn.Parameter(torch.zeros(problem.description_width, problem.width))
        self.players = {"model": ("weight",)}
        self.margin, self.row_loss = margin, row_loss
        # Adam moves every entry at the same pace; this keeps scores' pace the same at any size.
        self.gain = 1 / (problem.row_length * float(problem.descriptions.norm(dim=1).mean()) or 1)

    def prototypes(self, descriptions: Tensor) -> Tensor:
        return (self.gain * descriptions) @ self.weight

    def forward(self, batch: Batch, players: Collection[str]) -> Losses:
        scores = batch.x @ self.prototypes(self.seen_descriptions).T
        return {
            "model": {"ranking": self.row_loss(ranking_violations(scores, batch.y, self.margin)).mean()}
        }
