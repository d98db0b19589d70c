"""All that the Gaussian method keeps of its rows. Statistics add up, in any order."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from hashlib import blake2b

import numpy as np

from zslearn.core.arrays import nest, section
from zslearn.core.threads import in_threads, is_small
from zslearn.core.types import Array, Arrays
from zslearn.fitting.class_statistics import ClassStatistics, rows_by_class
from zslearn.fitting.covariance import Scatter
from zslearn.fitting.views import View
from zslearn.gaussian.fingerprints import Fingerprints
from zslearn.gaussian.probes import probe_shape, probe_weights
from zslearn.model.head import RowScaling

SCALINGS = {
    "none": RowScaling(),
    "unit": RowScaling(unit=True),
    "root": RowScaling(root=True, unit=True),
}
_BY_CLASS = ("counts", "means", "lengths", "squares", "probes")


def row_scaling(name: str, views: Sequence[View]) -> RowScaling:
    """Unit length is shared equally among the views, whatever lengths their encoders gave them."""
    starts = tuple(view.start for view in views) if len(views) > 1 and SCALINGS[name].unit else ()
    return replace(SCALINGS[name], view_starts=starts)


def class_keys(names: Iterable[str]) -> Array:
    """A hash of each name. Statistics list classes by key, whatever order they arrived in."""
    return _keys(tuple(names))


@lru_cache(4)
def _keys(names: tuple[str, ...]) -> Array:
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

    `weight_sums` holds the sum and the sum of squares of each probe's weights.
    """

    keys: Array
    counts: Array
    weight_sums: Array
    moments: dict[str, ProbedStatistics]
    fingerprints: Fingerprints = field(default_factory=Fingerprints)

    @classmethod
    def of(
        cls,
        X: Array,
        fingerprints: Fingerprints,
        scalings: Mapping[str, RowScaling],
        row_weights: Array | None = None,
    ) -> "Statistics":
        """Of rows that fit in memory."""
        keys, y, counts = np.unique(fingerprints.keys, return_inverse=True, return_counts=True)
        members = rows_by_class(y, len(keys))
        probed, probes = probe_shape(len(keys))
        weights = [probe_weights(fingerprints.hashes[rows], probes) for rows in members[:probed]]
        weight_sums = np.array([(w.sum(1, float), np.square(w, dtype=float).sum(1)) for w in weights])
        rules = list(scalings.values())
        moments = in_threads(
            partial(_probed, X, members, row_weights, weights), rules, is_small(X.shape[1])
        )
        return cls(keys, counts, weight_sums, dict(zip(scalings, moments, strict=True)), fingerprints)

    def __add__(self, other: "Statistics") -> "Statistics":
        """Only the scalings that both sides have are kept."""
        keys = np.union1d(self.keys, other.keys)
        sides = [(side, np.searchsorted(keys, side.keys)) for side in (self, other)]
        probed, probes = probe_shape(len(keys))
        probes = min(
            probes, self.weight_sums.shape[2], other.weight_sums.shape[2]
        )  # fewer after an edit
        counts, weight_sums = np.zeros(len(keys), np.int64), np.zeros((probed, 2, probes))
        for side, places in sides:
            counts[places] += side.counts
            first = places[places < probed]
            weight_sums[first] += side.weight_sums[: len(first), :, :probes]
        moments = {
            name: _merged(sides, name, counts, probes) for name in self.moments if name in other.moments
        }
        return Statistics(keys, counts, weight_sums, moments, self.fingerprints + other.fingerprints)

    @property
    def repeats(self) -> Array:
        """How many rows of each class are copies of another of its rows."""
        return np.bincount(
            np.searchsorted(self.keys, self.fingerprints.copies), minlength=len(self.keys)
        )

    def distinct(self) -> "Statistics":
        """Copies still weigh in means and covariances, but are no longer counted. Not for adding."""
        if not (repeats := int(self.repeats.sum())):
            return self
        counts = self.counts - self.repeats
        shares, moments = (counts / self.counts).astype(np.float32), {}
        for name, m in self.moments.items():
            # Classes of one distinct row hold none of the scatter.
            rows = m.scatter.degrees - repeats + np.count_nonzero(counts > 1)
            kept = rows / max(rows + self.repeats[counts > 1].sum(), 1)
            scatter = m.scatter.times(kept, m.scatter.degrees - repeats)
            squares, probes = (
                m.squares * shares[:, None],
                m.probes * shares[: len(m.probes), None, None],
            )
            moments[name] = ProbedStatistics(
                counts, m.means, scatter, m.lengths * shares, squares, probes
            )
        weight_sums = self.weight_sums * shares[: len(self.weight_sums), None, None]
        return Statistics(self.keys, counts, weight_sums, moments)

    def first(self, classes: int) -> "Statistics":
        """The classes with the lowest keys, under the scatter of all. For tuning, not for adding."""
        moments = {
            name: replace(m, **{part: getattr(m, part)[:classes] for part in _BY_CLASS})
            for name, m in self.moments.items()
        }
        return Statistics(
            self.keys[:classes], self.counts[:classes], self.weight_sums[:classes], moments
        )

    def narrowed(self, width: int) -> "Statistics":
        """Of the first columns of the scaled rows. For tuning, not for adding."""
        moments = {
            name: replace(
                m,
                scatter=m.scatter.narrowed(width),
                **{part: getattr(m, part)[..., :width] for part in ("means", "squares", "probes")},
            )
            for name, m in self.moments.items()
        }
        return replace(self, moments=moments)

    def draws(self, scaling: str) -> Array:
        """The probes, scaled to be draws with their class's covariance and independent of its mean."""
        moments, counts = self.moments[scaling], self.counts[: len(self.weight_sums)]
        total, squares = self.weight_sums.swapaxes(0, 1)
        lengths = np.sqrt(np.maximum(squares - total**2 / counts[:, None], 1e-12))
        draws = moments.probes / lengths[..., None].astype(np.float32)
        # An edit can bring a class without probes among the first. It borrows another's.
        lacking, lenders = ~squares.any(1), np.flatnonzero(squares.any(1) & (counts > 1))
        draws[lacking] = draws[np.resize(lenders, lacking.sum())]
        return np.asarray(draws)

    def anonymised(self) -> "Statistics":
        return replace(self, moments={name: each.anonymised() for name, each in self.moments.items()})

    def pack(self) -> Arrays:
        arrays = {"keys": self.keys, "counts": self.counts, "weight_sums": self.weight_sums}
        arrays |= nest("fingerprints", self.fingerprints.pack())
        for name, moments in self.moments.items():
            arrays |= nest(name, moments.pack())
        return arrays

    @classmethod
    def unpack(cls, arrays: Arrays) -> "Statistics":
        counts, stored = arrays["counts"], {name: section(name, arrays) for name in SCALINGS}
        moments = {
            n: ProbedStatistics.unpack(own | {"counts": counts}) for n, own in stored.items() if own
        }
        fingerprints = Fingerprints.unpack(section("fingerprints", arrays))
        return cls(arrays["keys"], counts, arrays["weight_sums"], moments, fingerprints)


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


