"""The fitted Gaussians of a class table: their means, head, held-out scores and samples."""

from functools import cached_property

import numpy as np

from zslearn.core.classes import ClassTable
from zslearn.core.types import Array
from zslearn.fitting.calibration import HeldOutScores, best_margin
from zslearn.fitting.covariance import Scatter
from zslearn.gaussian.cross_validation import FoldScores, cross_validate, make_folds
from zslearn.gaussian.descriptions import Descriptions
from zslearn.gaussian.prototypes import MeanModel, blend
from zslearn.gaussian.regression import Prediction
from zslearn.gaussian.settings import Hyperparameters
from zslearn.gaussian.statistics import SCALINGS, Statistics
from zslearn.gaussian.variances import VarianceModel
from zslearn.gaussian.whitening import Columns, Whitened
from zslearn.model.head import Head

_HELD_SHARES = (1 / 16, 1 / 8)
_FOLDS, _FOLDS_OF_MANY_CLASSES = 12, 2
_MOST_FLOAT32_OFFSET = 1e4  # in spreads; past it float32 would swallow a column's variation
_RARE = 1 / 3  # of the median class's rows


class GaussianModel:
    """Rows and columns follow `table`."""

    def __init__(self, statistics: Statistics, table: ClassTable, settings: Hyperparameters) -> None:
        self.settings, self.scaling = settings, SCALINGS[settings.scaling]
        descriptions = Descriptions(table, statistics.keys)
        self.columns = Columns(statistics, descriptions, settings.scaling, settings.standardise)
        self.space = Whitened.of(self.columns, settings.shrinkage)
        self._points = descriptions.points(settings.description_scaling, settings.part_weights)
        self._lengths = statistics.moments[settings.scaling].lengths / statistics.counts
        self._places = np.argsort(descriptions.order)

    def head(self) -> Head:
        prototypes, share = self._mean_model.prototypes(), self.settings.spread_share
        weight, bias = self.space.whitener.pull_back(prototypes.weights).T, prototypes.bias
        squares = None
        if share:
            squares, diagonal_weight, diagonal_bias = (
                VarianceModel(self._mean_model).diagonals().coefficients()
            )
            weight = (1 - share) * weight + share * diagonal_weight
            bias, squares = (1 - share) * bias + share * diagonal_bias, share * squares
        bias[: len(self._rare_class_offsets)] += self._rare_class_offsets
        head = Head(((weight, bias),), squares=squares).take(self._places)
        return head.after(self.scaling, self.columns.centre, self.columns.spread)

    def held_out_scores(self) -> HeldOutScores | None:
        return self._held_out_scores(self._rare_class_offsets) if self._folds else None

    def sample(self, y: Array, rng: np.random.Generator) -> Array:
        """One row for each table row in `y`, in the user's feature space."""
        scatter, places = self.columns.scatter, self._places[y]
        means, errors = blend(self._prediction, self._mean_model.own_weight)
        if not scatter.degrees:  # one row a class: half of what descriptions miss is taken as spread
            scatter = Scatter.of(errors, 2 * len(errors))
        rows = scatter.draw(len(y), rng)
        if self.settings.spread_share:
            variances = np.exp(VarianceModel(self._mean_model).diagonals().logs)
            rows *= np.sqrt(variances / np.maximum(scatter.variances, 1e-12)).astype(np.float32)[places]
        rows += means[places]
        centre, spread = self.columns.centre, np.nan_to_num(self.columns.spread, posinf=0)
        if np.any((spread > 0) & (np.abs(centre) > _MOST_FLOAT32_OFFSET * spread)):
            rows = rows.astype(np.float64)
        rows *= spread
        rows += centre
        if self.scaling.unit:
            rows *= self._row_lengths()[places, None]
        if self.scaling.root:
            np.square(np.maximum(rows, 0, out=rows), out=rows)
        return rows

    def _held_out_scores(self, seen_offsets: Array) -> HeldOutScores:
        return HeldOutScores.join([fold.held_out_scores(seen_offsets) for fold in self._folds])

    @cached_property
    def _folds(self) -> list[FoldScores]:
        """Held-out classes meet as many unseen rivals as the table has."""
        counts, probed = self.columns.counts, len(self.columns.draws)
        unseen = len(self._places) - len(counts)
        size = round(np.clip(unseen or len(counts), *np.multiply(len(counts), _HELD_SHARES)))
        fewest = _FOLDS if probed == len(counts) else _FOLDS_OF_MANY_CLASSES
        space = self.space.narrowed()
        mean_model = (
            self._mean_model if space is self.space else MeanModel(space, self._points, self.settings)
        )
        return list(cross_validate(mean_model, make_folds(counts, probed, size, fewest, unseen)))

    @cached_property
    def _rare_class_offsets(self) -> Array:
        """A class with far fewer rows than most is nearly unseen, and gets that much margin back."""
        own_weight, counts = self._mean_model.own_weight, self.columns.counts
        shortfall, starts = (
            np.maximum(1 - own_weight / np.median(own_weight), 0),
            np.zeros_like(own_weight),
        )
        if counts.min() < _RARE * np.median(counts) and self._folds:
            for _ in range(2):  # the offsets move the best margin in their turn
                starts = shortfall * max(best_margin(self._held_out_scores(starts)), 0)
        return starts

    def _row_lengths(self) -> Array:
        """What unit scaling took from each class's rows: measured where seen, otherwise predicted."""
        known, typical = self._lengths, self._lengths.mean()
        prediction = Prediction(self._mean_model.regression, known[:, None] / typical - 1)
        predicted = (prediction.without()[len(known) :, 0] + 1) * typical
        return np.concatenate([known, predicted.clip(known.min(), known.max())])

    @cached_property
    def _mean_model(self) -> MeanModel:
        return MeanModel(self.space, self._points, self.settings)

    @cached_property
    def _prediction(self) -> Prediction:
        return self._mean_model.prediction(self.columns.means, self.columns.prior_means)
