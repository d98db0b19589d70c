"""Cross-validation over whole classes, for scikit-learn's searches."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.model_selection import BaseCrossValidator
from sklearn.pipeline import Pipeline

from zslearn.core.errors import InputError
from zslearn.core.types import Array


class ClassKFold(BaseCrossValidator):
    """Each fold tests on classes that its training rows lack.

    Parameters
    ----------
    n_splits : int, default=3
        The number of folds, each of at least two classes.
    random_state : int, default=0
        Seeds the assignment of classes to folds.

    Examples
    --------
    >>> GridSearchCV(model, grid, cv=ClassKFold(3), scoring=unseen_scorer)  # doctest: +SKIP
    """

    def __init__(self, n_splits: int = 3, *, random_state: int = 0) -> None:
        self.n_splits = n_splits
        self.random_state = random_state

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        """Give the number of folds."""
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
    """Measure zero-shot accuracy, with the classes of `y` as the only candidates.

    Parameters
    ----------
    estimator : fitted estimator
        A zslearn one, alone or inside pipelines and searches.
    X : texts, pictures or array-like of shape (n_rows, width)
        The inputs.
    y : array-like of shape (n_rows,)
        Their class names.

    Returns
    -------
    float
    """
    if hasattr(estimator, "best_estimator_"):
        return unseen_scorer(estimator.best_estimator_, X, y)
    if isinstance(estimator, Pipeline):
        return unseen_scorer(estimator[-1], estimator[:-1].transform(X) if len(estimator) > 1 else X, y)
    return float(estimator.score(X, y, among=np.unique(np.asarray(y))))
