"""SAE: a linear autoencoder whose code is the description, solved as a Sylvester equation."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from zslearn.core.types import Array, Json
from zslearn.estimators.bilinear import BilinearClassifier, Products, options, spectrum
from zslearn.estimators.settings import Positive
from zslearn.model.head import row_lengths

_GRID = np.logspace(-3, 3, 13)


@dataclass(eq=False, repr=False, kw_only=True)
class SAE(BilinearClassifier):
    """SAE: a linear autoencoder whose code is the description, solved as a Sylvester equation.

    S'S W + l W X'X = (1 + l) S'X, with S the rows' descriptions. Rows are compared with the
    decoded descriptions by cosine.

    Parameters
    ----------
    encoder_weight : float or "auto"
        The weight l of the encoder's error against the decoder's.

    References
    ----------
    Kodirov, Xiang and Gong, "Semantic Autoencoder for Zero-Shot Learning", CVPR 2017.

    Examples
    --------
    >>> model = SAE(["cat", "dog", "horse"], random_state=0)
    >>> model.fit(texts, labels).predict(["it neighs"])  # doctest: +SKIP
    """

    name = "sae"

    encoder_weight: Positive | Literal["auto"] = "auto"

    def _solutions(self, products: Products, chosen: Json | None) -> Iterator[tuple[Json, Array]]:
        x_values, x_axes = products.features
        s_values, s_axes = spectrum(np.sqrt(products.counts)[:, None] * products.descriptions)
        # On both sets of axes the equation holds entry by entry.
        core = (products.descriptions @ s_axes).T @ (products.sums.T @ x_axes)
        for weight in options(self.encoder_weight, chosen, "encoder_weight", _GRID):
            solved = (1 + weight) * core / np.add.outer(s_values, weight * x_values.clip(0))
            yield {"encoder_weight": weight}, s_axes @ (solved @ x_axes.T)

    def _prototypes(self, mapped: Array) -> Array:
        return mapped / row_lengths(mapped)
