"""Guessed labels and a linear discriminant, each improved from the other in turn."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import solve
from scipy.sparse import csr_array
from scipy.special import softmax

from zslearn.core.types import Array
from zslearn.gaussian.unlabelled.regimes import Blend, Regime
from zslearn.gaussian.unlabelled.space import PileSpace

_SINKHORN_STEPS = 5
_MOST_LABELS_A_CLASS = 10
_MOST_LEVERAGE = 0.95
_TINY_PILE = 60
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
    space: PileSpace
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
        regime, smoothed = self.regime, self._scaled_base
        for _ in range(regime.hops):
            smoothed = self.graph @ smoothed
        guesses = self._balanced(regime.start * smoothed)
        for sharpness in np.exp(np.linspace(-regime.annealing, 0, regime.rounds, dtype=np.float32)):
            votes = self.graph @ guesses
            votes -= regime.echo * (self.graph @ votes)
            logits = self._fitted(guesses, self.labelled, regime.guessing).logits
            guesses = self._balanced(sharpness * (logits + regime.neighbours * votes))
        return guesses

    @cached_property
    def explained(self) -> float:
        """The part of the points' variance that the guessed classes explain, beyond chance."""
        return explained(self._centred, self.guesses.argmax(1))

    @cached_property
    def agreement(self) -> float:
        """The correlation between a row's logits without the pile and those of its neighbours."""
        centred = self.base - self.base.mean(0)
        return float(np.vdot(centred, self.graph @ centred)) / (float(np.vdot(centred, centred)) or 1)

    def scorer(self, more: ClassSums | None = None) -> Scorer:
        """What gives the guesses without a row's neighbours, with `more` guessed rows in the means."""
        regime, totals = self.regime, self.guesses.sum(0)
        rows_a_class = len(self.base) / self._present.sum()
        blend = regime.adaptation.of(
            regime.final, self.explained, confidence(self.base), self.agreement, float(rows_a_class)
        )
        known = self.labelled
        if more:
            known += ClassSums(regime.row_weight * more.sums, regime.row_weight * more.weights)
        fitted = self._fitted(self.guesses, known, blend)
        odds = softmax(fitted.logits, axis=1)
        offsets = sinkhorn(odds, totals, regime.matching, regime.slack + self.luck)
        offsets += regime.prior * np.log(totals + regime.prior_slack + self.luck)
        offsets -= regime.sides * self._lean(totals)
        return Scorer(fitted.factor, fitted.weight, fitted.bias + offsets, fitted.logits + offsets)

    def _lean(self, totals: Array) -> Array:
        """For each seen class, the log of how much commoner seen classes are than unseen ones."""
        seen = self.labelled.weights > 0
        if seen.all() or not seen.any():
            return np.zeros(len(seen), np.float32)
        return np.asarray(seen * np.log((totals[seen].mean() + 1) / (totals[~seen].mean() + 1)))

    def _fitted(self, guesses: Array, known: ClassSums, blend: Blend) -> Scorer:
        regime, space, points = self.regime, self.space, self.space.points
        weights = guesses**blend.sharpening * self._row_weights[:, None]
        total = known + ClassSums(weights.T @ points, weights.sum(0))
        rows = total.weights[:, None]
        # The origin is the mean of the classes, since that of the rows lies inside a large class.
        votes = self._present / (total.weights + 1)
        origin = votes @ total.sums / (votes @ total.weights)
        means = (total.sums - rows * origin) / (rows + 1e-3)

        sizes = guesses.sum(0)[:, None]
        gaps = guesses.T @ self._centred / np.sqrt(sizes + 1)
        whitening = blend.whitening * space.degrees / (space.degrees + regime.half_whitened)
        between = whitening * regime.between / space.degrees
        stretch = 1 + whitening * space.variances
        weight = solve_downdated(stretch, gaps * between**0.5, means.T)
        squares = np.vecdot(weight.T, means)
        lengths = np.sqrt(squares + 1e-3 * squares.mean() + _TINY)
        weight /= lengths

        # A row's part in the means, the gaps and the covariance is taken out (Sherman-Morrison).
        own_length = regime.leave_out * (self._squares @ (1 / stretch))[:, None]
        through_gaps = np.linalg.multi_dot([guesses, gaps * (between / np.sqrt(sizes + 1)), weight])
        own = weights / (lengths * (total.weights + 0.01)) + through_gaps
        scores = points @ weight - origin @ weight - own_length * own
        scores /= 1 - np.minimum(whitening / space.degrees * own_length, _MOST_LEVERAGE)
        gain = regime.discriminant * self._trust / (float(scores[:, self._present].std()) + _TINY)
        labels = min(float(self.labelled.weights[self._present].mean()), _MOST_LABELS_A_CLASS)
        base_weight = blend.base * (1 + labels) ** regime.labels
        logits = base_weight * self._scaled_base + gain * scores
        return Scorer(base_weight * self._base_scale, gain * weight, -gain * origin @ weight, logits)

    def _balanced(self, logits: Array) -> Array:
        odds, regime = softmax(np.where(self._present, logits, -np.inf), axis=1), self.regime
        odds = (odds + _TINY) * np.exp(
            sinkhorn(odds, self.shares * len(odds), regime.balance, regime.slack + self.luck)
        )
        odds /= odds.sum(1, keepdims=True)
        return np.asarray(odds)

    @cached_property
    def luck(self) -> float:
        """More slack for a tiny pile, which may lack a class by chance."""
        return 0.0 if self.stated is not None else (_TINY_PILE / len(self.base)) ** 2

    @cached_property
    def _present(self) -> Array:
        return self.shares > 0

    @cached_property
    def _trust(self) -> float:
        rows, classes = len(self.base), self._present.sum()
        return float(rows / (rows + self.regime.half_trusted * classes))

    @cached_property
    def _base_scale(self) -> Array:
        """Evens out the spread of each class's logit, and tempers a model that is very sure."""
        spreads = self.base.std(0) + 1e-3
        typical = float(np.sqrt(np.square(spreads[self._present]).mean()))
        level = (spreads / typical) ** (-self.regime.levelling * self._trust)
        return np.asarray(level * (typical / 2) ** (1 - self.regime.tempering) / typical)

    @cached_property
    def _scaled_base(self) -> Array:
        return np.asarray(self.base * self._base_scale)

    @cached_property
    def _row_weights(self) -> Array:
        """A row that no class claims, as junk is, counts for less."""
        best = self._scaled_base[:, self._present].max(1)
        standard = (best - np.median(best)) / (best.std() + 1e-6)
        return np.asarray(self.regime.row_weight * np.exp(self.regime.selection * standard.clip(-2, 1)))

    @cached_property
    def _centred(self) -> Array:
        return np.asarray(self.space.points - self.space.points.mean(0))

    @cached_property
    def _squares(self) -> Array:
        return np.asarray(np.square(self._centred))


