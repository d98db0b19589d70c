"""A conditional VAE with a small memory of real rows, held close to its previous encoder."""

import copy
from collections.abc import Collection
from dataclasses import dataclass

import torch
from torch.nn import functional as F

from zslearn.estimators.settings import Count, Weight
from zslearn.estimators.variational import VariationalClassifier, vae_shape
from zslearn.fitting.memory import Memory
from zslearn.nn.batch import Batch
from zslearn.nn.blocks import draw
from zslearn.nn.graphs import recordable
from zslearn.nn.losses import precise
from zslearn.nn.objective import Losses, Objective, Problem
from zslearn.nn.vae import Cvae, VaeShape


@dataclass(eq=False, repr=False, kw_only=True)
class CZSLCV(VariationalClassifier):
    """A conditional VAE with a small memory of real rows, held close to its previous encoder.

    Its model file holds real training rows.

    Parameters
    ----------
    distillation_weight : float
        The weight of the encoder's drift from the previous task's.

    References
    ----------
    Gautam, Parameswaran, Mishra and Sundaram, "Generalized Continual Zero-Shot Learning", 2020.

    Examples
    --------
    >>> model = CZSLCV(["cat", "dog", "horse"], random_state=0)
    >>> model.fit(texts, labels).predict(["it neighs"])  # doctest: +SKIP
    """

    name = "czsl-cv"

    memory: Memory = "reservoir"
    memory_rows: Count = 10
    real_means: bool = False
    distillation_weight: Weight = 1.0

    def _objective(self, problem: Problem) -> Objective:
        if not problem.task:
            return Cvae(problem, vae_shape(self, problem))
        return DistilledCvae(problem, vae_shape(self, problem), self.distillation_weight)


@recordable
class DistilledCvae(Cvae):
    transient = ("teacher",)

    def __init__(self, problem: Problem, shape: VaeShape, weight: float) -> None:
        super().__init__(problem, shape)
        self.weight = weight

    def start_task(self) -> None:
        self.teacher = copy.deepcopy(self.encoder)
        self.teacher.dropout = 0

    def forward(self, batch: Batch, players: Collection[str]) -> Losses:
        posterior = self.encoder.posterior(batch.x, batch.a)
        terms = self.negative_elbo(batch.x, self.generator(draw(*posterior), batch.a), posterior)
        now, before = torch.cat(posterior, 1), torch.cat(self.teacher.posterior(batch.x, batch.a), 1)
        drift = F.l1_loss(precise(now), precise(before), reduction="sum") / len(now)
        return {"generator": terms | {"distillation": self.weight * self.elbo_weight * drift}}
