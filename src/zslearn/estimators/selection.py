"""Cross-validation over whole classes, for scikit-learn's searches."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.model_selection import BaseCrossValidator
from sklearn.pipeline import Pipeline

from zslearn.core.errors import InputError
from zslearn.core.metrics import class_accuracy
from zslearn.core.types import Array


class ClassKFold(BaseCrossValidator):
    """Each fold tests on classes that its training rows lack."""

    def __init__(self, n_splits: int = 3, *, random_state: int = 0) -> None:
        self.n_splits = n_splits
        self.random_state = random_state

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        return self.n_splits

    def _iter_test_masks(self, X: Any = None, y: Any = None, groups: Any = None) -> Iterator[Array]:
        names, inverse = np.unique(np.asarray(y), return_inverse=True)
        if not 2 <= self.n_splits <= len(names) // 2:
            raise InputError(
                f"Cannot cut {len(names)} classes into {self.n_splits} folds: there must be at "
                "least two folds, each of at least two classes."
            )
        folds = np.random.default_rng(self.random_state).permutation(len(names)) % self.n_splits
        return (folds[inverse] == fold for fold in range(self.n_splits))


def unseen_scorer(estimator: Any, X: Any, y: Any) -> float:
    """Zero-shot accuracy with the classes of `y` as the only candidates. Pipelines work too."""
    if isinstance(estimator, Pipeline):
        X = estimator[:-1].transform(X) if len(estimator) > 1 else X
        estimator = estimator[-1]
    table = estimator.predictor_.classes
    predicted = estimator.predict(X, among=np.unique(np.asarray(y)))
    return class_accuracy(table.rows(y), table.rows(predicted))
