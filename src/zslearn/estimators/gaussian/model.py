"""The fitted Gaussians of a class table: their means, head, held-out evidence and samples."""

from functools import cached_property

import numpy as np

from zslearn.core.classes import ClassTable
from zslearn.core.head import Head
from zslearn.core.types import Array
from zslearn.estimators.calibration import Evidence, best_margin
from zslearn.estimators.gaussian.choice import Choice
from zslearn.estimators.gaussian.descriptions import Descriptions
from zslearn.estimators.gaussian.regression import Forecast
from zslearn.estimators.gaussian.rehearsal import Trial, make_folds, rehearse
from zslearn.estimators.gaussian.space import Columns, Space
from zslearn.estimators.gaussian.spreads import Spreads
from zslearn.estimators.gaussian.statistics import SCALINGS, Statistics
from zslearn.estimators.gaussian.transfer import Transfer, blend
from zslearn.estimators.scatter import Scatter

_HELD_SHARES = (1 / 16, 1 / 8)
_FOLDS, _FOLDS_OF_MANY_CLASSES = 12, 2
_MOST_FLOAT32_OFFSET = 1e4  # in spreads; past it float32 would swallow a column's variation
_RARE = 1 / 3  # of the median class's rows


class GaussianModel:
    """Rows and columns follow `table`."""

    def __init__(self, statistics: Statistics, table: ClassTable, choice: Choice) -> None:
        self.choice, self.scaling = choice, SCALINGS[choice.scaling]
        descriptions = Descriptions(table, statistics.keys)
        self.columns = Columns(statistics, descriptions, choice.scaling, choice.standardise)
        self.space = Space.of(self.columns, choice.shrinkage)
        self._points = descriptions.points(choice.description_scaling, choice.part_weights)
        self._lengths = statistics.moments[choice.scaling].lengths / statistics.counts
        self._places = np.argsort(descriptions.order)

    def head(self) -> Head:
        prototypes, share = self._transfer.prototypes(), self.choice.spread_share
        weight, bias = self.space.whitener.pull_back(prototypes.weights).T, prototypes.bias
        squares = None
        if share:
            squares, diagonal_weight, diagonal_bias = Spreads(self._transfer).diagonals().coefficients()
            weight = (1 - share) * weight + share * diagonal_weight
            bias, squares = (1 - share) * bias + share * diagonal_bias, share * squares
        bias[: len(self._head_starts)] += self._head_starts
        head = Head(((weight, bias),), squares=squares).take(self._places)
        return head.after(self.scaling, self.columns.centre, self.columns.spread)

    def evidence(self) -> Evidence | None:
        return self._evidence(self._head_starts) if self._trials else None

    def sample(self, y: Array, rng: np.random.Generator) -> Array:
        """One row for each table row in `y`, in the user's feature space."""
        scatter, places = self.columns.scatter, self._places[y]
        means, errors = blend(self._forecast, self._transfer.trust)
        if not scatter.degrees:  # one row a class: half of what descriptions miss is taken as spread
            scatter = Scatter.of(errors, 2 * len(errors))
        rows = scatter.draw(len(y), rng)
        if self.choice.spread_share:
            variances = np.exp(Spreads(self._transfer).diagonals().logs)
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

    def _evidence(self, seen_offsets: Array) -> Evidence:
        return Evidence.join([trial.evidence(seen_offsets) for trial in self._trials])

    @cached_property
    def _trials(self) -> list[Trial]:
        """Held-out classes meet as many unseen rivals as the table has."""
        counts, probed = self.columns.counts, len(self.columns.draws)
        unseen = len(self._places) - len(counts)
        size = round(np.clip(unseen or len(counts), *np.multiply(len(counts), _HELD_SHARES)))
        fewest = _FOLDS if probed == len(counts) else _FOLDS_OF_MANY_CLASSES
        space = self.space.narrowed()
        transfer = self._transfer if space is self.space else Transfer(space, self._points, self.choice)
        return list(rehearse(transfer, make_folds(counts, probed, size, fewest, unseen)))

    @cached_property
    def _head_starts(self) -> Array:
        """A class with far fewer rows than most is nearly unseen, and gets that much margin back."""
        trust, counts = self._transfer.trust, self.columns.counts
        shortfall, starts = np.maximum(1 - trust / np.median(trust), 0), np.zeros_like(trust)
        if counts.min() < _RARE * np.median(counts) and self._trials:
            for _ in range(2):  # the head starts move the best margin in their turn
                starts = shortfall * max(best_margin(self._evidence(starts)), 0)
        return starts

    def _row_lengths(self) -> Array:
        """What unit scaling took from each class's rows: measured where seen, otherwise predicted."""
        known, typical = self._lengths, self._lengths.mean()
        forecast = Forecast(self._transfer.regression, known[:, None] / typical - 1)
        predicted = (forecast.without()[len(known) :, 0] + 1) * typical
        return np.concatenate([known, predicted.clip(known.min(), known.max())])

    @cached_property
    def _transfer(self) -> Transfer:
        return Transfer(self.space, self._points, self.choice)

    @cached_property
    def _forecast(self) -> Forecast:
        return self._transfer.forecast(self.columns.means, self.columns.guesses)
