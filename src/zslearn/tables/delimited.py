"""CSV and its relatives: other separators, matrices cut by spaces, and plain lists."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import chain, count, islice
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from zslearn.core.errors import InputError
from zslearn.tables import headers, suffixes
from zslearn.tables.cells import SPACES, is_number
from zslearn.tables.first_row import Hints
from zslearn.tables.grid import HEAD_ROWS, as_columns, table_from_grid
from zslearn.tables.table import Table
from zslearn.tables.text_files import read_text

_NO_SEPARATOR = "\x1f"
_FAST_TEXT = re.compile(r"__label__(\S+)")
_HEAD_CHARACTERS, _BLOCK_BYTES = 1 << 20, 1 << 24


def read_delimited(path: Path, hints: Hints) -> Table:
    text = read_text(path).replace("\r\r\n", "\r\n")
    if text.startswith("```"):  # copied with its Markdown fence
        text = re.sub(r"(?m)^```\w*", "", text)
    if text.startswith("__label__"):  # fastText
        rows = [
            (_FAST_TEXT.sub("", line), ";".join(_FAST_TEXT.findall(line))) for line in text.split("\n")
        ]
        return table_from_grid(path, as_columns([("text", "label"), *rows]), Hints())
    declared = re.match(r'"?sep=([,;|\t])"?(?=[\r\n])', text)
    text = text[declared.end() :] if declared else text
    csv.field_size_limit(max(csv.field_size_limit(), min(len(text), 2**31 - 1)))
    lines = list(islice(io.StringIO(text[:_HEAD_CHARACTERS], newline=""), 4 * HEAD_ROWS))
    separator = declared[1] if declared else _separator(lines, suffixes.of(path) == ".txt")
    content = text.removeprefix("# " * (separator == " ")).encode()
    del text
    try:
        grid = _plain_columns(content, separator) or as_columns(_rows(content, separator, '"'))
    except InputError:
        if separator not in ("\t", _NO_SEPARATOR):
            raise
        grid = as_columns(_rows(content, separator, None))  # these formats often leave quotes bare
    table = table_from_grid(path, grid, hints)
    table.decimal.likely = None if separator == ";" else "."
    return table


def _separator(lines: list[str], plain_text: bool) -> str:
    """The separator that cuts most rows. Commas in a plain list of texts cut nothing."""
    spaced = [line.split() for line in lines[:HEAD_ROWS] if line.strip() and line[0] != "#"]
    spaced = spaced[1:-1] if len(spaced) > 3 else spaced  # a header, and a row that is cut short
    numeric = all(sum(map(is_number, row[:8])) >= max(2, len(row[:8]) - 1) for row in spaced)
    if (
        numeric
        and len(set(map(len, spaced))) == 1
        and not re.search("(?m)^(?!#).*[,;\t]", "".join(lines))
    ):
        return " "
    if headers.words(next(filter(str.strip, lines), "")) in headers.TEXT:
        return _NO_SEPARATOR
    shares = {_NO_SEPARATOR: 0.5}
    for separator in "\t;|,":
        head = islice(csv.reader(lines, delimiter=separator, skipinitialspace=True), HEAD_ROWS)
        rows = [row for row in head if "".join(row).strip() or len(row) > 1]
        headed = any(
            any(map(headers.is_known, row)) or sum(map(is_number, row)) > 1 for row in rows[:3]
        )
        if rows and (headed or not plain_text or separator == "\t"):
            shares[separator] = sum(len(row) > 1 for row in rows) / len(rows)
    return max(shares, key=shares.__getitem__)


def _plain_columns(content: bytes, separator: str) -> list[pa.Array]:
    """Arrow reads a table with no quotes and rows of one length far faster. Others give none."""
    first = re.split(b"[\r\n]", content[:_HEAD_CHARACTERS], maxsplit=1)[0]
    names = list(map(str, range(first.count(separator.encode()) + 1)))
    if separator == " " or len(names) < 2 or b'"' in content:
        return []
    try:
        table = pa.csv.read_csv(
            pa.BufferReader(content),
            pa.csv.ReadOptions(use_threads=False, block_size=_BLOCK_BYTES, column_names=names),
            pa.csv.ParseOptions(delimiter=separator, ignore_empty_lines=False),
            pa.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string())),
        )
    except pa.ArrowInvalid:
        return []
    return [pc.utf8_trim(column, SPACES).combine_chunks() for column in table.columns]


def _rows(content: bytes, separator: str, quote: str | None) -> Iterator[list[str]]:
    file = io.TextIOWrapper(io.BytesIO(content), "utf-8", newline="")
    reader = csv.reader(file, delimiter=separator, quotechar=quote, skipinitialspace=True, strict=True)
    numbers = count(1)
    rows = (row for _, row in zip(numbers, reader, strict=False))
    try:
        head = list(islice(rows, HEAD_ROWS))
        # R's write.table gives the column of row names no header cell.
        longer = len(head) > 2 and all(len(row) == len(head[0]) + 1 > 2 and row[-1] for row in head[1:])
        if longer and all(row[0].isdigit() or content[:1] == b'"' for row in head[1:]):
            head[0].insert(0, "")
        yield from chain(head, rows)
    except csv.Error as error:
        raise InputError(
            f"Row {next(numbers) - 1} has a quotation mark that is not closed at the end of its cell "
            f'({error}). Close it, and write a mark inside a quoted cell as "".'
        ) from None
