"""Statistics after classes are removed, renamed or merged, and after rows are forgotten."""

from dataclasses import replace
from functools import reduce
from operator import add

import numpy as np

from zslearn.core.errors import InputError
from zslearn.core.types import Array
from zslearn.data.splits import ranks_within_class
from zslearn.fitting.covariance import Scatter
from zslearn.fitting.regrouping import Regrouping
from zslearn.fitting.task import Task
from zslearn.gaussian.fingerprints import Fingerprints
from zslearn.gaussian.probes import probe_shape
from zslearn.gaussian.statistics import ProbedStatistics, Statistics, class_keys, row_scaling


def regrouped(old: Statistics, change: Regrouping) -> Statistics | None:
    """A removed class's residuals stay in the scatter, from which they cannot be told apart."""
    before = class_keys(change.before.names)
    order = np.argsort(before)
    places = change.places[order[np.searchsorted(before[order], old.keys)]]
    keys, kept = class_keys(change.after.names)[places], places >= 0
    ranks = ranks_within_class(places, np.arange(len(places)))
    layers = [
        _taken(old, kept & (ranks == rank), keys, with_scatter=not rank)
        for rank in np.unique(ranks[kept])
    ]
    return reduce(add, layers) if layers else None


def without_rows(old: Statistics | None, task: Task) -> Statistics | None:
    """As if the task's rows had never been learned."""
    if not len(task.y):
        return old
    X, keys = np.asarray(task.X), class_keys(task.table.names)[task.y]
    known = old.fingerprints if old else Fingerprints()
    positions = known.find(given := Fingerprints.of(X, keys, task.views[0].encoded))
    if not old or (positions < 0).any():
        row, has_unrecorded = int(positions.argmin()), bool(old and old.counts.sum() > len(known.keys))
        raise InputError(
            f"Row {row + 1} cannot be forgotten: the model has no record of learning it as "
            f"{task.table.names[task.y[row]]!r}, or not so often."
            + " Rows learned under zslearn 0.2.0 left none."
            * has_unrecorded
        )
    if known.weighted[positions].any():
        raise InputError("Rows that were learned with sample_weight cannot be forgotten. Fit again.")
    scalings = {name: row_scaling(name, task.views) for name in old.moments}
    gone = Statistics.of(X, known.take(positions), scalings)
    places, counts, weight_sums = (
        np.searchsorted(old.keys, gone.keys),
        old.counts.copy(),
        old.weight_sums.copy(),
    )
    counts[places] -= gone.counts
    if not counts.any():
        return None
    first = places[places < len(weight_sums)]
    gone_sums = gone.weight_sums[: len(first), :, : weight_sums.shape[2]]
    weight_sums[first] -= gone_sums
    totals = weight_sums[first, 0], gone_sums[:, 0]
    exact = given.are_copies_of(gone.fingerprints)
    moments = {
        name: _less(old.moments[name], gone.moments[name], places, *totals, exact) for name in scalings
    }
    rest = known.take(np.delete(np.arange(len(known.keys)), positions))
    return _taken(Statistics(old.keys, counts, weight_sums, moments, rest), counts > 0, old.keys)


def _less(
    whole: ProbedStatistics,
    gone: ProbedStatistics,
    places: Array,
    kept_totals: Array,
    gone_totals: Array,
    exact: bool,
) -> ProbedStatistics:
    """The inverse of adding `gone`, whose classes are at `places`. The totals are of probe weights."""
    counts, means, lengths, squares, probes = (
        array.copy()
        for array in (whole.counts, whole.means, whole.lengths, whole.squares, whole.probes)
    )
    counts[places] -= gone.counts
    left, taken, gaps = counts[places, None], gone.counts[:, None], gone.means - whole.means[places]
    shifts = -gaps * taken / np.maximum(left, 1) * (left > 0)
    between = (gaps - shifts) * np.sqrt(left * taken / (left + taken))
    means[places] += shifts
    lengths[places] -= gone.lengths
    squares[places] = np.maximum(squares[places] - gone.squares - between**2, 0) * (left > 1)
    probed, each = gone_totals.shape
    probes[places[:probed]] -= (
        gone.probes[:probed, :each]
        + gone_totals[..., None] * gaps[:probed, None]
        + kept_totals[..., None] * shifts[:probed, None]
    )
    probes *= (counts[: len(probes)] > 1)[:, None, None]
    scatter = whole.scatter.without(
        gone.scatter + Scatter.of(between, int(np.count_nonzero(left))), exact
    )
    return ProbedStatistics(counts, means, scatter, lengths, squares, probes)


def _taken(old: Statistics, chosen: Array, keys: Array, with_scatter: bool = True) -> Statistics:
    """The `chosen` classes under these `keys`. One that had no probes gets empty ones."""
    classes = np.flatnonzero(chosen)[np.argsort(keys[chosen])]
    first = classes[: probe_shape(len(classes))[0]]
    had_probes = first < len(old.weight_sums)

    def of_first(by_class: Array) -> Array:
        return np.asarray(by_class[first * had_probes] * had_probes[:, None, None])

    moments = {
        name: ProbedStatistics(
            m.counts[classes],
            m.means[classes],
            m.scatter if with_scatter else Scatter.empty(m.scatter.width),
            m.lengths[classes],
            m.squares[classes],
            of_first(m.probes),
        )
        for name, m in old.moments.items()
    }
    owners = np.searchsorted(old.keys, old.fingerprints.keys)
    fingerprints = replace(old.fingerprints, keys=keys[owners]).take(chosen[owners])
    return Statistics(
        keys[classes], old.counts[classes], of_first(old.weight_sums), moments, fingerprints
    )
