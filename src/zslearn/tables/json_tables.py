"""Tables in JSON: records, columns, a mapping from names, a list of names, or JSON Lines."""

import json
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from zslearn.core.errors import InputError, listing
from zslearn.core.types import Json
from zslearn.tables.cells import cell_text
from zslearn.tables.headers import is_known
from zslearn.tables.table import Table
from zslearn.tables.text_files import read_text

_WRAPPERS = ("classes", "data", "rows", "records")


def read_json(path: Path) -> Table:
    return table_of_records(path, _records(_parse(read_text(path))))


def table_of_records(path: Path, nested: list[Json]) -> Table:
    records = list(map(_flat, nested))
    names = list(dict.fromkeys(name for record in records for name in record))
    columns = [_column([record.get(name) for record in records]) for name in names]
    return Table(path, names, columns, np.arange(len(records)) + 1)


def _parse(text: str) -> Any:
    decoder = json.JSONDecoder(object_pairs_hook=_without_repeats)
    values, position = [], 0
    try:
        while (position := _skip_spaces(text, position)) < len(text):
            value, position = decoder.raw_decode(text, position)
            values.append(value)
    except json.JSONDecodeError as error:
        raise InputError(f"This is not valid JSON: {error}. Correct it there.") from None
    return values[0] if len(values) == 1 else values


def _skip_spaces(text: str, position: int) -> int:
    while text[position : position + 1].isspace():
        position += 1
    return position


def _without_repeats(pairs: list[tuple[str, Any]]) -> Json:
    if len(fields := dict(pairs)) < len(pairs):
        repeated = [key for key, uses in Counter(key for key, _ in pairs).items() if uses > 1]
        raise InputError(f"An object lists {listing(repeated)} twice. Keep one of each.")
    return fields


def _records(content: Any) -> list[Json]:
    if isinstance(content, list):
        if all(isinstance(item, dict) for item in content):
            return content
        return [{"vector" if isinstance(item, list) else "name": item} for item in content]
    if not isinstance(content, dict):
        raise InputError("This JSON holds no table. Give a list of objects, one for each row.")
    columns, rows = content.get("columns"), content.get("data")
    if isinstance(rows, list) and all(isinstance(row, list) for row in [columns, *rows]):
        return [dict(zip(map(str, content["columns"]), row, strict=False)) for row in rows]
    nested = {key: value for key, value in content.items() if isinstance(value, list | dict)}
    if len(nested) == 1 and _wraps_rows(*next(iter(nested.items()))):
        return _records(*nested.values())
    if len(nested) == len(content) and _holds_columns(content):
        cells = {k: v if isinstance(v, dict) else dict(enumerate(v)) for k, v in content.items()}
        index = dict.fromkeys(row for column in cells.values() for row in column)
        return [{name: column.get(row) for name, column in cells.items()} for row in index]
    if content and (all(map(is_known, content)) or isinstance(content.get("class"), str)):
        return [content]  # JSON Lines with one line
    return [
        {"class name": name} | (value if isinstance(value, dict) else {"description": value})
        for name, value in content.items()
    ]


def _wraps_rows(key: str, value: Any) -> bool:
    return key in _WRAPPERS or (isinstance(value, list) and any(isinstance(v, dict) for v in value))


def _holds_columns(content: Json) -> bool:
    """Whether the keys name columns, as pandas writes them, and not classes."""
    if len({(type(value), len(value)) for value in content.values()}) > 1:
        return False
    return any(
        all(map(str.isdigit, column)) if isinstance(column, dict) else str in map(type, column)
        for name, column in content.items()
        if is_known(name)
    )


def _flat(record: Json) -> Json:
    """`{"attributes": {"legs": 4}}` as `{"legs": 4}`; other nested names keep their parent's."""
    flat: Json = {}
    for name, value in record.items():
        if isinstance(value, dict):
            prefix = "" if name in ("attributes", "features") else f"{name}."
            flat |= {prefix + key: inner for key, inner in _flat(value).items()}
        else:
            flat[str(name)] = value
    return flat


def _column(values: list[Any]) -> pa.Array:
    lists = [value for value in values if value is not None]
    if lists and all(isinstance(v, list) and v and isinstance(v[0], int | float) for v in lists):
        try:
            return pa.array(values, pa.list_(pa.float64()))
        except (pa.ArrowException, OverflowError) as error:
            raise InputError(f"A list mixes numbers with other values ({error}).") from None
    return pa.array(map(cell_text, values), pa.large_string())
