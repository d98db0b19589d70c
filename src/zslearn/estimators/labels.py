"""Labels and row weights as scikit-learn and its users pass them."""

import inspect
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


def new_labels(y: Array, table: ClassTable) -> list[Any]:
    labels = distinct_labels(y) if is_labelled(y).any() else []
    return [label for label in labels if table.find(label) is None]


def renumbered(table: ClassTable, y: Array) -> ClassTable:
    """The table with its classes numbered, if `cross_val_predict` has numbered the labels.

    It does so before it asks for probabilities, and tells an estimator nothing. Only the caller
    shows it: anyone else's numbers may follow another order, and must match the table.
    """
    frames = {frame.f_code.co_name: frame for frame, _ in traceback.walk_stack(inspect.currentframe())}
    fold = frames["_fit_and_predict"].f_locals if "_fit_and_predict" in frames else {}
    is_numbered = set(table.labels.tolist()) == set(range(len(table)))
    if y.dtype.kind != "i" or fold.get("method", "predict") == "predict":
        return table
    caller = frames["cross_val_predict"].f_locals if "cross_val_predict" in frames else {}
    if "le" not in caller and is_numbered and len(np.unique(fold["y"])) == len(table):
        return table
    if "le" not in caller:  # its LabelEncoder, which another process cannot see
        raise InputError(
            "cross_val_predict has replaced the class names by numbers. Run it without n_jobs, or "
            "number the classes from 0 yourself."
        )
    named = table.select(caller["le"].classes_)
    return ClassTable(
        range(len(named)), named.vectors, named.attributes, parts=named.parts, encoder=named.encoder
    )


def is_labelled(y: Array) -> Array:
    """A label that is None, NaN or an empty text is none."""
    if y.dtype.kind in "iub":
        return np.ones(len(y), bool)
    if y.dtype.kind == "U":
        return np.isin(np.strings.strip(y), ("", "<NA>"), invert=True)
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
