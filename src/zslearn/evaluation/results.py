"""A trial's runs taken together, and paired comparisons between trials."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtrit

from zslearn.core.errors import InputError, listing
from zslearn.core.types import Json
from zslearn.evaluation.provenance import plain, versions

FORMAT = 1

STANDARD = {"zsl": "ZSL", "unseen": "U", "seen": "S", "h": "H", "ausuc": "AUSUC"}
CONTINUAL = {
    "msa": "mSA",
    "mua": "mUA",
    "mh": "mH",
    "moa": "mOA",
    "forgetting": "Forgetting",
    "bwt": "BWT",
}
_DIAGNOSTICS = ("h_hindsight", "ece_seen", "ece_unseen", "chance", "expected_zsl", "expected_chance")
_COSTS = ("fit_seconds", "fit_cpu_seconds", "stored_bytes")


@dataclass(frozen=True)
class Estimate:
    """A mean over `n` seeds, their standard deviation, and the mean's 95% Student interval."""

    mean: float
    spread: float
    low: float
    high: float
    n: int

    @classmethod
    def of(cls, values: ArrayLike) -> "Estimate":
        """Undefined values are left out. One value has no spread, and none has no mean: NaN."""
        numbers = np.array(values, dtype=float)
        numbers = numbers[~np.isnan(numbers)]
        n = len(numbers)
        mean = float(numbers.mean()) if n else np.nan
        spread = float(numbers.std(ddof=1)) if n > 1 else np.nan
        reach = float(stdtrit(n - 1, 0.975) * spread / np.sqrt(n)) if n > 1 else np.nan
        return cls(mean, spread, mean - reach, mean + reach, n)

    def __str__(self) -> str:
        if not self.n:
            return "–"
        return f"{self.mean:.1f}" if self.n == 1 else f"{self.mean:.1f} ± {self.spread:.1f}"


@dataclass(frozen=True, eq=False, repr=False)
class Result(Mapping[str, float]):
    """One model under one protocol, over seeds. Accuracies are in percent.

    `result.h` and `result["h"]` give a figure's mean, NaN where it is undefined, and
    `result.estimates["h"]` its spread and interval.

    Parameters
    ----------
    method : str
        The method's name.
    label : str
        What tables call this row.
    settings : dict
        The model's settings.
    shots : int or None
        The training rows of each seen class; None is all.
    tasks : int or None
        The number of tasks, under the continual protocol.
    data : dict
        The data set's sizes and hashes.
    runs : list of dict
        Each seed's record.
    failures : list of dict
        The seeds that have none, with their errors.
    """

    method: str
    label: str
    settings: Json
    shots: int | None
    tasks: int | None
    data: Json
    runs: list[Json]
    failures: list[Json]

    @property
    def headings(self) -> dict[str, str]:
        """The protocol's main figures, each with the name that papers print."""
        return STANDARD if self.tasks is None else CONTINUAL

    @cached_property
    def estimates(self) -> dict[str, Estimate]:
        names = (*self.headings, *(_DIAGNOSTICS if self.tasks is None else ()), *_COSTS)
        return {name: Estimate.of([run[name] for run in self.runs]) for name in names}

    @property
    def warnings(self) -> list[str]:
        """What the fits warned of. A warning repeated with other numbers in it counts once."""
        texts = [text for run in self.runs for text in run["warnings"]]
        return list({re.sub(r"\d+", "", text): text for text in texts}.values())

    @property
    def notes(self) -> list[str]:
        """What a reader must know to interpret the figures."""
        notes = []
        if repeated := self.data["test_rows_in_train"]:
            notes.append(
                "Test rows that equal a training row flatter the figures: "
                f"{repeated:,} of {self.data['test_rows']:,} do."
            )
        for run in self.runs:
            notes.append(run["draw"]["note"])
            if self.shots and run["draw"]["fewest_shots"] < self.shots:
                notes.append(f"Classes with fewer than {self.shots} training rows gave all they had.")
            if run.get("chance") == 100:
                notes.append("Only one class is unseen, so ZSL is 100 whatever the model.")
            if self.tasks is None and run["h"] is None:
                side = "an unseen" if run["unseen"] is None else "a seen"
                notes.append(f"No test row is of {side} class, so H is undefined.")
        if untested := sorted({n for run in self.runs for n in run["classes_without_test_rows"]}):
            notes.append(
                f"Classes without test rows are candidates but count in no mean: {listing(untested)}."
            )
        return [note for note in dict.fromkeys(notes) if note]

    def to_json(self) -> Json:
        """The means first, then all that is needed to check them. Undefined figures are None."""
        fields: Json = plain(
            {
                "method": self.method,
                **self,
                "label": self.label,
                "shots": self.shots,
                "tasks": self.tasks,
                "spread": {name: value.spread for name, value in self.estimates.items()},
                "interval": {name: [value.low, value.high] for name, value in self.estimates.items()},
                "notes": self.notes,
                "runs": [{key: run[key] for key in run if key != "details"} for run in self.runs],
                "failures": self.failures,
                "settings": self.settings,
                "versions": self.runs[0]["versions"] if self.runs else versions(),
                "data": self.data,
                "format": FORMAT,
            }
        )
        return fields

    def __getitem__(self, name: str) -> float:
        return self.estimates[name].mean

    def __iter__(self) -> Iterator[str]:
        return iter(self.estimates)

    def __len__(self) -> int:
        return len(self.estimates)

    def __getattr__(self, name: str) -> float:
        if name in (*STANDARD, *CONTINUAL, *_DIAGNOSTICS, *_COSTS) and name in self.estimates:
            return self[name]
        raise AttributeError(f"This result has no figure {name!r}.")

    def __repr__(self) -> str:
        figures = ", ".join(f"{text} {self.estimates[name]}" for name, text in self.headings.items())
        return f"<{self.label}: {figures}; seeds: {len(self.runs)}>"


