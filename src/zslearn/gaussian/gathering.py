"""Statistics of any number of rows, in bounded memory."""

from collections.abc import Sequence
from functools import reduce
from itertools import compress
from operator import add
from typing import Any, TypeAlias

import numpy as np

from zslearn.core.features import is_dask, partitions, require_finite, row_chunks
from zslearn.core.limits import MAX_MAGNITUDE
from zslearn.core.threads import in_threads, is_small, one_blas_thread
from zslearn.core.types import Array
from zslearn.fitting.task import Task
from zslearn.gaussian.statistics import SCALINGS, Statistics, class_keys, row_scaling
from zslearn.gaussian.tuning import best_scaling
from zslearn.model.head import RowScaling

_Scalings: TypeAlias = dict[str, RowScaling]

MANY_ROWS = 200_000
_BLOCK_VALUES = 1 << 25
_TRIAL_CLASSES, _TRIAL_ROWS = 100, 8192


def gather(task: Task, names: Sequence[str] = tuple(SCALINGS)) -> Statistics:
    """Under the scalings with these `names`. Past `MANY_ROWS`, a subsample picks the one to keep."""
    X, keys = task.X, class_keys(task.table.names)[task.y]
    scalings = {name: row_scaling(name, task.views) for name in names}
    if len(keys) > MANY_ROWS and len(scalings) > 1:
        rows = _subsample(keys)
        sample = np.asarray(X[rows])
        if float(np.abs(sample).max()) <= MAX_MAGNITUDE:  # otherwise the full pass names the row
            best = best_scaling(_of_rows(sample, keys[rows], None, scalings), task.table, task.views)
            scalings = {best: scalings[best]}
    return (_on_cluster if is_dask(X) else _streamed)(X, keys, task.weights, scalings)


def _streamed(
    X: Array, keys: Array, weights: Array | None, scalings: _Scalings, first_row: int = 0
) -> Statistics:
    def of_block(block: slice) -> Statistics:
        require_finite(X[block], first_row + block.start)
        return _of_rows(X[block], keys[block], _cut(weights, block), scalings)

    blocks = list(row_chunks(len(X), X.shape[1], _BLOCK_VALUES))
    return reduce(add, in_threads(of_block, blocks, is_small(X.shape[1])))


def _on_cluster(X: Any, keys: Array, weights: Array | None, scalings: _Scalings) -> Statistics:
    """Each chunk is summed where it lies, by Dask's current scheduler. Only statistics travel."""
    from dask import delayed

    chunks = compress(X.rechunk({1: -1}).to_delayed().ravel(), X.chunks[0])
    sums = [
        delayed(_streamed)(chunk, keys[rows], _cut(weights, rows), scalings, rows.start)
        for chunk, rows in zip(chunks, partitions(X), strict=True)
    ]
    while len(sums) > 1:
        sums = [reduce(add, sums[start : start + 2]) for start in range(0, len(sums), 2)]
    with one_blas_thread():  # for Dask's own threads, where there is no cluster
        total: Statistics = sums[0].compute()
    return total


def _of_rows(rows: Array, keys: Array, weights: Array | None, scalings: _Scalings) -> Statistics:
    if "root" in scalings and len(scalings) > 1 and rows.min() < 0:
        scalings = {name: rule for name, rule in scalings.items() if name != "root"}
    return Statistics.of(rows, keys, scalings, weights)


def _cut(weights: Array | None, rows: slice) -> Array | None:
    return None if weights is None else weights[rows]


def _subsample(keys: Array) -> Array:
    """Evenly spaced rows of the classes with the lowest keys."""
    classes = np.unique(keys)[:_TRIAL_CLASSES]
    rows = np.flatnonzero(keys <= classes[-1])
    members = [rows[keys[rows] == key] for key in classes]
    each = _TRIAL_ROWS // len(classes)
    return np.sort(np.concatenate([own[:: -(-len(own) // each)] for own in members]))
