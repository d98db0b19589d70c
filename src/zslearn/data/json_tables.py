"""Tables in JSON: records, columns, a mapping from names, a list of names, or JSON Lines."""

import json
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from zslearn.core.errors import InputError, listing
from zslearn.core.types import Json
from zslearn.data.cells import cell_text
from zslearn.data.headers import is_known
from zslearn.data.table import Table
from zslearn.data.text_files import read_text


def read_json(path: Path) -> Table:
    records = [_flat(record) for record in _records(_parse(read_text(path)))]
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
    values = list(content.values())
    if {"columns", "data"} <= content.keys():
        return [dict(zip(content["columns"], row, strict=False)) for row in content["data"]]
    nested = [value for value in values if isinstance(value, list | dict)]
    wrapped = [key for key in ("classes", "data", "rows", "records") if key in content]
    if len(nested) == 1 and (
        wrapped or (isinstance(nested[0], list) and isinstance([*nested[0], 0][0], dict))
    ):
        return _records(nested[0])
    if _holds_columns(content):
        columns = {k: v if isinstance(v, dict) else dict(enumerate(v)) for k, v in content.items()}
        rows = next(iter(columns.values()))
        return [{name: column.get(row) for name, column in columns.items()} for row in rows]
    if (sum(map(is_known, content)) > 1 and len(content) < 8) or ("class" in content and not nested):
        return [content]
    return [
        {"class name": name} | (value if isinstance(value, dict) else {"description": value})
        for name, value in content.items()
    ]


def _holds_columns(content: Json) -> bool:
    """Whether the keys name columns, as pandas writes them, and not classes."""
    if not all(isinstance(value, list | dict) for value in content.values()):
        return False
    names = [value for key, value in content.items() if is_known(key)]
    if not names or len({len(value) for value in content.values()}) > 1:
        return False
    return (
        all(key.isdigit() for key in names[0])
        if isinstance(names[0], dict)
        else any(isinstance(cell, str) for cells in names for cell in cells[:1])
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
        except pa.ArrowException as error:
            raise InputError(f"A list mixes numbers with other values ({error}).") from None
    return pa.array(map(cell_text, values), pa.large_string())
