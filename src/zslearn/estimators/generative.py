"""The base of every method that generates features: sampling, and a head built on the samples."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Literal, cast

import numpy as np
import torch

from zslearn.core.classes import ClassTable
from zslearn.core.features import row_chunks
from zslearn.core.limits import require_within
from zslearn.core.types import Array, Json
from zslearn.estimators.heads import ClassifierPlan, classifier_trainer, gaussian_head, trained_head
from zslearn.estimators.neural import NeuralClassifier
from zslearn.estimators.neural_state import NeuralState
from zslearn.estimators.settings import Count, Fraction, Positive, Share, Weight
from zslearn.model.head import Head, RowScaling
from zslearn.nn.adam import AdamSettings
from zslearn.nn.batch import Descriptions
from zslearn.nn.loop import Trainer
from zslearn.nn.losses import cross_entropy, squared_hinge
from zslearn.nn.objective import GenerativeObjective
from zslearn.nn.runtime import Runtime

_SHRINKAGES = (0.5, 0.2, 0.85, 0.05)
_MEAN_SAMPLES = 16
_PRIOR_ROWS = 8.0  # a generated mean weighs as much as this many real rows
_MLP_HIDDEN = 500
_MOST_GENERATED_VALUES = 1_000_000_000


@dataclass(eq=False, repr=False, kw_only=True)
class GenerativeClassifier(NeuralClassifier):
    """A subclass supplies `_objective`, whose networks have a `generator`.

    Parameters
    ----------
    hidden : int
        The generator's hidden width.
    latent : int
        The size of its noise.
    dropout : float
        The share of hidden units dropped in training.
    head : {"gaussian", "softmax", "svm", "mlp"}
        "gaussian" scores by generated class means under the real rows' shrunk covariance. The
        others are trained on generated rows.
    shrinkage : float or "auto"
        How far the Gaussian head's covariance moves toward a multiple of the identity.
    real_means : bool
        In the Gaussian head, move a seen class toward the mean of its n real rows, by n / (n + 8).
    samples : int
        The rows generated for each class to train a head; at most 1e9 values in all.
    classifier_epochs : int
        A trained head's passes over those rows.
    classifier_batch_size : int
        The rows in one of its steps.
    classifier_rate : float
        Its learning rate.
    classifier_decay : float
        Its L2 penalty.
    """

    weight_decay: Weight = 1e-4
    hidden: Count = 512
    latent: Count = 64
    dropout: Fraction = 0.3
    head: Literal["gaussian", "softmax", "svm", "mlp"] = "gaussian"
    shrinkage: Share | Literal["auto"] = "auto"
    real_means: bool = True
    samples: Count = 100
    classifier_epochs: Count = 10
    classifier_batch_size: Count = 256
    classifier_rate: Positive = 1e-3
    classifier_decay: Weight = 1e-4

    def _head_options(self) -> Iterable[Json]:
        searches = self.head == "gaussian" and self.shrinkage == "auto"
        return [{"shrinkage": value} for value in _SHRINKAGES] if searches else ()

    def _sample(
        self, state: NeuralState, table: ClassTable, y: Array, rng: np.random.Generator
    ) -> Array:
        return state.scalers.features.invert(self._replay(state, table, y, rng))

    def _replay(
        self, state: NeuralState, table: ClassTable, y: Array, rng: np.random.Generator
    ) -> Array:
        generate, width = self._sampler(state, table)
        rows = np.empty((len(y), width), dtype=np.float32)
        for chunk in row_chunks(len(y), max(width, self.hidden)):
            z = rng.standard_normal((len(y[chunk]), self._latent(table.width)), dtype=np.float32)
            rows[chunk] = generate(z, y[chunk])
        return rows

    def _latent(self, description_width: int) -> int:
        return self.latent

    def _sampler(
        self, state: NeuralState, table: ClassTable
    ) -> tuple[Callable[[Array, Array], Array], int]:
        """A function from latent codes and class numbers to scaled rows, and their width."""
        objective, problem = self._restore(state, table)

        def generate(z: Array, y: Array) -> Array:
            a = Descriptions.of(problem.descriptions, torch.tensor(y))
            return cast(GenerativeObjective, objective).sample(torch.from_numpy(z), a).numpy()

        return generate, problem.width

    def _network_head(self, state: NeuralState, table: ClassTable) -> Head:
        features = state.scalers.features
        if self.head != "gaussian":
            head = features.before(trained_head(self._classifier_trainer(state, table)))
            return (
                replace(head, scaling=RowScaling(unit=True))
                if self._only_head_takes_unit_rows
                else head
            )
        statistics, means = state.statistics.placed(len(table)), self._means(state, table)
        if self.real_means:
            own_share = statistics.counts / (statistics.counts + _PRIOR_ROWS)
            means += own_share[:, None].astype(np.float32) * (
                statistics.means.astype(np.float32) - means
            )
        tuned = state.chosen.get("shrinkage", _SHRINKAGES[0])
        shrinkage = tuned if self.shrinkage == "auto" else self.shrinkage
        centre = state.statistics.means[state.statistics.counts > 0].mean(axis=0)
        return features.before(gaussian_head(means, centre, statistics.scatter, shrinkage))

    def _means(self, state: NeuralState, table: ClassTable) -> Array:
        """Generated class means. Mirrored codes, the same for every class, cancel most noise."""
        generate, width = self._sampler(state, table)
        rng = np.random.default_rng(state.seed)
        half = rng.standard_normal((_MEAN_SAMPLES // 2, self._latent(table.width)), dtype=np.float32)
        codes, means = np.concatenate([half, -half]), np.empty((len(table), width), dtype=np.float32)
        for chunk in row_chunks(len(table), _MEAN_SAMPLES * max(width, self.hidden)):
            classes = np.arange(len(table))[chunk]
            rows = generate(np.tile(codes, (len(classes), 1)), np.repeat(classes, _MEAN_SAMPLES))
            means[chunk] = rows.reshape(len(classes), _MEAN_SAMPLES, width).mean(axis=1)
        return means

    @property
    def _only_head_takes_unit_rows(self) -> bool:
        """The "mlp" head takes rows at unit length, where no other scaling stands in the way."""
        return (self.head, self.scaling) == ("mlp", "none")

    def _classifier_epochs(self, task_number: int) -> int:
        return self.classifier_epochs

    def _classifier_trainer(self, state: NeuralState, table: ClassTable) -> Trainer:
        features = state.scalers.features
        require_within(
            len(table) * self.samples * len(features.shift),
            _MOST_GENERATED_VALUES,
            "generated values (classes x samples x width)",
            "Lower the setting samples, or use head='gaussian'.",
        )
        seed, y = state.seed, np.repeat(np.arange(len(table)), self.samples)
        X = self._replay(state, table, y, np.random.default_rng(seed))
        plan = ClassifierPlan(
            hidden=(_MLP_HIDDEN,) if self.head == "mlp" else (),
            loss=squared_hinge if self.head == "svm" else cross_entropy,
            epochs=self._classifier_epochs(state.task),
            batch_size=self.classifier_batch_size,
            adam=AdamSettings(self.classifier_rate, weight_decay=self.classifier_decay),
        )
        if self._only_head_takes_unit_rows or (self.scaling == "unit" and features.rows.unit):
            X = RowScaling(unit=True)(X)
        return classifier_trainer(X, y, len(table), plan, Runtime.of(self.device, self.tuned), seed)
