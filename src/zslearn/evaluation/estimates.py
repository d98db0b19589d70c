"""Means with their 95% intervals, over seeds and over classes."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import stdtrit

from zslearn.core.metrics import defined_mean
from zslearn.core.types import Array, Json

# The classes that a figure is a mean of: seen (True), unseen (False), or by default all.
_SIDES = {"zsl": [False], "unseen": [False], "seen": [True], "h": [False, True]}


@dataclass(frozen=True)
class Estimate:
    """A mean over `n` seeds, their standard deviation, and the mean's 95% Student interval.

    From `class_low` to `class_high` is the interval that also allows for the choice of classes.
    """

    mean: float
    spread: float
    low: float
    high: float
    n: int
    class_low: float = np.nan
    class_high: float = np.nan

    @classmethod
    def of(cls, values: Sequence[float | None] | Array) -> "Estimate":
        """Undefined values are left out. One value has no spread, and none has no mean: NaN."""
        numbers = np.array(values, dtype=float)
        numbers = numbers[~np.isnan(numbers)]
        n = len(numbers)
        mean = float(numbers.mean()) if n else np.nan
        spread = float(numbers.std(ddof=1)) if n > 1 else np.nan
        reach = float(stdtrit(n - 1, 0.975) * spread / np.sqrt(n)) if n > 1 else np.nan
        return cls(mean, spread, mean - reach, mean + reach, n)

    def over_classes(self, figure: str, runs: Sequence[Json], minus: Sequence[Json] = ()) -> "Estimate":
        """With the interval over classes of the runs' figure, less that of the runs in `minus`."""
        influence: dict[str, float] = defaultdict(float)
        members: dict[bool, set[str]] = defaultdict(set)
        for sign, run in [*((1, run) for run in runs), *((-1, run) for run in minus)]:
            classes = run.get("details", {}).get("classes", {})
            if figure not in classes.get("influence", ()):
                return self
            values = np.array(classes["influence"][figure], float)
            for name, seen, value in zip(classes["names"], classes["seen"], values, strict=True):
                influence[name] += sign * value / len(runs)
                members[seen].add(name)
        count = min((len(members[side]) for side in _SIDES.get(figure, ())), default=len(influence))
        by_classes = stdtrit(count - 1, 0.975) * np.linalg.norm(list(influence.values()))
        reach = np.hypot(by_classes, self.high - self.mean if self.n > 1 else 0)
        low, high = np.clip([self.mean - reach, self.mean + reach], -100 if minus else 0, 100).tolist()
        return replace(self, class_low=low, class_high=high)

    def __str__(self) -> str:
        if not self.n:
            return "–"
        return f"{self.mean:.1f}" if self.n == 1 else f"{self.mean:.1f} ± {self.spread:.1f}"


def influences(accuracy: Array, seen: Array) -> dict[str, Array]:
    """Each class's pull on each figure. Their squares add up to the figure's variance over classes.

    H's follow from those of S and U by the delta method.
    """
    s, u = defined_mean(accuracy[seen]), defined_mean(accuracy[~seen])
    on_seen, on_unseen = (_on_mean(np.where(side, accuracy, np.nan)) for side in (seen, ~seen))
    on_h = 2 * (u**2 * on_seen + s**2 * on_unseen) / ((s + u) ** 2 or 1)
    return {"unseen": on_unseen, "seen": on_seen, "h": on_h, "accuracy": _on_mean(accuracy)}


def _on_mean(values: Array) -> Array:
    n = int((~np.isnan(values)).sum())
    if n < 2:
        return np.full(len(values), np.nan)
    return np.asarray(np.nan_to_num(values - defined_mean(values)) / np.sqrt(n * (n - 1)))
