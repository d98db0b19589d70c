"""A class table that a program holds: a list of names, a dict by name, or a data frame."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from zslearn.core.errors import InputError
from zslearn.tables.json_tables import table_of_records
from zslearn.tables.table import Table

IN_MEMORY = Path("The classes")


def table_of(classes: Any) -> Table:
    if hasattr(classes, "columns"):
        # An index that only counts the rows names nothing.
        named = classes.index.name is not None or classes.index.dtype.kind not in "iu"
        frame = classes.reset_index(names=classes.index.name or "class name") if named else classes
        records = frame.astype(object).where(frame.notna(), None).to_dict("records")
    elif isinstance(classes, Mapping):
        records = [
            {"class name": name, **(value if isinstance(value, Mapping) else {"description": value})}
            for name, value in classes.items()
        ]
    elif isinstance(classes, Iterable) and all(map(np.isscalar, classes := list(classes))):
        records = [{"class name": name} for name in classes]
    else:
        raise InputError(
            "Give the classes as a list of names, a dict by name, a data frame or a file's path. "
            "Vectors need names too: zs.ClassTable(names, vectors)."
        )
    plain = [{key: _plain(value) for key, value in record.items()} for record in records]
    return table_of_records(IN_MEMORY, plain)


def _plain(value: object) -> object:
    return np.asarray(value).tolist() if isinstance(value, np.ndarray | np.generic | tuple) else value
