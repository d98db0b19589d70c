"""Which named attributes make a model prefer its answer to the runner-up.

A row's class scores are ridge-regressed on the class descriptions, which says how much the model
rewards each attribute for that row. An attribute's weight is that coefficient times the difference
between the two classes' values. Only scores are used, so one computation serves every method.

A model may favour a middling value of an attribute, which no slope can express. So where there are
enough classes to fit them, attributes with over two values also get a squared term.

What the regression misses of the gap between the two classes is dealt out in proportion to the
weights' sizes, so that they add up to that gap.
"""

from dataclasses import dataclass
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from zslearn.core.classes import ClassTable
from zslearn.core.errors import InputError
from zslearn.core.features import row_chunks
from zslearn.core.types import Array
from zslearn.model.predictor import Among, Predictor

_RIDGE = 0.01  # as a share of the descriptions' mean squared singular value
_REGRESSIONS: WeakKeyDictionary[Predictor, "_Regression"] = WeakKeyDictionary()


@dataclass(frozen=True)
class Reason:
    """`weight` is the attribute's share of the log-odds between the answer and the runner-up."""

    attribute: str
    weight: float
    answer_value: float
    runner_up_value: float

    def __str__(self) -> str:
        return f"{self.attribute} ({self.answer_value:.4g} vs {self.runner_up_value:.4g})"


@dataclass(frozen=True)
class Explanation:
    """`reasons` all favour the answer, the strongest first."""

    answer: Any
    runner_up: Any
    reasons: tuple[Reason, ...]

    def __str__(self) -> str:
        reasons = "; ".join(map(str, self.reasons)) or "no named attribute favours it"
        return f"{self.answer} rather than {self.runner_up}: {reasons}"


def explain(model: Any, X: Any, among: Among = "all", *, top: int = 3) -> list[Explanation]:
    """Name the attributes that most favour each answer over the runner-up.

    Parameters
    ----------
    model : fitted estimator or Predictor
        One whose class table has named attributes or categories.
    X : texts, pictures or array-like of shape (n_rows, width)
        The inputs.
    among : {"all", "seen", "unseen"} or list of names, default="all"
        The candidates.
    top : int, default=3
        The most reasons to give for an input.

    Returns
    -------
    list of Explanation
        Each has the `answer`, the `runner_up` and the `reasons`, with weights in log-odds.
    """
    predictor = as_predictor(model)
    if top < 1:
        raise InputError(f"The number of reasons must be at least 1, not {top}.")
    table, named = predictor.classes, explainable_columns(predictor, among)
    names = table.attributes or ()
    rows = predictor.features(X)
    pairs, _ = predictor.predict_top(rows, 2, among)
    if predictor not in _REGRESSIONS:
        _REGRESSIONS[predictor] = _Regression(table, predictor.seen)
    explanations = []
    for chunk in row_chunks(len(rows), max(len(table), table.width, rows.shape[1])):
        # Without the seen margin, which is no matter of attributes.
        scores = (
            predictor.decision_function(rows[chunk]) + predictor.calibration.margin * predictor.seen
        )
        sides = [table.rows(side) for side in pairs[chunk].T]
        weights = (
            _REGRESSIONS[predictor].shares(scores, *sides)[:, named] / predictor.calibration.temperature
        )
        ours, theirs = (table.vectors[side][:, named] for side in sides)
        strongest = np.argsort(-weights, axis=1, kind="stable")[:, :top]
        for pair, columns, *values in zip(pairs[chunk], strongest, weights, ours, theirs, strict=True):
            reasons = (Reason(names[named[j]], *(float(v[j]) for v in values)) for j in columns)
            answer, runner_up = pair.tolist()
            explanations.append(
                Explanation(answer, runner_up, tuple(r for r in reasons if r.weight > 0))
            )
    return explanations


def as_predictor(model: Any) -> Predictor:
    predictor = getattr(model, "predictor_", model)
    if not isinstance(predictor, Predictor):
        raise InputError(f"Give a fitted zslearn model or a Predictor, not {model!r}.")
    return predictor


def explainable_columns(predictor: Predictor, among: Among = "all") -> Array:
    """The description columns that have a name. Refuses what cannot be explained."""
    table = predictor.classes
    named = np.repeat([part.kind != "text" for part in table.parts], [p.width for p in table.parts])
    if table.attributes is None or not named.any():
        raise InputError(
            "Explanations name attributes, and this model's classes are described by texts or by "
            "unnamed numbers. Fit it on a class table with attribute or category columns."
        )
    if len(predictor.candidates(among)) < 2:
        raise InputError("An explanation compares two classes, but only one is a candidate.")
    return np.flatnonzero(named)


class _Regression:
    """The ridge pseudo-inverse of a table's descriptions, computed once for all rows."""

    def __init__(self, table: ClassTable, seen: Array) -> None:
        # No model can have learned what an attribute means if its seen classes all agree on it.
        unlearned = np.ptp(table.vectors[seen], axis=0) == 0 if seen.any() else True
        is_text = np.repeat([p.kind == "text" for p in table.parts], [p.width for p in table.parts])
        values = np.where(unlearned & ~is_text, 0, table.vectors)
        centred = np.where(np.ptp(values, axis=0) > 0, values - values.mean(axis=0), 0)
        linear = centred / np.concatenate([_units(centred[:, part]) for part in table.part_slices])
        self.curved = np.flatnonzero(((values > values.min(0)) & (values < values.max(0))).any(axis=0))
        if table.width + len(self.curved) >= len(table):
            self.curved = self.curved[:0]
        self.terms = np.hstack([linear, _curvature(linear[:, self.curved])])
        left, singular, right = np.linalg.svd(self.terms, full_matrices=False)
        ridge = _RIDGE * np.mean(singular**2) or 1.0
        self.solver = left * (singular / (singular**2 + ridge)) @ right

    def shares(self, scores: Array, ours: Array, theirs: Array) -> Array:
        """Each description column's share of the score gap between two classes of each row."""
        shares = scores @ self.solver * (self.terms[ours] - self.terms[theirs])
        linear, squared = np.split(shares, [shares.shape[1] - len(self.curved)], axis=1)
        linear[:, self.curved] += squared
        rows, sizes = np.arange(len(scores)), np.abs(linear)
        missed = scores[rows, ours] - scores[rows, theirs] - linear.sum(axis=1)
        return np.asarray(linear + sizes * (missed / np.maximum(sizes.sum(axis=1), 1e-30))[:, None])


def _curvature(columns: Array) -> Array:
    """The part of each centred column's square that no line through the column accounts for."""
    spreads = columns.std(axis=0)
    z = columns / spreads
    return np.asarray((z**2 - 1 - z * np.mean(z**3, axis=0)) * spreads)


def _units(part: Array) -> Array:
    """Column scales under which no part, and no column in large units, drowns the others.

    Columns that vary less than most are not enlarged: that would make a reason out of noise.
    """
    spreads = part.std(axis=0)
    if not spreads.any():
        return np.ones_like(spreads)
    units = np.maximum(spreads, np.quantile(spreads[spreads > 0], 0.5, method="lower"))
    return np.asarray(units * np.linalg.norm(spreads / units))
