"""The constants of self-training, fitted once on validation rows of several text and photo sets."""

from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Blend:
    """How a discriminant is fitted to guesses, and joined with the logits without the pile."""

    base: float
    whitening: float
    sharpening: float


@dataclass(frozen=True)
class Regime:
    """One way to learn. docs/methods/unlabelled.md has the equations."""

    guessing: Blend
    final: Blend
    rounds: int
    annealing: float
    start: float
    smoothing: float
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
    prior: float
    prior_slack: float
    sides: float
    surer: float

    def stated(self) -> "Regime":
        """For shares that are known."""
        return replace(self, balance=0.98, slack=0.0, prior=0.0)


BOLD = Regime(
    guessing=Blend(base=1.0, whitening=1.9, sharpening=0.53),
    final=Blend(base=0.37, whitening=2.5, sharpening=1.2),
    rounds=6,
    annealing=0.86,
    start=0.27,
    smoothing=0.92,
    balance=0.77,
    slack=0.031,
    lean=0.98,
    labels=0.44,
    tempering=-0.12,
    levelling=0.48,
    discriminant=2.5,
    half_trusted=0.04,
    half_whitened=320,
    between=0.92,
    leave_out=1.0,
    neighbours=7.3,
    echo=0.7,
    row_weight=2.3,
    selection=0.36,
    prior=-1.3,
    prior_slack=0.1,
    sides=0.0,
    surer=3.5,
)
# Means predicted from attributes or sentences miss by more than names do, so clusters count for more.
BOLD_WITHOUT_NAMES = replace(
    BOLD,
    guessing=Blend(base=1.25, whitening=50, sharpening=1.3),
    final=Blend(base=0.35, whitening=400, sharpening=2.5),
    rounds=8,
    annealing=0.3,
    start=0.1,
    smoothing=0.0,
    balance=0.98,
    lean=1.55,
    tempering=-0.3,
    labels=0.0,
    levelling=0.15,
    discriminant=2.9,
    between=0.96,
    neighbours=9.0,
    echo=0.6,
    row_weight=0.55,
    selection=0.0,
    prior=-0.9,
)
CAUTIOUS = Regime(
    guessing=Blend(base=1.7, whitening=0.43, sharpening=1.7),
    final=Blend(base=1.6, whitening=0.34, sharpening=2.9),
    rounds=4,
    annealing=0.0,
    start=0.72,
    smoothing=0.0,
    balance=0.0,
    slack=10.0,
    lean=0.0,
    labels=0.1,
    tempering=0.53,
    levelling=0.29,
    discriminant=1.9,
    half_trusted=2.5,
    half_whitened=18.0,
    between=0.96,
    leave_out=0.36,
    neighbours=2.1,
    echo=-0.9,
    row_weight=2.5,
    selection=0.85,
    prior=1.1,
    prior_slack=4.2,
    sides=0.8,
    surer=1.0,
)
