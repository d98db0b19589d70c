"""All that the Gaussian method keeps of its rows. Statistics add up, in any order."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from hashlib import blake2b

import numpy as np

from zslearn.core.arrays import nest, section
from zslearn.core.threads import in_threads, is_small
from zslearn.core.types import Array, Arrays
from zslearn.fitting.class_statistics import ClassStatistics, rows_by_class
from zslearn.fitting.views import View
from zslearn.gaussian.probes import probe_shape, probe_weights, row_hashes
from zslearn.model.head import RowScaling

SCALINGS = {
    "none": RowScaling(),
    "unit": RowScaling(unit=True),
    "root": RowScaling(root=True, unit=True),
}
_NO_FINGERPRINTS = np.empty((0, 2), np.int64)
_BY_CLASS = ("counts", "means", "lengths", "squares", "probes")


def row_scaling(name: str, views: Sequence[View]) -> RowScaling:
    """Unit length is shared equally among the views, whatever lengths their encoders gave them."""
    starts = tuple(view.start for view in views) if len(views) > 1 and SCALINGS[name].unit else ()
    return replace(SCALINGS[name], view_starts=starts)


def class_keys(names: Iterable[str]) -> Array:
    """A hash of each name. Statistics list classes by key, whatever order they arrived in."""
    digests = (blake2b(name.encode(errors="surrogatepass"), digest_size=8).digest() for name in names)
    return np.frombuffer(b"".join(digests), "<i8")


@dataclass(frozen=True, eq=False)
class ProbedStatistics(ClassStatistics):
    """Under one row scaling, with more sums over the residuals from the class means.

    `squares` sums their squares by class and column. `probes`, of shape (classes, probes, width),
    sums them with random weights for the first classes. `lengths` sums what the rows were divided by.
    """

    lengths: Array
    squares: Array
    probes: Array

    @property
    def variances(self) -> Array:
        """Of each column, within and between classes."""
        return np.asarray(self.means.var(0) + self.scatter.variances)

    def pack(self) -> Arrays:
        return super().pack() | {
            "lengths": self.lengths,
            "squares": self.squares,
            "probes": self.probes,
        }

    @staticmethod
    def unpack(arrays: Arrays) -> "ProbedStatistics":
        extras = arrays["lengths"], arrays["squares"], arrays["probes"]
        return _extended(ClassStatistics.unpack(arrays), *extras)


@dataclass(frozen=True, eq=False)
class Statistics:
    """The classes' sorted `keys` and `counts`, and their `moments` under each candidate scaling.

    `weight_sums` holds the sum and the sum of squares of each probe's weights. `fingerprints` has
    a row for each row learned: its class's key and a hash of its content.
    """

    keys: Array
    counts: Array
    weight_sums: Array
    moments: dict[str, ProbedStatistics]
    fingerprints: Array

    @classmethod
    def of(
        cls,
        X: Array,
        row_keys: Array,
        scalings: Mapping[str, RowScaling],
        row_weights: Array | None = None,
    ) -> "Statistics":
        """Of rows that fit in memory; `row_keys` holds each row's class key."""
        keys, y, counts = np.unique(row_keys, return_inverse=True, return_counts=True)
        members = rows_by_class(y, len(keys))
        probed, probes = probe_shape(len(keys))
        hashes = row_hashes(X)
        weights = [probe_weights(hashes[rows], probes) for rows in members[:probed]]
        weight_sums = np.array([(w.sum(1, float), np.square(w, dtype=float).sum(1)) for w in weights])
        rules = list(scalings.values())
        moments = in_threads(
            partial(_probed, X, members, row_weights, weights), rules, is_small(X.shape[1])
        )
        fingerprints = np.column_stack([row_keys, hashes.view(np.int64)])
        return cls(keys, counts, weight_sums, dict(zip(scalings, moments, strict=True)), fingerprints)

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
        moments = {name: _merged(sides, name, counts) for name in self.moments if name in other.moments}
        fingerprints = np.vstack([self.fingerprints, other.fingerprints])
        return Statistics(keys, counts, weight_sums, moments, fingerprints)

    @cached_property
    def repeats(self) -> Array:
        """How many rows of each class are copies of another of its rows."""
        keys, hashes = self.fingerprints.T
        _, firsts = np.unique(keys ^ hashes, return_index=True)
        copies = np.searchsorted(self.keys, np.delete(keys, firsts))
        return np.bincount(copies, minlength=len(self.keys))

    def distinct(self) -> "Statistics":
        """Copies still weigh in means and covariances, but are no longer counted. Not for adding."""
        if not self.repeats.any():
            return self
        counts, probed = self.counts - self.repeats, len(self.weight_sums)
        shares = (counts / self.counts).astype(np.float32)
        degrees = int(counts.sum()) - len(counts)
        # Classes of one distinct row hold none of the scatter.
        kept = counts[counts > 1].sum() / max(self.counts[counts > 1].sum(), 1)
        moments = {
            name: ProbedStatistics(
                counts,
                m.means,
                m.scatter.times(kept, degrees),
                m.lengths * shares,
                m.squares * shares[:, None],
                m.probes * shares[:probed, None, None],
            )
            for name, m in self.moments.items()
        }
        weight_sums = self.weight_sums * shares[:probed, None, None]
        return Statistics(self.keys, counts, weight_sums, moments, _NO_FINGERPRINTS)

    def first(self, classes: int) -> "Statistics":
        """The classes with the lowest keys, under the scatter of all. For tuning, not for adding."""
        moments = {
            name: replace(m, **{field: getattr(m, field)[:classes] for field in _BY_CLASS})
            for name, m in self.moments.items()
        }
        return Statistics(
            self.keys[:classes],
            self.counts[:classes],
            self.weight_sums[:classes],
            moments,
            _NO_FINGERPRINTS,
        )

    def draws(self, scaling: str) -> Array:
        """The probes, scaled to be draws with their class's covariance and independent of its mean."""
        total, squares = self.weight_sums.swapaxes(0, 1)
        lengths = np.sqrt(np.maximum(squares - total**2 / self.counts[: len(total), None], 1e-12))
        return np.asarray(self.moments[scaling].probes / lengths[..., None].astype(np.float32))

    def anonymised(self) -> "Statistics":
        return replace(self, moments={name: each.anonymised() for name, each in self.moments.items()})

    def pack(self) -> Arrays:
        arrays = {"keys": self.keys, "counts": self.counts, "weight_sums": self.weight_sums}
        arrays["fingerprints"] = self.fingerprints
        for name, moments in self.moments.items():
            arrays |= nest(name, moments.pack())
        return arrays

    @classmethod
    def unpack(cls, arrays: Arrays) -> "Statistics":
        counts, stored = arrays["counts"], {name: section(name, arrays) for name in SCALINGS}
        moments = {
            n: ProbedStatistics.unpack(own | {"counts": counts}) for n, own in stored.items() if own
        }
        return cls(
            arrays["keys"],
            counts,
            arrays["weight_sums"],
            moments,
            arrays.get("fingerprints", _NO_FINGERPRINTS),
        )


