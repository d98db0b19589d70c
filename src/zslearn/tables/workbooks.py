"""Excel and OpenDocument workbooks."""

from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any
from xml.etree import ElementTree
from zipfile import ZipFile

from python_calamine import CalamineWorkbook, SheetVisibleEnum

from zslearn.core.errors import warn
from zslearn.core.problems import parsing
from zslearn.tables import suffixes
from zslearn.tables.cells import cell_text
from zslearn.tables.first_row import Hints
from zslearn.tables.grid import as_columns, table_from_grid
from zslearn.tables.headers import is_known
from zslearn.tables.table import Table

_ODS = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"


def read_workbook(path: Path, hints: Hints) -> Table:
    """The first sheet whose top rows name a known column, or else the largest."""
    merges = path.suffix.lower() != ".ods"  # the reader cannot see them there
    with parsing(path, "a workbook"), path.open("rb") as file:
        book = CalamineWorkbook.from_filelike(file)
        visible = [
            sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible
        ]
        sheets = {name: book.get_sheet_by_name(name, load_merged_cells=merges) for name in visible}
        likely = [name for name, sheet in sheets.items() if _has_known_column(sheet)]
        name = (
            likely[0]
            if likely
            else max(sheets, key=lambda name: sheets[name].height * sheets[name].width)
        )
        values = sheets[name].to_python(skip_empty_area=False, preserve_errors=True)
        rows = [[cell_text(getattr(cell, "value", cell)) for cell in row] for row in values]
        spans = sheets[name].merged_cell_ranges if merges else list(_merged_in_ods(path, name))
        if suffixes.of(path) in (".xlsx", ".xlsm"):
            _mark_bare_formulas(path, name, rows)
    if len(likely) > 1:
        warn(f"{path} has several sheets with tables. Only {name!r} was read.")
    filled = list(map(any, rows))
    for (top, left), (bottom, right) in spans:  # a cell merged down a column counts in each row
        for row in range(top + 1, min(bottom + 1, len(rows))):
            if left == right < len(rows[row]) and filled[row]:
                rows[row][left] = rows[top][left]
    return table_from_grid(path, as_columns(rows), hints)


def _has_known_column(sheet: Any) -> bool:
    return any(is_known(str(cell)) for row in sheet.to_python(nrows=9)[:-1] for cell in row)


def _merged_in_ods(path: Path, name: str) -> Iterator[tuple[tuple[int, int], tuple[int, int]]]:
    with ZipFile(path) as archive:
        sheets, top = ElementTree.fromstring(archive.read("content.xml")).iter(f"{_ODS}table"), 0
    for row in next(s for s in sheets if s.get(f"{_ODS}name") == name).iter(f"{_ODS}table-row"):
        left = 0
        for cell in row:
            down, across = (
                int(cell.get(f"{_ODS}number-{way}-spanned", 1)) for way in ("rows", "columns")
            )
            yield (top, left), (top + down - 1, left + across - 1)
            left += int(cell.get(f"{_ODS}number-columns-repeated", 1))
        top += int(row.get(f"{_ODS}number-rows-repeated", 1))


def _mark_bare_formulas(path: Path, name: str, rows: list[list[str]]) -> None:
    """Programs save formulas without their values, which would pass for empty cells."""
    with ZipFile(path) as archive:
        if not any(
            b"</f>" in archive.read(part) for part in archive.namelist() if "worksheets/" in part
        ):
            return
    from openpyxl import load_workbook

    with closing(load_workbook(path, read_only=True)) as book:
        inside = book[name].iter_rows(max_row=len(rows), max_col=max(map(len, rows), default=1))
        formulas = [(c.row - 1, c.column - 1) for row in inside for c in row if c.data_type == "f"]
    if rows and not any(rows[row][column] for row, column in formulas):
        for row, column in formulas:
            rows[row][column] = "#NO STORED VALUE!"
