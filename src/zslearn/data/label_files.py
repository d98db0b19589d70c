"""Labels in a file of their own, joined to the examples by a key wherever there is one."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from zslearn.core.account import note
from zslearn.core.errors import InputError, listing, warn
from zslearn.core.names import as_name
from zslearn.core.types import Array
from zslearn.data.class_codes import all_digits
from zslearn.data.folders import files_named
from zslearn.data.layout import Layout
from zslearn.data.variables import pick, read_variables
from zslearn.data.vectors import ID_NAMES, LABEL_NAMES, as_labels
from zslearn.encoders.inputs import Found, Unencoded
from zslearn.tables import headers, suffixes


@dataclass(frozen=True)
class LabelFile:
    """`keys` are the columns that could name examples, and `ids` those of them that plainly do."""

    path: Path
    y: Array
    keys: dict[str, list[str]] = field(default_factory=dict)
    ids: list[str] = field(default_factory=list)
    shared_key: str | None = None
    """The column that a table of examples is joined by, if it has one of that name."""

    def labels_of(self, found: Found) -> Array:
        items = found.items if isinstance(found, Unencoded) else []
        own = list(map(as_name, items if found.ids is None else found.ids.tolist()))
        partners = {name: _partners(cells, own) for name, cells in self.keys.items()}
        shared = {name: len(set(filter(None, matched))) for name, matched in partners.items()}
        best = max(shared, key=shared.__getitem__, default="")
        if shared.get(best, 0) > (0 if best in self.ids else min(len(own), len(self.y)) / 2):
            note("Labels", f"from {self.path}, joined by {best!r}")
            return self._joined(self.keys[best], partners[best], own)
        is_text = isinstance(found, Unencoded) and found.kind == "text"
        named = found.roles.id or (own and not is_text and not own[0].endswith(":0"))  # a row's number
        if self.ids and named:
            raise InputError(
                f"Column {self.ids[0]!r} names none of the examples, such as {own[0]!r}. Correct it, "
                "or remove it if the labels are in the examples' order."
            )
        y = self.y if len(self.y) == len(found) else self.y[self.y != ""]
        if len(y) != len(found):
            raise InputError(
                f"There are {len(y):,} labels for {len(found):,} examples. Give one for each."
            )
        note("Labels", f"from {self.path}, in order, since no id is in both")
        return y

    def _joined(self, cells: list[str], partners: list[str | None], own: list[str]) -> Array:
        labels: dict[str | None, str] = {}
        for partner, label in zip(partners, map(as_name, self.y), strict=True):
            if labels.setdefault(partner, label) != label and partner:
                raise InputError(f"{partner[-80:]!r} has two labels. Keep one row for it.")
        if spare := listing(cell for cell, partner in zip(cells, partners, strict=True) if not partner):
            warn(f"{self.path}: these rows name no example, or several, and are not used: {spare}.")
        if bare := listing(name[-80:] for name in own if name not in labels):
            warn(f"{self.path}: these examples have no row, and so no label: {bare}.")
        return np.array([labels.get(name, "") for name in own])


def _partners(cells: list[str], own: list[str]) -> list[str | None]:
    exact = set(own).intersection(cells)
    return [cell if cell in exact else None for cell in cells] if exact else files_named(cells, own)


def read_labels(path: Path, rows: int, layout: Layout, optional: bool = False) -> LabelFile | None:
    """An `optional` file has labels only under a usual name."""
    if suffixes.of(path) in suffixes.ARRAYS:
        variables = read_variables(path)
        if not (name := pick(variables, LABEL_NAMES)) and len(variables) != 1:
            raise InputError(f"Any of {listing(variables)} could hold the labels. Call that one 'y'.")
        keys = {n: list(map(as_name, variables[n].ravel())) for n in ID_NAMES if n in variables}
        return LabelFile(path, as_labels(variables[name or next(iter(variables))]), keys, list(keys))
    from zslearn.tables.table import called

    table = layout.read(path, [option := layout.label_column, layout.id_column], rows=rows)
    label = table.named(option) if option else called(headers.LABEL, table.columns)
    if optional and not label:
        return None
    options = [label] if label else [c for c in table.columns if not c.is_id and c.kind != "images"]
    if len(options := [column for column in options if not column.is_distinct] or options) != 1:
        raise InputError(f"Any of {listing(table.names)} could hold the labels. Give --label-column.")
    chosen, others = table.get(layout.id_column), [c for c in table.columns if c not in options]
    others = [chosen] if chosen else [column for column in others if not column.is_index]
    others.sort(key=lambda column: column.kind == "numbers")
    keys = {column.name: column.labels() for column in others}
    ids = [c.name for c in others if c.is_id or c.kind == "images" or chosen]
    short = (c for c in others if all_digits(keys[c.name]) or (c.kind, c.mean_words) == ("words", 1))
    shared = next((c.name for c in short if c.is_distinct and table.has_header), None)
    return LabelFile(path, np.array(options[0].labels(), str), keys, ids, shared)