def _merged(
    sides: list[tuple[Statistics, Array]], name: str, counts: Array, each: int
) -> ProbedStatistics:
    """Only the classes of the second side are worked on, so that a few more rows cost little."""
    (first, kept), (second, places) = sides
    old, new, probed = first.moments[name], second.moments[name], probe_shape(len(counts))[0]
    means, lengths, squares = (
        _spread(own, kept, len(counts)) for own in (old.means, old.lengths, old.squares)
    )
    probes = _spread(old.probes[:, :each], kept, probed)
    earlier = ClassStatistics(
        counts[places] - second.counts, means[places], Scatter.empty(old.scatter.width)
    )
    touched, (both, between) = earlier + new, earlier.between(new)
    means[places] = touched.means
    lengths[places] += new.lengths
    squares[places] += new.squares
    squares[places[both]] += between**2
    own = places[places < probed]
    totals = _spread(first.weight_sums[:, 0, :each], kept, probed)[own], second.weight_sums[:, 0, :each]
    probes[own] += new.probes[: len(own), :each]
    for side, total in zip((earlier, new), totals, strict=True):
        moved = (side.means[: len(own)] - touched.means[: len(own)]).astype(np.float32)
        probes[own] += total[: len(own), :, None].astype(np.float32) * moved[:, None]
    return ProbedStatistics(counts, means, old.scatter + touched.scatter, lengths, squares, probes)


def _spread(by_class: Array, places: Array, classes: int) -> Array:
    """A copy among more classes, of which the first `classes` are kept."""
    places = places[places < classes]
    if len(places) == classes:
        return by_class[:classes].copy()
    spread = np.zeros((classes, *by_class.shape[1:]), by_class.dtype)
    spread[places] = by_class[: len(places)]
    return spread
