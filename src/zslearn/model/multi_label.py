"""Prediction of several labels an input, with numpy alone."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from zslearn.core.classes import ClassTable
from zslearn.core.errors import InputError
from zslearn.core.types import Array, Arrays, Json
from zslearn.model.predictor import Among, Predictor

METHOD = "multi-label"
NO_REJECT = "A multi-label model needs no reject: where no label fits, it gives none."
SEPARATOR = ";"
"""What stands between an input's labels in one cell of a table."""


@dataclass(frozen=True, eq=False)
class MultiLabelPredictor(Predictor):
    """The head gives each label's own log-odds. A label applies from its entry in `thresholds`."""

    thresholds: Array = field(default_factory=lambda: np.empty(0))

    def predict(self, X: Any, among: Among = "all", *, reject: float | None = None) -> Any:
        """A list of names for each input, the likeliest first. It is empty where none applies."""
        if reject is not None:
            raise InputError(NO_REJECT)
        return [list(labels) for labels in self.predict_labels(X, among)]

    def predict_labels(self, X: Any, among: Among = "all") -> list[dict[Any, float]]:
        """The labels that apply to each input, with their probabilities, the likeliest first."""
        names, answers = self.classes_.tolist(), []
        for row in self.predict_proba(X, among):
            chosen = np.flatnonzero(row >= self.thresholds)
            answers.append(
                {names[j]: float(row[j]) for j in chosen[np.argsort(-row[chosen], kind="stable")]}
            )
        return answers

    def pack(self) -> tuple[Json, Arrays]:
        fields, arrays = super().pack()
        return fields, arrays | {"thresholds": self.thresholds}

    @classmethod
    def unpack(cls, fields: Json, arrays: Arrays) -> "MultiLabelPredictor":
        return cls(**vars(Predictor.unpack(fields, arrays)), thresholds=arrays["thresholds"])

    def _softmax(self, scores: Array) -> Array:
        """Each label competes only with its own absence."""
        return np.asarray((1 + np.tanh(scores / 2)) / 2)


def label_lists(y: Iterable[Any], rows: int) -> list[list[Any]]:
    """Each row's labels, from lists or from cells such as "pin;new". A blank cell has none."""
    if hasattr(y, "columns") or (isinstance(y, np.ndarray) and y.ndim == 2 and y.dtype.kind in "biuf"):
        raise InputError("Give each input's labels as a list of names, not as columns of marks.")
    lists = [
        list(cell) if isinstance(cell, Iterable) and not isinstance(cell, str) else _split(cell)
        for cell in y
    ]
    if len(lists) != rows:
        raise InputError(f"There are {rows} inputs but {len(lists)} lists of labels.")
    return lists


def label_marks(lists: list[list[Any]], table: ClassTable) -> Array:
    """Whether each row has each of the table's labels."""
    marks = np.zeros((len(lists), len(table)), bool)
    labels = np.array([label for own in lists for label in own], dtype=object)
    marks[
        np.repeat(np.arange(len(lists)), np.array(list(map(len, lists)), int)), table.rows(labels)
    ] = True
    return marks


def _split(cell: Any) -> list[Any]:
    if not isinstance(cell, str):
        return [] if cell is None or cell != cell else [cell]
    return [label for piece in cell.split(SEPARATOR) if (label := piece.strip())]
