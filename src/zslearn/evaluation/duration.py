"""How long cells will take, extrapolated from a few timed steps of each method."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from time import perf_counter
from typing import Any

import numpy as np
from sklearn.base import clone

from zslearn.core.dataset import Dataset
from zslearn.evaluation.cell import Cell, Trial
from zslearn.evaluation.draws import draw
from zslearn.evaluation.lineup import known_to

_SHORTEST = {"epochs": None, "steps": 1, "classifier_epochs": 1, "samples": 1, "guide_epochs": 1}
_PROBE_SHOTS = 8
_CLEAR_SECONDS = 0.2  # a difference in time that stands out from the noise


@dataclass(frozen=True)
class _Rates:
    """Seconds for a fit that trains nothing, for a step, and for a classifier's sample-epoch."""

    fixed: float
    step: float
    classifier: float


def estimate_seconds(cells: Sequence[Cell], dataset: Dataset) -> float:
    """For neural methods, in one process, with no early stop."""
    rates: dict[str, _Rates] = {}
    for cell in cells:
        if cell.trial.model.name not in rates:
            rates[cell.trial.model.name] = _measure(cell.trial, dataset)
    seconds = {t: _extrapolate(t, dataset, rates[t.model.name]) for t in {cell.trial for cell in cells}}
    return sum(seconds[cell.trial] for cell in cells)


def in_words(seconds: float) -> str:
    """
    >>> in_words(0.2), in_words(700), in_words(400_000)
    ('2 seconds', '12 minutes', '5 days')
    """
    for unit, length in (("days", 86_400), ("hours", 3_600), ("minutes", 60)):
        if seconds >= 2 * length:
            return f"{seconds / length:,.0f} {unit}"
    return f"{max(seconds, 2):.0f} seconds"


def _measure(trial: Trial, dataset: Dataset) -> _Rates:
    rows = draw(dataset, _PROBE_SHOTS, trial.tasks, seed=0)
    first_task = np.isin(rows.names[rows.train], rows.tasks[0] if rows.tasks else rows.names)
    examples, settings = rows.examples(dataset, rows.train[first_task]), trial.settings

    def timed(**changes: Any) -> float:
        own = known_to(trial.model, _SHORTEST | changes)
        model = clone(trial.model).set_params(calibrate=False, tune=False, random_state=0, **own)
        start = perf_counter()
        model.fit(examples)
        return perf_counter() - start

    fixed = min(timed(), timed())  # the first fit also warms up torch

    def rate(seconds_for: Callable[[int], float], most: int) -> float:
        count = 3
        while (extra := seconds_for(count) - fixed) < max(_CLEAR_SECONDS, fixed / 2) and count < most:
            count = min(4 * count, most)
        return max(extra, 0) / (count - 1)

    model: Any = trial.model
    step = rate(lambda count: timed(steps=count), model.planned_steps(len(dataset.train)))
    if not (work := _classifier_work(trial)):
        return _Rates(fixed, step, 0)
    epochs = min(settings["classifier_epochs"], 3)
    classifier = rate(lambda count: timed(samples=count, classifier_epochs=epochs), work // epochs)
    return _Rates(fixed, step, classifier / epochs)


def _extrapolate(trial: Trial, dataset: Dataset, rates: _Rates) -> float:
    model: Any = trial.model
    rows, seconds, earlier_classes = draw(dataset, trial.shots, trial.tasks, seed=0), 0.0, 0
    names = rows.names[rows.train]
    for number, classes in enumerate(rows.tasks or [np.unique(names)]):
        recalled = 0 if model.memory == "none" else earlier_classes * model.memory_rows
        steps = model.planned_steps(int(np.isin(names, classes).sum()) + recalled, number)
        fits = 2 if model.calibrate or (model.tune and not number) else 1  # a trial run comes first
        seconds += fits * (
            rates.fixed + steps * rates.step + _classifier_work(trial) * rates.classifier
        )
        earlier_classes += len(classes)
    return seconds


def _classifier_work(trial: Trial) -> int:
    """Generated rows a class, times the epochs over them."""
    settings = trial.settings
    if settings.get("head", "gaussian") == "gaussian":
        return 0
    return int(settings["samples"] * settings["classifier_epochs"])
