"""Cross-validation over the seen classes, on rows rebuilt from probes."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from zslearn.core.limits import FEWEST_CLASSES_TO_HOLD_OUT
from zslearn.core.types import Array
from zslearn.fitting.calibration import HeldOutScores
from zslearn.gaussian.prototypes import MeanModel
from zslearn.gaussian.variances import VarianceModel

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
class FoldScores:
    """Scores of rows whose true columns are `y`."""

    scores: Array
    y: Array
    seen: Array

    def held_out_scores(self, seen_offsets: Array) -> HeldOutScores:
        """With an offset for each class that has rows, added where it plays a seen one."""
        offsets = np.pad(seen_offsets, (0, len(self.seen) - len(seen_offsets))) * self.seen
        return HeldOutScores.observe(self.scores + offsets, self.y, self.seen)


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


def cross_validate(mean_model: MeanModel, folds: list[Fold]) -> Iterator[FoldScores]:
    share = mean_model.settings.spread_share
    spreads = VarianceModel(mean_model) if share else None
    for fold in folds:
        rows = _Rows(mean_model, fold)
        scores = rows.linear_scores()
        if spreads:
            scores = (1 - share) * scores + share * rows.diagonal_scores(spreads)
        seen = np.arange(rows.rivals) < len(mean_model.own_weight)
        seen[fold.held] = False
        y = np.repeat(rows.classes, scores.shape[1])
        yield FoldScores(scores.reshape(len(y), -1), y, seen)


class _Rows:
    """For a class of n rows with mean m and a draw e, the rows `m + row_scale e`, of either sign.

    With `row_scale = sqrt((n - 1) / n)` they are distributed like its real rows. Without such a row
    the mean would be `m + mean_shift e`, so a seen class's mean moves there while the row is scored.
    Scores have shape (classes, rows of each, rivals).
    """

    def __init__(self, mean_model: MeanModel, fold: Fold) -> None:
        self.mean_model, self.fold = mean_model, fold
        self.classes, self.tried = np.concatenate([fold.tried, fold.held]), slice(len(fold.tried))
        self.rivals = len(mean_model.own_weight) + fold.extra
        counts = mean_model.space.columns.counts[self.classes, None].astype(np.float32)
        self.row_scale = np.sqrt(1 - 1 / counts) * np.repeat(_SIGNS, mean_model.space.draws.shape[1])
        self.mean_shift = -self.row_scale[self.tried] / (counts[self.tried] - 1)

    def linear_scores(self) -> Array:
        space, fold, tried = self.mean_model.space, self.fold, self.tried
        prototypes = self.mean_model.prototypes(fold.held)
        weights, slope = prototypes.weights[: self.rivals], prototypes.slope[: self.rivals]
        means, draws = space.means[self.classes], space.draws[self.classes]
        along = _twice((draws.reshape(-1, draws.shape[2]) @ weights.T).reshape(*draws.shape[:2], -1))
        scores = self.row_scale[..., None] * along
        scores += (means @ weights.T + prototypes.bias[: self.rivals])[:, None]

        # Every prototype that leans on a mean moves with it. The term in mean_shift^2 is left out,
        # so that the prototypes keep the noise of n rows rather than n - 1.
        row_along_draw = _twice(np.vecdot(means[tried, None], draws[tried]))
        row_along_draw += self.row_scale[tried] * _twice(space.lengths[fold.tried])
        influence = (
            self.mean_model.influence(prototypes, fold.tried, fold.held)[: self.rivals].T * slope
        )
        scores[tried] += (
            self.mean_shift[..., None] * influence[:, None] * (row_along_draw[..., None] - along[tried])
        )
        return np.asarray(scores)

    def diagonal_scores(self, spreads: VarianceModel) -> Array:
        columns, diagonals = self.mean_model.space.columns, spreads.diagonals(self.fold.held)
        draws = _twice(columns.draws[self.classes] * columns.draw_scale[self.classes, None])
        rows = columns.means[self.classes, None] + self.row_scale[..., None] * draws
        squares, weight, bias = (part[..., : self.rivals] for part in diagonals.coefficients())
        flat = rows.reshape(-1, rows.shape[2])
        scores = (np.square(flat) @ squares + flat @ weight + bias).reshape(*rows.shape[:2], -1)
        draws = draws[self.tried]
        own = spreads.without_draws(diagonals, self.fold.tried, draws, self.mean_shift)
        scores[np.arange(len(draws)), :, self.fold.tried] = own.paired(rows[self.tried])
        return np.asarray(scores)


def _twice(by_draw: Array) -> Array:
    """One copy for each sign."""
    return np.concatenate([by_draw, by_draw], axis=1)
