"""CSV and its relatives: other separators, matrices cut by spaces, and plain lists."""

import csv
import io
import re
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv

from zslearn.core.errors import InputError
from zslearn.core.types import Array
from zslearn.tables import headers
from zslearn.tables.cells import is_number
from zslearn.tables.grid import as_columns, table_from_grid
from zslearn.tables.table import Table
from zslearn.tables.text_files import read_text

_NO_SEPARATOR = "\x1f"
_HEAD_ROWS = 50
_HEAD_CHARACTERS = 1 << 20
_FAST_FROM_CHARACTERS = 1 << 20
_FAST_FROM_COLUMNS = 4


def read_delimited(path: Path) -> Table:
    text = read_text(path)
    if text.startswith("```"):  # copied with its Markdown fence
        text = re.sub(r"(?m)^```\w*", "", text)
    if len(text) > csv.field_size_limit():
        csv.field_size_limit(min(len(text), 2**31 - 1))
    lines = list(islice(io.StringIO(text[:_HEAD_CHARACTERS], newline=""), 4 * _HEAD_ROWS))
    if _is_spaced_matrix(lines):
        text, separator = text.removeprefix("# "), " "
    else:
        separator = _separator(lines, plain_text=path.suffix.lower() == ".txt")
    grid = _fast_grid(text, separator, _head(lines, separator)) or _careful_grid(text, separator)
    del text
    table = table_from_grid(path, *grid)
    table.likely_decimal = None if separator == ";" else "."
    return table


def _head(lines: list[str], separator: str) -> list[list[str]]:
    return list(islice(csv.reader(lines, delimiter=separator, skipinitialspace=True), _HEAD_ROWS))


def _is_spaced_matrix(lines: list[str]) -> bool:
    rows = [line.split() for line in lines[:_HEAD_ROWS] if line.strip() and line[0] != "#"]
    if len(rows) > 3:
        rows = rows[1:-1]  # the first may be a header, and the last cut short
    return (
        len({len(row) for row in rows}) == 1
        and not any(mark in line for line in lines if line[0] != "#" for mark in ",;\t")
        and all(sum(map(is_number, row[:8])) >= max(2, len(row[:8]) - 1) for row in rows)
    )


def _separator(lines: list[str], plain_text: bool) -> str:
    """The separator that cuts the most rows. Commas in a plain list of texts cut nothing."""
    if lines and headers.words(lines[0]) in headers.TEXT:
        return _NO_SEPARATOR
    shares = {}
    for separator in "\t;|,":
        rows = [row for row in _head(lines, separator) if "".join(row).strip() or len(row) > 1]
        tabular = (
            not plain_text
            or separator == "\t"
            or any(any(map(headers.is_known, row)) or sum(map(is_number, row)) > 1 for row in rows[:3])
        )
        if rows and tabular:
            shares[separator] = sum(len(row) > 1 for row in rows) / len(rows)
    best = max(shares, key=shares.__getitem__, default=_NO_SEPARATOR)
    return best if shares.get(best, 0) > 0.5 else _NO_SEPARATOR


def _fast_grid(text: str, separator: str, head: list[list[str]]) -> tuple[list[pa.Array], Array] | None:
    """Arrow's reader, for a large file whose rows below the titles all have one length."""
    width = max(map(len, head), default=0)
    if len(text) < _FAST_FROM_CHARACTERS or width < _FAST_FROM_COLUMNS:
        return None
    if ('"' in text and f'{separator} "' in text) or (separator == " " and "  " in text):
        return None  # Arrow cannot skip the spaces after a separator
    titles = [len(row) for row in head].index(width)
    if titles and len(head[titles - 1]) == width - 1:
        return None
    names = list(map(str, range(width)))
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(text.encode()),
            pyarrow.csv.ReadOptions(column_names=names, skip_rows=titles, block_size=1 << 24),
            pyarrow.csv.ParseOptions(
                delimiter=separator, newlines_in_values='"' in text, ignore_empty_lines=False
            ),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.large_string()), check_utf8=False
            ),
        )
    except pa.ArrowInvalid:
        return None
    columns, rows = table.columns, np.arange(len(table)) + titles + 1
    del table
    return [columns.pop(0).combine_chunks() for _ in names], rows


def _careful_grid(text: str, separator: str) -> tuple[list[pa.Array], Array]:
    try:
        rows = _rows(text, separator, csv.QUOTE_MINIMAL)
    except InputError:
        if separator not in ("\t", _NO_SEPARATOR):
            raise
        rows = _rows(text, separator, csv.QUOTE_NONE)  # these formats often leave quotes bare
    # R's write.table gives the column of row names no header cell.
    longer = len(rows) > 2 and all(len(row) == len(rows[0]) + 1 > 2 and row[-1] for row in rows[1:])
    if longer and all(row[0].isdigit() or text[0] == '"' for row in rows[1:]):
        rows[0].insert(0, "")
    return as_columns(rows), np.arange(len(rows)) + 1


def _rows(text: str, separator: str, quoting: Any) -> list[list[str]]:
    reader = csv.reader(
        io.StringIO(text, newline=""),
        delimiter=separator,
        quoting=quoting,
        skipinitialspace=True,
        strict=True,
    )
    rows: list[list[str]] = []
    try:
        rows.extend(reader)
    except csv.Error as error:
        raise InputError(
            f"Row {len(rows) + 1} has a quotation mark that is not closed at the end of its cell "
            f'({error}). Close it, and write a mark inside a quoted cell as "".'
        ) from None
    return rows
