"""All that the Gaussian method keeps of its rows. Statistics add up, in any order."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from hashlib import blake2b

import numpy as np

from zslearn.core.arrays import nest, section
from zslearn.core.head import RowScaling, row_lengths
from zslearn.core.threads import in_threads, is_small
from zslearn.core.types import Array, Arrays
from zslearn.estimators.gaussian.probes import probe_shape, probe_weights
from zslearn.estimators.scatter import Scatter

SCALINGS = {
    "none": RowScaling(),
    "unit": RowScaling(unit=True),
    "root": RowScaling(root=True, unit=True),
}
_BUFFER_ROWS = 4096
_BY_CLASS = ("means", "lengths", "squares", "probes")


def class_keys(names: Iterable[str]) -> Array:
    """A hash of each name. Statistics list classes by key, whatever order they arrived in."""
    digests = (blake2b(name.encode(errors="surrogatepass"), digest_size=8).digest() for name in names)
    return np.frombuffer(b"".join(digests), "<i8")


@dataclass(frozen=True, eq=False)
class Moments:
    """Under one row scaling: each class's mean, and sums over the residuals from those means.

    `squares` sums their squares by class and column. `probes`, of shape (classes, probes, width),
    sums them with random weights for the first classes. `lengths` sums what the rows were divided by.
    """

    means: Array
    lengths: Array
    squares: Array
    probes: Array
    scatter: Scatter

    @property
    def variances(self) -> Array:
        """Of each column, within and between classes."""
        return np.asarray(self.means.var(0) + self.scatter.variances)

    def pack(self) -> Arrays:
        return {name: getattr(self, name) for name in _BY_CLASS} | nest("scatter", self.scatter.pack())

    @classmethod
    def unpack(cls, arrays: Arrays) -> "Moments":
        scatter = Scatter.unpack(section("scatter", arrays))
        return cls(**{name: arrays[name] for name in _BY_CLASS}, scatter=scatter)


@dataclass(frozen=True, eq=False)
class Statistics:
    """The classes' sorted `keys` and `counts`, and their `moments` under each candidate scaling.

    `weight_sums` holds the sum and the sum of squares of each probe's weights.
    """

    keys: Array
    counts: Array
    weight_sums: Array
    moments: dict[str, Moments]

    @classmethod
    def of(cls, X: Array, row_keys: Array, scalings: Sequence[str]) -> "Statistics":
        """Of rows that fit in memory; `row_keys` holds each row's class key."""
        keys, counts = np.unique(row_keys, return_counts=True)
        members = np.split(np.argsort(row_keys, kind="stable"), counts.cumsum()[:-1])
        probed, probes = probe_shape(len(keys))
        weights = [probe_weights(X[rows], probes) for rows in members[:probed]]
        weight_sums = np.array([(w.sum(1, float), np.square(w, dtype=float).sum(1)) for w in weights])
        rules = [SCALINGS[name] for name in scalings]
        moments = in_threads(partial(_moments, X, members, weights), rules, is_small(X.shape[1]))
        return cls(keys, counts, weight_sums, dict(zip(scalings, moments, strict=True)))

    def __add__(self, other: "Statistics") -> "Statistics":
        """Only the scalings that both sides have are kept."""
        keys = np.union1d(self.keys, other.keys)
        sides = [(side, np.searchsorted(keys, side.keys)) for side in (self, other)]
        probed, probes = probe_shape(len(keys))
        counts, weight_sums = np.zeros(len(keys), np.int64), np.zeros((probed, 2, probes))
        for side, places in sides:
            counts[places] += side.counts
            first = places[places < probed]
            weight_sums[first] += side.weight_sums[: len(first), :, :probes]
        shared = [name for name in self.moments if name in other.moments]
        return Statistics(keys, counts, weight_sums, {n: _merged(sides, n, counts) for n in shared})

    def first(self, classes: int) -> "Statistics":
        """The classes with the lowest keys, under the scatter of all. For tuning, not for adding."""
        moments = {
            name: replace(m, **{field: getattr(m, field)[:classes] for field in _BY_CLASS})
            for name, m in self.moments.items()
        }
        return Statistics(
            self.keys[:classes], self.counts[:classes], self.weight_sums[:classes], moments
        )

    def draws(self, scaling: str) -> Array:
        """The probes, scaled to be draws with their class's covariance and independent of its mean."""
        total, squares = self.weight_sums.swapaxes(0, 1)
        lengths = np.sqrt(np.maximum(squares - total**2 / self.counts[: len(total), None], 1e-12))
        return np.asarray(self.moments[scaling].probes / lengths[..., None].astype(np.float32))

    def pack(self) -> Arrays:
        arrays = {"keys": self.keys, "counts": self.counts, "weight_sums": self.weight_sums}
        for name, moments in self.moments.items():
            arrays |= nest(name, moments.pack())
        return arrays

    @classmethod
    def unpack(cls, arrays: Arrays, scalings: Iterable[str] = SCALINGS) -> "Statistics":
        moments = {n: Moments.unpack(stored) for n in scalings if (stored := section(n, arrays))}
        return cls(arrays["keys"], arrays["counts"], arrays["weight_sums"], moments)


