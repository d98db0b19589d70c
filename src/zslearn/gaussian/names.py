"""Class names as a classifier, where one encoder reads both them and the rows."""

from dataclasses import dataclass

import numpy as np

from zslearn.core.classes import ClassTable
from zslearn.core.types import Array
from zslearn.fitting.views import View
from zslearn.model.head import Head, RowScaling

UNIT = RowScaling(unit=True)
_JOINT_TEMPERATURE, _TEXT_TEMPERATURE = 0.01, 0.06
_JOINT_COSINE, _TEXT_COSINE = 0.78, 0.15  # between rows of different classes
_WIDE_SPREAD = 0.65  # of names under a sentence encoder; others crowd them into a narrow cone
_NARROW_TEXT_SPREAD, _NARROW_UNKNOWN_SPREAD = 0.1, 0.45

_COLUMNS_A_DIRECTION = 280


@dataclass(frozen=True, eq=False)
class Names:
    """Each class's unit vectors in the rows' space, one for each of the table's `parts` there.

    They are as wide as a row, and zero outside their `view`. `vectors` is their unit mean.
    """

    view: View
    parts: tuple[Array, ...]
    vectors: Array
    temperature: float

    @classmethod
    def of(cls, table: ClassTable, order: Array, views: tuple[View, ...]) -> "Names | None":
        view = next((view for view in views if view.parts), None)
        if view is None:
            return None
        blocks = (table.vectors[order, table.part_slices[j]] for j in view.parts)
        beside = ((0, 0), (view.start, views[-1].stop - view.stop))
        parts = tuple(np.pad(UNIT(block).astype(np.float32), beside) for block in blocks)
        vectors = UNIT(np.sum(parts, axis=0))
        if table.encoder and table.encoder.joint:
            return cls(view, parts, vectors, _JOINT_TEMPERATURE)
        spreads = (_NARROW_TEXT_SPREAD if table.encoder else _NARROW_UNKNOWN_SPREAD, _WIDE_SPREAD)
        temperature = np.interp(
            total_variance(vectors), spreads, (_JOINT_TEMPERATURE, _TEXT_TEMPERATURE)
        )
        return cls(view, parts, vectors, float(temperature))

    @property
    def unrelated_cosine(self) -> float:
        """The one to expect between rows of different classes."""
        temperatures = _JOINT_TEMPERATURE, _TEXT_TEMPERATURE
        return float(np.interp(self.temperature, temperatures, (_JOINT_COSINE, _TEXT_COSINE)))

    def logit_weights(self, length: float) -> Array:
        """Of shape (width, classes), for rows whose part in the names' view has this length."""
        return np.asarray(
            (self.vectors - self.vectors.mean(0)).T / np.float32(length * self.temperature)
        )

    def head(self, scaling: RowScaling, views: int) -> Head:
        """The classifier before any example. `scaling` gives the views equal parts of a unit row."""
        return Head(((self.logit_weights(views**-0.5), np.zeros(len(self.vectors))),), scaling)


def prior_shrinkage(width: int) -> float:
    """An encoder's vectors vary in about as many directions, however many columns hold them."""
    return width / (width + _COLUMNS_A_DIRECTION)


def total_variance(rows: Array) -> float:
    return float(np.square(rows - rows.mean(0)).sum()) / max(len(rows) - 1, 1)
