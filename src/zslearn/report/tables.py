"""The tables of an evaluation, apart from any format."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from zslearn.evaluation.results import Estimate, Result, compare, with_baselines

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
        """Bold where the interval excludes zero."""
        text = cls.number(estimate.mean, "+.1f").text
        if estimate.n > 1:
            text += f" [{estimate.low:+.1f}, {estimate.high:+.1f}]"
        numbers = {"": estimate.mean, " low": estimate.low, " high": estimate.high}
        return cls(text, numbers, bold=estimate.low > 0 or estimate.high < 0)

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
            tables += [_comparison(group), _differences(group), _diagnostics(group)]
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


def _comparison(results: Sequence[Result]) -> Table:
    rows = []
    for result in results:
        row = _naming(result) | {"Seeds": Figure.number(len(result.runs), "d")}
        rivals = [r for r in results if r.runs and (r.shots, r.tasks) == (result.shots, result.tasks)]
        for name, heading in result.headings.items():
            best = (min if name == "forgetting" else max)((r[name] for r in rivals), default=None)
            figure = Figure.mean(result.estimates[name])
            row[heading] = replace(figure, bold=len(rivals) > 1 and result[name] == best)
        rows.append(row | {"Fit s": Figure.number(result["fit_seconds"], ",.2f")})
    if results[0].tasks is None:
        title, meaning = (
            "Accuracy",
            "ZSL: among unseen classes only. U and S: unseen and seen test rows, among all classes. "
            "H: their harmonic mean. AUSUC: the area under the seen-unseen curve.",
        )
    else:
        title, meaning = (
            "Accuracy over tasks",
            "mSA, mUA, mH and mOA: seen, unseen, harmonic mean and overall accuracy, averaged over "
            "the tasks. Forgetting is worse when higher, BWT when lower.",
        )
    return Table(title, rows, f"Percent, mean over classes, ± standard deviation over seeds. {meaning}")


def _differences(results: Sequence[Result]) -> Table:
    rows = []
    for result, baseline in with_baselines(results):
        if baseline is not None and result.runs and baseline.runs:
            differences = compare(result, baseline)
            shown = ("zsl", "h") if result.tasks is None else ("mh", "forgetting")
            rows.append(
                _naming(result)
                | {"Minus": baseline.label}
                | {result.headings[name]: Figure.difference(differences[name]) for name in shown}
            )
    return Table(
        "Paired differences",
        rows,
        "On the same draws. Two or more seeds give a 95% interval, which is bold where it excludes "
        "zero. It covers the draws and the training, not the choice of data set.",
    )


def _diagnostics(results: Sequence[Result]) -> Table:
    columns = {
        "Chance": "chance",
        "Expected ZSL": "expected_zsl",
        "Its chance": "expected_chance",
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
        "training, beside chance among those. H in hindsight picks the seen margin on the test rows: "
        "it is a check on calibration, never a result. ECE is the gap between confidence and accuracy.",
    )


def _naming(result: Result) -> Row:
    row: Row = {"Method": result.label, "Shots": str(result.shots or "all")}
    return row if result.tasks is None else row | {"Tasks": str(result.tasks)}
