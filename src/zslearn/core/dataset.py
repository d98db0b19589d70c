"""Rows of features with what is known about them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from zslearn.core.classes import ClassTable
from zslearn.core.encoder_id import EncoderId
from zslearn.core.errors import InputError, listing
from zslearn.core.features import as_features, frame_columns
from zslearn.core.names import name_key
from zslearn.core.types import Array, Json


@dataclass(frozen=True)
class ColumnRoles:
    """Which columns of a table held the inputs, the labels and the ids."""

    inputs: Sequence[str] = ()
    label: str | None = None
    id: str | None = None

    def to_json(self) -> Json:
        return {"inputs": list(self.inputs), "label": self.label, "id": self.id}

    @classmethod
    def from_json(cls, fields: Json) -> "ColumnRoles":
        return cls(tuple(fields.get("inputs", ())), fields.get("label"), fields.get("id"))


@dataclass(frozen=True, eq=False)
class Examples:
    """Feature rows with what is known about them. Accepted wherever ``X`` or ``X, y`` is.

    Parameters
    ----------
    X : array-like of shape (n_rows, width)
        The features.
    y : array-like of shape (n_rows,), optional
        The class names.
    ids : array-like of shape (n_rows,), optional
        Where each row came from, such as a file's path.
    encoder : EncoderId, optional
        What made the features. A model refuses those of another encoder.
    columns : tuple of str, optional
        The features' names, by which a model matches them. A data frame names its own.
    roles : ColumnRoles, optional
        The columns of the table that the texts or image paths were read from.
    unreadable : array-like of shape (n_rows,), optional
        Why the encoder could not read each input; empty where it could.
    """

    X: Array
    y: Array | None = None
    ids: Array | None = None
    encoder: EncoderId | None = None
    columns: tuple[str, ...] | None = None
    roles: ColumnRoles = ColumnRoles()
    unreadable: Array | None = None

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
        return required_labels(self.y)

    def take(self, rows: ArrayLike) -> "Examples":
        """The examples at these row numbers, or where this mask is true."""
        index = np.asarray(rows)
        y, ids, unreadable = (
            None if v is None else v[index] for v in (self.y, self.ids, self.unreadable)
        )
        return replace(self, X=self.X[index], y=y, ids=ids, unreadable=unreadable)

    def in_columns(self, columns: tuple[str, ...] | None) -> "Examples":
        """These examples with exactly those features, in that order, where both sides have names."""
        if columns is None or self.columns in (None, columns):
            return self
        return replace(self, X=self.X[:, column_order(self.columns or (), columns)], columns=columns)


def required_labels(y: Array | None) -> Array:
    if y is None:
        raise InputError("The examples have no labels: y should be a 1d array of class names.")
    return y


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


@dataclass(frozen=True, eq=False)
class Dataset:
    """Class descriptions with labelled examples: what evaluation takes.

    Parameters
    ----------
    classes : ClassTable
        Every class. Those absent from `train` are unseen.
    train : Examples
        The labelled training rows.
    test : Examples, optional
        The labelled test rows. Without them, evaluation holds classes and rows out.
    name : str, default="data"
        What reports call the data set.
    classes_file : str, optional
        The name of the file that the classes came from, which results record.
    """

    classes: ClassTable
    train: Examples
    test: Examples | None = None
    name: str = "data"
    classes_file: str | None = None
