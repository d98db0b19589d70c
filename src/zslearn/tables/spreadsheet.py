"""Writing tables in which text stays text when a spreadsheet opens them."""

import csv
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from types import SimpleNamespace
from typing import Any, TextIO, TypeAlias

from zslearn.core.errors import InputError
from zslearn.core.files import PathLike, replacing

Rows: TypeAlias = Iterable[Sequence[Any]]

_FORMULA = re.compile(r"'*[=+\-@\t\r]")
_PLAIN_NUMBER = re.compile(r"[+-]?\d+\.?\d*")
_XLSX_ROWS, _XLSX_COLUMNS = 1_048_576, 16_384


def write_table(path: PathLike, rows: Rows) -> None:
    """Write `rows`, the header first, as .xlsx, .tsv or else CSV. The file is replaced in one step."""
    suffix = Path(path).suffix.lower()
    with replacing(path) as scratch:
        if suffix == ".xlsx":
            _write_xlsx(scratch, rows)
        else:
            with scratch.open("w", encoding="utf-8", newline="") as file:
                write_csv(file, rows, "\t" if suffix == ".tsv" else ",")


def write_csv(file: TextIO, rows: Rows, delimiter: str = ",") -> None:
    """Write CSV to an open file. Text that would run as a formula gets a leading apostrophe."""
    # Before Python 3.13, csv quotes a carriage return only if it is in the line terminator.
    lines = SimpleNamespace(write=lambda line: file.write(line[:-2] + "\n"))
    writer = csv.writer(lines, delimiter=delimiter, lineterminator="\r\n")
    writer.writerows([escaped(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)


def escaped(text: str) -> str:
    """
    >>> escaped("=SUM(A1)"), escaped("-1"), unescaped(escaped("=SUM(A1)"))
    ("'=SUM(A1)", '-1', '=SUM(A1)')
    """
    return f"'{text}" if _FORMULA.match(text) and not _PLAIN_NUMBER.fullmatch(text) else text


def unescaped(text: str) -> str:
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text


def _write_xlsx(path: Path, rows: Rows) -> None:
    from openpyxl import Workbook
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, WriteOnlyCell

    book = Workbook(write_only=True)
    sheet = book.create_sheet()

    def as_text(text: str) -> WriteOnlyCell:
        cell = WriteOnlyCell(sheet, ILLEGAL_CHARACTERS_RE.sub("\ufffd", text))
        cell.data_type, cell.number_format = "s", "@"
        return cell

    for number, row in enumerate(rows):
        if number >= _XLSX_ROWS or len(row) > _XLSX_COLUMNS:
            raise InputError("The table is too large for an .xlsx sheet. Write it as .csv.")
        sheet.append([as_text(cell) if isinstance(cell, str) else cell for cell in row])
    book.save(path)
