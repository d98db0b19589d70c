"""The page's classes, as a dict from each name to its description, which may be empty."""

import unicodedata
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any, TypeAlias

from zslearn.core.classes import ClassTable
from zslearn.core.errors import InputError, listing, warn
from zslearn.core.names import name_key
from zslearn.data.classes import find_classes
from zslearn.data.descriptions import NAME_PART
from zslearn.tables.headers import words

Described: TypeAlias = dict[str, str]

MAX_NAME, MAX_DESCRIPTION = 200, 2000


def read_described(path: Path, **layout: Any) -> Described:
    found = find_classes(path, **layout)
    texts = {} if isinstance(found, ClassTable) else found.texts
    table = found if isinstance(found, ClassTable) else found.outline
    if unused := [part.name for part in table.parts if part.kind != "text"]:
        warn(f"{path}: the page goes by names and sentences, and does not use {listing(unused)}.")
    columns = [cells for part, cells in texts.items() if part != NAME_PART]
    return {
        name: " ".join(text for cells in columns for text in cells[row] if text != words(name))
        for row, name in enumerate(table.names)
    }


def as_classes(described: Described) -> list[str] | Described:
    """What `fit` takes. Beside described classes, the others' names stand in."""
    if not any(described.values()):
        return list(described)
    return {name: description or words(name) for name, description in described.items()}


def as_rows(described: Described) -> list[tuple[str, ...]]:
    classes = as_classes(described)
    if isinstance(classes, list):
        return [("class",), *((name,) for name in classes)]
    return [("class", "description"), *classes.items()]


def merged(own: Described, given: Described, earlier: Described, used: Collection[str]) -> Described:
    """The page's `own` classes, with what changed in the user's table from `earlier` to `given`."""
    classes = {n: text for n, text in own.items() if n in given or n not in earlier or n in used}
    for name, description in given.items():
        if earlier.get(name) != description:
            known = spelt_as(name, classes, apart=given) or name
            classes[known] = description or classes.get(known, "")
    return classes


def spelt_as(name: str, known: Collection[str], apart: Iterable[str] = ()) -> str | None:
    """The known class that `fit` would take this name for. Those `apart` are other classes."""
    if name in known:
        return name
    return next((n for n in known if name_key(n) == name_key(name) and n not in apart), None)


def tidied(text: str, what: str, most: int) -> str:
    """One line, as it will read back from a table."""
    line = " ".join(unicodedata.normalize("NFC", text).split())
    if len(line) > most:
        raise InputError(f"A {what} may have up to {most:,} characters.")
    if any(unicodedata.category(character) in ("Cc", "Cs") for character in line):
        raise InputError(f"A {what} cannot hold control characters.")
    return line
