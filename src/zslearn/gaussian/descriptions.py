"""Descriptions as the regression sees them."""

from collections.abc import Sequence

import numpy as np

from zslearn.core.classes import ClassTable
from zslearn.core.types import Array
from zslearn.fitting.views import View
from zslearn.gaussian.names import Names
from zslearn.gaussian.statistics import class_keys
from zslearn.model.head import RowScaling

_LEAST_RELATIVE_SPREAD = 1e-9
_MOST_SPREADS = 6.0
_RARE = 0.01


class Descriptions:
    """A table with its seen classes first, in the order of their keys. `order` maps back to it.

    Seen classes set the descriptions' centre and scale. Where there are `names`, which serve without
    any seen class, all classes do.
    """

    def __init__(self, table: ClassTable, seen_keys: Array, views: tuple[View, ...]) -> None:
        keys = class_keys(table.names)
        self.order = np.lexsort((keys, ~np.isin(keys, seen_keys)))
        self.seen = len(seen_keys)
        self.parts, self.views, self.names = table.parts, views, Names.of(table, self.order, views)
        self._reference = len(table) if self.names else self.seen
        self._blocks = [table.vectors[self.order, columns] for columns in table.part_slices]

    def __len__(self) -> int:
        return len(self.order)

    @property
    def are_amounts(self) -> bool:
        """Whether the seen classes have attributes that are, but for rare marks, not negative."""
        pairs = zip(self.parts, self._blocks, strict=True)
        shares = [(block[: self.seen] < 0).mean() for part, block in pairs if part.kind != "text"]
        return bool(shares) and max(shares) < _RARE

    def points(self, scaling: str, weights: Sequence[float]) -> Array:
        """Centred descriptions whose mean squared length over those classes is 1."""
        blocks = []
        for part, block, weight in zip(self.parts, self._blocks, self._shares(weights), strict=True):
            scaled = self._centred(block, "none" if part.kind == "text" else scaling)
            blocks.append(self._normalised(scaled) * weight**0.5)
        return self._normalised(np.hstack(blocks))

    def as_wide_as(self, width: int) -> list[Array]:
        """The parts that may come from the features' own encoder, though nothing says so."""
        return [block for block in self._blocks if block.shape[1] == width]

    def _shares(self, weights: Sequence[float]) -> Array:
        """Before `weights`, each kind counts the same, and its parts share that by width."""
        kinds, widths = [p.kind for p in self.parts], np.array([p.width for p in self.parts])
        shares = widths / (np.equal.outer(kinds, kinds) @ widths)
        return np.asarray(shares * weights if len(weights) else shares)

    def _centred(self, block: Array, scaling: str) -> Array:
        block = RowScaling(root=scaling == "root")(block)
        centre, spread = block[: self._reference].mean(0), block[: self._reference].std(0)
        # Nothing can be learned about a column that is constant among those classes.
        varies = spread > _LEAST_RELATIVE_SPREAD * np.abs(centre)
        if scaling != "standard":
            return np.asarray((block - centre) * varies)
        standard = (block - centre) / np.where(varies, spread, np.inf)
        return np.asarray(standard.clip(-_MOST_SPREADS, _MOST_SPREADS))

    def _normalised(self, block: Array) -> Array:
        length = np.linalg.norm(block[: self._reference]) / self._reference**0.5
        return np.asarray(block / (length or 1))
