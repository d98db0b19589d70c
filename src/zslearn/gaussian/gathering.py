"""Statistics of any number of rows, in bounded memory."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from itertools import compress
from operator import add, call
from typing import Any

import numpy as np

from zslearn.core.cluster import current_cluster
from zslearn.core.features import is_dask, partitions, require_finite, row_chunks
from zslearn.core.limits import MAX_MAGNITUDE
from zslearn.core.threads import in_threads, is_small, one_blas_thread
from zslearn.core.types import Array
from zslearn.fitting.task import Task
from zslearn.gaussian.fingerprints import Fingerprints
from zslearn.gaussian.statistics import SCALINGS, Statistics, class_keys, row_scaling
from zslearn.gaussian.tuning import best_scaling
from zslearn.model.head import RowScaling

MANY_ROWS = 200_000
_BLOCK_VALUES = 1 << 25
_TRIAL_CLASSES, _TRIAL_ROWS = 100, 8192


@dataclass(frozen=True)
class _Summary:
    """From rows that fit in memory to their statistics."""

    scalings: dict[str, RowScaling]
    encoded: bool

    def __call__(self, rows: Array, keys: Array, weights: Array | None = None) -> Statistics:
        scalings = self.scalings
        if "root" in scalings and len(scalings) > 1 and rows.min() < 0:
            scalings = {name: rule for name, rule in scalings.items() if name != "root"}
        fingerprints = Fingerprints.of(rows, keys, self.encoded, weights is not None)
        return Statistics.of(rows, fingerprints, scalings, weights)


def gather(task: Task, scalings: Sequence[str] = tuple(SCALINGS)) -> Statistics:
    """Past `MANY_ROWS`, a subsample picks the one scaling to keep."""
    X, keys = task.X, class_keys(task.table.names)[task.y]
    summary = _Summary(
        {name: row_scaling(name, task.views) for name in scalings}, task.views[0].encoded
    )
    if len(keys) > MANY_ROWS and len(scalings) > 1:
        rows = _subsample(keys)
        sample = np.asarray(X[rows])
        if float(np.abs(sample).max()) <= MAX_MAGNITUDE:  # otherwise the full pass names the row
            best = best_scaling(summary(sample, keys[rows]), task.table, task.views)
            summary = replace(summary, scalings={best: summary.scalings[best]})
    return (_on_cluster if is_dask(X) else _streamed)(X, keys, task.weights, summary)


def _streamed(
    X: Array, keys: Array, weights: Array | None, summary: _Summary, first_row: int = 0
) -> Statistics:
    tasks = [
        partial(_checked, summary, X[block], keys[block], _cut(weights, block), first_row + block.start)
        for block in row_chunks(len(X), X.shape[1], _BLOCK_VALUES)
    ]
    if cluster := current_cluster():
        return reduce(add, cluster.results(tasks))
    return reduce(add, in_threads(call, tasks, is_small(X.shape[1])))


def _checked(
    summary: _Summary, X: Array, keys: Array, weights: Array | None, first_row: int
) -> Statistics:
    require_finite(X, first_row)
    return summary(X, keys, weights)


def _on_cluster(X: Any, keys: Array, weights: Array | None, summary: _Summary) -> Statistics:
    """Each chunk is summed where it lies, by Dask's current scheduler. Only statistics travel."""
    from dask import delayed

    chunks = compress(X.rechunk({1: -1}).to_delayed().ravel(), X.chunks[0])
    sums = [
        delayed(_streamed)(chunk, keys[rows], _cut(weights, rows), summary, rows.start)
        for chunk, rows in zip(chunks, partitions(X), strict=True)
    ]
    while len(sums) > 1:
        sums = [reduce(add, sums[start : start + 2]) for start in range(0, len(sums), 2)]
    with one_blas_thread():  # for Dask's own threads, where there is no cluster
        total: Statistics = sums[0].compute()
    return total


def _cut(weights: Array | None, rows: slice) -> Array | None:
    return None if weights is None else weights[rows]


def _subsample(keys: Array) -> Array:
    """Evenly spaced rows of the classes with the lowest keys."""
    classes = np.unique(keys)[:_TRIAL_CLASSES]
    rows = np.flatnonzero(keys <= classes[-1])
    members = [rows[keys[rows] == key] for key in classes]
    each = _TRIAL_ROWS // len(classes)
    return np.sort(np.concatenate([own[:: -(-len(own) // each)] for own in members]))
