"""The scaling of features and descriptions that a method fixes on its first task."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from zslearn.core.arrays import nest, section
from zslearn.core.classes import ClassTable
from zslearn.core.head import Head, RowScaling, row_lengths
from zslearn.core.types import Array, Arrays

FeatureScaling: TypeAlias = Literal["auto", "standard", "unit", "minmax", "none"]
DescriptionScaling: TypeAlias = Literal["centred", "length", "none"]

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
        length = float(row_lengths(rows.rooted(X)).mean()) if rows.unit else 1.0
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


def pack_scalers(features: FeatureScaler, descriptions: DescriptionScaler) -> Arrays:
    fields = vars(features) | {"rows": np.array([features.rows.root, features.rows.unit])}
    packed = nest("features", fields) | nest("descriptions", vars(descriptions))
    return nest("scalers", {name: np.asarray(value) for name, value in packed.items()})


def unpack_scalers(arrays: Arrays) -> tuple[FeatureScaler, DescriptionScaler]:
    features, descriptions = (
        {name: a if a.ndim else a.item() for name, a in section(f"scalers.{side}", arrays).items()}
        for side in ("features", "descriptions")
    )
    rows = RowScaling(*features.pop("rows").tolist())
    return FeatureScaler(rows, **features), DescriptionScaler(**descriptions)  # type: ignore[arg-type]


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
