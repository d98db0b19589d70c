"""Logistic regression on the examples, with each name's vector as one more."""

import warnings
from dataclasses import dataclass

import numpy as np
from sklearn.linear_model import LogisticRegression

from zslearn.core.types import Array
from zslearn.estimators.by_names import KeptRows, NameClassifier
from zslearn.estimators.settings import Positive

_NEVER = -1e4


@dataclass(eq=False, repr=False, kw_only=True)
class Logistic(NameClassifier):
    """scikit-learn's logistic regression on unit rows. Its model file holds them.

    Where the names share the rows' space, each is one more example. Otherwise a class with no
    examples is never the answer.

    Parameters
    ----------
    C : float
        The inverse of the L2 penalty.

    Examples
    --------
    >>> model = Logistic(["cat", "dog", "horse"])
    >>> model.fit(texts, labels).predict(["it neighs"])  # doctest: +SKIP
    """

    name = "logistic"
    needs_descriptions = needs_names = False

    C: Positive = 100.0

    def _logits(self, rows: KeptRows, names: Array | None, classes: int) -> tuple[Array, Array]:
        X, y, weights = rows.X, rows.y, rows.weights
        if names is not None:
            X, y, weights = (
                np.r_[X, names],
                np.r_[y, np.arange(classes)],
                np.r_[weights, np.ones(classes)],
            )
        weight, bias, known = np.zeros((X.shape[1], classes)), np.full(classes, _NEVER), np.unique(y)
        bias[known] = 0
        if len(known) > 1:
            with warnings.catch_warnings():  # with a row or two a class, it suspects a regression
                warnings.filterwarnings("ignore", "The number of unique classes")
                # Through the rows' weights, since scikit-learn is replacing its own `C`.
                model = LogisticRegression(max_iter=1000).fit(X, y, self.C * weights)
            scored = known[-len(model.coef_) :]  # of two classes, only the second has weights
            weight[:, scored], bias[scored] = model.coef_.T, model.intercept_
        return weight, bias
