"""Zero-shot trials among the seen classes, on rows rebuilt from probes."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from zslearn.core.limits import FEWEST_CLASSES_TO_HOLD_OUT
from zslearn.core.types import Array
from zslearn.estimators.calibration import Evidence
from zslearn.estimators.gaussian.spreads import Spreads
from zslearn.estimators.gaussian.transfer import Transfer

_SIGNS = np.array([1, -1], np.float32)


@dataclass(frozen=True, eq=False)
class Fold:
    """Classes `held` play unseen ones, with `extra` real unseen ones as further rivals.

    The rows come from the `held` classes and from `tried`, which stay seen.
    """

    held: Array
    tried: Array
    extra: int = 0


@dataclass(frozen=True, eq=False)
class Trial:
    """Scores of rows whose true columns are `y`."""

    scores: Array
    y: Array
    seen: Array

    def evidence(self, seen_offsets: Array) -> Evidence:
        """With an offset for each class that has rows, added where it plays a seen one."""
        offsets = np.pad(seen_offsets, (0, len(self.seen) - len(seen_offsets))) * self.seen
        return Evidence.observe(self.scores + offsets, self.y, self.seen)


def make_folds(counts: Array, probed: int, size: int, fewest: int, unseen: int = 0) -> list[Fold]:
    """Cut the probed classes into groups of about `size`, again until there are `fewest` folds."""
    testable = counts > 1
    if len(counts) < FEWEST_CLASSES_TO_HOLD_OUT:
        return [Fold(np.arange(0), np.flatnonzero(testable), unseen)] if testable.any() else []
    groups, rng, folds = max(2, probed // max(size, 2)), np.random.default_rng(0), []
    for _ in range(math.ceil(fewest / groups)):
        cuts = np.array_split(rng.permutation(probed), groups)
        for held, tried in zip(cuts, cuts[1:] + cuts[:1], strict=True):
            folds.append(Fold(held, tried[testable[tried]], max(unseen - len(held), 0)))
    return folds


def rehearse(transfer: Transfer, folds: list[Fold]) -> Iterator[Trial]:
    share = transfer.choice.spread_share
    spreads = Spreads(transfer) if share else None
    for fold in folds:
        rows = _Rows(transfer, fold)
        scores = rows.linear_scores()
        if spreads:
            scores = (1 - share) * scores + share * rows.diagonal_scores(spreads)
        seen = np.arange(rows.rivals) < len(transfer.trust)
        seen[fold.held] = False
        y = np.repeat(rows.classes, scores.shape[1])
        yield Trial(scores.reshape(len(y), -1), y, seen)


class _Rows:
    """For a class of n rows with mean m and a draw e, the rows `m + reach e`, of either sign.

    With `reach = sqrt((n - 1) / n)` they are distributed like its real rows. Without such a row
    the mean would be `m + recoil e`, so a seen class's mean moves there while the row is scored.
    Scores have shape (classes, rows of each, rivals).
    """

    def __init__(self, transfer: Transfer, fold: Fold) -> None:
        self.transfer, self.fold = transfer, fold
        self.classes, self.tried = np.concatenate([fold.tried, fold.held]), slice(len(fold.tried))
        self.rivals = len(transfer.trust) + fold.extra
        counts = transfer.space.columns.counts[self.classes, None].astype(np.float32)
        self.reach = np.sqrt(1 - 1 / counts) * np.repeat(_SIGNS, transfer.space.draws.shape[1])
        self.recoil = -self.reach[self.tried] / (counts[self.tried] - 1)

    def linear_scores(self) -> Array:
        space, fold, tried = self.transfer.space, self.fold, self.tried
        prototypes = self.transfer.prototypes(fold.held)
        weights, slope = prototypes.weights[: self.rivals], prototypes.slope[: self.rivals]
        means, draws = space.means[self.classes], space.draws[self.classes]
        along = _twice((draws.reshape(-1, draws.shape[2]) @ weights.T).reshape(*draws.shape[:2], -1))
        scores = self.reach[..., None] * along
        scores += (means @ weights.T + prototypes.bias[: self.rivals])[:, None]

        # Every prototype that leans on a mean moves with it. The term in recoil^2 is left out,
        # so that the prototypes keep the noise of n rows rather than n - 1.
        row_along_draw = _twice(np.vecdot(means[tried, None], draws[tried]))
        row_along_draw += self.reach[tried] * _twice(space.lengths[fold.tried])
        leaning = self.transfer.leaning(prototypes, fold.tried, fold.held)[: self.rivals].T * slope
        scores[tried] += (
            self.recoil[..., None] * leaning[:, None] * (row_along_draw[..., None] - along[tried])
        )
        return np.asarray(scores)

    def diagonal_scores(self, spreads: Spreads) -> Array:
        columns, diagonals = self.transfer.space.columns, spreads.diagonals(self.fold.held)
        draws = _twice(columns.draws[self.classes] * columns.draw_scale[self.classes, None])
        rows = columns.means[self.classes, None] + self.reach[..., None] * draws
        squares, weight, bias = (part[..., : self.rivals] for part in diagonals.coefficients())
        flat = rows.reshape(-1, rows.shape[2])
        scores = (np.square(flat) @ squares + flat @ weight + bias).reshape(*rows.shape[:2], -1)
        draws = draws[self.tried]
        own = spreads.without_draws(diagonals, self.fold.tried, draws, self.recoil)
        scores[np.arange(len(draws)), :, self.fold.tried] = own.paired(rows[self.tried])
        return np.asarray(scores)


def _twice(by_draw: Array) -> Array:
    """One copy for each sign."""
    return np.concatenate([by_draw, by_draw], axis=1)
