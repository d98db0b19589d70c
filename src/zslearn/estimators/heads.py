"""Heads for generated features: Gaussian in closed form, or a trained classifier."""

import math
from collections.abc import Callable, Collection
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from zslearn.core.types import Array
from zslearn.fitting.covariance import Scatter
from zslearn.model.head import Head
from zslearn.nn.adam import AdamSettings
from zslearn.nn.batch import Batch, Rows
from zslearn.nn.blocks import Network
from zslearn.nn.graphs import recordable
from zslearn.nn.loop import Schedule, Trainer
from zslearn.nn.objective import Losses, Objective
from zslearn.nn.runtime import Runtime
from zslearn.nn.updates import Batches, PlainUpdate


def gaussian_head(means: Array, centre: Array, scatter: Scatter, shrinkage: float) -> Head:
    """Log-densities under one shared covariance, up to a factor and a term shared by all classes.

    Every mean is first moved to the same distance from `centre`: generated means fall short of
    real ones by an amount that says nothing of the class.
    """
    offsets = (means - centre).T
    weight = scatter.solve(offsets, shrinkage)
    weight = weight / np.sqrt(np.maximum(np.einsum("ij,ij->j", offsets, weight), 1e-12))
    return Head.linear(weight, -centre @ weight)


@dataclass(frozen=True)
class ClassifierPlan:
    hidden: tuple[int, ...]
    loss: Callable[[Tensor, Tensor], Tensor]
    epochs: int
    batch_size: int
    adam: AdamSettings


@recordable
class _Classifier(Objective):
    def __init__(self, width: int, classes: int, plan: ClassifierPlan) -> None:
        super().__init__()
        self.network, self.loss = Network([width, *plan.hidden, classes], dropout=0.2), plan.loss
        # A class's own rows are few against the rest, so a hinge starts best on the far side.
        nn.init.constant_(self.network.layers[-1].get_parameter("bias"), -1.0)
        self.players = {"classifier": ("network",)}

    def forward(self, batch: Batch, players: Collection[str]) -> Losses:
        return {"classifier": {"error": self.loss(self.network(batch.x), batch.y)}}


def classifier_trainer(
    X: Array, y: Array, classes: int, plan: ClassifierPlan, runtime: Runtime, seed: int
) -> Trainer:
    with runtime.seeded(np.random.default_rng(seed)):
        classifier = _Classifier(X.shape[1], classes, plan)
    return Trainer(
        classifier,
        Rows(torch.from_numpy(X), y, torch.empty(classes, 0), np.ones(classes, dtype=bool)),
        PlainUpdate(Batches(np.arange(len(y)), plan.batch_size)),
        Schedule(plan.epochs * math.ceil(len(y) / plan.batch_size), plan.adam),
        runtime,
        seed,
    )


def trained_head(trainer: Trainer) -> Head:
    trainer.train("classifier")
    values = [weight.detach().cpu().numpy() for weight in trainer.objective.parameters()]
    return Head(tuple((w.T, bias) for w, bias in zip(values[::2], values[1::2], strict=True)))
