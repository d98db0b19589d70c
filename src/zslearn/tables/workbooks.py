"""Excel and OpenDocument workbooks."""

from pathlib import Path
from typing import Any

from python_calamine import CalamineWorkbook, SheetVisibleEnum

from zslearn.core.errors import warn
from zslearn.core.problems import parsing
from zslearn.tables.cells import cell_text
from zslearn.tables.first_row import Hints
from zslearn.tables.grid import as_columns, table_from_grid
from zslearn.tables.headers import is_known
from zslearn.tables.table import Table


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
        rows = [list(map(cell_text, row)) for row in sheets[name].to_python(skip_empty_area=False)]
        spans = sheets[name].merged_cell_ranges if merges else []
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
