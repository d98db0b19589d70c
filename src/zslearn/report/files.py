"""Reports as files, in the format that the file's suffix names."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from zslearn.core.errors import InputError
from zslearn.core.files import PathLike, replacing, require_writable
from zslearn.evaluation.measurement import Measurement
from zslearn.evaluation.results import Result, shots_in_words
from zslearn.report.formats import FORMATS
from zslearn.report.mistakes import MISTAKE_COLUMNS, mistakes_table, score_tables, shown_mistakes
from zslearn.report.page import render, sections_of
from zslearn.report.tables import Table, notes_of, tables_of

_PAGE_SUFFIXES = (".html", ".htm", "")


def write_report(results: Result | Sequence[Result] | Measurement, path: PathLike) -> None:
    """Write results as a page or as tables.

    Parameters
    ----------
    results : Result, list of Result or Measurement
        What `evaluate`, `sweep` or `measure` returned.
    path : path
        One self-contained page (``.html``), every table (``.md``, ``.tex``) or the main table
        (``.csv``), which of a measurement is its mistakes.
    """
    if isinstance(results, Measurement):
        write_measurement(results, path, "A model's score")
        return
    results = _listed(results)
    title = ", ".join(dict.fromkeys(result.data["name"] for result in results))
    write_document(path, f"Evaluation on {title}", tables_of(results), notes_of(results), results)


def write_charts(results: Result | Sequence[Result], folder: PathLike) -> list[Path]:
    """Save each chart of the report as an SVG file.

    Parameters
    ----------
    results : Result or list of Result
        What `evaluate` or `sweep` returned.
    folder : path
        Where. It is made if need be, and a chart replaces a file of its name.

    Returns
    -------
    list of Path
    """
    sections, paths = sections_of(_listed(results)), list[Path]()
    Path(folder).mkdir(parents=True, exist_ok=True)
    for section in sections:
        data = section["data"]["name"] if len(sections) > 1 else ""
        named = [(data, chart) for chart in section["charts"]]
        for panel in section["panels"]:
            result = panel["result"]
            owner = f"{data} {result.name[:40]} {result.marks} shots {shots_in_words(result.shots)}"
            named += [(owner, chart) for chart in panel["charts"]]
        for owner, chart in named:
            stem = "-".join(re.findall(r"[a-z0-9_]+(?:\.\d+)?", f"{owner} {chart.title}".lower()))[
                -200:
            ]
            taken = Path(folder, f"{stem}.svg") in paths
            paths.append(Path(folder, f"{stem}-{len(paths)}.svg" if taken else f"{stem}.svg"))
            with replacing(paths[-1]) as scratch:
                scratch.write_bytes(chart.svg)
    return paths


def write_document(
    path: PathLike, title: str, tables: Sequence[Table], notes: Sequence[str], results: Sequence[Result]
) -> None:
    if (suffix := require_report_path(path)) in _PAGE_SUFFIXES:
        sections = sections_of(results)
        _write(
            path, render("evaluation.html", title=title, tables=tables, notes=notes, sections=sections)
        )
    else:
        _write(path, _as_text(tables[:1] if suffix == ".csv" else tables, notes, suffix))


def write_measurement(measurement: Measurement, path: PathLike, title: str) -> None:
    tables, notes = score_tables(measurement), measurement.notes
    if (suffix := require_report_path(path)) in _PAGE_SUFFIXES:
        mistakes = {"mistakes": shown_mistakes(measurement), "count": len(measurement.mistakes)}
        _write(path, render("score.html", title=title, tables=tables, notes=notes, **mistakes))
    elif suffix == ".csv":
        rows = _as_text([mistakes_table(measurement)], notes, suffix)
        _write(path, rows or f"{','.join(MISTAKE_COLUMNS)}\n")
    else:
        _write(path, _as_text([*tables, mistakes_table(measurement)], notes, suffix))


def _listed(results: Result | Sequence[Result]) -> list[Result]:
    if not (results := [results] if isinstance(results, Result) else list(results)):
        raise InputError("There are no results to report.")
    return results


def _as_text(tables: Sequence[Table], notes: Sequence[str], suffix: str) -> str:
    first, *rest = tables  # a table pasted elsewhere must keep what qualifies it
    first = replace(first, caption=" ".join([first.caption, *notes]))
    return "\n".join(FORMATS[suffix](table) for table in (first, *rest) if table.rows)


def _write(path: PathLike, text: str) -> None:
    with replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8", errors="replace")


def require_report_path(path: PathLike) -> str:
    """The suffix of a report that can be written. Call it before long work."""
    require_writable(path)
    suffix = Path(path).suffix.lower()
    if suffix not in (*_PAGE_SUFFIXES, *FORMATS):
        raise InputError(f"Cannot tell the format of {path}. End it in .html, .csv, .md or .tex.")
    return suffix
