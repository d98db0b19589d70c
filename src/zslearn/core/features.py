"""Checks on feature matrices, and the pieces in which large ones are read."""

from collections.abc import Iterator
from itertools import accumulate
from typing import Any

import numpy as np

from zslearn.core.errors import InputError
from zslearn.core.limits import MAX_MAGNITUDE, MAX_WIDTH, require_within
from zslearn.core.types import Array

_CHUNK_VALUES = 1 << 22


def as_features(X: Any, width: int | None = None) -> Array:
    """View `X` as rows of numbers, without reading or copying an array that already is.

    Where `width` is known, a single vector counts as one row. A Dask array stays one.
    """
    if hasattr(X, "toarray"):
        raise InputError("Sparse features are not supported. Pass X.toarray().")
    try:
        rows: Any = X.copy() if is_dask(X) else np.asarray(X)
        if rows.dtype.kind not in "fiubc":
            rows = rows.astype(np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(
            f"Inputs must be a matrix of numbers, or a list of texts or of pictures ({error})."
        ) from None
    if is_dask(rows) and np.isnan(rows.shape).any():
        rows.compute_chunk_sizes()
    if rows.dtype.kind == "c":
        raise InputError("Complex data not supported: features must be real numbers.")
    if rows.ndim > 2 and set(rows.shape[2:]) == {1}:
        rows = rows.reshape(rows.shape[:2])
    if rows.ndim == 1 and width is not None:
        rows = rows[None] if rows.size else rows.reshape(0, width)
    if rows.ndim != 2:
        raise InputError(f"Features must have shape (rows, width), not {rows.shape}.")
    if not rows.shape[1]:  # here and below, scikit-learn's checks ask for its own words
        raise InputError(f"Found 0 feature(s) (shape={rows.shape}) while a minimum of 1 is required.")
    if width is not None and rows.shape[1] != width:
        raise InputError(
            f"X has {rows.shape[1]} features, but zslearn is expecting {width} features as input. "
            f"Make these, of width {rows.shape[1]}, as the training rows of width {width} were made."
        )
    require_within(rows.shape[1], MAX_WIDTH, "feature columns", "Reduce them, e.g. by PCA.")
    return rows


def is_dask(X: Any) -> bool:
    return type(X).__module__.startswith("dask.array")


def partitions(X: Any) -> list[slice]:
    """The runs of rows that are stored together: a Dask array's chunks, or else all of them."""
    sizes = X.chunks[0] if is_dask(X) else (len(X),)
    return [slice(end - size, end) for size, end in zip(sizes, accumulate(sizes), strict=True) if size]


def row_chunks(rows: int, width: int, values: int = _CHUNK_VALUES) -> Iterator[slice]:
    """Slices that cover `rows` rows, each with about `values` numbers at this width."""
    step = max(1, values // width)
    return (slice(start, min(start + step, rows)) for start in range(0, rows, step))


def require_finite(X: Array, first_row: int = 0) -> None:
    """Refuse NaN, infinite and absurdly large features, naming the first one."""
    if X.dtype.kind != "f":
        return
    for chunk in row_chunks(*X.shape):
        block = X[chunk]
        if not max(float(block.max()), -float(block.min())) <= MAX_MAGNITUDE:
            row, column = np.argwhere(~(np.abs(block, dtype=np.float64) <= MAX_MAGNITUDE))[0]
            raise InputError(
                f"The feature in row {first_row + chunk.start + row}, column {column} (counting "
                f"from 0) is {block[row, column]}. Features must be finite, with no NaN, and "
                f"within ±{MAX_MAGNITUDE:g}: fill it in or drop the row."
            )


def frame_columns(X: Any) -> tuple[str, ...] | None:
    """The column names of a data frame, where they are distinct strings."""
    names = tuple(getattr(X, "columns", ()))
    named = all(isinstance(name, str) for name in names) and len(set(names)) == len(names)
    return names if names and named else None
