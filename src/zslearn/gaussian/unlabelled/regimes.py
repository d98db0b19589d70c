"""The constants of self-training, fitted once on validation rows of many text and photo sets."""

from dataclasses import dataclass, replace
from math import exp


@dataclass(frozen=True)
class Blend:
    """How a discriminant is fitted to guesses, and joined with the logits without the pile."""

    base: float
    whitening: float
    sharpening: float


@dataclass(frozen=True)
class Adaptation:
    """How far the final blend follows the pile. At 0 it is the same for every pile."""

    explained: float = 0.0
    confidence: float = 0.0
    agreement: float = 0.0
    rows: float = 0.0

    def of(
        self, blend: Blend, explained: float, confidence: float, agreement: float, rows_a_class: float
    ) -> Blend:
        """Guesses, and their scatter, count for more where they are sure and fit the clusters."""
        base = ((explained + 0.02) / 0.2) ** -self.explained
        base *= exp(-self.confidence * (confidence - 0.7))
        whitening = exp(self.agreement * (agreement - 0.5)) * (rows_a_class / 10) ** -self.rows
        return replace(blend, base=blend.base * base, whitening=blend.whitening * whitening)


@dataclass(frozen=True)
class Regime:
    """One way to learn. docs/methods/unlabelled.md has the equations."""

    guessing: Blend
    final: Blend
    adaptation: Adaptation
    rounds: int
    annealing: float
    start: float
    hops: int
    balance: float
    slack: float
    lean: float
    labels: float
    tempering: float
    levelling: float
    discriminant: float
    half_trusted: float
    half_whitened: float
    between: float
    leave_out: float
    neighbours: float
    echo: float
    row_weight: float
    selection: float
    matching: float
    prior: float
    prior_slack: float
    sides: float
    surer: float

    def stated(self) -> "Regime":
        """For shares that are known."""
        return replace(self, balance=0.98, slack=0.0, matching=0.9, prior=0.0)


BOLD = Regime(
    guessing=Blend(base=0.81, whitening=2.8, sharpening=0.69),
    final=Blend(base=0.45, whitening=3.5, sharpening=1.25),
    adaptation=Adaptation(explained=0.54, confidence=2.5, agreement=2.35, rows=0.38),
    rounds=6,
    annealing=1.44,
    start=0.2,
    hops=3,
    balance=0.9,
    slack=0.031,
    lean=0.34,
    labels=0.72,
    tempering=0.36,
    levelling=0.49,
    discriminant=2.2,
    half_trusted=0.04,
    half_whitened=460,
    between=0.83,
    leave_out=1.0,
    neighbours=5.8,
    echo=0.19,
    row_weight=3.8,
    selection=0.22,
    matching=0.0,
    prior=-1.5,
    prior_slack=0.1,
    sides=0.0,
    surer=3.5,
)
# Means predicted from attributes or sentences miss by more than names do, so clusters count for more.
BOLD_WITHOUT_NAMES = replace(
    BOLD,
    guessing=Blend(base=1.25, whitening=50, sharpening=1.3),
    final=Blend(base=1.6, whitening=400, sharpening=2.5),
    adaptation=Adaptation(explained=2.0, confidence=4.0),
    rounds=8,
    annealing=0.3,
    start=0.1,
    hops=0,
    balance=0.98,
    lean=1.55,
    tempering=-0.3,
    labels=0.0,
    levelling=0.15,
    discriminant=2.9,
    half_whitened=320,
    between=0.96,
    neighbours=9.0,
    echo=0.6,
    row_weight=0.55,
    selection=0.0,
    matching=0.9,
    prior=-0.9,
)
CAUTIOUS = Regime(
    guessing=Blend(base=2.5, whitening=0.065, sharpening=1.9),
    final=Blend(base=0.79, whitening=0.53, sharpening=2.4),
    adaptation=Adaptation(),
    rounds=4,
    annealing=0.78,
    start=0.49,
    hops=0,
    balance=0.0,
    slack=5.5,
    lean=0.0,
    labels=0.39,
    tempering=1.4,
    levelling=-0.18,
    discriminant=1.6,
    half_trusted=0.78,
    half_whitened=39,
    between=0.99,
    leave_out=0.28,
    neighbours=2.4,
    echo=-0.94,
    row_weight=3.3,
    selection=0.57,
    matching=0.66,
    prior=0.57,
    prior_slack=2.3,
    sides=0.05,
    surer=1.0,
)
