"""Tables of nested values, from JSON or from a program: records, columns, a mapping or a list."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from zslearn.core.errors import InputError, listing
from zslearn.core.types import Json
from zslearn.tables import suffixes
from zslearn.tables.cells import cell_text, is_text
from zslearn.tables.headers import LABEL, is_known, words
from zslearn.tables.table import Table
from zslearn.tables.text_files import read_text

_WRAPPERS = ("classes", "data", "rows", "records")
_CODE = re.compile(r"[a-z]+\d+")
_NEXT_VALUE = re.compile(r"\S")


def read_json(path: Path) -> Table:
    """JSON, or JSON Lines."""
    text, decoder = read_text(path), json.JSONDecoder(object_pairs_hook=_without_repeats)
    values, position = [], 0
    try:
        while start := _NEXT_VALUE.search(text, position):
            value, position = decoder.raw_decode(text, start.start())
            values.append(value)
    except json.JSONDecodeError as error:
        raise InputError(f"This is not valid JSON: {error}. Correct it there.") from None
    is_line = suffixes.of(path) != ".json" and values and isinstance(values[0], dict)
    table = _table(path, _records(values[0] if len(values) == 1 and not is_line else values))
    if table.get("annotations") and any(name.startswith("data.") for name in table.names):
        raise InputError("This is Label Studio's JSON. Export it as CSV, and give --label-column.")
    return table


def table_of(classes: Any) -> Table:
    """A list of names, a dict by name, or a data frame."""
    if hasattr(classes, "columns"):
        named = classes.index.name is not None or classes.index.dtype.kind not in "iu"
        frame = classes.reset_index(names=classes.index.name or "class name") if named else classes
        records = _plain(frame.astype(object).where(frame.notna(), None).to_dict("records"))
    elif isinstance(classes, Mapping):
        records = _by_name(_plain(classes))
    elif isinstance(classes, Iterable) and all(map(np.isscalar, classes := list(classes))):
        records = [{"class name": name} for name in _plain(classes)]
    else:
        raise InputError(
            "Give the classes as a list of names, a dict by name, a data frame or a file's path. "
            "Vectors need names too: zs.ClassTable(names, vectors)."
        )
    return _table(Path("The classes"), records)


def _plain(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {cell_text(key): _plain(inner) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else value


def _table(path: Path, nested: list[Json]) -> Table:
    records = list(map(_flat, nested))
    names = list(dict.fromkeys(name for record in records for name in record))
    return table_of_values(path, {name: [record.get(name) for record in records] for name in names})


def table_of_values(path: Path, columns: dict[str, Any]) -> Table:
    """Each column is a list of Python values, or an Arrow array of numbers or of their lists."""
    arrays = [_column(values) if isinstance(values, list) else values for values in columns.values()]
    table = Table(path, list(columns), arrays, np.arange(len(arrays[0]) if arrays else 0) + 1)
    for column, values in zip(table.columns, columns.values(), strict=True):
        if isinstance(values, list) and is_text(column.values) and list in map(type, values):
            column.lists = [list(map(cell_text, v if isinstance(v, list) else [v])) for v in values]
    return table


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
    nested = [(key, value) for key, value in content.items() if isinstance(value, list | dict)]
    if len(nested) == 1 and (nested[0][0] in _WRAPPERS or dict in map(type, nested[0][1])):
        return _records(nested[0][1])
    if len(nested) == len(content) and _holds_columns(content):
        cells = {k: v if isinstance(v, dict) else dict(enumerate(v)) for k, v in content.items()}
        index = dict.fromkeys(row for column in cells.values() for row in column)
        return [{name: column.get(row) for name, column in cells.items()} for row in index]
    if content and (all(map(is_known, content)) or isinstance(content.get("class"), str)):
        return [content]
    return _by_name(content)


def _by_name(content: Json) -> list[Json]:
    """`{"0": "name"}`, `{"0": ["n01", "name"]}` and `{"name": 0}` only number the classes."""
    values, numbered = list(content.values()), all(map(str.isdecimal, content))
    counts = ([*range(start, start + len(values))] for start in (0, 1))
    if all(type(value) is int for value in values) and sorted(values) in counts:
        return [{"name": name, "id": number} for name, number in content.items()]
    if numbered and all(type(v) is list and len(v) == 2 and _CODE.fullmatch(str(v[0])) for v in values):
        return [{"id": key, "code id": code, "name": name} for key, (code, name) in content.items()]
    names = {value for value in values if isinstance(value, str)}
    if numbered and len(names) == len(values) and len(" ".join(names).split()) <= 3 * len(names):
        return [{"id": number, "name": name} for number, name in content.items()]
    return [
        {"class name": name} | (value if isinstance(value, dict) else {"description": value})
        for name, value in content.items()
    ]


def _holds_columns(content: Json) -> bool:
    """Whether the keys name columns, as pandas writes them, and not classes."""
    return len({(type(value), len(value)) for value in content.values()}) == 1 and any(
        all(map(str.isdigit, column)) if isinstance(column, dict) else str in map(type, column)
        for name, column in content.items()
        if is_known(name)
        and (len(content) <= 3 or isinstance(column, dict) or words(name) in (*LABEL, "name"))
    )


def _flat(record: Json) -> Json:
    """`{"attributes": {"legs": 4}}` as `{"legs": 4}`; other nested names keep their parent's."""
    flat: Json = {}
    for name, value in record.items():
        prefix = "" if name in ("attributes", "features") else f"{name}."
        inner = _flat(value) if isinstance(value, dict) else None
        flat |= {name: value} if inner is None else {prefix + key: inner[key] for key in inner}
    return flat


def _column(values: list[Any]) -> pa.Array:
    lists = [value for value in values if value is not None]
    if lists and all(isinstance(v, list) and v and isinstance(v[0], int | float) for v in lists):
        try:
            return pa.array(values, pa.list_(pa.float64()))
        except (pa.ArrowException, OverflowError) as error:
            raise InputError(f"A list mixes numbers with other values ({error}).") from None
    return pa.array(map(cell_text, values), pa.large_string())
