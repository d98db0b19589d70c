"""A trial's runs taken together."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from zslearn.core.errors import listing
from zslearn.core.types import Array, Json
from zslearn.evaluation.estimates import Estimate
from zslearn.evaluation.provenance import plain, versions

FORMAT = 1

STANDARD = {"zsl": "ZSL", "unseen": "U", "seen": "S", "h": "H", "ausuc": "AUSUC", "accuracy": "All"}
CONTINUAL = {
    "msa": "mSA",
    "mua": "mUA",
    "mh": "mH",
    "moa": "mOA",
    "forgetting": "Forgetting",
    "bwt": "BWT",
}
EXPECTED = ("expected_zsl", "expected_chance", "expected_accuracy", "expected_seen", "expected_unseen")
_DIAGNOSTICS = ("h_hindsight", "ece_seen", "ece_unseen", "chance", *EXPECTED)
_COSTS = ("fit_seconds", "fit_cpu_seconds", "stored_bytes")

_BLEND_MARK = "blended with gaussian"
_PILE_MARKS = {"rest": "pile of undrawn rows", "given": "separate pile", "test": "transductive"}
_PILE_NOTES = {
    "rest": "the fit also had the training rows that were not drawn, without their labels",
    "given": "the fit also had the unlabelled rows that were given",
    "test": "the fit had the test rows, without their labels: for ZSL the unseen ones, taken to be "
    "balanced, and for the other figures all",
}


@dataclass(frozen=True, eq=False, repr=False)
class Result(Mapping[str, float]):
    """One model under one protocol, over seeds. Accuracies are in percent.

    `result.h` and `result["h"]` give a figure's mean, NaN where it is undefined, and
    `result.estimates["h"]` its spread and intervals.

    Parameters
    ----------
    method : str
        The method's name.
    label : str
        What tables call this row. A blend, tuning and unlabelled rows add a mark in brackets.
    settings : dict
        The model's settings. A tuned one lists the values that were tried.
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
    shuffled : bool, default=False
        Whether each seed shuffled the order of the tasks.
    unlabelled : {"rest", "given", "test"}, optional
        The unlabelled rows that the fits had. "test" is the transductive protocol.
    tuned : list of str, optional
        The settings that each run chose on held-out rows.
    described_by : str, optional
        The kind of class description.
    """

    method: str
    label: str
    settings: Json
    shots: int | None
    tasks: int | None
    data: Json
    runs: list[Json]
    failures: list[Json]
    shuffled: bool = False
    unlabelled: str | None = None
    tuned: Sequence[str] = ()
    described_by: str | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "label", self.name + self.marks)

    @classmethod
    def from_json(cls, fields: Json) -> "Result":
        """The inverse of `to_json`, but for most of what the charts need."""
        return cls(**{name: fields[name] for name in cls.__dataclass_fields__ if name in fields})

    @property
    def name(self) -> str:
        """The label without its marks."""
        return self.label.removesuffix(self.marks)

    @property
    def marks(self) -> str:
        """What sets these figures apart from the method's plain ones."""
        marks = [
            _BLEND_MARK if self._is_blend else None,
            f"tuned {', '.join(self.tuned)}" if self.tuned else None,
            _PILE_MARKS.get(self.unlabelled or ""),
        ]
        return f" [{'; '.join(filter(None, marks))}]" if any(marks) else ""

    @property
    def _is_blend(self) -> bool:
        shares = self.settings.get("network_share", 1)
        return any(share != 1 for share in (shares if isinstance(shares, list) else [shares]))

    @property
    def headings(self) -> dict[str, str]:
        """The protocol's main figures, each with the name that papers print."""
        return STANDARD if self.tasks is None else CONTINUAL

    @cached_property
    def estimates(self) -> dict[str, Estimate]:
        names = (*self.headings, *(_DIAGNOSTICS if self.tasks is None else ()), *_COSTS)
        return {
            name: Estimate.of([run.get(name) for run in self.runs]).over_classes(name, self.runs)
            for name in names
        }

    @property
    def budget(self) -> tuple[list[int], Array, Array] | None:
        """The labels spent, then the accuracy with suggested and with random ones, a column a seed."""
        if not (curves := [run["budget"] for run in self.runs if "budget" in run]):
            return None
        suggested, random = (np.array([c[way] for c in curves]).T for way in ("suggested", "random"))
        return curves[0]["labels"], suggested, random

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
        if self.unlabelled:
            notes.append(
                f"[{_PILE_MARKS[self.unlabelled]}]: {_PILE_NOTES[self.unlabelled]}. Such figures "
                "are not comparable with inductive ones, which have no unlabelled rows."
            )
        if self._is_blend:
            notes.append(
                f"{self.label}: the network's share of the scores is {self.settings['network_share']}"
                ", and the rest is gaussian's. These are not the network's own figures."
            )
        notes += _pile_notes([run["pile"] for run in self.runs if run.get("pile")])
        for run in self.runs:
            notes.append(run["draw"]["note"])
            if self.shots and run["draw"]["fewest_shots"] < self.shots:
                notes.append(f"Classes with fewer than {self.shots} distinct rows gave all they had.")
            if run.get("chance") == 100:
                notes.append("Only one class is unseen, so ZSL is 100 whatever the model.")
            if self.tasks is None and run["h"] is None and self.shots != 0:
                side = "an unseen" if run["unseen"] is None else "a seen"
                notes.append(f"No test row is of {side} class, so H is undefined.")
        if untested := sorted({n for run in self.runs for n in run["classes_without_test_rows"]}):
            notes.append(
                f"Classes without test rows are candidates but count in no mean: {listing(untested)}."
            )
        return [note for note in dict.fromkeys(notes) if note]

    def to_json(self) -> Json:
        """The means first, then all that is needed to check them. Undefined figures are None."""
        estimates = self.estimates.items()
        fields: Json = plain(
            {
                "method": self.method,
                **self,
                "label": self.label,
                "shots": self.shots,
                "tasks": self.tasks,
                "shuffled": self.shuffled,
                "unlabelled": self.unlabelled,
                "tuned": self.tuned,
                "described_by": self.described_by,
                "spread": {name: value.spread for name, value in estimates},
                "interval": {name: [value.low, value.high] for name, value in estimates},
                "class_interval": {name: [e.class_low, e.class_high] for name, e in estimates},
                "notes": self.notes,
                "runs": list(map(_without_pictures, self.runs)),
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


def shots_in_words(shots: int | None) -> str:
    return "all" if shots is None else str(shots)


def main_figures(results: Sequence[Result]) -> list[str]:
    """Those that sum up results of one protocol. "All" stands in where H is undefined."""
    if results[0].tasks is not None:
        return ["mh", "forgetting"]
    finished = [result for result in results if result.runs]
    names = [n for n in ("zsl", "h") if any(not np.isnan(r[n]) and r.shots != 0 for r in finished)]
    return names if names and not any(np.isnan(r.h) for r in finished) else [*names, "accuracy"]


def _pile_notes(piles: Sequence[Json]) -> Iterator[str]:
    if not all(pile["rows"] for pile in piles):
        yield "A pile was empty, so that fit had no unlabelled rows."
    elif absent := max((pile.get("classes_absent", 0) for pile in piles), default=0):
        yield f"A pile has no row of {absent:,} of the classes that are tested."
    if copies := max((pile.get("test_rows_left_out", 0) for pile in piles), default=0):
        yield f"Up to {copies:,} rows of the pile equal a test row, and were left out."


def _without_pictures(run: Json) -> Json:
    return run | {"details": {"classes": run["details"]["classes"]}} if "details" in run else run
