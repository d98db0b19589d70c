"""Rows of features with what is known about them."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from zslearn.core.classes import ClassTable
from zslearn.core.encoder_id import EncoderId
from zslearn.core.errors import InputError, listing
from zslearn.core.features import as_features, frame_columns
from zslearn.core.names import name_key
from zslearn.core.types import Array


@dataclass(frozen=True, eq=False)
class Examples:
    """Feature rows `X`, their class names `y`, and `ids` that say where each row came from.

    `columns` names the features, where they came from a table with a header.
    """

    X: Array
    y: Array | None = None
    ids: Array | None = None
    encoder: EncoderId | None = None
    columns: tuple[str, ...] | None = None

    def __post_init__(self) -> None:
        if self.columns is None:
            object.__setattr__(self, "columns", frame_columns(self.X))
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
            self.columns,
        )

    def in_columns(self, columns: tuple[str, ...] | None) -> "Examples":
        """These examples with exactly those features, in that order, where both sides have names."""
        if columns is None or self.columns in (None, columns):
            return self
        return replace(self, X=self.X[:, column_order(self.columns or (), columns)], columns=columns)


def column_order(given: tuple[str, ...], wanted: tuple[str, ...]) -> list[int]:
    """Where each wanted feature is among the given ones: by exact name, else by normalised key."""
    positions = {name_key(name): j for j, name in enumerate(given)}
    if len(set(map(name_key, wanted))) < len(wanted):
        positions = {}
    exact = {name: j for j, name in enumerate(given)}
    order = [exact.get(name, positions.get(name_key(name), -1)) for name in wanted]
    if missing := [name for name, j in zip(wanted, order, strict=True) if j < 0]:
        raise InputError(
            f"The training features had the columns {listing(missing)}, which are not among these: "
            f"{listing(given)}. Give the same columns, under the same names."
        )
    return order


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
