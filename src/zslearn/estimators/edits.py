"""What removing and renaming classes does to a class table."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from zslearn.core.classes import ClassTable
from zslearn.core.errors import InputError
from zslearn.core.names import as_name, with_suggestion
from zslearn.core.types import Array
from zslearn.data.descriptions import NAME_PART, Descriptions
from zslearn.fitting.regrouping import Regrouping


def removing(table: ClassTable, names: Iterable[Any]) -> Regrouping:
    kept = np.ones(len(table), bool)
    kept[_rows(table, [names] if np.isscalar(names) else names)] = False
    if not kept.any():
        raise InputError("That would remove every class. Keep at least one.")
    return Regrouping(table, table.take(kept), np.where(kept, kept.cumsum() - 1, -1))


def renaming(table: ClassTable, mapping: Mapping[Any, Any]) -> Regrouping:
    """Classes that end with one name merge, under the description of the one that had it already."""
    labels, renamed = table.labels.tolist(), _rows(table, mapping)
    for row, new in zip(renamed, mapping.values(), strict=True):
        if not as_name(new).strip():
            raise InputError(f"The new name of {table.names[row]!r} is empty.")
        other = table.find(new)
        labels[row] = new if other is None or other in renamed else table.labels[other].item()
    names = list(map(as_name, labels))
    describing = {name: row for row, name in reversed(list(enumerate(names)))}
    describing |= {name: row for row, name in enumerate(names) if name == table.names[row]}
    rows = sorted(describing.values())
    after = table.take(rows).with_names([labels[row] for row in rows])
    changed = [place for place, row in enumerate(rows) if names[row] != table.names[row]]
    places = np.searchsorted(rows, [describing[name] for name in names])
    return Regrouping(table, _with_names_read_again(after, changed), places)


def _rows(table: ClassTable, names: Iterable[Any]) -> Array:
    rows = {name: table.find(name) for name in names}
    if unknown := [as_name(name) for name, row in rows.items() if row is None]:
        raise InputError(f"The model has no class {with_suggestion(unknown[0], table.names)}.")
    return np.array(list(rows.values()), int)


def _with_names_read_again(table: ClassTable, changed: list[int]) -> ClassTable:
    """A name describes its class, so a new one replaces the old there too, unless it is no word."""
    parts = [part.name for part in table.parts]
    worded = [row for row in changed if Descriptions([table.names[row]], []).has_worded_names]
    if NAME_PART not in parts or not table.encoder or not worded:
        return table
    read = Descriptions([table.names[row] for row in worded], []).with_names().encoded(table.encoder)
    vectors, texts = table.vectors.copy(), list(table.texts)
    vectors[worded, table.part_slices[parts.index(NAME_PART)]] = read.vectors
    for row, own in zip(worded, read.texts, strict=True):
        texts[row] = {**texts[row], **own}
    return ClassTable(
        table.labels,
        vectors,
        table.attributes,
        parts=table.parts,
        encoder=table.encoder,
        texts=texts,
        codes=table.codes,
    )
