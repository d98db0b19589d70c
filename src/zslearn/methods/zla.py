"""ZLA: cosine prototypes trained on real and generated rows, with the class prior in the loss."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from zslearn.core.classes import ClassTable
from zslearn.core.types import Array
from zslearn.estimators.heads import labelled_rows
from zslearn.estimators.neural import load_weights
from zslearn.estimators.neural_state import NeuralState
from zslearn.estimators.settings import Count, Positive, Share, Whole
from zslearn.estimators.wasserstein import WassersteinClassifier, wgan_shape
from zslearn.fitting.class_statistics import padded
from zslearn.fitting.task import Task
from zslearn.fitting.validation import Scorer
from zslearn.model.head import Head
from zslearn.nn.adam import AdamSettings
from zslearn.nn.batch import Batch
from zslearn.nn.blocks import Network
from zslearn.nn.graphs import recordable
from zslearn.nn.loop import Schedule, Trainer
from zslearn.nn.losses import cross_entropy, precise
from zslearn.nn.objective import Losses, Objective, Problem
from zslearn.nn.runtime import Runtime
from zslearn.nn.updates import Batches, PlainUpdate
from zslearn.nn.wgan import LEAK, Wgan


@dataclass(eq=False, repr=False, kw_only=True)
class ZLA(WassersteinClassifier):
    """ZLA: cosine prototypes trained on real and generated rows, with the class prior in the loss.

    A Wasserstein GAN supplies `samples` rows of each unseen class. Seen classes use their real rows.

    Parameters
    ----------
    head : {"prototypes", "gaussian", "softmax", "svm", "mlp"}
        "prototypes" is the method. The others leave only its generator, as an ablation.
    prior_ratio : float
        The prior odds of a seen class against an unseen one, whose logarithm joins the logits in
        training. More favours the unseen classes afterwards.
    temperature : float
        What divides the cosines.
    prototype_hidden : int
        The hidden width of the network from descriptions to prototypes.
    prototype_steps : int
        Its training steps, with `classifier_batch_size`, `classifier_rate` and `classifier_decay`.

    References
    ----------
    Chen, Shen, Zhang and Torr, "Zero-Shot Logit Adjustment", IJCAI 2022.

    Examples
    --------
    >>> model = ZLA(["cat", "dog", "horse"], random_state=0)
    >>> model.fit(texts, labels).predict(["it neighs"])  # doctest: +SKIP
    """

    name = "zla"

    head: Literal["prototypes", "gaussian", "softmax", "svm", "mlp"] = "prototypes"  # type: ignore[assignment]
    earliest_stop: Share = 0.5
    continuation: Share = 0.5
    samples: Count = 10
    epoch_rows: Whole = 40
    prior_ratio: Positive = 30.0
    temperature: Positive = 0.04
    prototype_hidden: Count = 512
    prototype_steps: Count = 200

    def _objective(self, problem: Problem) -> Objective:
        return Wgan(problem, wgan_shape(self, problem))

    def _train(
        self,
        earlier: NeuralState | None,
        task: Task,
        scorer: Scorer[NeuralState] | None,
        trial: NeuralState | None,
    ) -> NeuralState:
        state = super()._train(earlier, task, scorer, trial)
        if self.head != "prototypes":
            return state
        X, y, weights = self._prototype_rows(earlier, state, task)
        runtime, problem = Runtime.of(self.device, self.tuned), state.problem(task.table)
        with runtime.seeded(task.rng("prototypes")):
            prototypes = AdjustedPrototypes(problem, self)
        prior = log_prior(np.bincount(y, weights), task.seen, self.prior_ratio)
        prototypes.log_prior.copy_(torch.from_numpy(prior))
        adam = AdamSettings(self.classifier_rate, 0.5, self.classifier_decay)
        Trainer(
            prototypes,
            labelled_rows(X, y, len(task.table)),
            PlainUpdate(Batches(np.arange(len(y)), self.classifier_batch_size, weights)),
            Schedule(self.prototype_steps, adam, averaging=self.averaging),
            runtime,
            state.seed,
        ).train(f"{self.name}, prototypes")
        return replace(state, weights=state.weights | state.with_weights(prototypes).weights)

    def _prototype_rows(
        self, earlier: NeuralState | None, state: NeuralState, task: Task
    ) -> tuple[Array, Array, Array]:
        """Real and recalled rows, generated ones of all other classes, and each row's weight."""
        X, y = state.scalers.features(task.X), task.y
        if earlier and (recalled := self._recall(earlier, task)):
            X, y = np.concatenate([X, recalled[0]]), np.append(y, recalled[1])
        others = np.repeat(np.setdiff1d(np.arange(len(task.table)), y), self.samples)
        generated = self._replay(state, task.table, others, task.rng("unseen rows"))
        X, y = np.concatenate([X, generated]), np.append(y, others)
        real = task.counts[task.seen].mean() if self.balanced else task.counts
        rows = np.where(task.seen, np.maximum(real, self.epoch_rows), self.samples)
        own = 1.0 if task.weights is None else padded(task.weights, len(y), 1)
        return X, y, own * (rows / np.bincount(y))[y]

    def _trained_head(self, state: NeuralState, table: ClassTable) -> Head:
        if self.head != "prototypes":
            return super()._trained_head(state, table)
        problem = state.problem(table)
        with torch.device("meta"):
            network = AdjustedPrototypes(problem, self)
        load_weights(network, state.weights, copy=False)
        # A row's own length changes no answer, so the typical one stands in for it.
        weight = network.prototypes().detach().numpy().T / problem.row_length
        return state.scalers.features.before(Head.linear(weight))


def log_prior(rows: Array, seen: Array, ratio: float) -> Array:
    """Each class's share of the rows on its own side, times that side's odds."""
    side_rows = np.where(seen, rows[seen].sum(), rows[~seen].sum())
    return np.asarray(np.log(rows / side_rows * np.where(seen, ratio, 1)))


@recordable
class AdjustedPrototypes(Objective):
    descriptions: Tensor
    log_prior: Tensor

    def __init__(self, problem: Problem, settings: ZLA) -> None:
        super().__init__()
        widths = [problem.description_width, settings.prototype_hidden, problem.width]
        self.prototype_network, self.temperature = Network(widths, leak=LEAK), settings.temperature
        self.players = {"classifier": ("prototype_network",)}
        self.register_buffer("descriptions", problem.descriptions, persistent=False)
        self.register_buffer("log_prior", torch.zeros(len(problem.descriptions)), persistent=False)

    def prototypes(self) -> Tensor:
        return F.normalize(self.prototype_network(self.descriptions)) / self.temperature

    def forward(self, batch: Batch, players: Collection[str]) -> Losses:
        logits = precise(F.normalize(batch.x) @ self.prototypes().T) + self.log_prior
        return {"classifier": {"error": cross_entropy(logits, batch.y)}}
