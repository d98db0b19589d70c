"""Tuning: a coordinate search from a prior, judged by cross-validation on held-out classes."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from functools import cache, lru_cache
from typing import Any

import numpy as np

from zslearn.core.classes import ClassTable
from zslearn.core.limits import FEWEST_CLASSES_TO_HOLD_OUT
from zslearn.core.threads import in_threads, is_small, one_blas_thread
from zslearn.core.types import Array
from zslearn.fitting.views import View
from zslearn.gaussian.cross_validation import cross_validate, make_folds, seen_fold
from zslearn.gaussian.descriptions import Descriptions
from zslearn.gaussian.names import prior_shrinkage
from zslearn.gaussian.probes import PROBED_CLASSES
from zslearn.gaussian.prototypes import MeanModel
from zslearn.gaussian.scoring import is_better, score_by_class
from zslearn.gaussian.settings import Hyperparameters
from zslearn.gaussian.statistics import ProbedStatistics, Statistics, class_keys
from zslearn.gaussian.whitening import Columns, Whitened

_FOLDS = 5
_FOLDS_OF_FEW_CLASSES, _FEW_CLASSES = 10, 60
_WEIGHED_PARTS = 8
_FEWEST_TRIED_CLASSES = 10
_FEW_COLUMNS = 16  # in fewer, a row's length is much of what it says
_MIXED_UNITS = 100  # the widest column's spread over the median one's
# Probes are more Gaussian than real rows, which flatters per-class variances by a few points.
_LEAST_SPREAD_GAIN = 0.05
_STEP_ROWS, _NAMED_STEP_ROWS, _MOST_ROWS_COUNTED, _HOPELESS_COST = 0.5, 2.0, 10, 0.1
_NAMED_GAMMA, _NAMED_NOISE, _NAMED_RESIDUAL_SHARE = 1.2, 0.4, 0.9
_UNEVEN_SPREADS, _ROWS_FOR_A_SPREAD = 0.7, 20
_PLAIN_ROWS: dict[str, Any] = {"scaling": "none", "standardise": 1.0}
_ROW_STEP_SHARE = 0.25
_WEIGHTS = (0.0, 0.1, 0.3, 1.0, 3.0, 10.0)
# The search steps along a ladder while that helps, and tries every one of the options.
_LADDERS = {
    "shrinkage": (0.001, 0.01, 0.05, 0.15, 0.3, 0.5, 0.7, 0.85, 0.95, 1.0),
    "noise": (0.001, 0.005, 0.02, 0.05, 0.1, 0.2, 0.4, 1.0, 3.0),
    "gamma": (0.02, 0.1, 0.3, 0.7, 1.5, 3.0),
    "residual_share": (0.0, 0.1, 0.3, 1.0, 3.0),
    "levelling": (0.0, 0.5, 1.0),
    "name_weight": (0.0, 0.25, 0.5, 1.0, 2.0, 4.0),
    "pull": (0.5, 1.0, 2.0, 4.0),
    "spread_share": (0.0, 0.1, 0.3, 0.6, 0.9, 1.0),
}


def tune(
    statistics: Statistics | None, table: ClassTable, views: tuple[View, ...], **fixed: Any
) -> Hyperparameters:
    """Choose the fields of `Hyperparameters` that are not `fixed`. Unseen classes play no part."""
    if statistics is None:
        prior = replace(_prior_with_names(views), part_weights=(1.0,) * len(table.parts))
        return replace(prior, **fixed)
    search = _Search(statistics, table, views, fixed)
    if not search.folds:
        return search.settings
    if search.has_names:
        search.climb("name_weight")
    else:
        search.choose_scaling()
    if any(part.kind != "text" for part in table.parts) and table.is_described:
        search.compare([{"description_scaling": name} for name in ("none", "root", "standard")])
    if not search.has_names:
        search.try_spreads()
    for view in range(1, len(views)):
        search.weigh_view(view)
    if len(table.parts) > 1:
        for part in np.argsort([-part.width for part in table.parts], kind="stable")[:_WEIGHED_PARTS]:
            search.weigh("part_weights", part)
    for name in ("shrinkage", "noise", "gamma", "residual_share", "levelling", "pull", "noise"):
        if table.is_described or name not in ("noise", "gamma"):
            search.climb(name)
    if search.settings.spread_share:
        search.climb("spread_share")
    return search.settings


def best_scaling(statistics: Statistics, table: ClassTable, views: tuple[View, ...]) -> str:
    """The first step of `tune` alone."""
    search = _Search(statistics, table, views, {})
    if search.folds:
        search.choose_scaling()
    return search.settings.scaling


def _prior_with_names(views: tuple[View, ...]) -> Hyperparameters:
    shrinkage = prior_shrinkage(views[-1].stop)
    return Hyperparameters(
        shrinkage=round(shrinkage, 2),
        gamma=_NAMED_GAMMA,
        noise=_NAMED_NOISE,
        residual_share=round(_NAMED_RESIDUAL_SHARE * (1 - shrinkage), 2),
        view_weights=(1.0,) * len(views),
    )


def _prior(statistics: Statistics, descriptions: Descriptions) -> Hyperparameters:
    """The best guess before any cross-validation."""
    prior = Hyperparameters(view_weights=(1.0,) * len(descriptions.views))
    if descriptions.names:
        prior = _prior_with_names(descriptions.views)
    prior = replace(prior, part_weights=(1.0,) * len(descriptions.parts))
    if descriptions.are_amounts:
        prior = replace(prior, description_scaling="root")
    if plain := statistics.moments.get("none"):
        if not descriptions.names and _unevenness(plain) > _UNEVEN_SPREADS:
            return replace(prior, spread_share=0.9, **_PLAIN_ROWS)
        variances = plain.variances[plain.variances > 0]
        if len(variances) and variances.max() > _MIXED_UNITS**2 * np.median(variances):
            return replace(prior, **_PLAIN_ROWS)
        if not descriptions.names and len(variances) < _FEW_COLUMNS:
            return replace(prior, scaling="none")
    if prior.scaling in statistics.moments:
        return prior
    return replace(prior, scaling=next(iter(statistics.moments)))


def _unevenness(moments: ProbedStatistics) -> float:
    """The variance over classes of a column's log-variance, where classes have rows enough to tell."""
    ample = moments.counts >= _ROWS_FOR_A_SPREAD
    variances = moments.squares[ample] / (moments.counts[ample, None] - 1)
    variances = variances[:, (variances > 0).all(0)]
    return float(np.log(variances).var(0).mean()) if variances.size else 0.0


