"""Which rows were learned, so that copies can be counted and rows forgotten."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from zslearn.core.types import Array, Arrays
from zslearn.gaussian.probes import probe_weights, row_hashes
from zslearn.model.head import row_lengths
from zslearn.model.sampling import evenly_spaced

_SKETCH_WIDTH = 16
_TOLERANCE = 1e-3
# Machines encode one input up to 8% of its length apart, and a sketch may overstate that.
_FARTHEST = 0.14
_SHARE_OF_USUAL_DISTANCE, _COMPARED_ROWS = 1 / 3, 100
_KEYS = ("keys", "hashes", "sketches", "weighted")


@dataclass(frozen=True, eq=False)
class Fingerprints:
    """For each row: its class's key, a hash of its content, and whether it came with a weight.

    An encoder's vector for one input differs in its last bits from batch to batch. So such rows are
    told apart by `sketches`, a few random projections. Other rows have sketches of no width.
    """

    keys: Array = field(default_factory=lambda: np.empty(0, np.int64))
    hashes: Array = field(default_factory=lambda: np.empty(0, np.uint64))
    sketches: Array = field(default_factory=lambda: np.empty((0, _SKETCH_WIDTH), np.float32))
    weighted: Array = field(default_factory=lambda: np.empty(0, bool))

    @classmethod
    def of(cls, X: Array, keys: Array, encoded: bool = False, weighted: bool = False) -> "Fingerprints":
        sketches: Array = np.empty((len(X), 0), np.float32)
        if encoded:
            rows, columns = X.astype(np.float32, copy=False), np.arange(X.shape[1], dtype=np.uint64)
            sketches = rows @ probe_weights(columns, _SKETCH_WIDTH).T / row_lengths(rows)
        return cls(keys, row_hashes(X), sketches, np.full(len(X), weighted))

    def __add__(self, other: "Fingerprints") -> "Fingerprints":
        width = min(self.sketches.shape[1], other.sketches.shape[1])
        sides = (
            replace(side, sketches=side.sketches[:, :width]).pack().values() for side in (self, other)
        )
        return Fingerprints(*map(np.concatenate, zip(*sides, strict=True)))

    def take(self, rows: Array) -> "Fingerprints":
        return Fingerprints(*(column[rows] for column in self.pack().values()))

    def groups(self) -> Array:
        """A number for each row, which it shares only with its copies in the same class."""
        if self.sketches.size:
            order = np.lexsort((self.sketches[:, 0], self.keys))
            differs = np.abs(np.diff(self.sketches[order], axis=0)).max(1) > _TOLERANCE
            differs |= np.diff(self.keys[order]) != 0
            return np.append(0, differs.cumsum())[np.argsort(order)]
        return np.unique(self.keys.view(np.uint64) ^ self.hashes, return_inverse=True)[1]

    @cached_property
    def copies(self) -> Array:
        """The key of each row that repeats an earlier one."""
        return np.delete(self.keys, np.unique(self.groups(), return_index=True)[1])

    def find(self, others: "Fingerprints") -> Array:
        """The position of each of `others`, or -1. No position is given twice.

        A row with no copy here takes the nearest of its class, if another machine may have made that.
        """
        groups = (self + others).groups()
        ours, theirs = groups[: len(self.keys)], groups[len(self.keys) :]
        free: dict[int, list[int]] = {}
        for position in np.flatnonzero(np.isin(ours, theirs)).tolist():
            free.setdefault(int(ours[position]), []).append(position)
        positions = np.array([(free.get(group) or [-1]).pop() for group in theirs.tolist()], np.intp)
        if self.sketches.size and self.sketches.shape[1] == others.sketches.shape[1]:
            for row in np.flatnonzero(positions < 0):
                candidates = np.setdiff1d(np.flatnonzero(self.keys == others.keys[row]), positions)
                positions[row] = self._nearest(others.sketches[row], candidates)
        return positions

    def are_copies_of(self, others: "Fingerprints") -> bool:
        """Row for row, of rows that `find` has paired."""
        width = min(self.sketches.shape[1], others.sketches.shape[1])
        return np.allclose(
            self.sketches[:, :width], others.sketches[:, :width], rtol=0, atol=_TOLERANCE
        )

    def _nearest(self, sketch: Array, candidates: Array) -> int:
        def distances(rows: Array) -> Array:
            """In lengths of a row: a projection's weights have a variance of a third."""
            return np.sqrt(3 * np.square(self.sketches[rows] - sketch).mean(1))

        if not len(candidates):
            return -1
        best, farthest = candidates[[distances(candidates).argmin()]], _FARTHEST
        # Where all rows lie close together, nearness proves less.
        if len(rest := np.setdiff1d(evenly_spaced(np.arange(len(self.keys)), _COMPARED_ROWS), best)):
            farthest = min(farthest, _SHARE_OF_USUAL_DISTANCE * float(np.median(distances(rest))))
        return int(best[0]) if distances(best)[0] <= farthest else -1

    def pack(self) -> Arrays:
        return {key: getattr(self, key) for key in _KEYS}

    @classmethod
    def unpack(cls, arrays: Arrays) -> "Fingerprints":
        """Format 1 has none."""
        return cls(*(arrays[key] for key in _KEYS)) if arrays else cls()
