"""Tuning: a coordinate search, judged by cross-validation on held-out classes."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache, lru_cache
from typing import Any

import numpy as np

from zslearn.core.classes import ClassTable
from zslearn.core.threads import in_threads, is_small, one_blas_thread
from zslearn.core.types import Array
from zslearn.gaussian.cross_validation import cross_validate, make_folds
from zslearn.gaussian.descriptions import Descriptions
from zslearn.gaussian.probes import PROBED_CLASSES
from zslearn.gaussian.prototypes import MeanModel
from zslearn.gaussian.scoring import is_better, score_by_class
from zslearn.gaussian.settings import Hyperparameters
from zslearn.gaussian.statistics import Statistics, class_keys
from zslearn.gaussian.whitening import Columns, Whitened

_FOLDS = 5
_FOLDS_OF_FEW_CLASSES, _FEW_CLASSES = 10, 60
_WEIGHED_PARTS = 8
_MIXED_UNITS = 100  # the widest column's spread over the median one's
# Probes are more Gaussian than real rows, which flatters per-class variances by a few points.
_LEAST_SPREAD_GAIN = 0.05
_PART_WEIGHTS = (0.0, 0.1, 0.3, 1.0, 3.0, 10.0)
# The search steps along a ladder while that helps, and tries every one of the options.
_LADDERS = {
    "shrinkage": (0.001, 0.01, 0.05, 0.15, 0.3, 0.5, 0.7, 0.85, 0.95, 1.0),
    "noise": (0.001, 0.005, 0.02, 0.05, 0.1, 0.2, 0.4, 1.0, 3.0),
    "gamma": (0.02, 0.1, 0.3, 0.7, 1.5, 3.0),
    "residual_share": (0.0, 0.1, 0.3, 1.0, 3.0),
    "levelling": (0.0, 0.5, 1.0),
    "pull": (0.5, 1.0, 2.0, 4.0),
    "spread_share": (0.0, 0.1, 0.3, 0.6, 0.9, 1.0),
}


def tune(statistics: Statistics, table: ClassTable, **fixed: Any) -> Hyperparameters:
    """Choose the fields of `Hyperparameters` that are not `fixed`. Unseen classes play no part."""
    search = _Search(statistics.first(PROBED_CLASSES), table, fixed)
    if not search.folds:
        return search.settings
    search.choose_scaling()
    if any(part.kind != "text" for part in table.parts):
        search.compare([{"description_scaling": name} for name in ("none", "root", "standard")])
    search.try_spreads()
    if len(table.parts) > 1:
        for part in np.argsort([-part.width for part in table.parts], kind="stable")[:_WEIGHED_PARTS]:
            search.weigh(part)
    for name in ("shrinkage", "noise", "gamma", "residual_share", "levelling", "pull", "noise"):
        search.climb(name)
    if search.settings.spread_share:
        search.climb("spread_share")
    return search.settings


def best_scaling(statistics: Statistics, table: ClassTable) -> str:
    """The first step of `tune` alone."""
    search = _Search(statistics.first(PROBED_CLASSES), table, {})
    if search.folds:
        search.choose_scaling()
    return search.settings.scaling


def _start(statistics: Statistics, descriptions: Descriptions) -> Hyperparameters:
    """The best guess before any cross-validation."""
    start = Hyperparameters(part_weights=(1.0,) * len(descriptions.parts))
    if descriptions.seen <= _FEW_CLASSES:  # too few errors to estimate their covariance
        start = replace(start, residual_share=0.0)
    if descriptions.are_amounts:
        start = replace(start, description_scaling="root")
    if plain := statistics.moments.get("none"):
        variances = plain.variances[plain.variances > 0]
        if len(variances) and variances.max() > _MIXED_UNITS**2 * np.median(variances):
            return replace(start, scaling="none", standardise=1.0)
    if start.scaling in statistics.moments:
        return start
    return replace(start, scaling=next(iter(statistics.moments)))


class _Search:
    def __init__(self, statistics: Statistics, table: ClassTable, fixed: dict[str, Any]) -> None:
        descriptions = Descriptions(
            table.take(np.isin(class_keys(table.names), statistics.keys)), statistics.keys
        )
        classes = len(statistics.keys)
        fewest = _FOLDS_OF_FEW_CLASSES if classes <= _FEW_CLASSES else _FOLDS
        self.folds = make_folds(statistics.counts, classes, round(classes / _FOLDS), fewest)
        self.settings = replace(_start(statistics, descriptions), **fixed)
        self._fixed, self._classes, self._scalings = fixed, classes, list(statistics.moments)
        self._narrow = is_small(statistics.moments[self.settings.scaling].scatter.width)
        self._scores: dict[Hyperparameters, Array] = {}

        @lru_cache(2)
        def columns(scaling: str, standardise: float) -> Columns:
            return Columns(statistics, descriptions, scaling, standardise)

        @lru_cache(4)
        def space(scaling: str, standardise: float, shrinkage: float) -> Whitened:
            return Whitened.of(columns(scaling, standardise), shrinkage).narrowed()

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
        scores = self._scores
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
        plain = {"scaling": "none", "standardise": 1.0} if "none" in self._scalings else {}
        if "spread_share" not in self._fixed and self.compare(
            [{"spread_share": 0.6, **plain}], _LEAST_SPREAD_GAIN
        ):
            self.choose_scaling()

    def climb(self, name: str) -> None:
        ladder = _LADDERS[name]
        while name not in self._fixed:
            rung = ladder.index(getattr(self.settings, name))
            if not self.compare([{name: value} for value in ladder[max(rung - 1, 0) : rung + 2]]):
                return

    def weigh(self, part: int) -> None:
        weights = self.settings.part_weights
        options = [(*weights[:part], weight, *weights[part + 1 :]) for weight in _PART_WEIGHTS]
        self.compare([{"part_weights": option} for option in options if any(option)])

    def _score(self, settings: Hyperparameters) -> Array:
        with one_blas_thread(self._narrow):
            space = self._space(settings.scaling, settings.standardise, settings.shrinkage)
        with one_blas_thread():
            points = self._points(settings.description_scaling, settings.part_weights)
            return score_by_class(
                cross_validate(MeanModel(space, points, settings), self.folds), self._classes
            )
