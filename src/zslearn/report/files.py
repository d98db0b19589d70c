"""Reports as files, in the format that the file's suffix names."""

from collections.abc import Sequence
from pathlib import Path

from zslearn.core.errors import InputError
from zslearn.core.files import PathLike, replacing, require_writable
from zslearn.evaluation.results import Result
from zslearn.report.formats import FORMATS
from zslearn.report.tables import Table, notes_of, tables_of

_PAGE_SUFFIXES = (".html", ".htm", "")


def write_report(results: Result | Sequence[Result], path: PathLike) -> None:
    """Write results as a page or as tables.

    Parameters
    ----------
    results : Result or list of Result
        What `evaluate` or `sweep` returned.
    path : path
        One self-contained page (``.html``), every table (``.md``, ``.tex``) or the main table
        (``.csv``).
    """
    results = [results] if isinstance(results, Result) else list(results)
    if not results:
        raise InputError("There are no results to report.")
    title = ", ".join(dict.fromkeys(result.data["name"] for result in results))
    write_document(path, f"Evaluation on {title}", tables_of(results), notes_of(results), results)


def write_document(
    path: PathLike, title: str, tables: Sequence[Table], notes: Sequence[str], results: Sequence[Result]
) -> None:
    suffix = require_report_path(path)
    if suffix in _PAGE_SUFFIXES:
        from zslearn.report.page import render_page

        text = render_page(title, tables, notes, results)
    else:
        first, *rest = tables
        if suffix == ".csv":
            rest = []
        else:  # a table pasted elsewhere must keep what qualifies it
            first = Table(first.title, first.rows, " ".join([first.caption, *notes]))
        text = "\n".join(map(FORMATS[suffix], [first, *rest]))
    with replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8")


def require_report_path(path: PathLike) -> str:
    """The suffix of a report that can be written. Call it before long work."""
    require_writable(path)
    suffix = Path(path).suffix.lower()
    if suffix not in (*_PAGE_SUFFIXES, *FORMATS):
        raise InputError(f"Cannot tell the format of {path}. End it in .html, .csv, .md or .tex.")
    return suffix
