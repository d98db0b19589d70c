"""Class names as a classifier, where one encoder reads both them and the rows.

The constants are a prior: they were fitted once, on validation rows of several text and photo sets.
"""

from dataclasses import dataclass

import numpy as np

from zslearn.core.classes import ClassTable
from zslearn.core.types import Array
from zslearn.fitting.class_statistics import padded
from zslearn.fitting.views import View
from zslearn.model.head import Head, RowScaling

UNIT = RowScaling(unit=True)
_JOINT_TEMPERATURE, _TEXT_TEMPERATURE = 0.01, 0.06
_JOINT_COSINE, _TEXT_COSINE = 0.78, 0.15  # between rows of different classes
_WIDE_SPREAD = 0.65  # of names under a sentence encoder; others crowd them into a narrow cone
_NARROW_TEXT_SPREAD, _NARROW_UNKNOWN_SPREAD = 0.1, 0.45

_COLUMNS_A_DIRECTION = 280
_OVERCONFIDENCE = 2.0
_ROW_VARIANCE = 0.25  # what a row adds to the variance of a centre, over what a class adds
_HALF_TRUSTED_CLASSES = 2.6
_HALF_TRUSTED_CENTRE = 150
_HALF_TRUSTED_ROWS = 7
_YIELD_TO_CLASSES, _YIELD_TO_OWN_ROWS = 0.25, 0.48
_SEEN_BONUS, _SEEN_MARGIN = 0.9, 2.55
_NOISY_SPREAD, _CLEAR_SPREAD, _NOISY_CLARITY = 0.06, 0.12, 0.25
_PRIOR_PAIRS, _MOST_COMPARED = 10, 200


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


@dataclass(frozen=True, eq=False)
class Mixture:
    """A class's logit is `density * its log-density + names * its name's logit + offsets`."""

    density: float
    names: Array
    offsets: Array

    @classmethod
    def of(
        cls,
        counts: Array,
        own_weight: Array,
        name_means: Array,
        width: int,
        name_weight: float,
        clarity: float,
    ) -> "Mixture":
        """`counts` and `own_weight` cover the first classes, and are zero for those held out.

        `name_means` is each name's logit for the mean of the seen classes.
        """
        classes, seen = len(name_means), int(np.count_nonzero(counts))
        # The seen classes stand for all of them, the better the fewer are missing.
        variance = 1 / (seen - 0.5) - 1 / (classes - 0.5) + _ROW_VARIANCE / int(counts.sum())
        trust = 1 / (1 + _HALF_TRUSTED_CLASSES * variance)
        known = padded(counts / (counts + _HALF_TRUSTED_ROWS), classes)
        names = 1 - _YIELD_TO_OWN_ROWS * trust * padded(own_weight, classes)
        names *= name_weight * (1 - _YIELD_TO_CLASSES * trust)
        # Some names lie near every input. Only many classes can tell which.
        offsets = -names * name_means / (1 + _HALF_TRUSTED_CENTRE * variance)
        offsets += _SEEN_BONUS * (seen - 1) / (seen + 1) * (known > 0)
        offsets -= _SEEN_MARGIN * (seen - 1) / max(classes - 1, 1) * known
        density = trust * (1 - prior_shrinkage(width)) / _OVERCONFIDENCE
        density *= clarity ** (seen / int(counts.sum()))
        return cls(density, names.astype(np.float32), offsets.astype(np.float32))


def clarity(means: Array) -> float:
    """How far lone rows can speak for their classes, up to 1, from the classes' centred means.

    Real classes come in families. Means that are all equally unrelated are mostly noise.
    """
    means = means[:_MOST_COMPARED]
    products, classes = means @ means.T, len(means)
    pairs, variance = max(classes * (classes - 3) / 2, 0), 0.0  # centring fixes the other products
    if pairs and (square := float(products.diagonal().mean())):
        variance = float(products[np.triu_indices(classes, 1)].var()) / square**2
    spread = ((pairs * variance + _PRIOR_PAIRS * _CLEAR_SPREAD**2) / (pairs + _PRIOR_PAIRS)) ** 0.5
    return float(np.interp(spread, (_NOISY_SPREAD, _CLEAR_SPREAD), (_NOISY_CLARITY, 1)))


def prior_shrinkage(width: int) -> float:
    """An encoder's vectors vary in about as many directions, however many columns hold them."""
    return width / (width + _COLUMNS_A_DIRECTION)


def total_variance(rows: Array) -> float:
    return float(np.square(rows - rows.mean(0)).sum()) / max(len(rows) - 1, 1)