def _extended(base: ClassStatistics, *extras: Array) -> ProbedStatistics:
    return ProbedStatistics(base.counts, base.means, base.scatter, *extras)


def _probed(
    X: Array, members: list[Array], row_weights: Array | None, weights: list[Array], scaling: RowScaling
) -> ProbedStatistics:
    lengths, squares = np.zeros(len(members)), np.empty((len(members), X.shape[1]), np.float32)
    probes = np.empty((len(weights), len(weights[0]), X.shape[1]), np.float32)

    def observe(i: int, residuals: Array, length: float) -> None:
        lengths[i] = length
        np.einsum("ij,ij->j", residuals, residuals, out=squares[i])
        if i < len(weights):
            np.matmul(weights[i], residuals, out=probes[i])

    base = ClassStatistics.of(X, members, row_weights, scaling, observe)
    return _extended(base, lengths, squares, probes)


def _merged(sides: list[tuple[Statistics, Array]], name: str, counts: Array) -> ProbedStatistics:
    first, second = (side.moments[name].placed(len(counts), places) for side, places in sides)
    total, (both, between) = first + second, first.between(second)
    lengths, squares = np.zeros(len(counts)), np.zeros(total.means.shape, np.float32)
    squares[both] = between**2
    probed, each = probe_shape(len(counts))
    probes = np.zeros((probed, each, total.means.shape[1]), np.float32)
    for side, places in sides:
        moments, kept = side.moments[name], places[places < probed]
        lengths[places] += moments.lengths
        squares[places] += moments.squares
        moved = (moments.means[: len(kept)] - total.means[kept]).astype(np.float32)
        totals = side.weight_sums[: len(kept), 0, :each, None].astype(np.float32)
        probes[kept] += moments.probes[: len(kept), :each] + totals * moved[:, None]
    return _extended(total, lengths, squares, probes)
