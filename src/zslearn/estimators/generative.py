"""The base of every method that generates features: sampling, and a head built on the samples."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal, cast

import numpy as np
import torch

from zslearn.core.classes import ClassTable
from zslearn.core.errors import warn
from zslearn.core.features import row_chunks
from zslearn.core.limits import require_within
from zslearn.core.types import Array, Json
from zslearn.estimators.heads import ClassifierPlan, gaussian_head, softmax_head, svm_head
from zslearn.estimators.neural import NeuralClassifier
from zslearn.estimators.neural_state import NeuralState
from zslearn.estimators.settings import Count, Fraction, Positive, Share, Weight
from zslearn.fitting.task import Task
from zslearn.model.head import Head, RowScaling
from zslearn.nn.adam import AdamSettings
from zslearn.nn.batch import Descriptions
from zslearn.nn.blocks import GeneratorShape
from zslearn.nn.losses import kl_from_prior
from zslearn.nn.objective import GenerativeObjective, Problem
from zslearn.nn.runtime import Runtime

_SHRINKAGES = (0.5, 0.2, 0.85, 0.05)
_MEAN_SAMPLES = 16
_MLP_HIDDEN = 500
_MOST_GENERATED_VALUES = 1_000_000_000
_DIAGNOSED_ROWS, _DIAGNOSED_CLASSES = 512, 32
_COLLAPSED_BELOW = {"kl": 0.1, "variance_ratio": 0.005}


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
    leak : float
        The slope of its ReLUs below zero.
    description_noise : float
        Blur its descriptions in training. For a linear generator that is ridge regression, with this
        penalty on descriptions of unit length.
    head : {"gaussian", "softmax", "svm", "mlp"}
        "gaussian" scores by generated class means under the real rows' shrunk covariance. The
        others are trained on generated rows; "svm" and "mlp" bring rows to unit length where
        `scaling` is "none". A trial run is stopped by the Gaussian head, which costs far less.
    shrinkage : float or "auto"
        How far the Gaussian head's covariance moves toward a multiple of the identity.
    real_means : bool
        In the Gaussian head, move a seen class toward the mean of its n real rows.
    prior_rows : float
        The real rows that a generated mean is worth there: the move is by n / (n + prior_rows).
    samples : int
        The rows generated for each class to train a head; at most 1e9 values in all.
    real_rows : bool
        Train the head on the real rows that `memory` stores, and generate only the other classes.
    svm_cost : float
        The weight of the "svm" head's errors against its penalty: scikit-learn's C, for unit rows.
    classifier_epochs : int
        A "softmax" or "mlp" head's passes over its rows.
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
    leak: Fraction = 0.0
    description_noise: Weight = 0.0
    head: Literal["gaussian", "softmax", "svm", "mlp"] = "gaussian"
    shrinkage: Share | Literal["auto"] = "auto"
    real_means: bool = True
    prior_rows: Positive = 8.0
    samples: Count = 100
    real_rows: bool = False
    svm_cost: Positive = 0.3
    classifier_epochs: Count = 10
    classifier_batch_size: Count = 256
    classifier_rate: Positive = 1e-3
    classifier_decay: Weight = 1e-4

    def _generator_shape(self, problem: Problem) -> GeneratorShape:
        described = problem.describe(problem.seen)
        variance = self.description_noise * float(described.square().sum()) / len(described) ** 2
        return GeneratorShape(
            (self.latent, self.hidden, problem.width),
            problem.description_width,
            problem.non_negative,
            self.dropout,
            self.leak,
            variance**0.5,
        )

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
        sampler = self._sampler(state, table)
        rows = np.empty((len(y), sampler.problem.width), dtype=np.float32)
        for chunk in row_chunks(len(y), max(sampler.problem.width, self.hidden)):
            rows[chunk] = sampler(sampler.codes(len(y[chunk]), rng), y[chunk])
        return rows

    def _sampler(self, state: NeuralState, table: ClassTable) -> "_Sampler":
        objective, problem = self._restore(state, table)
        return _Sampler(cast(GenerativeObjective, objective), problem)

    def _diagnose(self, state: NeuralState, task: Task) -> dict[str, float]:
        rng, sampler, found = task.rng("diagnostics"), self._sampler(state, task.table), {}
        if encoder := getattr(sampler.objective, "encoder", None):
            real = task.take(rng.permutation(len(task.y))[:_DIAGNOSED_ROWS])
            x = torch.from_numpy(state.scalers.features(real.X))
            found["kl"] = float(kl_from_prior(*encoder.posterior(x, sampler.described(real.y))))
        if real_variance := state.statistics.scatter.variances.sum():
            classes = rng.permutation(np.unique(task.y))[:_DIAGNOSED_CLASSES]
            y = np.repeat(classes, _MEAN_SAMPLES)
            rows = sampler(sampler.codes(len(y), rng), y).reshape(len(classes), _MEAN_SAMPLES, -1)
            found["variance_ratio"] = float(rows.var(axis=1, ddof=1).mean(axis=0).sum() / real_variance)
        if any(value < _COLLAPSED_BELOW[name] for name, value in found.items()):
            warn(
                f"{self.name}'s generator has collapsed: its rows of a class are nearly all alike (see "
                "diagnostics_). That harms sample, replay and every head but 'gaussian'. Try "
                "scaling='auto', more steps, or in a VAE a lower kl_weight."
            )
        return found

    def _network_head(self, state: NeuralState, table: ClassTable) -> Head:
        features = state.scalers.features
        if self.head != "gaussian" and not state.in_training:
            return self._trained_head(state, table)
        statistics, means = state.statistics.placed(len(table)), self._means(state, table)
        if self.real_means:
            own_share = statistics.counts / (statistics.counts + self.prior_rows)
            means += own_share[:, None].astype(np.float32) * (
                statistics.means.astype(np.float32) - means
            )
        tuned = state.chosen.get("shrinkage", _SHRINKAGES[0])
        shrinkage = tuned if self.shrinkage == "auto" else self.shrinkage
        centre = state.statistics.means[state.statistics.counts > 0].mean(axis=0)
        return features.before(gaussian_head(means, centre, statistics.scatter, shrinkage))

    def _means(self, state: NeuralState, table: ClassTable) -> Array:
        """Generated class means. Mirrored codes, the same for every class, cancel most noise."""
        sampler = self._sampler(state, table)
        half, width = (
            sampler.codes(_MEAN_SAMPLES // 2, np.random.default_rng(state.seed)),
            sampler.problem.width,
        )
        codes, means = np.concatenate([half, -half]), np.empty((len(table), width), dtype=np.float32)
        for chunk in row_chunks(len(table), _MEAN_SAMPLES * max(width, self.hidden)):
            classes = np.arange(len(table))[chunk]
            rows = sampler(np.tile(codes, (len(classes), 1)), np.repeat(classes, _MEAN_SAMPLES))
            means[chunk] = rows.reshape(len(classes), _MEAN_SAMPLES, width).mean(axis=1)
        return means

    def _trained_head(self, state: NeuralState, table: ClassTable) -> Head:
        features, (X, y) = state.scalers.features, self._head_rows(state, table)
        # A head can only make rows unit before it shifts or spreads them.
        makes_unit = self.head in ("svm", "mlp") and self.scaling == "none" and not state.blend
        if makes_unit or (self.scaling == "unit" and features.rows.unit):
            X = RowScaling(unit=True)(X)
        head = features.before(self._classifier(state, X, y, len(table)))
        return replace(head, scaling=RowScaling(unit=True)) if makes_unit else head

    def _head_rows(self, state: NeuralState, table: ClassTable) -> tuple[Array, Array]:
        require_within(
            len(table) * self.samples * len(state.scalers.features.shift),
            _MOST_GENERATED_VALUES,
            "generated values (classes x samples x width)",
            "Lower the setting samples, or use head='gaussian'.",
        )
        real = state.memory if self.real_rows else None
        y = np.repeat(np.setdiff1d(np.arange(len(table)), real.y if real else []), self.samples)
        X = self._replay(state, table, y, np.random.default_rng(state.seed))
        if not real:
            return X, y
        copies = np.maximum(1, self.epoch_rows // np.bincount(real.y)[real.y])
        return np.concatenate([X, real.X.repeat(copies, axis=0)]), np.append(y, real.y.repeat(copies))

    def _classifier(self, state: NeuralState, X: Array, y: Array, classes: int) -> Head:
        """A head of scaled rows, trained on these."""
        if self.head == "svm":
            return svm_head(X, y, classes, self.svm_cost)
        plan = ClassifierPlan(
            hidden=(_MLP_HIDDEN,) if self.head == "mlp" else (),
            epochs=self._classifier_epochs(state.task),
            batch_size=self.classifier_batch_size,
            adam=AdamSettings(self.classifier_rate, weight_decay=self.classifier_decay),
        )
        return softmax_head(X, y, classes, plan, Runtime.of(self.device, self.tuned), state.seed)

    def _classifier_epochs(self, task_number: int) -> int:
        return self.classifier_epochs


@dataclass(frozen=True, eq=False)
class _Sampler:
    """A trained generator, as a function from latent codes and class numbers to scaled rows."""

    objective: GenerativeObjective
    problem: Problem

    def __call__(self, z: Array, y: Array) -> Array:
        return self.objective.sample(torch.from_numpy(z), self.described(y)).numpy()

    def codes(self, count: int, rng: np.random.Generator) -> Array:
        return rng.standard_normal((count, self.objective.generator.latent), dtype=np.float32)

    def described(self, y: Array) -> Descriptions:
        return Descriptions.of(self.problem.descriptions, torch.tensor(y))
