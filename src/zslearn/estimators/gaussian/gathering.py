"""Statistics of any number of rows, in bounded memory."""

from collections.abc import Sequence
from functools import reduce
from operator import add
from typing import Any

import numpy as np

from zslearn.core.classes import ClassTable
from zslearn.core.features import row_chunks
from zslearn.core.types import Array
from zslearn.estimators.gaussian.search import best_scaling
from zslearn.estimators.gaussian.statistics import SCALINGS, Statistics, class_keys

MANY_ROWS = 200_000
_BLOCK_VALUES = 1 << 25
_TRIAL_CLASSES, _TRIAL_ROWS = 128, 8192


def gather(
    X: Any, y: Array, table: ClassTable, scalings: Sequence[str] = tuple(SCALINGS)
) -> Statistics:
    """`y` holds rows of `table`. Past `MANY_ROWS`, a subsample picks the one scaling to keep."""
    keys = class_keys(table.names)[y]
    if len(y) > MANY_ROWS and len(scalings) > 1:
        rows = _subsample(keys)
        scalings = [best_scaling(_of_block(X[rows], keys[rows], scalings), table)]
    blocks = row_chunks(*X.shape, _BLOCK_VALUES)
    return reduce(add, (_of_block(X[block], keys[block], scalings) for block in blocks))


def _of_block(X: Any, keys: Array, scalings: Sequence[str]) -> Statistics:
    rows = np.asarray(X)
    if "root" in scalings and len(scalings) > 1 and rows.min() < 0:
        scalings = [name for name in scalings if name != "root"]
    return Statistics.of(rows, keys, scalings)


def _subsample(keys: Array) -> Array:
    """Evenly spaced rows of the classes with the lowest keys."""
    classes = np.unique(keys)[:_TRIAL_CLASSES]
    rows = np.flatnonzero(keys <= classes[-1])
    members = [rows[keys[rows] == key] for key in classes]
    each = _TRIAL_ROWS // len(classes)
    return np.sort(np.concatenate([own[:: -(-len(own) // each)] for own in members]))