class _Search:
    def __init__(
        self, statistics: Statistics, table: ClassTable, views: tuple[View, ...], fixed: dict[str, Any]
    ) -> None:
        statistics = statistics.distinct().first(PROBED_CLASSES)
        seen = table.take(np.isin(class_keys(table.names), statistics.keys))
        descriptions, counts = Descriptions(seen, statistics.keys, views), statistics.counts
        self.has_names = descriptions.names is not None
        self.settings = replace(_prior(statistics, descriptions), **fixed)
        # The prior: a step away from it must win this much, which is less the more rows there are.
        rows = _NAMED_STEP_ROWS if self.has_names else _STEP_ROWS
        self._step_cost = rows / np.minimum(counts, _MOST_ROWS_COUNTED).sum()
        if np.count_nonzero(counts > 1) < min(len(counts) / 2, _FEWEST_TRIED_CLASSES):
            counts = np.ones_like(counts)  # the spare rows of so few classes cannot speak for all
        if self._step_cost > _HOPELESS_COST:
            self.folds = []
        elif len(counts) < FEWEST_CLASSES_TO_HOLD_OUT or not table.is_described:
            self.folds = seen_fold(counts)
        else:
            fewest = _FOLDS_OF_FEW_CLASSES if len(counts) <= _FEW_CLASSES else _FOLDS
            self.folds = make_folds(counts, max(round(len(counts) / _FOLDS), 2), fewest)
        self._fixed, self._classes, self._scalings = fixed, len(counts), list(statistics.moments)
        self._narrow = is_small(views[-1].stop)
        self._counts = counts
        self._scores: dict[Hyperparameters, Array] = {}

        @lru_cache(2)
        def columns(settings: Hyperparameters) -> Columns:
            return Columns(statistics, descriptions, settings)

        @lru_cache(4)
        def space(settings: Hyperparameters, shrinkage: float) -> Whitened:
            return Whitened.of(columns(settings), shrinkage).narrowed()

        @cache
        def points(scaling: str, weights: Sequence[float]) -> Array:
            """In their own span, which keeps every distance."""
            return np.transpose(np.linalg.qr(descriptions.points(scaling, weights).T, mode="r"))

        self._space, self._points = space, points

    def compare(self, changes: Sequence[dict[str, Any]], least_gain: float = 0) -> bool:
        """Make the best of these changes, if it is clearly better than none."""
        rivals = dict.fromkeys(replace(self.settings, **change | self._fixed) for change in changes)
        rivals.pop(self.settings, None)
        if not rivals:
            return False
        scores, least_gain = self._scores, least_gain + self._step_cost
        untried = [settings for settings in (self.settings, *rivals) if settings not in scores]
        scores.update(zip(untried, in_threads(self._score, untried, self._narrow), strict=True))
        better = [
            rival for rival in rivals if is_better(scores[rival], scores[self.settings], least_gain)
        ]
        self.settings = max(better, key=lambda rival: scores[rival].mean(), default=self.settings)
        return bool(better)

    def choose_scaling(self) -> None:
        self.compare([{"scaling": s, "standardise": p} for s in self._scalings for p in (0.0, 1.0)])

    def try_spreads(self) -> None:
        """Where means are alike the scaling was chosen blind, so spreads are tried on plain rows."""
        other = {"spread_share": 0.0 if self.settings.spread_share else 0.6}
        if "none" in self._scalings and other["spread_share"]:
            other |= _PLAIN_ROWS
        if "spread_share" not in self._fixed and self.compare([other], _LEAST_SPREAD_GAIN):
            self.choose_scaling()

    def climb(self, name: str) -> None:
        ladder = _LADDERS[name]
        while name not in self._fixed:
            now = getattr(self.settings, name)
            below, above = ladder[: bisect_left(ladder, now)], ladder[bisect_right(ladder, now) :]
            if not self.compare([{name: value} for value in (*below[-1:], *above[:1])]):
                return

    def weigh_view(self, view: int) -> None:
        """Held-out rows show well that a view is noise. Only held-out classes may raise its weight."""
        by_rows = copy(self)
        by_rows.folds, by_rows._scores = seen_fold(self._counts) or self.folds, {}
        by_rows._step_cost *= _ROW_STEP_SHARE
        by_rows.weigh("view_weights", view, [weight for weight in _WEIGHTS if weight < 1])
        if by_rows.settings == self.settings:
            self.weigh("view_weights", view, [weight for weight in _WEIGHTS if weight > 1])
        else:
            self.settings = by_rows.settings

    def weigh(self, name: str, place: int, ladder: Sequence[float] = _WEIGHTS) -> None:
        weights = getattr(self.settings, name)
        options = [(*weights[:place], weight, *weights[place + 1 :]) for weight in ladder]
        self.compare([{name: option} for option in options if any(option)])

    def _score(self, settings: Hyperparameters) -> Array:
        of_columns = Hyperparameters(
            settings.scaling, settings.standardise, view_weights=settings.view_weights
        )
        with one_blas_thread(self._narrow):
            space = self._space(of_columns, settings.shrinkage)
        with one_blas_thread():
            points = self._points(settings.description_scaling, settings.part_weights)
            return score_by_class(
                cross_validate(MeanModel(space, points, settings), self.folds), self._classes
            )
