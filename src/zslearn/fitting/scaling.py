"""The scaling of features and descriptions that a method fixes on its first task."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from zslearn.core.classes import ClassTable
from zslearn.core.types import Array, Arrays, Json
from zslearn.fitting.task import Task
from zslearn.model.head import Head, RowScaling, row_lengths

FeatureScaling: TypeAlias = Literal["auto", "standard", "unit", "minmax", "none"]
DescriptionScaling: TypeAlias = Literal["centred", "length", "none"]

# The keys in a model file, in the order of each scaler's fields.
_FEATURE_KEYS = ("shift", "spread", "length", "non_negative", "scaled_length")
_DESCRIPTION_KEYS = ("order", "shift", "gain", "length")
_LIKE_COLUMNS = 10.0  # spreads within this factor suggest an embedding rather than raw measurements


@dataclass(frozen=True, eq=False)
class FeatureScaler:
    """`(rows(X) - shift) / spread`.

    `length` is the typical row's before it was made 1. `non_negative` and `scaled_length`, a root
    mean square, describe the scaled training rows.
    """

    rows: RowScaling
    shift: Array
    spread: Array
    length: float
    non_negative: bool = False
    scaled_length: float = 1.0

    @classmethod
    def fit(cls, X: Array, kind: FeatureScaling, rows: RowScaling | None = None) -> "FeatureScaler":
        """With "auto", an embedding gets unit rows and one common spread; others are standardised."""
        embedding = kind == "auto" and _looks_like_embedding(X)
        rows = rows or RowScaling(
            root=embedding and bool(X.min() >= 0), unit=embedding or kind == "unit"
        )
        scaled = rows(X)
        shift, spread = np.zeros(X.shape[1]), np.ones(X.shape[1])
        if kind in ("auto", "standard"):
            shift, spread = scaled.mean(axis=0, dtype=np.float64), _spreads(scaled)
            if embedding:
                spread = np.full_like(spread, np.sqrt(np.mean(spread**2)))
        elif kind == "minmax":
            shift = scaled.min(axis=0).astype(np.float64)
            spread = scaled.max(axis=0) - shift
        if kind != "none":
            # A constant column says nothing yet; this keeps it from shouting if it ever moves.
            spread = np.where(spread > 0, spread, np.maximum(np.abs(shift), spread.max() or 1))
        length = float(row_lengths(rows.before_unit(X)).mean()) if rows.unit else 1.0
        result = cls(rows, shift, spread, length)(X)
        scaled_length = float(np.sqrt(np.vecdot(result, result).mean())) or 1.0
        return cls(rows, shift, spread, length, bool(result.min() >= 0), scaled_length)

    def __call__(self, X: Array) -> Array:
        scaled = self.rows(X)
        shift, spread = self.shift.astype(scaled.dtype), self.spread.astype(scaled.dtype)
        return np.asarray((scaled - shift) / spread, dtype=np.float32)

    def invert(self, scaled: Array) -> Array:
        X = (scaled * self.spread + self.shift) * self.length
        return np.asarray(X * np.abs(X) if self.rows.root else X)

    def before(self, head: Head) -> Head:
        """A head of scaled rows, as a head of raw ones."""
        return head.after(self.rows, self.shift, self.spread)


@dataclass(frozen=True, eq=False)
class DescriptionScaler:
    """Puts columns in an order of their own, so that the order in a user's table changes nothing."""

    order: Array
    shift: Array
    gain: Array
    length: float

    @classmethod
    def fit(cls, table: ClassTable, seen: Array, kind: DescriptionScaling) -> "DescriptionScaler":
        """Except with "none", rows end at length sqrt(width), so that columns are near unit size."""
        vectors = table.vectors
        order = np.lexsort(vectors)
        shift, gain = np.zeros(table.width), np.ones(table.width)
        if kind == "centred":
            shift = vectors[seen if seen.sum() > 1 else slice(None)].mean(axis=0)
            spread = _spreads(vectors)
            for part in table.part_slices:
                gain[part] = _balancing_gain(spread[part])
        return cls(order, shift[order], gain[order], 0.0 if kind == "none" else table.width**0.5)

    def __call__(self, table: ClassTable) -> Array:
        scaled = (table.vectors[:, self.order] - self.shift) * self.gain
        if self.length:
            scaled *= self.length / row_lengths(scaled)
        return np.ascontiguousarray(scaled, dtype=np.float32)


