"""Finding the table in a grid of text: its header, without titles, gaps and totals."""

from collections.abc import Iterable, Sequence
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from zslearn.core.errors import InputError, warn
from zslearn.core.types import Array
from zslearn.tables import cells
from zslearn.tables.first_row import Hints, is_header
from zslearn.tables.headers import is_known
from zslearn.tables.table import Table

HEAD_ROWS = 50
_HEAD_CELLS = 10_000  # enough rows to show whether a label comes again
_BATCH_ROWS = 256
_TOTALS = ("total", "totals", "sum", "grand total", "total:")


def as_columns(rows: Iterable[Sequence[str]]) -> list[pa.Array]:
    """Trimmed text, with short rows padded. Few rows are Python strings at any one time."""
    remaining, kind = iter(rows), pa.large_list(pa.large_string())
    batches = (
        pa.array(batch, kind) for batch in iter(lambda: list(islice(remaining, _BATCH_ROWS)), [])
    )
    lists = pa.chunked_array(batches, kind).combine_chunks()
    ends = lists.offsets.to_numpy()
    width = np.diff(ends).max(initial=0)
    places = (pa.array(ends[:-1] + j, mask=ends[:-1] + j >= ends[1:]) for j in range(width))
    return [pc.utf8_trim(lists.values.take(at).fill_null(""), cells.SPACES) for at in places]


def table_from_grid(path: Path, grid: list[pa.Array], hints: Hints) -> Table:
    filled = np.array([pc.binary_length(column).to_numpy() > 0 for column in grid])
    if not filled.any():
        raise InputError("There is nothing in this table. Save it again.")
    used, rows = np.flatnonzero(filled.any(axis=1)).tolist(), np.flatnonzero(filled.any(axis=0))
    first = rows[: max(HEAD_ROWS, _HEAD_CELLS // len(used))]
    head = list(zip(*(grid[j].take(first).to_pylist() for j in used), strict=True))
    start = _first_row(head[:HEAD_ROWS], rows)
    top, rows = [head[start][0].removeprefix("# "), *head[start][1:]], rows[start:]
    has_header = is_header(path, [top, *head[start + 1 :]], len(rows), hints)
    if start and not has_header and not head[start - 1][0].startswith("#"):
        warn(f"{path}: all above row {rows[0] + 1} is taken for a title, and left out.")
    if (
        len(used) == 1 and hints.classes is None
    ):  # an empty row is an input, or later answers would shift
        rows = np.arange(rows[0], rows[-1] + 1)
    rows = rows[has_header:]
    if len(rows) > 2 and _is_total([grid[j] for j in used], rows):
        rows = rows[:-1]

    names = top if has_header else [str(k + 1) for k in range(len(used))]
    kept = {
        j: name
        for j, name in zip(used, names, strict=True)
        if (name and has_header) or filled[j, rows].any()
    }
    for j in list(kept)[1:]:
        if not kept[j]:
            raise InputError(
                f"Row {rows[filled[j, rows].argmax()] + 1} has a value in column {j + 1}, which has "
                "no name. Name the column, or put quotes around text that holds the separator."
            )
    whole = len(rows) and rows[-1] - rows[0] + 1 == len(rows)
    body = [grid[j][rows[0] : rows[-1] + 1] if whole else grid[j].take(rows) for j in kept]
    return Table(path, list(kept.values()), body, rows + 1, has_header)


def _first_row(head: Sequence[Sequence[str]], rows: Array) -> int:
    """Where the table starts: at a row of usual column names, or else at the first full one."""
    counts = [sum(map(bool, row)) for row in head]
    usual = sorted(counts)[len(counts) // 2]
    known = [sum(map(is_known, row[:8])) for row in head]

    def is_title(row: Sequence[str], count: int, names: int) -> bool:
        if names > 1 or (not row[0] and count >= max(1, usual - 1)):
            return False
        sparse = count < usual and 2 * sum(map(cells.is_number, row[:8])) <= min(count, 8)
        return sparse or (len(row) > 1 and row[0].endswith(":"))

    start = next((i for i, title in enumerate(map(is_title, head, counts, known)) if not title), 0)
    later = range(start + 1, 0 if known[start] else min(8, len(head)))
    set_off = (i for i in later if rows[i] > rows[i - 1] + 1 or ":" in head[i - 1][0] or known[i] > 1)
    return next((i for i in set_off if known[i]), start)


def _is_total(columns: list[pa.Array], rows: Array) -> bool:
    """Whether the last row is called a total and holds the sum of some column."""
    if not any(column[int(rows[-1])].as_py().lower() in _TOTALS for column in columns):
        return False
    values = (cells.numbers(column.take(rows)) for column in columns)
    return any(np.count_nonzero(v) > 2 and np.isclose(v[:-1].sum(), v[-1], rtol=1e-3) for v in values)
