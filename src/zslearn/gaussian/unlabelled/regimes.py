"""The constants of self-training, fitted once on validation rows of several text and photo sets."""

from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Regime:
    """One way to learn. docs/methods/unlabelled.md has the equations."""

    balance: float
    slack: float
    lean: float
    start: float
    base: float
    labels: float
    tempering: float
    levelling: float
    discriminant: float
    half_trusted: float
    whitening: float
    between: float
    leave_out: float
    neighbours: float
    row_weight: float
    sharpening: float
    selection: float
    final_base: float
    prior: float
    prior_slack: float
    sides: float
    surer: float
    rounds: int = 5
    half_whitened: float = 0


BOLD = Regime(
    balance=0.72,
    slack=0.52,
    lean=1.5,
    start=0.52,
    base=1.03,
    labels=0.39,
    tempering=0.76,
    levelling=0.22,
    discriminant=1.9,
    half_trusted=0.04,
    whitening=1.1,
    between=0.87,
    leave_out=0.55,
    neighbours=2.84,
    row_weight=1.5,
    sharpening=0.82,
    selection=0.65,
    final_base=0.77,
    prior=-0.82,
    prior_slack=0.12,
    sides=0.0,
    surer=0.75,
)
CAUTIOUS = Regime(
    balance=0.0,
    slack=4.1,
    lean=0.0,
    start=1.11,
    base=1.8,
    labels=0.15,
    tempering=0.9,
    levelling=-0.24,
    discriminant=1.45,
    half_trusted=2.45,
    whitening=0.67,
    between=0.72,
    leave_out=0.47,
    neighbours=2.11,
    row_weight=1.32,
    sharpening=1.62,
    selection=0.26,
    final_base=1.0,
    prior=0.63,
    prior_slack=2.99,
    sides=0.8,
    surer=0.3,
)
STATED = replace(BOLD, balance=0.9, slack=0.0, prior=0.0)
# Means predicted from attributes or sentences miss by more than names do, so clusters count for more.
STATED_WITHOUT_NAMES = replace(
    STATED,
    balance=0.97,
    start=1.0,
    levelling=0.0,
    whitening=12.0,
    half_whitened=2500,
    neighbours=6.0,
    selection=0.0,
    sharpening=0.7,
    rounds=8,
)
