"""Guessed labels and a linear discriminant, each improved from the other in turn."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import solve
from scipy.sparse import csr_array
from scipy.special import softmax

from zslearn.core.types import Array
from zslearn.gaussian.unlabelled.regimes import Regime

_SINKHORN_STEPS = 5
_MATCHING = 0.9
_MOST_LABELS = 250
_TINY = 1e-12


@dataclass(frozen=True, eq=False)
class ClassSums:
    """Each class's sum of weighted points, and of their weights."""

    sums: Array
    weights: Array

    def __add__(self, other: "ClassSums") -> "ClassSums":
        return ClassSums(self.sums + other.sums, self.weights + other.weights)


@dataclass(frozen=True, eq=False)
class Scorer:
    """A row's logits are `factor * base logits + point @ weight + bias`.

    `logits` are those of the sample, each row as if it had not been learned.
    """

    factor: Array
    weight: Array
    bias: Array
    logits: Array


@dataclass(frozen=True, eq=False)
class SelfTraining:
    """`base` holds the logits without the pile, centred in each row. Any `stated` shares sum to 1."""

    regime: Regime
    points: Array
    graph: csr_array
    base: Array
    stated: Array | None
    labelled: ClassSums

    @cached_property
    def shares(self) -> Array:
        """Unless stated: even among the seen classes, and even among the unseen."""
        if self.stated is not None:
            return self.stated.astype(np.float32)
        odds = np.exp(self.regime.lean * self._lean(softmax(self.base, axis=1).sum(0)))
        return np.asarray(odds / odds.sum())

    @cached_property
    def guesses(self) -> Array:
        """Each row's probability of each class."""
        guesses = self._balanced(self.regime.start * self._scaled_base)
        for _ in range(self.regime.rounds):
            votes = self.regime.neighbours * (self.graph @ guesses)
            guesses = self._balanced(self._fitted(guesses, self.labelled, 1).logits + votes)
        return guesses

    def scorer(self, more: ClassSums | None = None) -> Scorer:
        """What gives the guesses without a row's neighbours, with `more` guessed rows in the means."""
        regime, totals = self.regime, self.guesses.sum(0)
        fitted = self._fitted(
            self.guesses, self.labelled + more if more else self.labelled, regime.final_base
        )
        offsets = sinkhorn(softmax(fitted.logits, axis=1), totals, _MATCHING, regime.slack)
        offsets += regime.prior * np.log(totals + regime.prior_slack)
        offsets -= regime.sides * self._lean(totals)
        return Scorer(fitted.factor, fitted.weight, fitted.bias + offsets, fitted.logits + offsets)

    def _lean(self, totals: Array) -> Array:
        """For each seen class, the log of how much commoner seen classes are than unseen ones."""
        seen = self.labelled.weights > 0
        if seen.all() or not seen.any():
            return np.zeros(len(seen), np.float32)
        return np.asarray(seen * np.log((totals[seen].mean() + 1) / (totals[~seen].mean() + 1)))

    def _fitted(self, guesses: Array, known: ClassSums, base_weight: float) -> Scorer:
        regime, points = self.regime, self.points
        weights = guesses**regime.sharpening * self._row_weights[:, None]
        total = known + ClassSums(weights.T @ points, weights.sum(0))
        rows = total.weights[:, None]
        # The origin is the mean of the classes, since that of the rows lies inside a large class.
        origin = (total.sums / (rows + 1)).sum(0) / (rows / (rows + 1)).sum()
        means = (total.sums - rows * origin) / (rows + 1e-3)

        sizes = guesses.sum(0)[:, None]
        gaps = (guesses.T @ points - sizes * points.mean(0)) / np.sqrt(sizes + 1)
        within = self._covariance - regime.between * gaps.T @ gaps / len(points)
        metric = np.eye(len(within), dtype=np.float32) + self._whitening * within
        weight = solve(metric, means.T, assume_a="pos", check_finite=False)
        squares = np.vecdot(weight.T, means)
        lengths = np.sqrt(squares + 1e-3 * squares.mean() + _TINY)
        weight /= lengths

        scores = (points - origin) @ weight
        scores -= (
            weights * self._self_products[:, None] * (regime.leave_out / lengths / (rows.T + 0.01))
        )
        gain = regime.discriminant * self._trust / (float(scores.std()) + _TINY)
        base_weight *= regime.base * (1 + float(self.labelled.weights.mean())) ** regime.labels
        logits = base_weight * self._scaled_base + gain * scores
        return Scorer(base_weight * self._base_scale, gain * weight, -gain * origin @ weight, logits)

    def _balanced(self, logits: Array) -> Array:
        odds, regime = softmax(logits, axis=1), self.regime
        odds = (odds + _TINY) * np.exp(
            sinkhorn(odds, self.shares * len(odds), regime.balance, regime.slack)
        )
        return np.asarray(odds / odds.sum(1, keepdims=True))

    @cached_property
    def _trust(self) -> float:
        rows, classes = self.base.shape
        return float(rows / (rows + self.regime.half_trusted * classes))

    @cached_property
    def _whitening(self) -> float:
        """A small pile's covariance misses the directions in which the labelled rows vary."""
        labels = min(float(self.labelled.weights.sum()), _MOST_LABELS)
        rows, regime = len(self.points), self.regime
        return regime.whitening * rows / (rows + regime.half_whitened) / (1 + labels / rows) ** 2

    @cached_property
    def _base_scale(self) -> Array:
        """Evens out the spread of each class's logit, and tempers a model that is very sure."""
        spreads = self.base.std(0) + 1e-3
        typical = float(np.sqrt(np.square(spreads).mean()))
        level = (spreads / typical) ** (-self.regime.levelling * self._trust)
        return np.asarray(level * (typical / 2) ** (1 - self.regime.tempering) / typical)

    @cached_property
    def _scaled_base(self) -> Array:
        return np.asarray(self.base * self._base_scale)

    @cached_property
    def _row_weights(self) -> Array:
        """A row that no class claims, as junk is, counts for less."""
        best = self._scaled_base.max(1)
        standard = (best - np.median(best)) / (best.std() + 1e-6)
        return np.asarray(self.regime.row_weight * np.exp(self.regime.selection * standard.clip(-2, 1)))

    @cached_property
    def _covariance(self) -> Array:
        centred = self.points - self.points.mean(0)
        return np.asarray(centred.T @ centred / len(centred))

    @cached_property
    def _self_products(self) -> Array:
        """About what each row adds to its own score, for each unit of its part in a mean."""
        stretch = 1 + self._whitening * self._covariance.diagonal()
        return np.asarray(np.square(self.points) @ (1 / stretch))


def sinkhorn(probabilities: Array, wanted: Array, strength: float, slack: float) -> Array:
    """An offset for each class's logit that moves its total toward the `wanted` one.

    At `strength` 0 there is none, and at 1 the totals converge on those wanted. Both sides get
    `slack` more rows, so that a gap of a row or two moves little.
    """
    odds, offsets = probabilities + _TINY, np.zeros(len(wanted), np.float32)
    for _ in range(_SINKHORN_STEPS):
        factors = np.exp(offsets)
        totals = factors * ((1 / (odds @ factors)) @ odds)
        offsets = strength * (offsets + np.log((wanted + slack + 1e-6) / (totals + slack + 1e-6)))
    return offsets
