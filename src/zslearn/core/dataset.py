"""Rows of features with what is known about them."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from zslearn.core.classes import ClassTable
from zslearn.core.encoder_id import EncoderId
from zslearn.core.errors import InputError
from zslearn.core.features import as_features
from zslearn.core.types import Array


@dataclass(frozen=True, eq=False)
class Examples:
    """Feature rows `X`, their class names `y`, and `ids` that say where each row came from."""

    X: Array
    y: Array | None = None
    ids: Array | None = None
    encoder: EncoderId | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "X", as_features(self.X))
        for field, what in (("y", "labels"), ("ids", "ids")):
            if getattr(self, field) is not None:
                values = np.asarray(getattr(self, field)).ravel()
                if len(values) != len(self.X):
                    raise InputError(
                        f"There are {len(self.X)} rows of features but {len(values)} {what}."
                    )
                object.__setattr__(self, field, values)

    def __len__(self) -> int:
        return len(self.X)

    @property
    def labels(self) -> Array:
        """`y`, for work that cannot do without it."""
        if self.y is None:
            raise InputError("The examples have no labels. Give each row's class name.")
        return self.y

    def take(self, rows: ArrayLike) -> "Examples":
        index = np.asarray(rows)
        return Examples(
            self.X[index],
            None if self.y is None else self.y[index],
            None if self.ids is None else self.ids[index],
            self.encoder,
        )


def as_examples(X: Any, y: Any = None) -> Examples:
    """Accept either scikit-learn's `X, y` or an `Examples` in place of both."""
    if isinstance(X, Examples):
        return X if y is None else replace(X, y=y)
    return Examples(X, y)


@dataclass(frozen=True, eq=False)
class Dataset:
    """Class descriptions with labelled examples. Classes absent from `train` are unseen."""

    classes: ClassTable
    train: Examples
    test: Examples | None = None
    name: str = "data"
