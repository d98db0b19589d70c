"""The fitted Gaussians of a class table: their head, calibration, outlook and samples."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from zslearn.core.classes import ClassTable
from zslearn.core.types import Array
from zslearn.fitting.calibration import HeldOutScores, Prior, calibrate, posterior_margin
from zslearn.fitting.class_statistics import padded
from zslearn.fitting.covariance import Scatter
from zslearn.gaussian.cross_validation import FoldScores, cross_validate, make_folds, seen_fold
from zslearn.gaussian.descriptions import Descriptions
from zslearn.gaussian.outlook import own_outlook
from zslearn.gaussian.probes import row_hashes
from zslearn.gaussian.prototypes import MeanModel, blend
from zslearn.gaussian.regression import KnownPrediction, Prediction
from zslearn.gaussian.rejection import familiarity
from zslearn.gaussian.resemblance import Resemblance
from zslearn.gaussian.state import GaussianState
from zslearn.gaussian.validation import PredictedMeans, Validation
from zslearn.gaussian.variances import VarianceModel
from zslearn.gaussian.whitening import Columns, Whitened
from zslearn.model.calibration import Calibration
from zslearn.model.head import Head

_HELD_SHARES = (1 / 16, 1 / 8)
_FOLDS, _FOLDS_OF_MANY_CLASSES = 12, 2
_MOST_FLOAT32_OFFSET = 1e4  # in spreads; past it float32 would swallow a column's variation
_COLUMNS_A_DEGREE = 300  # of temperature: wide rows repeat themselves, which sharpens a log-density
_MARGIN, _MARGIN_SPREAD = 0.5, 2.0  # in logits
_NAMED_SPREAD_A_ROW, _MOST_NAMED_SPREAD = 0.04, 0.6
_EVEN_CLASSES = 10
_MANY_CLASSES = 400  # one of them hardly moves what is predicted of the others


class GaussianModel:
    """Of a state that has rows. The classes of every result follow `table`.

    Given an `earlier` validation it holds nothing out, and gives only a head and a calibration.
    """

    def __init__(
        self, state: GaussianState, table: ClassTable, earlier: Validation | None = None
    ) -> None:
        assert state.statistics
        statistics, settings = state.statistics.distinct(), state.settings
        self.settings, self.scaling = settings, state.row_scaling
        descriptions = Descriptions(table, statistics.keys, state.views)
        self.columns = Columns(statistics, descriptions, settings)
        self.space = Whitened.of(self.columns, settings.shrinkage, earlier.within if earlier else None)
        self._points = descriptions.points(settings.description_scaling, settings.part_weights)
        self._places = np.argsort(descriptions.order)
        self._unseen = len(table) - len(statistics.keys)
        self._earlier, self._table, self._order = earlier, table, descriptions.order

    def head(self) -> Head:
        columns, prototypes, share = (
            self.columns,
            self._mean_model.prototypes(),
            self.settings.spread_share,
        )
        weight, bias = self.space.whitener.pull_back(prototypes.weights).T, prototypes.bias
        squares = None
        if share:
            squares, diagonal_weight, diagonal_bias = (
                VarianceModel(self._mean_model).diagonals().coefficients()
            )
            weight = (1 - share) * weight + share * diagonal_weight
            bias, squares = (1 - share) * bias + share * diagonal_bias, share * squares
        head = Head(((weight, bias),), squares=squares).after(
            self.scaling, columns.centre, columns.spread
        )
        if mixture := self._mean_model.mixture():
            head = head.mixed(mixture.density, columns.name_weights * mixture.names, mixture.offsets)
        if columns.names and self._unseen:
            like = Resemblance.of(columns, np.ones(len(columns.counts), bool))
            seen = np.arange(len(self._places)) < len(columns.counts)
            head = head.mixed(1, np.outer(like.weights, seen), like.bias * seen)
        if self._rare_class_offsets(1).any():
            head = head.shifted(self._rare_class_offsets(self._rare_margin))
        return head.take(self._places)

    def held_out_scores(self) -> HeldOutScores | None:
        return self._held_out if self._folds else None

    def calibration(self) -> Calibration:
        if not self.columns.names:
            return self._calibration
        weights, quantiles = familiarity(self.columns)
        head = replace(Head.linear(weights), scaling=self.scaling).take(self._places)
        return replace(self._calibration, confidence_quantiles=quantiles, familiarity=head)

    def validation(self, calibrated: bool) -> Validation:
        if self._earlier:
            return replace(self._earlier, predicted=self._predicted())
        calibration, outlook = self._calibration if calibrated else Calibration(), None
        if self._folds:
            outlook = own_outlook(self._held_out, calibration.margin, self.columns, len(self._places))
        return Validation(calibration, outlook, self._rare_margin, self.space.within, self._predicted())

    def sample(self, y: Array, rng: np.random.Generator) -> Array:
        """One row for each table row in `y`, in the user's feature space."""
        scatter, places = self.columns.scatter, self._places[y]
        prediction = self._mean_model.prediction(self.columns.means, self.columns.prior_means)
        means, errors = blend(prediction, self._mean_model.own_weight)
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

    @cached_property
    def _prior(self) -> Prior:
        counts = self.columns.counts
        if self.columns.names:  # the scores are logits already, with a margin in them
            # Folds of few rows lack much of the model, and favour the seen classes.
            spread = _NAMED_SPREAD_A_ROW * float(counts.sum()) ** 0.5
            return Prior(counts, 1.0, 0.0, min(spread, _MOST_NAMED_SPREAD))
        # H counts the unseen classes as much as the seen, however few they are.
        odds = max(float(np.log((len(counts) + _EVEN_CLASSES) / (self._unseen + _EVEN_CLASSES))), 0)
        temperature = 1 + len(self.columns.centre) / _COLUMNS_A_DEGREE
        return Prior(counts, temperature, (_MARGIN + odds) * temperature, _MARGIN_SPREAD * temperature)

    @cached_property
    def _folds(self) -> list[FoldScores]:
        """Held-out classes meet as many unseen rivals as the table has."""
        counts, probed, unseen = self.columns.counts, len(self.columns.draws), self._unseen
        folds = [] if unseen and len(counts) > 1 else seen_fold(counts[:probed], unseen)
        if not folds and len(counts) > 1:
            size = round(np.clip(unseen or len(counts), *np.multiply(len(counts), _HELD_SHARES)))
            fewest = _FOLDS if probed == len(counts) else _FOLDS_OF_MANY_CLASSES
            folds = make_folds(counts[:probed], max(size, 1 if unseen else 2), fewest, unseen)
        space = self.space.narrowed()
        mean_model = (
            self._mean_model if space is self.space else MeanModel(space, self._points, self.settings)
        )
        return list(cross_validate(mean_model, folds))

    @cached_property
    def _held_out(self) -> HeldOutScores:
        return self._held_out_with(self._rare_margin)

    def _held_out_with(self, rare_margin: float) -> HeldOutScores:
        offsets = self._rare_class_offsets(rare_margin)
        return HeldOutScores.join([fold.held_out_scores(offsets) for fold in self._folds])

    @cached_property
    def _calibration(self) -> Calibration:
        if self._earlier:
            return self._earlier.calibration
        if not self._folds:
            return Calibration(self._prior.margin, self._prior.temperature)
        return calibrate(self._held_out, bool(self._unseen), self._prior)

    def _rare_class_offsets(self, margin: float) -> Array:
        """A class with fewer rows than most is partly unseen, and gets that part of the margin back."""
        own_weight = self._mean_model.own_weight
        shortfall = np.maximum(1 - own_weight / np.median(own_weight), 0)
        return padded(shortfall * margin, len(self._places))

    @cached_property
    def _rare_margin(self) -> float:
        if self._earlier:
            return self._earlier.rare_margin
        margin, rounds = 0.0, 1 + bool(self._rare_class_offsets(1).any())  # offsets move the margin
        for _ in range(rounds if self._folds else 0):
            margin = max(posterior_margin(self._held_out_with(margin), self._prior), 0)
        return margin

    def _row_lengths(self) -> Array:
        """What unit scaling took from each class's rows: measured where seen, otherwise predicted."""
        known = self.columns.moments.lengths / self.columns.counts
        typical = known.mean()
        prediction = Prediction(self._mean_model.regression, known[:, None] / typical - 1)
        predicted = (prediction.without()[len(known) :, 0] + 1) * typical
        return np.concatenate([known, predicted.clip(known.min(), known.max())])

    @cached_property
    def _mean_model(self) -> MeanModel:
        return MeanModel(self.space, self._points, self.settings, self._known_prediction)

    @cached_property
    def _known_prediction(self) -> Prediction | None:
        predicted = self._earlier and self._earlier.predicted
        if not predicted or (means := predicted.find(self._hashes)) is None:
            return None
        rows = self.space.whitener(self.columns.scaled(means)).astype(np.float32, copy=False)
        return KnownPrediction(self.space.means, rows)

    @cached_property
    def _hashes(self) -> Array:
        return np.asarray(row_hashes(self._table.vectors)[self._order])

    def _predicted(self) -> PredictedMeans | None:
        if self._earlier and self._known_prediction:
            return self._earlier.predicted
        if len(self.columns.counts) < _MANY_CLASSES:
            return None
        rows = self.space.whitener.restore(self._mean_model.whitened.without())
        return PredictedMeans.of(self._hashes, self.columns.unscaled(rows))
