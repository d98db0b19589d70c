"""Whether the first row of a table is its header."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from zslearn.core.errors import InputError, listing, warn
from zslearn.core.names import name_key
from zslearn.tables import cells, headers, suffixes
from zslearn.tables.headers import words

# A word that may head a column is a reason to ask, never to drop a row.
_HEADINGS = {
    *headers.USUAL,
    *headers.REMARK,
    "type",
    "kind",
    "group",
    "item",
    "animal",
    "product",
    "what",
}


@dataclass(frozen=True)
class Hints:
    """What is known beforehand: the user's word on the `header`, and `columns` that should exist.

    Unless it `overrules`, that word holds only where the table leaves it open. A class table has
    `classes` that it should hold, if only none; a list of labels has a number of `rows`.
    """

    header: bool | None = None
    overrules: bool = True
    columns: Collection[str] = ()
    classes: Collection[str] | None = None
    rows: int | None = None


def is_header(path: Path, head: Sequence[Sequence[str]], rows: int, hints: Hints) -> bool:
    """`head` holds the first few of the table's `rows`."""
    top = head[0]
    below = [[row[j] for row in head[1:] if row[j]] for j in range(len(top))]
    plain = _plainly(path, top, below, hints)
    if hints.header is not None and (plain is None or hints.overrules):
        return hints.header
    if plain is not None:
        return plain
    if len(top) == 1 and hints.rows is not None:
        return rows == hints.rows + 1 and top[0] not in below[0]

    of_classes, brief = hints.classes is not None, all(len(cell.split()) <= 2 for cell in top)
    shorter = [_is_shorter(cell, column, of_classes) for cell, column in zip(top, below, strict=True)]
    repeating = any(len(set(column)) <= 0.7 * len(column) > 0 for column in below)
    named = len(top) > 1 or words(top[0]).rpartition(" ")[2] in headers.TEXT
    if brief and named and not of_classes and (repeating or all(shorter)):
        return True
    stands_out = any(shorter) or any(_is_unlike(*pair, path) for pair in zip(top, below, strict=True))
    if rows > 1 and (stands_out or (brief and len(top) > 1)):
        raise InputError(
            f"The first row, {listing(top)}, could be a header or data. Say which, with --header or "
            "--no-header (header=True or False in Python)."
        )
    if rows > 1 and (of_classes or len(top) == 1):
        warn(
            f"{path} seems to have no header, so {top[0][:80]!r} is read too. If it has, give --header."
        )
    return False


def _plainly(path: Path, top: Sequence[str], below: list[list[str]], hints: Hints) -> bool | None:
    keys, several = set(map(words, top)), len(top) > 1
    usual = set(filter(headers.is_known, keys))
    if len(usual) > 1 or not top[0]:
        return True
    if hints.classes is not None:
        if name_key(top[0]) in set(map(name_key, hints.classes)) - set(map(name_key, below[0])):
            return False
        usual -= {words(top[0])} & {*headers.TEXT, *headers.IMAGE, "target", "definition"}
    if not several and (usual or keys & set(map(words, hints.columns))):
        return True
    if not several and (hints.rows is not None or suffixes.of(path) == ".txt"):
        return None if hints.rows is not None else False

    kinds = [
        (cells.kind(cell), cells.usual_kind(column)) for cell, column in zip(top, below, strict=True)
    ]
    votes = [own not in (theirs, "number") for own, theirs in kinds if theirs]
    if several and _is_axis(top, below):
        return True
    if votes and (several or hints.classes is None) and (any(votes) or not usual):
        return 2 * sum(votes) >= len(votes) or bool(usual)
    if several and (
        len(keys) == 1 or any(cell in column for cell, column in zip(top, below, strict=True))
    ):
        return False
    if usual or keys & {words(name) for name in hints.columns if not name.isdigit()}:
        return True
    return False if any(own in ("number", "image") for own, _ in kinds) else None


def _is_axis(top: Sequence[str], below: list[list[str]]) -> bool:
    """Whether numbers name the columns: 0, 1, 2 as pandas writes, or years or wavelengths in order."""
    at = [j for j, cell in enumerate(top[:20]) if cells.is_number(cell)]
    if len(at) < 3:
        return False
    names, values = (
        cells.numbers([top[j] for j in at]),
        cells.numbers([c for j in at for c in below[j]]),
    )
    far_out = len(values) > len(at) and names.min() >= max(100, 10 * np.abs(values).max())
    return bool(
        (names == np.arange(len(at))).all() or (far_out and np.ptp(np.sign(np.diff(names))) == 0)
    )


def _is_shorter(cell: str, column: list[str], of_classes: bool) -> bool:
    own, theirs = len(cell.split()), np.median([cells.word_count(text) for text in column] or [0])
    return bool(
        0 < cells.word_count(cell) <= 4 and max(3, 2 * own if of_classes else own + 1) <= theirs
    )


def _is_unlike(cell: str, column: list[str], path: Path) -> bool:
    """Whether a short cell has a heading's word, a capital or a colon that none below it has."""
    headings = _HEADINGS | {
        word.removesuffix("s") for word in words(path.stem).split() if len(word) > 3
    }

    def signs(text: str) -> set[str]:
        stems = {word.removesuffix("s") for word in words(text).split()}
        found = {"word": stems & headings, "capital": text[:1].isupper(), "colon": text.endswith(":")}
        return {sign for sign, present in found.items() if present}

    return len(cell.split()) <= 4 and bool(signs(cell).difference(*map(signs, column)))
