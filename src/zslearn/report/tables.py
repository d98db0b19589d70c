"""The tables of an evaluation, apart from any format."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from zslearn.core.types import Json
from zslearn.evaluation.comparison import differences, with_baselines
from zslearn.evaluation.estimates import Estimate
from zslearn.evaluation.results import Result, main_figures, shots_in_words

UNDEFINED = "–"


@dataclass(frozen=True)
class Figure:
    """A cell as people read it, and its `numbers` for programs, by the suffix of their column."""

    text: str
    numbers: dict[str, float]
    bold: bool = False

    @classmethod
    def number(cls, value: float, spec: str = ".1f") -> "Figure":
        return cls(UNDEFINED if math.isnan(value) else format(value, spec), {"": value})

    @classmethod
    def mean(cls, estimate: Estimate) -> "Figure":
        return cls(str(estimate), {"": estimate.mean, " sd": estimate.spread})

    @classmethod
    def difference(cls, estimate: Estimate) -> "Figure":
        """Bold where the interval excludes zero. Seeds that all agree have sampled nothing."""
        text = cls.number(estimate.mean, "+.1f").text
        if estimate.n > 1:
            text += f" {cls.interval(estimate.low, estimate.high, '+.1f')}"
        numbers = {"": estimate.mean, " low": estimate.low, " high": estimate.high}
        clear = estimate.low > 0 or estimate.high < 0
        return cls(text, numbers, bold=clear and not math.isclose(estimate.low, estimate.high))

    @classmethod
    def interval(cls, low: float, high: float, spec: str = ".1f") -> "Figure":
        text = UNDEFINED if math.isnan(low) else f"[{low:{spec}}, {high:{spec}}]"
        return cls(text, {" low": low, " high": high})

    def __str__(self) -> str:
        return self.text


Row = dict[str, str | Figure]


@dataclass(frozen=True)
class Table:
    """Each row maps the same column headings to its cells."""

    title: str
    rows: list[Row]
    caption: str = ""

    @property
    def header(self) -> list[str]:
        return list(self.rows[0])

    @property
    def numeric(self) -> list[bool]:
        return [isinstance(cell, Figure) for cell in self.rows[0].values()]


def tables_of(results: Sequence[Result]) -> list[Table]:
    """The comparison first, then those of the other tables that have rows."""
    tables = []
    for continual in (False, True):
        if group := [result for result in results if (result.tasks is not None) == continual]:
            tables += [
                make(group) for make in (_comparison, _intervals, _differences, _budget, _diagnostics)
            ]
    return [table for table in (*tables, failures(results)) if table.rows]


def notes_of(results: Sequence[Result]) -> list[str]:
    return list(dict.fromkeys(note for result in results for note in result.notes))


def failures(results: Sequence[Result]) -> Table:
    rows: list[Row] = [
        {**_naming(result), "Seed": str(failure["seed"]), "Error": failure["error"]}
        for result in results
        for failure in result.failures
    ]
    return Table("Failed runs", rows, "These seeds count in no figure.")


def confusions(pairs: Sequence[Json], where: str = "") -> Table:
    rows: list[Row] = [
        {
            "Class": pair["true"],
            "Taken for": pair["predicted"],
            "Rows": Figure(f"{pair['rows']} of {pair['of']}", {"": pair["rows"]}),
        }
        for pair in pairs
    ]
    return Table("Top confusions", rows, f"By share of the class's rows{where}.")


def _comparison(results: Sequence[Result]) -> Table:
    rows = []
    for result in results:
        row = _naming(result) | {"Seeds": Figure.number(len(result.runs), "d")}
        rivals = [r for r in results if r.runs and _protocol(r) == _protocol(result)]
        for name, heading in result.headings.items():
            best = (min if name == "forgetting" else max)((r[name] for r in rivals), default=None)
            figure = Figure.mean(result.estimates[name])
            row[heading] = replace(figure, bold=len(rivals) > 1 and result[name] == best)
        row["Fit s"] = Figure.number(result["fit_seconds"], ",.2f")
        rows.append(row | {"Described by": result.described_by or UNDEFINED})
    if results[0].tasks is None:
        title, meaning = (
            "Accuracy",
            "ZSL: among unseen classes only. U and S: unseen and seen test rows, among all classes. "
            "H: their harmonic mean. AUSUC: the area under the seen-unseen curve. All: every class.",
        )
    else:
        title, meaning = (
            "Accuracy over tasks",
            "mSA, mUA, mH and mOA: seen, unseen, harmonic mean and overall accuracy, averaged over "
            "the tasks. Forgetting is worse when higher, BWT when lower.",
        )
    return Table(title, rows, f"Percent, mean over classes, ± standard deviation over seeds. {meaning}")


def _intervals(results: Sequence[Result]) -> Table:
    rows = []
    for result in results:
        row = _naming(result)
        for name in main_figures(results):
            heading, estimate = result.headings[name], result.estimates[name]
            row[f"{heading} over seeds"] = Figure.interval(estimate.low, estimate.high)
            if name != "forgetting":
                row[f"{heading} over classes"] = Figure.interval(
                    estimate.class_low, estimate.class_high
                )
        rows += [row] if result.runs else []
    return Table(
        "95% intervals",
        rows,
        "Over seeds: for these classes, from two seeds on. Over classes: for other classes like "
        "these, the seeds included.",
    )


def _differences(results: Sequence[Result]) -> Table:
    rows = []
    for result, baseline in with_baselines(results):
        if baseline is not None and result.runs and baseline.runs:
            row, estimates = _naming(result) | {"Minus": baseline.label}, differences(result, baseline)
            for name in main_figures(results):
                heading, estimate = result.headings[name], estimates[name]
                row[heading] = Figure.difference(estimate)
                if name != "forgetting":
                    low, high = estimate.class_low, estimate.class_high
                    figure = Figure.interval(low, high, "+.1f")
                    row[f"{heading} over classes"] = replace(figure, bold=low > 0 or high < 0)
            rows.append(row)
    return Table(
        "Paired differences",
        rows,
        "On the same draws, with 95% intervals, which are bold where they exclude zero. The first "
        "needs two seeds, and covers the draws and the training. The second covers the classes too.",
    )


def _budget(results: Sequence[Result]) -> Table:
    rows = []
    for result in results:
        for spent, suggested, random in zip(*result.budget or (), strict=True):
            rows.append(
                _naming(result)
                | {
                    "Labels spent": Figure.number(spent, ",d"),
                    "Suggested": Figure.mean(Estimate.of(suggested)),
                    "Random": Figure.mean(Estimate.of(random)),
                    "Difference": Figure.difference(Estimate.of(np.subtract(suggested, random))),
                }
            )
    return Table(
        "Label budget",
        rows,
        "Accuracy over all classes as more training rows get their labels, beyond the shots: those "
        "that the model suggests, or random ones.",
    )


def _diagnostics(results: Sequence[Result]) -> Table:
    columns = {
        "Chance": "chance",
        "Expected ZSL": "expected_zsl",
        "Its chance": "expected_chance",
        "Expected All": "expected_accuracy",
        "H in hindsight": "h_hindsight",
        "ECE seen": "ece_seen",
        "ECE unseen": "ece_unseen",
    }
    rows = [
        _naming(result)
        | {heading: Figure.number(result[name]) for heading, name in columns.items() if name in result}
        | {"Stored MB": Figure.number(result["stored_bytes"] / 1e6, ",.2f")}
        for result in results
        if result.runs
    ]
    if results[0].tasks is not None:
        return Table("Memory", rows, "All that the model keeps after the last task, to go on learning.")
    return Table(
        "Diagnostics",
        rows,
        "Chance is for ZSL. Expected ZSL is the model's own forecast, from classes it held out in "
        "training, beside chance among those; Expected All is its forecast of All. H in hindsight "
        "picks the seen margin on the test rows: it is a check on calibration, never a result. ECE is "
        "the gap between confidence and accuracy.",
    )


def _protocol(result: Result) -> object:
    return result.shots, result.tasks, result.shuffled, result.unlabelled


def _naming(result: Result) -> Row:
    row: Row = {"Method": result.label, "Shots": shots_in_words(result.shots)}
    tasks = f"{result.tasks}, shuffled" if result.shuffled else str(result.tasks)
    return row if result.tasks is None else row | {"Tasks": tasks}
