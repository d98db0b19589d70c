"""ESZSL: ridge regression on both sides of a bilinear score."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import Literal

import numpy as np

from zslearn.core.types import Array, Json
from zslearn.estimators.bilinear import BilinearClassifier, Products, options, spectrum
from zslearn.estimators.settings import Positive

_GRID = np.logspace(-3, 3, 7)


@dataclass(eq=False, repr=False, kw_only=True)
class ESZSL(BilinearClassifier):
    """ESZSL: ridge regression on both sides of a bilinear score.

    W = (X'X + pI)^-1 X'Y A (A'A + qI)^-1.

    Parameters
    ----------
    feature_penalty : float or "auto"
        The penalty p.
    description_penalty : float or "auto"
        The penalty q.
    relative_penalties : bool
        Take p and q as multiples of their matrix's mean eigenvalue.

    References
    ----------
    Romera-Paredes and Torr, "An embarrassingly simple approach to zero-shot learning", ICML 2015.

    Examples
    --------
    >>> model = ESZSL(["cat", "dog", "horse"], random_state=0)
    >>> model.fit(texts, labels).predict(["it neighs"])  # doctest: +SKIP
    """

    name = "eszsl"

    feature_penalty: Positive | Literal["auto"] = "auto"
    description_penalty: Positive | Literal["auto"] = "auto"
    relative_penalties: bool = True

    def _solutions(self, products: Products, chosen: Json | None) -> Iterator[tuple[Json, Array]]:
        x_values, x_axes = products.features
        a_values, a_axes = spectrum(products.descriptions)
        core = (x_axes.T @ products.sums) @ (products.descriptions @ a_axes)
        x_unit, a_unit, grid = 1.0, 1.0, _GRID
        if self.relative_penalties:
            x_unit, a_unit = x_values.sum() / len(x_axes) or 1, a_values.sum() / len(a_axes) or 1
            grid = 3 * np.sqrt(_GRID)
        for p, q in product(
            options(self.feature_penalty, chosen, "feature_penalty", grid),
            options(self.description_penalty, chosen, "description_penalty", grid),
        ):
            shrunk = core / np.outer(x_values + p * x_unit, a_values + q * a_unit)
            yield {"feature_penalty": p, "description_penalty": q}, a_axes @ (x_axes @ shrunk).T
