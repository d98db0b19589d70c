"""What `evaluate` and `reproduce` share: where runs go, and how their results come out."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from zslearn.cli.options import together
from zslearn.cli.outputs import OutputFile
from zslearn.cli.terminal import echo_prose, echo_table
from zslearn.core.types import Json

if TYPE_CHECKING:
    from zslearn.evaluation.results import Result
    from zslearn.report.tables import Table


running_options = together(
    click.option(
        "--results",
        "folder",
        type=click.Path(file_okay=False, path_type=Path),
        help="Keep a file for each run in this folder, and reuse those already there.",
    ),
    click.option("--jobs", default=1, help="Processes to run in; -1 is one a core."),
    click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster."),
    click.option("--json", "as_json", is_flag=True, help="Print JSON instead of tables."),
    click.option(
        "--report",
        "reports",
        multiple=True,
        type=OutputFile(),
        help="Write a page (.html) or tables (.csv, .md, .tex). May be repeated.",
    ),
    click.option(
        "--charts",
        type=click.Path(file_okay=False, path_type=Path),
        help="Save each chart as an SVG file in this folder.",
    ),
)
"""Adds `folder`, `jobs`, `scheduler`, `as_json`, `reports` and `charts`."""


def print_tables(tables: Sequence["Table"], notes: Sequence[str] = ()) -> None:
    for table in tables:
        echo_prose(table.title, bold=True)
        echo_table([table.header, *(list(row.values()) for row in table.rows)], table.numeric)
        echo_prose(table.caption, dim=True)
        click.echo()
    for note in notes:
        echo_prose(note)


def print_json(objects: Sequence[Json]) -> None:
    """One line a field, so that long lists of rows do not bury the figures."""
    blocks = (
        ",\n".join(f"    {json.dumps(k)}: {json.dumps(v, allow_nan=False)}" for k, v in fields.items())
        for fields in objects
    )
    click.echo("[\n" + ",\n".join(f"  {{\n{block}\n  }}" for block in blocks) + "\n]")


def save_charts(results: Sequence["Result"], folder: Path | None) -> None:
    from zslearn.report.files import write_charts

    if folder:
        paths = write_charts(results, folder) if results else []
        click.echo(f"Wrote {len(paths)} charts to {folder}.", err=True)


def exit_if_failed(results: Sequence["Result"]) -> None:
    """With status 2 if every failure came from the input, and otherwise 1."""
    failures = [failure for result in results for failure in result.failures]
    if failures:
        total = len(failures) + sum(len(result.runs) for result in results)
        click.echo(f"Error: {len(failures)} of {total} runs failed: {failures[0]['error']}", err=True)
        raise SystemExit(1 if any(failure["traceback"] for failure in failures) else 2)
