"""The numpy function from feature rows to class scores, which every method ends in."""

from dataclasses import dataclass, replace

import numpy as np

from zslearn.core.types import Array, Arrays, Json

# Past this many spreads from zero, float32 products lose a column's variation to its offset.
_FOLDABLE_OFFSET = 100.0


@dataclass(frozen=True)
class RowScaling:
    """Scaling that needs only the row itself: a signed square root, then unit length.

    With `view_starts`, the first columns of several views, each view is given the same length.
    """

    root: bool = False
    unit: bool = False
    view_starts: tuple[int, ...] = ()

    def __call__(self, X: Array) -> Array:
        rows = self.before_unit(X)
        return rows / row_lengths(rows) if self.unit else rows

    def before_unit(self, X: Array) -> Array:
        rows = X if X.dtype in (np.float32, np.float64) else X.astype(np.float32)
        if self.root:
            rows = _signed_roots(rows)
        if not self.view_starts:
            return rows
        views, typical = np.split(rows, self.view_starts[1:], axis=1), row_lengths(rows)
        typical /= len(views) ** 0.5
        return np.hstack([view * (typical / row_lengths(view)) for view in views])


def _signed_roots(rows: Array) -> Array:
    if rows.min(initial=0) >= 0:
        return np.asarray(np.sqrt(rows))
    roots = np.abs(rows)
    np.sqrt(roots, out=roots)
    return np.copysign(roots, rows, out=roots)


def row_lengths(rows: Array) -> Array:
    """A column of Euclidean lengths, with 1 for a row of zeros."""
    lengths: Array = np.sqrt(np.vecdot(rows, rows))[:, None]
    lengths[lengths == 0] = 1
    return lengths


@dataclass(frozen=True, eq=False)
class Head:
    """Row scaling, then dense layers with ReLU between them, ending in one score a class.

    Each layer is a `(weight, bias)` pair applied as `x @ weight + bias`. `centre` is subtracted
    from the scaled rows in their own precision; everything after that is float32. A head of one
    layer may be quadratic: it then adds `x**2 @ squares`.
    """

    layers: tuple[tuple[Array, Array], ...]
    scaling: RowScaling = RowScaling()
    centre: Array | None = None
    squares: Array | None = None

    def __post_init__(self) -> None:
        layers = tuple(
            (np.ascontiguousarray(weight, np.float32), np.ascontiguousarray(bias, np.float32))
            for weight, bias in self.layers
        )
        object.__setattr__(self, "layers", layers)
        if self.squares is not None:
            object.__setattr__(self, "squares", np.ascontiguousarray(self.squares, np.float32))

    @classmethod
    def linear(cls, weight: Array, bias: Array | None = None) -> "Head":
        return cls(((weight, np.zeros(weight.shape[1]) if bias is None else bias),))

    @property
    def width(self) -> int:
        return int(self.layers[0][0].shape[0])

    def __call__(self, X: Array) -> Array:
        (weight, bias), *later = self.layers
        plain = self.centre is None and self.squares is None
        if self.scaling.unit and plain and weight.shape[1] < self.width:
            rows = self.scaling.before_unit(X).astype(np.float32, copy=False)
            scores = rows @ weight
            scores /= row_lengths(rows)  # fewer divisions than on the rows
        else:
            rows = self.scaling(X) if self.centre is None else self.scaling(X) - self.centre
            rows = rows.astype(np.float32, copy=False)
            scores = rows @ weight
            if self.squares is not None:
                scores += np.square(rows) @ self.squares
        scores += bias
        for weight, bias in later:
            scores = np.maximum(scores, 0, out=scores) @ weight + bias
        return np.asarray(scores)

    def after(self, scaling: RowScaling, shift: Array, spread: Array) -> "Head":
        """This head of `(scaling(X) - shift) / spread`, as a head of `X`."""
        (weight, bias), *later = self.layers
        weight = weight / spread[:, None]
        squares = None if self.squares is None else self.squares / np.square(spread)[:, None]
        if squares is not None or (np.abs(shift) > _FOLDABLE_OFFSET * spread).any():
            return Head(((weight, bias), *later), scaling, shift.astype(np.float64), squares)
        return Head(((weight, bias - shift @ weight), *later), scaling)

    def take(self, classes: Array) -> "Head":
        """The head that scores only these classes, in this order."""
        *earlier, (weight, bias) = self.layers
        squares = None if self.squares is None else self.squares.take(classes, axis=1)
        layer = weight.take(classes, axis=1), bias[classes]
        return replace(self, layers=(*earlier, layer), squares=squares)

    def mixed(self, factor: float, weight: Array, bias: Array) -> "Head":
        """This one-layer head times `factor`, plus `scaled rows @ weight + bias`."""
        ((own_weight, own_bias),) = self.layers
        bias = bias if self.centre is None else bias + self.centre @ weight
        squares = None if self.squares is None else factor * self.squares
        layer = factor * own_weight + weight, factor * own_bias + bias
        return replace(self, layers=(layer,), squares=squares)

    def shifted(self, offsets: Array) -> "Head":
        """The head whose scores are higher by one offset a class."""
        *earlier, (weight, bias) = self.layers
        return replace(self, layers=(*earlier, (weight, bias + offsets)))

    def pack(self) -> tuple[Json, Arrays]:
        optional = {"centre": self.centre, "squares": self.squares}
        arrays = {name: array for name, array in optional.items() if array is not None}
        for depth, (weight, bias) in enumerate(self.layers):
            arrays |= {f"weight{depth}": weight, f"bias{depth}": bias}
        scaling = {"root": self.scaling.root, "unit": self.scaling.unit}
        return {"depth": len(self.layers), "view_starts": self.scaling.view_starts, **scaling}, arrays

    @classmethod
    def unpack(cls, fields: Json, arrays: Arrays) -> "Head":
        layers = tuple((arrays[f"weight{i}"], arrays[f"bias{i}"]) for i in range(fields["depth"]))
        scaling = RowScaling(fields["root"], fields["unit"], tuple(fields.get("view_starts", ())))
        return cls(layers, scaling, arrays.get("centre"), arrays.get("squares"))