def confidence(logits: Array) -> float:
    """The mean probability of each row's best class."""
    return float(softmax(logits, axis=1).max(1).mean())


def explained(centred: Array, y: Array) -> float:
    """The part of the rows' variance that lies between the classes `y`, beyond chance."""
    members = np.equal.outer(y, np.unique(y))
    squares, sums = np.vecdot(centred, centred), members.T @ centred
    products = np.vecdot(sums, sums) - squares @ members  # of two different rows of a class
    between = float(products @ (1 / np.maximum(members.sum(0) - 1, 1)))
    return max(between, 0) / (float(squares.sum()) or 1)


def solve_downdated(diagonal: Array, factor: Array, targets: Array) -> Array:
    """`inv(diag(diagonal) - F.T @ F) @ targets`, solved in the smaller side of the factor `F`."""
    if len(factor) >= len(diagonal):
        metric = np.diag(diagonal) - factor.T @ factor
        return np.asarray(solve(metric, targets, assume_a="pos", check_finite=False))
    scaled = factor / diagonal
    inner = np.eye(len(factor), dtype=factor.dtype) - scaled @ factor.T
    through = solve(inner, scaled @ targets, assume_a="pos", check_finite=False)
    return np.asarray(targets / diagonal[:, None] + scaled.T @ through)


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