def _moments(X: Array, members: list[Array], weights: list[Array], scaling: RowScaling) -> Moments:
    width = X.shape[1]
    means, squares = np.empty((len(members), width)), np.empty((len(members), width), np.float32)
    probes = np.empty((len(weights), len(weights[0]), width), np.float32)
    lengths, scatter = np.zeros(len(members)), Scatter.of(np.zeros((0, width)), len(X) - len(members))
    residuals, start = np.empty((max(_BUFFER_ROWS, *map(len, members)), width), np.float32), 0
    for i, rows in enumerate(members):
        if start + len(rows) > len(residuals):
            scatter, start = scatter + Scatter.of(residuals[:start], 0), 0
        scaled, own = scaling.rooted(X[rows]), residuals[start : start + len(rows)]
        if scaling.unit:
            divisors = row_lengths(scaled)
            scaled *= 1 / divisors
            lengths[i] = divisors.sum()
        # Taking a row away first keeps the variation of a column with a large offset.
        np.subtract(scaled, scaled[0], out=own, casting="same_kind")
        offset = np.full(len(own), 1 / len(own), np.float32) @ own
        own -= offset
        np.add(scaled[0], offset, out=means[i], dtype=np.float64)
        np.einsum("ij,ij->j", own, own, out=squares[i])
        if i < len(weights):
            np.matmul(weights[i], own, out=probes[i])
        start += len(rows) * (len(rows) > 1)
    return Moments(means, lengths, squares, probes, scatter + Scatter.of(residuals[:start], 0))


def _merged(sides: list[tuple[Statistics, Array]], name: str, counts: Array) -> Moments:
    (first, first_places), (second, second_places) = sides
    a, b = first.moments[name], second.moments[name]
    _, in_a, in_b = np.intersect1d(first_places, second_places, return_indices=True)
    both = first_places[in_a]
    gaps, share = b.means[in_b] - a.means[in_a], (second.counts[in_b] / counts[both])[:, None]
    means = np.empty((len(counts), a.means.shape[1]))
    means[second_places], means[first_places] = b.means, a.means
    means[both] += share * gaps
    # A class on both sides gains the spread between its two means.
    between = gaps * np.sqrt(first.counts[in_a, None] * share)
    lengths, squares = np.zeros(len(counts)), np.zeros(means.shape, np.float32)
    squares[both] = between**2
    probed, each = probe_shape(len(counts))
    probes = np.zeros((probed, each, means.shape[1]), np.float32)
    for side, places in sides:
        moments, kept = side.moments[name], places[places < probed]
        lengths[places] += moments.lengths
        squares[places] += moments.squares
        moved = (moments.means[: len(kept)] - means[kept]).astype(np.float32)
        totals = side.weight_sums[: len(kept), 0, :each, None].astype(np.float32)
        probes[kept] += moments.probes[: len(kept), :each] + totals * moved[:, None]
    return Moments(
        means, lengths, squares, probes, a.scatter + Scatter.of(between, len(both)) + b.scatter
    )
