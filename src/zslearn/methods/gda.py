"""Cosine to the names, plus a linear discriminant of the examples."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from zslearn.core.metrics import class_accuracy
from zslearn.core.types import Array, Json
from zslearn.data.splits import random_ranks
from zslearn.estimators.by_names import KeptRows, NameClassifier
from zslearn.estimators.settings import Weight
from zslearn.fitting.class_statistics import accumulated
from zslearn.fitting.task import Task

_NAME_SCALE = 100.0
_WEIGHTS = np.logspace(-4, 2, 7).tolist()
_UNTUNED_WEIGHT = 0.01
_FOLDS = 5


@dataclass(eq=False, repr=False, kw_only=True)
class GDA(NameClassifier):
    """100 times the cosine to the name, plus w times a linear discriminant. Its file holds the rows.

    The discriminant's precision is d ((N - 1) C + tr(C) I)^-1, for N rows of width d with pooled
    covariance C. A class with no examples takes the mean discriminant of the others.

    Parameters
    ----------
    weight : float or "auto"
        The weight w. "auto" chooses it from 1e-4 to 100 by cross-validation over the rows,
        and over whole classes too if some have no examples.

    References
    ----------
    Wang, Liang, Sheng, He, Wang and Tan, "A Hard-to-Beat Baseline for Training-free CLIP-based
    Adaptation", ICLR 2024.

    Examples
    --------
    >>> model = GDA(["cat", "dog", "horse"])
    >>> model.fit(texts, labels).predict(["it neighs"])  # doctest: +SKIP
    """

    name = "gda"

    weight: Weight | Literal["auto"] = "auto"

    def _choose(self, rows: KeptRows, names: Array | None, task: Task) -> Json:
        assert names is not None
        counts = np.bincount(rows.y, minlength=len(names))
        unseen_share = float(np.mean(counts == 0))
        if self.weight != "auto":
            return {"weight": self.weight}
        by_row = random_ranks(rows.y, task.rng("folds")) % _FOLDS
        by_class = task.rng("class folds").permutation(np.count_nonzero(counts))
        accuracies = np.zeros(len(_WEIGHTS))
        if (spare := counts[rows.y] > 1).any():
            accuracies += (1 - unseen_share) * _accuracies(rows, names, np.where(spare, by_row, -1))
        if unseen_share and len(by_class) > 1:  # whole classes play those without examples
            folds = by_class[np.unique(rows.y, return_inverse=True)[1]] % _FOLDS
            accuracies += unseen_share * _accuracies(rows, names, folds)
        return {"weight": _WEIGHTS[accuracies.argmax()] if accuracies.any() else _UNTUNED_WEIGHT}

    def _logits(self, rows: KeptRows, names: Array | None, classes: int) -> tuple[Array, Array]:
        assert names is not None
        weight, bias = discriminant(rows, classes)
        return _NAME_SCALE * names.T + rows.chosen["weight"] * weight, rows.chosen["weight"] * bias


def _accuracies(rows: KeptRows, names: Array, folds: Array) -> Array:
    """Of each weight, on held-out folds. Rows in fold -1 are never held out."""
    held, scores = folds >= 0, np.zeros((len(rows.y), len(names)))
    for fold in np.unique(folds[held]):
        weight, bias = discriminant(rows.take(folds != fold), len(names))
        scores[folds == fold] = rows.X[folds == fold] @ weight + bias
    by_name, y = _NAME_SCALE * rows.X[held] @ names.T, rows.y[held]
    return np.array([class_accuracy(y, (by_name + w * scores[held]).argmax(1)) for w in _WEIGHTS])


def discriminant(rows: KeptRows, classes: int) -> tuple[Array, Array]:
    count, width = rows.X.shape
    if not count:
        return np.zeros((width, classes)), np.zeros(classes)
    statistics = accumulated(None, rows.X, rows.y, classes, rows.weights)
    seen, scatter = statistics.counts > 0, statistics.scatter.dense.astype(np.float64)
    # With one row a class, the spread of the rows themselves stands in for tr(C).
    trace = scatter.trace() / max(count - 1, 1) or float(rows.X.var(axis=0).sum()) or 1
    weight = width * np.linalg.solve(scatter + trace * np.eye(width), statistics.means.T)
    bias = -np.vecdot(statistics.means, weight.T) / 2
    weight[:, ~seen], bias[~seen] = weight[:, seen].mean(axis=1, keepdims=True), bias[seen].mean()
    return weight, bias
