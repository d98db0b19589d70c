"""Finding the table in a grid of text: its header, without titles, gaps and totals."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import zip_longest
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from zslearn.core.errors import InputError, warn
from zslearn.core.problems import refuse
from zslearn.core.types import Array
from zslearn.tables import cells
from zslearn.tables.headers import is_known, words
from zslearn.tables.table import Table

_HEAD_ROWS = 50
_HEADER_WORDS = ("name", "description", "label", "appearance")
_TOTALS = ("total", "totals", "sum", "grand total", "total:")


def as_columns(rows: Sequence[Sequence[str]]) -> list[pa.Array]:
    return [pa.array(column, pa.large_string()) for column in zip_longest(*rows, fillvalue="")]


def table_from_grid(path: Path, grid: list[pa.Array], row_numbers: Array) -> Table:
    """`grid` holds columns of text. It is emptied, so that a large one is not held twice."""
    columns = [pc.utf8_trim(grid.pop(0), cells.SPACES) for _ in range(len(grid))]
    filled = np.array([pc.binary_length(column).to_numpy() > 0 for column in columns])
    if not filled.any():
        raise InputError("There is nothing in this table. Save it again.")
    used = np.flatnonzero(filled.any(axis=1))
    columns, filled = [columns[j] for j in used], filled[used]
    rows = np.flatnonzero(filled.any(axis=0))
    head = list(zip(*(column.take(rows[:_HEAD_ROWS]).to_pylist() for column in columns), strict=True))

    start = _first_row(head, rows)
    top = [head[start][0].removeprefix("# "), *head[start][1:]]
    has_header = _is_header(top, head[start + 1 :])
    if start and not has_header and not head[start - 1][0].startswith("#"):
        warn(f"{path}: all above row {row_numbers[rows[start]]} is taken for a title, and left out.")
    rows = rows[start + has_header :]
    if len(rows) > 2 and _is_total(columns, rows):
        rows = rows[:-1]

    names = top if has_header else [str(j + 1) for j in range(len(columns))]
    kept = [j for j, name in enumerate(names) if (name and has_header) or filled[j, rows].any()]
    refuse(
        path,
        [
            f"Row {row_numbers[rows[filled[j, rows].argmax()]]} has a value in column {used[j] + 1}, "
            "which has no name. Name the column, or put quotes around text that holds the separator."
            for j in kept[1:]
            if not names[j]
        ],
    )
    whole = len(rows) and rows[-1] - rows[0] + 1 == len(rows)
    body = [columns[j][rows[0] : rows[-1] + 1] if whole else columns[j].take(rows) for j in kept]
    return Table(path, [names[j] for j in kept], body, row_numbers[rows], has_header)


def _first_row(head: Sequence[Sequence[str]], rows: Array) -> int:
    """Where the table starts, below any titles."""
    counts = [sum(map(bool, row)) for row in head]
    usual = sorted(counts)[len(counts) // 2]
    known = [sum(map(is_known, row[:8])) for row in head[:8]]

    def is_title(index: int) -> bool:
        row = head[index]
        if known[index] > 1 or (not row[0] and counts[index] >= max(1, usual - 1)):
            return False
        values = sum(map(cells.is_number, row[:8]))
        return (counts[index] < usual and 2 * values <= min(counts[index], 8)) or (
            len(row) > 1 and row[0].endswith(":")
        )

    start = next((index for index in range(len(head)) if not is_title(index)), 0)
    if start < len(known) and not known[start]:
        for index in range(start + 1, len(known)):
            if known[index] > 1 or (known[index] and rows[index] > rows[index - 1] + 1):
                return index
    return start


def _is_header(top: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    # A label such as `definition` is no column name where it comes again below.
    known = [j for j, name in enumerate(top) if is_known(name)]
    if len(top) > 1 and len(known) == 1 and any(row[known[0]] == top[known[0]] for row in below):
        return False
    if len(top) == 2 and words(top[0]) == words(top[1]):  # a class, described by its own name
        return False
    if known or (not top[0] and len(top) > 1):
        return True
    if len(top) == 1:
        return False
    looks: Counter[str] = Counter()
    for name, column in zip(top, zip(*below[:10], strict=True), strict=False):
        values = [cells.keyword(cell) for cell in column if cell]
        if name.lower() in cells.MISSING or not values:
            continue
        if 2 * sum(map(cells.is_number, values)) > len(values):
            looks["data" if cells.is_number(name) else "header"] += 1
        elif set(values) <= cells.YES | cells.NO:
            looks["data" if cells.keyword(name) in cells.YES | cells.NO else "header"] += 1
    numbered = [cell for cell in top if cells.is_number(cell)]
    first = int(numbered[0]) if numbered and numbered[0].isdecimal() else 0
    counting = numbered == [str(first + step) for step in range(len(numbered))]  # years, or 0, 1, 2
    if looks["header"] and (counting or looks["header"] >= looks["data"]):
        return True
    if looks or len(numbered) > 1:
        return (counting and first == 0 and len(numbered) > 2) or _is_axis(top, below)
    if any(name == cell for row in below for name, cell in zip(top, row, strict=True) if name):
        return False
    if any(
        word in _HEADER_WORDS for name in top if len(name.split()) < 5 for word in name.lower().split()
    ):
        return True
    return all(len(name.split()) < 3 and not re.search(r"\.\w", name) for name in top)


def _is_axis(top: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    """Whether a row of numbers names its columns, as years or wavelengths: in order, and far out."""
    columns = [j for j, cell in enumerate(top[:20]) if cells.is_number(cell)]
    if len(columns) < 3 or len(below) < 2:
        return False
    rows = [pa.array([row[j] for j in columns]) for row in (top, *below)]
    names, *values = (cells.numbers(row, lambda cell: ".") for row in rows)
    in_order = len(set(np.sign(np.diff(names)))) == 1 and names[0] != names[1]
    return bool(in_order and names.min() >= 100 and names.min() > 10 * np.abs(values).max())


def _is_total(columns: list[pa.Array], rows: Array) -> bool:
    """Whether the last row is called a total and holds the sum of some column."""
    last = [column[int(rows[-1])].as_py() for column in columns]
    if not any(cell.lower() in _TOTALS for cell in last):
        return False
    for column, cell in zip(columns, last, strict=True):
        if cells.is_number(cell):
            values = cells.numbers(column.take(rows), lambda cell: ".")
            if np.count_nonzero(values) > 2 and np.isclose(values[:-1].sum(), values[-1], rtol=1e-3):
                return True
    return False
