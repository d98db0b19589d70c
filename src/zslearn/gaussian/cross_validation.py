"""Cross-validation over the seen classes, on rows rebuilt from probes."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from zslearn.core.types import Array
from zslearn.fitting.calibration import HeldOutScores
from zslearn.gaussian.prototypes import MeanModel
from zslearn.gaussian.regression import NO_CLASSES
from zslearn.gaussian.resemblance import Resemblance
from zslearn.gaussian.variances import VarianceModel
from zslearn.gaussian.whitening import twice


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
        """With an offset for each class, added where it plays a seen one."""
        offsets = seen_offsets[: len(self.seen)] * self.seen
        return HeldOutScores.observe(self.scores + offsets, self.y, self.seen)


def make_folds(counts: Array, size: int, fewest: int, unseen: int = 0) -> list[Fold]:
    """Cut two or more classes into groups of about `size`, again until there are `fewest` folds."""
    groups, rng, folds = max(2, len(counts) // size), np.random.default_rng(0), []
    for _ in range(math.ceil(fewest / groups) if groups < len(counts) else 1):
        cuts = np.array_split(rng.permutation(len(counts)), groups)
        for held, tried in zip(cuts, cuts[1:] + cuts[:1], strict=True):
            folds.append(Fold(held, tried[counts[tried] > 1], max(unseen - len(held), 0)))
    return folds


def seen_fold(counts: Array, unseen: int = 0) -> list[Fold]:
    """The one fold that holds out rows but no class, if any class has a row to spare."""
    return [Fold(NO_CLASSES, np.flatnonzero(counts > 1), unseen)] if counts.max() > 1 else []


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
        if mixture := mean_model.mixture(fold.held):
            names = mean_model.space.columns.name_logits[rows.classes] * mixture.names + mixture.offsets
            scores = mixture.density * scores + names[..., : rows.rivals]
            if not seen.all():
                scores += rows.resemblance(seen[: len(mean_model.own_weight)]) * seen
        y = np.repeat(rows.classes, scores.shape[1])
        yield FoldScores(scores.reshape(len(y), -1), y, seen)


class _Rows:
    """A fold's stand-in rows. Scores have shape (classes, rows of each, rivals).

    Without the row `m + row_scale e` its class's mean would be `m + mean_shift e`, so a seen
    class's mean moves there while the row is scored.
    """

    def __init__(self, mean_model: MeanModel, fold: Fold) -> None:
        self.mean_model, self.fold, columns = mean_model, fold, mean_model.space.columns
        self.classes, self.tried = np.concatenate([fold.tried, fold.held]), slice(len(fold.tried))
        self.rivals = len(columns.counts) + fold.extra
        self.row_scale = columns.row_scale[self.classes]
        others = (columns.counts[fold.tried, None] - 1).astype(np.float32)
        self.mean_shift = -self.row_scale[self.tried] / others

    def linear_scores(self) -> Array:
        space, fold, tried = self.mean_model.space, self.fold, self.tried
        prototypes = self.mean_model.prototypes(fold.held)
        weights, slope = prototypes.weights[: self.rivals], prototypes.slope[: self.rivals]
        means, draws = space.means[self.classes], space.draws[self.classes]
        along = twice((draws.reshape(-1, draws.shape[2]) @ weights.T).reshape(*draws.shape[:2], -1))
        scores = self.row_scale[..., None] * along
        scores += (means @ weights.T + prototypes.bias[: self.rivals])[:, None]

        # Every prototype that leans on a mean moves with it. The term in mean_shift^2 is left out,
        # so that the prototypes keep the noise of n rows rather than n - 1.
        row_along_draw = twice(np.vecdot(means[tried, None], draws[tried]))
        row_along_draw += self.row_scale[tried] * twice(space.lengths[fold.tried])
        influence = (
            self.mean_model.influence(prototypes, fold.tried, fold.held)[: self.rivals].T * slope
        )
        scores[tried] += (
            self.mean_shift[..., None] * influence[:, None] * (row_along_draw[..., None] - along[tried])
        )
        return np.asarray(scores)

    def resemblance(self, kept: Array) -> Array:
        columns = self.mean_model.space.columns
        like = Resemblance.of(columns, kept)
        scores = columns.stand_in_products(like.weights[:, None])[self.classes] + like.bias
        scores[self.tried] -= like.own_part / columns.counts[self.fold.tried, None, None]
        return np.asarray(scores)

    def diagonal_scores(self, spreads: VarianceModel) -> Array:
        columns, diagonals = self.mean_model.space.columns, spreads.diagonals(self.fold.held)
        draws = twice(columns.draws[self.classes])
        rows = columns.means[self.classes, None] + self.row_scale[..., None] * draws
        squares, weight, bias = (part[..., : self.rivals] for part in diagonals.coefficients())
        flat = rows.reshape(-1, rows.shape[2])
        scores = (np.square(flat) @ squares + flat @ weight + bias).reshape(*rows.shape[:2], -1)
        draws = draws[self.tried]
        own = spreads.without_draws(diagonals, self.fold.tried, draws, self.mean_shift)
        scores[np.arange(len(draws)), :, self.fold.tried] = own.paired(rows[self.tried])
        return np.asarray(scores)
