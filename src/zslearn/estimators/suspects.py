"""Labels that look wrong, judged by models that have not met their rows."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import clone

from zslearn.core.dataset import Examples
from zslearn.core.features import require_finite, row_chunks
from zslearn.core.types import Array
from zslearn.estimators.labels import is_labelled
from zslearn.model.sampling import content_keys

_FOLDS = 5
_DOUBTFUL = 0.7  # of the probability that chance would give


@dataclass(frozen=True, eq=False)
class Suspects:
    """Worst first: each row's position, its `likelier` class and the `probability` of its label."""

    positions: Array
    likelier: Array
    probability: Array


def find_suspects(model: Any, X: Any, y: Any = None) -> Suspects:
    """The rows whose label is clearly less likely than a class picked at random.

    Copies of the fitted `model` learn these rows a part at a time, and score the others. So it does
    not matter whether the model itself has learned them.
    """
    examples = model.predictor_.examples(X, y)
    positions = np.flatnonzero(is_labelled(examples.labels))
    examples = examples.take(positions)
    require_finite(examples.X)
    labels = model.predictor_.classes.rows(examples.labels)
    own, best = _held_out_answers(model, examples, labels)
    doubtful = np.flatnonzero(own < _DOUBTFUL / len(model.classes_))
    worst = doubtful[np.argsort(own[doubtful], kind="stable")]
    return Suspects(positions[worst], model.classes_[best[worst]], own[worst])


def _held_out_answers(model: Any, examples: Examples, labels: Array) -> tuple[Array, Array]:
    """The probability of each row's label, which is NaN if nothing can judge it, and its best class."""
    table, settings = model.predictor_.classes, model.get_params(deep=False)
    chosen = {name: value for name, value in model.chosen_.items() if settings.get(name) == "auto"}
    fresh, folds = clone(model).set_params(classes=table, **chosen), _folds(examples.X, labels)
    own, best = np.full(len(labels), np.nan), np.zeros(len(labels), np.intp)
    for fold in np.unique(folds):
        held = folds == fold
        if len(np.unique(labels[~held])) < 2:
            continue
        with warnings.catch_warnings():  # the caller's own fit has said it all
            warnings.simplefilter("ignore")
            fresh.fit(examples.take(~held))
        if not table.is_described:  # nothing else speaks for a class
            held &= fresh.seen_[labels]
        judged = np.flatnonzero(held)
        for rows in (judged[chunk] for chunk in row_chunks(len(judged), len(table))):
            probabilities = fresh.predict_proba(examples.take(rows))
            own[rows], best[rows] = (
                probabilities[np.arange(len(rows)), labels[rows]],
                probabilities.argmax(1),
            )
    return own, best


def _folds(X: Array, labels: Array) -> Array:
    """Each class is spread over the folds. A row's copies share its fold, lest they vouch for it."""
    _, first, copy_of = np.unique(content_keys(X), axis=0, return_index=True, return_inverse=True)
    return np.asarray(np.argsort(np.argsort(labels[first], kind="stable"))[copy_of] % _FOLDS)
