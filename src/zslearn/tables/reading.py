"""Reading a `Table` from a file of any table format."""

from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from zslearn.core.errors import InputError, warn
from zslearn.core.problems import parsing
from zslearn.tables import suffixes
from zslearn.tables.cells import cell_text, require_decimal
from zslearn.tables.delimited import read_delimited
from zslearn.tables.grid import as_columns, table_from_grid
from zslearn.tables.headers import is_known
from zslearn.tables.json_tables import read_json
from zslearn.tables.table import Table


def read_table(path: Path, decimal: str | None = None) -> Table:
    require_decimal(decimal)
    suffix = path.suffix.lower()
    if suffix in suffixes.WORKBOOKS:
        table = _read_workbook(path)
    elif suffix in suffixes.PARQUET:
        table = _read_parquet(path)
    elif suffix in suffixes.JSON:
        table = read_json(path)
    elif suffix in suffixes.DELIMITED or not suffix:
        with parsing(path, "a text table"):
            _require_text(path)
        table = read_delimited(path)
    else:
        raise InputError(
            f"zslearn does not read {suffix} files. Save a table as .csv, .xlsx, .parquet or .json, "
            "and arrays as .npy, .npz, .h5 or .mat."
        )
    table.decimal = decimal
    return table


def _require_text(path: Path) -> None:
    with path.open("rb") as file:
        start = file.read(64).lstrip().lower()
    if start.startswith(_OTHER_FORMATS):
        raise ValueError("it is in another format than its name says")


_OTHER_FORMATS = (
    *(b"pk\x03\x04", b"par1\x15", b"\x93numpy", b"\xd0\xcf\x11", b"\x1f\x8b"),
    *(b"<!doctype html", b"<html", b"version https://git-lfs"),
)


def _read_workbook(path: Path) -> Table:
    """The first sheet whose top rows name a known column, or else the largest."""
    from python_calamine import CalamineWorkbook, SheetVisibleEnum

    merges = path.suffix.lower() != ".ods"  # the reader cannot see them there
    with parsing(path, "a workbook"), path.open("rb") as file:
        book = CalamineWorkbook.from_filelike(file)
        sheets = {
            sheet.name: _cells_of(book.get_sheet_by_name(sheet.name, load_merged_cells=merges), merges)
            for sheet in book.sheets_metadata
            if sheet.visible == SheetVisibleEnum.Visible
        }
    likely = [
        name
        for name, rows in sheets.items()
        if any(is_known(str(cell)) for row in rows[:-1][:8] for cell in row)
    ]
    name = likely[0] if likely else max(sheets, key=lambda name: sum(map(len, sheets[name])))
    if len(likely) > 1:
        warn(f"{path} has several sheets with tables. Only {name!r} was read.")
    rows = [[cell_text(cell) for cell in row] for row in sheets[name]]
    return table_from_grid(path, as_columns(rows), np.arange(len(rows)) + 1)


def _cells_of(sheet: Any, merges: bool) -> list[list[Any]]:
    """A sheet's rows. A cell that is merged down a column counts in each row that is not blank."""
    rows: list[list[Any]] = sheet.to_python(skip_empty_area=False)
    if not merges:
        return rows
    filled = [any(cell != "" for cell in row) for row in rows]
    for (top, left), (bottom, right) in sheet.merged_cell_ranges:
        for row in range(top + 1, min(bottom + 1, len(rows))):
            if left == right < len(rows[row]) and filled[row]:
                rows[row][left] = rows[top][left]
    return rows


def _read_parquet(path: Path) -> Table:
    from pyarrow.parquet import ParquetFile

    with parsing(path, "a Parquet file"), ParquetFile(path) as file:
        content = file.read().flatten()
        index = (content.schema.pandas_metadata or {}).get("index_columns", [])
        names = sorted(content.column_names, key=lambda name: name not in index)
        columns = [_plain(content[name].combine_chunks()) for name in names]
    return Table(path, names, columns, np.arange(len(content)) + 1)


def _plain(column: pa.Array) -> pa.Array:
    """Any Arrow column as numbers, lists of numbers or text."""
    kind = column.type
    if pa.types.is_boolean(kind) or pa.types.is_decimal(kind):
        return pc.cast(column, pa.float64())
    values = getattr(kind, "value_type", kind)
    if pa.types.is_integer(values) or pa.types.is_floating(values):
        return column.dictionary_decode() if pa.types.is_dictionary(kind) else column
    if pa.types.is_binary(kind) or pa.types.is_large_binary(kind):
        return pa.repeat("", len(column))
    return pa.array(map(cell_text, column.to_pylist()), pa.large_string())
