"""The base of every method that generates features: sampling, and a head built on the samples."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal, cast

import numpy as np
import torch

from zslearn.core.classes import ClassTable
from zslearn.core.features import row_chunks
from zslearn.core.head import Head, RowScaling
from zslearn.core.limits import require_within
from zslearn.core.types import Array
from zslearn.estimators.heads import ClassifierPlan, classifier_trainer, gaussian_head, trained_head
from zslearn.estimators.moments import Moments
from zslearn.estimators.neural import NeuralClassifier
from zslearn.estimators.scalers import unpack_scalers
from zslearn.estimators.settings import Count, Fraction, Positive, Share, Weight
from zslearn.estimators.task import Learned, Task
from zslearn.estimators.validated import Judge
from zslearn.nn.adam import AdamSettings
from zslearn.nn.batch import Descriptions
from zslearn.nn.loop import Trainer
from zslearn.nn.losses import cross_entropy, squared_hinge
from zslearn.nn.objective import GenerativeObjective
from zslearn.nn.runtime import Runtime

_SHRINKAGES = (0.5, 0.2, 0.85, 0.05)
_MEAN_SAMPLES = 16
_GENERATED_ROWS_OF_TRUST = 8.0  # a generated mean weighs as much as this many real rows
_MLP_HIDDEN = 500
_MOST_GENERATED_VALUES = 1_000_000_000


@dataclass(eq=False, repr=False, kw_only=True)
class GenerativeClassifier(NeuralClassifier):
    """A subclass supplies `_objective`. docs/settings.md explains the settings."""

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

    def _train(self, learned: Learned, task: Task, judge: Judge | None) -> Learned:
        trained = super()._train(learned, task, judge)
        if judge and self.head == "gaussian" and self.shrinkage == "auto":
            return max((trained.choosing(shrinkage=value) for value in _SHRINKAGES), key=judge)
        return trained

    def _sample(self, learned: Learned, table: ClassTable, y: Array, rng: np.random.Generator) -> Array:
        return unpack_scalers(learned.arrays)[0].invert(self._replay(learned, table, y, rng))

    def _replay(self, learned: Learned, table: ClassTable, y: Array, rng: np.random.Generator) -> Array:
        generate, width = self._sampler(learned, table)
        rows = np.empty((len(y), width), dtype=np.float32)
        for chunk in row_chunks(len(y), max(width, self.hidden)):
            z = rng.standard_normal((len(y[chunk]), self._latent(table.width)), dtype=np.float32)
            rows[chunk] = generate(z, y[chunk])
        return rows

    def _latent(self, description_width: int) -> int:
        return self.latent

    def _sampler(
        self, learned: Learned, table: ClassTable
    ) -> tuple[Callable[[Array, Array], Array], int]:
        """A function from latent codes and class numbers to scaled rows, and their width."""
        objective, problem = self._restore(learned, table)

        def generate(z: Array, y: Array) -> Array:
            a = Descriptions.of(problem.descriptions, torch.tensor(y))
            return cast(GenerativeObjective, objective).sample(torch.from_numpy(z), a).numpy()

        return generate, problem.width

    def _scaled_head(self, learned: Learned, table: ClassTable) -> Head:
        if self.head != "gaussian":
            return trained_head(self._classifier_trainer(learned, table))
        moments, means = Moments.unpack(learned.arrays).widened(len(table)), self._means(learned, table)
        if self.real_means:
            own_share = moments.counts / (moments.counts + _GENERATED_ROWS_OF_TRUST)
            means += own_share[:, None].astype(np.float32) * (moments.means - means)
        tuned = learned.notes.get("chosen", {}).get("shrinkage", _SHRINKAGES[0])
        shrinkage = tuned if self.shrinkage == "auto" else self.shrinkage
        centre = moments.means[moments.counts > 0].mean(axis=0)
        return gaussian_head(means, centre, moments.scatter, shrinkage)

    def _means(self, learned: Learned, table: ClassTable) -> Array:
        """Generated class means. Mirrored codes, the same for every class, cancel most noise."""
        generate, width = self._sampler(learned, table)
        rng = np.random.default_rng(learned.notes["seed"])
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

    def _head(self, learned: Learned, table: ClassTable, counts: Array) -> Head:
        head = super()._head(learned, table, counts)
        return replace(head, scaling=RowScaling(unit=True)) if self._only_head_takes_unit_rows else head

    def _classifier_epochs(self, task_number: int) -> int:
        return self.classifier_epochs

    def _classifier_trainer(self, learned: Learned, table: ClassTable) -> Trainer:
        features = unpack_scalers(learned.arrays)[0]
        require_within(
            len(table) * self.samples * len(features.shift),
            _MOST_GENERATED_VALUES,
            "generated values (classes x samples x width)",
            "Lower the setting samples, or use head='gaussian'.",
        )
        seed, y = learned.notes["seed"], np.repeat(np.arange(len(table)), self.samples)
        X = self._replay(learned, table, y, np.random.default_rng(seed))
        plan = ClassifierPlan(
            hidden=(_MLP_HIDDEN,) if self.head == "mlp" else (),
            loss=squared_hinge if self.head == "svm" else cross_entropy,
            epochs=self._classifier_epochs(learned.notes["task"]),
            batch_size=self.classifier_batch_size,
            adam=AdamSettings(self.classifier_rate, weight_decay=self.classifier_decay),
        )
        if self._only_head_takes_unit_rows or (self.scaling == "unit" and features.rows.unit):
            X = RowScaling(unit=True)(X)
        return classifier_trainer(X, y, len(table), plan, Runtime.of(self.device, self.tuned), seed)
