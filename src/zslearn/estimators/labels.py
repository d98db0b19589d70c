"""Labels and row weights as scikit-learn and its users pass them."""

import traceback
from typing import Any

import numpy as np

from zslearn.core.classes import ClassTable
from zslearn.core.errors import InputError
from zslearn.core.types import Array


def distinct_labels(y: Array) -> list[Any]:
    """The classes that labels name, where there is no table to match them with."""
    y = y[is_labelled(y)]
    if y.dtype.kind == "f":
        if not (np.isfinite(y) & (y == y.round())).all():
            raise InputError("Unknown label type: continuous. Give each row's class name.")
        y = y.astype(np.int64)
    if not len(y):
        raise InputError("There are no classes: give their names, or labelled examples.")
    return list(dict.fromkeys(y.tolist()))


def renumbered(table: ClassTable, y: Array) -> ClassTable:
    """The table with its classes numbered, if `cross_val_predict` has numbered the labels.

    It does so by sorted name before it asks for probabilities, and tells an estimator nothing. Only
    the caller shows it: anyone else's numbers may follow another order, and must match the names.
    """
    frames = (frame for frame, _ in traceback.walk_stack(None))
    fold = next((frame.f_locals for frame in frames if frame.f_code.co_name == "_fit_and_predict"), {})
    if y.dtype.kind != "i" or fold.get("method", "predict") == "predict":
        return table
    if len(np.unique(fold["y"])) != len(table):
        raise InputError(
            "cross_val_predict gives a column for each label in y, so every class needs examples. "
            "Leave the others out of the table: classes.select(np.unique(y))."
        )
    table = table.take(np.argsort(table.labels))
    return table.with_names(range(len(table)))


def is_labelled(y: Array) -> Array:
    """A label that is None, NaN or an empty text is none."""
    if y.dtype.kind in "iub":
        return np.ones(len(y), bool)
    return np.array(
        [
            label is not None and str(label).strip() not in ("", "<NA>") and label == label
            for label in y.tolist()
        ],
        bool,
    )


def checked_weights(sample_weight: Any, rows: int) -> Array:
    weights = np.asarray(sample_weight, dtype=np.float64)
    if (
        weights.shape != (rows,)
        or not (np.isfinite(weights) & (weights >= 0)).all()
        or not weights.any()
    ):
        raise InputError(f"sample_weight must be {rows} weights from 0, one a row and not all zero.")
    return weights
