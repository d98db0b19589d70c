"""Reading a `Table` from a file of any table format."""

from pathlib import Path
from typing import Any

import pyarrow as pa

from zslearn.core.errors import InputError
from zslearn.core.problems import parsing
from zslearn.tables import suffixes
from zslearn.tables.delimited import read_delimited
from zslearn.tables.first_row import Hints
from zslearn.tables.records import read_json, table_of_values
from zslearn.tables.table import Table
from zslearn.tables.workbooks import read_workbook

_OTHER_FORMATS = (
    *(b"pk\x03\x04", b"par1\x15", b"\x93numpy", b"\xd0\xcf\x11", b"\x1f\x8b"),
    *(b"<!doctype html", b"<html", b"version https://git-lfs"),
)
_SAVE_AS = "Save a table as .csv, .xlsx, .parquet or .json, and arrays as .npy, .npz, .h5 or .mat."
_FROM_YAML = """Save Rasa's examples as JSON, by intent: {"greet": ["hello", "hi"], ...}."""
_CONVERSIONS = {".yml": _FROM_YAML, ".yaml": _FROM_YAML, ".arrow": "Use the data set's to_parquet()."}


def read_table(path: Path, decimal: str | None = None, **hints: Any) -> Table:
    """`hints` are the fields of `Hints`."""
    if decimal not in (None, ".", ","):
        raise InputError(f"The decimal mark must be '.' or ',', not {decimal!r}.")
    suffix = suffixes.of(path)
    if suffix in suffixes.WORKBOOKS:
        table = read_workbook(path, Hints(**hints))
    elif suffix in suffixes.PARQUET:
        table = _read_parquet(path)
    elif suffix in suffixes.JSON:
        table = read_json(path)
    elif suffix in suffixes.DELIMITED or not suffix:
        with parsing(path, "a text table"), path.open("rb") as file:
            start = file.read(64).lstrip().lower()
            if start.startswith(_OTHER_FORMATS) and path.suffix.lower() != ".gz":
                raise ValueError("it is in another format than its name says")
        table = read_delimited(path, Hints(**hints))
    else:
        raise InputError(f"zslearn does not read {suffix} files. {_CONVERSIONS.get(suffix, _SAVE_AS)}")
    table.decimal.given = decimal
    return table


def _read_parquet(path: Path) -> Table:
    from pyarrow.parquet import ParquetFile

    with parsing(path, "a Parquet file"), ParquetFile(path) as file:
        content = file.read().flatten()
        index = (content.schema.pandas_metadata or {}).get("index_columns", [])
        names = sorted(content.column_names, key=lambda name: name not in index)
        table = table_of_values(path, {name: _plain(content[name].combine_chunks()) for name in names})
    for column, name in zip(table.columns, names, strict=True):
        files = content[name]
        if _is_binary(files) and name.endswith(("image", "bytes")) and files.null_count < len(files):
            column.files, column.kind, column.sample = files, "images", [name]
    return table


def _is_binary(column: pa.Array) -> bool:
    return column.type in (pa.binary(), pa.large_binary())


def _plain(column: pa.Array) -> Any:
    """Numbers and their lists stay in Arrow; all else becomes Python values."""
    kind = column.type
    if pa.types.is_boolean(kind) or pa.types.is_decimal(kind):
        return column.cast(pa.float64())
    values = getattr(kind, "value_type", kind)
    if pa.types.is_integer(values) or pa.types.is_floating(values):
        return column.dictionary_decode() if pa.types.is_dictionary(kind) else column
    return [""] * len(column) if _is_binary(column) else column.to_pylist()
