"""Answers as CSV, TSV, a workbook, JSON Lines or Parquet."""

import json
import math
import sys
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any, TextIO

from zslearn.cli.answers import Columns
from zslearn.core.errors import InputError
from zslearn.core.files import replacing
from zslearn.model.multi_label import SEPARATOR
from zslearn.tables.spreadsheet import write_csv, write_table

TEXT_FORMATS = ("csv", "tsv", "jsonl")
SUFFIXES = {f".{name}": name for name in (*TEXT_FORMATS, "xlsx", "parquet")}
SUFFIXES |= {".tab": "tsv", ".ndjson": "jsonl", ".pq": "parquet"}

_NEUTRAL_SUFFIXES = ("", ".txt", ".dat", ".data", ".out", ".tmp")
_PLAIN = {str, int, float, bool, type(None)}


def format_of(out: Path | None, asked: str | None) -> str:
    """What a file's name says, or else what was asked for, or else CSV."""
    suffix = out.suffix.lower() if out else ""
    if suffix in _NEUTRAL_SUFFIXES:
        return asked or "csv"
    if suffix not in SUFFIXES:
        raise InputError(
            f"Answers are written as .csv, .tsv, .xlsx, .jsonl or .parquet, not as {suffix}."
        )
    if asked not in (None, SUFFIXES[suffix]):
        raise InputError(f"--format {asked} does not suit the name {out}. Leave --format out.")
    return SUFFIXES[suffix]


def write_answers(header: list[str], batches: Iterable[Columns], out: Path | None, form: str) -> None:
    """To standard output where there is no `out`. A file is replaced only once it is whole."""
    tables = ([batch[name] for name in header] for batch in batches)
    if out is None:
        _write_text(sys.stdout, header, tables, form)
    elif form == "xlsx":
        write_table(out, _flat_rows(header, tables))
    else:
        with replacing(out) as scratch:
            if form == "parquet":
                _write_parquet(scratch, header, tables)
            else:
                with scratch.open("w", encoding="utf-8", newline="") as file:
                    _write_text(file, header, tables, form)


def _write_text(file: TextIO, header: list[str], tables: Iterable[list], form: str) -> None:
    if form != "jsonl":
        write_csv(file, _flat_rows(header, tables), "\t" if form == "tsv" else ",")
        return
    for row in chain.from_iterable(zip(*columns, strict=True) for columns in tables):
        cells = (None if isinstance(c, float) and not math.isfinite(c) else c for c in row)
        record = dict(zip(header, cells, strict=True))
        file.write(json.dumps(record, ensure_ascii=False, default=str) + "\n")


def _flat_rows(header: list[str], tables: Iterable[list]) -> Iterator[Sequence[Any]]:
    yield header
    for columns in tables:
        flat = (c if set(map(type, c)) <= _PLAIN else list(map(_flat, c)) for c in columns)
        yield from zip(*flat, strict=True)


def _flat(cell: Any) -> Any:
    if isinstance(cell, list):
        return SEPARATOR.join(map(str, cell))
    if isinstance(cell, dict):
        return json.dumps(cell, ensure_ascii=False, default=str)
    return cell if type(cell) in _PLAIN else str(cell)


def _write_parquet(path: Path, header: list[str], tables: Iterable[list]) -> None:
    import pyarrow as pa
    import pyarrow.parquet

    try:
        # A column's type is known only at the end: a batch may hold nothing but blanks.
        pieces = [pa.table(columns, names=header) for columns in chain([[[]] * len(header)], tables)]
        table = pa.concat_tables(pieces, promote_options="permissive")
        kinds = (pa.float64() if name.startswith("probability") else pa.string() for name in header)
        fields = [
            field.with_type(kind) if pa.types.is_null(field.type) else field
            for field, kind in zip(table.schema, kinds, strict=True)
        ]
        pyarrow.parquet.write_table(table.cast(pa.schema(fields)), path)
    except (pa.ArrowException, OverflowError) as error:
        raise InputError(f"These columns do not fit Parquet ({error}). Write .jsonl or .csv.") from None
