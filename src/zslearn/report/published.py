"""Our figures beside a paper's."""

import math
from collections.abc import Iterator, Sequence
from pathlib import Path

from zslearn.core.types import Json
from zslearn.evaluation.comparison import differences, results_to_json
from zslearn.evaluation.estimates import Estimate
from zslearn.evaluation.reproduction import Experiment, Finding, Reproduction
from zslearn.evaluation.results import Result, shots_in_words
from zslearn.report.files import write_document
from zslearn.report.tables import UNDEFINED, Figure, Row, Table, failures, notes_of

_CLAIMED_FIGURES = ("zsl", "h", "mh")


def published_tables(findings: Sequence[Finding], quick: bool) -> list[Table]:
    """Each experiment's figures, then the test of its claim, which a `quick` run cannot make."""
    tables = []
    for experiment, own in _by_experiment(findings).items():
        tables.append(_beside(experiment, own))
        if experiment.claim and not quick:
            caption = (
                "How far the first method leads, paired on the same draws. Two or more seeds give a "
                "95% interval: the claim holds where it lies above zero, and fails where it lies below."
            )
            tables.append(Table(f"Claim: {experiment.claim}", list(_leads(experiment, own)), caption))
    return [table for table in (*tables, failures(distinct_results(findings))) if table.rows]


def published_json(findings: Sequence[Finding], notes: Sequence[str]) -> list[Json]:
    """The objects of `evaluate --json`, each with its place in the paper."""
    return [
        {
            "experiment": experiment.name,
            "benchmark": finding.benchmark.key,
            "published": finding.published,
        }
        | {"departures": notes}
        | fields
        for experiment, own in _by_experiment(findings).items()
        for finding, fields in zip(own, results_to_json([f.result for f in own]), strict=True)
    ]


def write_published(path: Path, reproduction: Reproduction, findings: Sequence[Finding]) -> None:
    if path.suffix.lower() == ".csv":
        tables = [_every_figure(findings, reproduction.notes)]
    else:
        tables = published_tables(findings, reproduction.quick)
    notes = reproduction.notes + notes_of(distinct_results(findings))
    charted = distinct_results([finding for finding in findings if finding.experiment.charts])
    write_document(path, f"Our figures beside {reproduction.paper.citation}", tables, notes, charted)


def distinct_results(findings: Sequence[Finding]) -> list[Result]:
    """Tables share runs; each counts once here."""
    return list({(f.benchmark, f.result.label, f.result.shots): f.result for f in findings}.values())


def _beside(experiment: Experiment, findings: Sequence[Finding]) -> Table:
    printed = {name for line in experiment.rows for own in line.published.values() for name in own}
    rows = []
    for finding in findings:
        row, result = _naming(finding), finding.result
        for name in experiment.figures:
            row[result.headings[name]] = Figure.mean(result.estimates[name])
            if name in printed:
                row[f"{result.headings[name]} paper"] = _as_printed(finding.published.get(name))
        rows.append(row)
    caption = f"Percent, ± standard deviation over seeds. {experiment.note}".strip()
    if unlike := dict.fromkeys(f.benchmark.dataset.name for f in findings if f.benchmark.departures):
        caption += f" Not on the paper's data, so no reproduction: {', '.join(unlike)}."
    return Table(experiment.title, rows, caption)


def _leads(experiment: Experiment, findings: Sequence[Finding]) -> Iterator[Row]:
    firsts: dict[object, Finding] = {}
    for finding in findings:
        first = firsts.setdefault((finding.benchmark, finding.line.shots), finding)
        if first is finding:
            continue
        leads = differences(first.result, finding.result)
        printed = {
            name: first.published[name] - value
            for name, value in finding.published.items()
            if name in first.published
        } | finding.line.published_lead.get(finding.benchmark.key, {})
        for name in experiment.figures:
            if name in _CLAIMED_FIGURES:
                yield _naming(finding, "Against") | {
                    "Figure": finding.result.headings[name],
                    "Lead": Figure.difference(leads[name]),
                    "Lead paper": Figure.number(printed.get(name, math.nan), "+.1f"),
                    "Here": _verdict(leads[name]),
                }


def _verdict(lead: Estimate) -> str:
    if lead.n < 2:
        return "needs seeds"
    return "holds" if lead.low > 0 else "fails" if lead.high < 0 else "unclear"


def _every_figure(findings: Sequence[Finding], notes: Sequence[str]) -> Table:
    rows: list[Row] = [
        {
            "Experiment": experiment.name,
            **_naming(finding),
            "Figure": finding.result.headings[name],
            "Ours": Figure.mean(finding.result.estimates[name]),
            "Paper": _as_printed(finding.published.get(name)),
            "As the paper": "no" if notes else "yes",
        }
        for experiment, own in _by_experiment(findings).items()
        for finding in own
        for name in experiment.figures
    ]
    return Table("Every figure", rows)


def _by_experiment(findings: Sequence[Finding]) -> dict[Experiment, list[Finding]]:
    groups: dict[Experiment, list[Finding]] = {}
    for finding in findings:
        groups.setdefault(finding.experiment, []).append(finding)
    return groups


def _naming(finding: Finding, heading: str = "Method") -> Row:
    result = finding.result
    protocol = {"Tasks": str(result.tasks)} if result.tasks else {"Shots": shots_in_words(result.shots)}
    return {"Data": finding.benchmark.dataset.name, heading: result.label, **protocol}


def _as_printed(value: float | None) -> Figure:
    return Figure(UNDEFINED, {"": math.nan}) if value is None else Figure(str(value), {"": value})