@dataclass(frozen=True, eq=False)
class Scalers:
    features: FeatureScaler
    descriptions: DescriptionScaler

    @classmethod
    def fit(cls, task: Task, settings: "ScalingSettings", rows: RowScaling | None = None) -> "Scalers":
        """`rows` overrides the row scaling that the settings imply."""
        descriptions = DescriptionScaler.fit(task.table, task.seen, settings.description_scaling)
        return cls(FeatureScaler.fit(task.X, settings.scaling, rows), descriptions)

    def pack(self) -> Arrays:
        values = {f"features.{key}": getattr(self.features, key) for key in _FEATURE_KEYS}
        values |= {f"descriptions.{key}": getattr(self.descriptions, key) for key in _DESCRIPTION_KEYS}
        values["features.rows"] = self.features.rows.root, self.features.rows.unit
        return {key: np.asarray(value) for key, value in values.items()}

    @classmethod
    def unpack(cls, arrays: Arrays) -> "Scalers":
        values: Json = {key: array if array.ndim else array.item() for key, array in arrays.items()}
        rows = RowScaling(*values["features.rows"].tolist())
        return cls(
            FeatureScaler(rows, *(values[f"features.{key}"] for key in _FEATURE_KEYS)),
            DescriptionScaler(*(values[f"descriptions.{key}"] for key in _DESCRIPTION_KEYS)),
        )


@dataclass(eq=False, repr=False, kw_only=True)
class ScalingSettings:
    """The settings of methods that scale rows and descriptions once, at the first task.

    Parameters
    ----------
    scaling : {"auto", "standard", "unit", "minmax", "none"}
        Standardised columns, unit rows, or columns from 0 to 1. "auto" gives an embedding (128 or
        more columns of like spread) unit rows, after a square root if none is negative, and centres
        it; it standardises anything else.
    description_scaling : {"centred", "length", "none"}
        "centred" subtracts the seen classes' mean, gives each part of the table equal variance,
        standardises a part that a few columns would dominate, and equalises lengths. "length" only
        equalises lengths.
    balanced : bool
        Weigh classes equally, whatever their row counts. In a later task of a network, new rows
        fill at least 30% of a batch.
    tune : bool
        Stop early, and search the settings left at "auto", in a trial run that holds classes out.
        With `calibrate` also false there is no trial run.
    """

    scaling: FeatureScaling = "auto"
    description_scaling: DescriptionScaling = "centred"
    balanced: bool = True
    tune: bool = True


def _spreads(values: Array) -> Array:
    """Column standard deviations, exactly zero where a column is constant."""
    return np.where(values.min(axis=0) < values.max(axis=0), values.std(axis=0, dtype=np.float64), 0)


def _looks_like_embedding(X: Array) -> bool:
    """Many columns of like spread, near zero. Elsewhere a row's length may carry its class."""
    spread = _spreads(X)
    typical = np.median(spread)
    offset = np.median(np.abs(X.mean(axis=0, dtype=np.float64)))
    return X.shape[1] >= 128 and max(spread.max(), offset) < _LIKE_COLUMNS * typical


def _balancing_gain(spread: Array) -> Array:
    """Give a part unit variance, first evening its columns out if a few would drown the rest."""
    varying = spread > 0
    if not varying.any():
        return np.ones_like(spread)
    variance = (spread / spread.max()) ** 2
    effective_columns = variance.sum() ** 2 / (variance**2).sum()
    if effective_columns < min(0.7 * varying.sum(), varying.sum() ** 0.5):
        return np.where(varying, 1 / np.where(varying, spread, 1), 0) / np.sqrt(varying.sum())
    return np.full_like(spread, 1 / np.linalg.norm(spread))