def compare(result: Result, baseline: Result) -> dict[str, Estimate]:
    """Subtract one result from another, paired on the seeds that both finished.

    Parameters
    ----------
    result : Result
        The one to subtract from.
    baseline : Result
        One from the same draws.

    Returns
    -------
    dict
        Each figure's mean difference, with its spread and 95% interval.
    """
    theirs = {run["seed"]: run for run in baseline.runs}
    pairs = [(run, theirs[run["seed"]]) for run in result.runs if run["seed"] in theirs]
    if not _same_protocol(result, baseline) or any(
        ours["draw"]["hash"] != other["draw"]["hash"] for ours, other in pairs
    ):
        raise InputError(
            f"{result.label} and {baseline.label} were not run on the same draws, so they cannot be "
            "paired. Evaluate both on the same data, with the same shots and tasks."
        )
    differences = {}
    for name in result.headings:
        values = np.array([[ours[name], other[name]] for ours, other in pairs], float).reshape(-1, 2)
        differences[name] = Estimate.of(values[:, 0] - values[:, 1])
    return differences


def with_baselines(results: Sequence[Result]) -> list[tuple[Result, Result | None]]:
    """Each result with the first one under the same protocol, or with None if it is that one."""
    firsts = [next(other for other in results if _same_protocol(other, result)) for result in results]
    return [
        (result, None if first is result else first)
        for result, first in zip(results, firsts, strict=True)
    ]


def results_to_json(results: Sequence[Result]) -> list[Json]:
    """One object a result. Under "versus" is its paired difference from the first of its kind."""
    objects = []
    for result, baseline in with_baselines(results):
        versus = None
        if baseline is not None:
            differences = {name: asdict(value) for name, value in compare(result, baseline).items()}
            versus = plain({"label": baseline.label, **differences})
        objects.append(result.to_json() | {"versus": versus})
    return objects


def _same_protocol(*results: Result) -> bool:
    # Class descriptions may differ: comparing two kinds on the same rows is a fair pairing.
    protocols = {
        (result.shots, result.tasks, result.data["hashes"]["train"], result.data["hashes"]["test"])
        for result in results
    }
    return len(protocols) == 1
