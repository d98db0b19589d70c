"""Whether the first row of a table is its header."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import starmap
from pathlib import Path
from typing import TypeAlias

import numpy as np

from zslearn.core.errors import InputError, listing, warn
from zslearn.core.names import name_key
from zslearn.tables import cells, headers, suffixes
from zslearn.tables.headers import words

Columns: TypeAlias = list[tuple[str, list[str]]]
"""Each cell of the first row, with the filled cells below it."""

_SAMPLE = 200
# A word that may head a column is a reason to ask, never to drop a row.
_HEADINGS = headers.USUAL | {*headers.REMARK, "type", "kind", "group", "animal", "product", "what"}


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
    columns = [(cell, [row[j] for row in head[1:] if row[j]]) for j, cell in enumerate(top)]
    plain = _by_names(columns, hints)
    plain = _by_contents(path, columns, hints) if plain is None else plain
    if hints.header is not None and (plain is None or hints.overrules):
        return hints.header
    if plain is not None or rows == 1:
        return bool(plain)
    if len(top) == 1 and hints.rows is not None:
        return rows == hints.rows + 1 and top[0] not in columns[0][1]

    brief, shorter = all(len(cell.split()) <= 2 for cell in top), any(starmap(_is_shorter, columns))
    if brief and hints.classes is None and (top[1:] or words(top[0]).split(" ")[-1] in headers.TEXT):
        if any(_repeats(below) for _, below in columns):
            return True
        if shorter:
            warn(f"{path}: {listing(top)} is taken for the header. If it is data, give --no-header.")
            return True
    if shorter or (brief and top[1:]) or any(_is_unlike(*column, path) for column in columns):
        raise InputError(
            f"The first row, {listing(top)}, could be a header or data. Say which, with --header or "
            "--no-header (header=True or False in Python)."
        )
    if hints.classes is not None or len(top) == 1:
        warn(f"{path} seems to have no header, so {top[0][:80]!r} is data. If not, give --header.")
    return False


def _by_names(columns: Columns, hints: Hints) -> bool | None:
    """What the cells show, by being the names of columns or of classes."""
    (first, below), keys = columns[0], {words(cell) for cell, _ in columns}
    usual = set(filter(headers.is_known, keys))
    if len(usual) > 1 or not first:
        return True
    if hints.classes is not None:
        if name_key(first) in set(map(name_key, hints.classes)) - set(map(name_key, below)):
            return False
        usual -= {words(first)} & {*headers.TEXT, *headers.IMAGE, "target", "definition"}
    if len(columns) > 1 and len(keys) == 1:  # a class, described by its own name
        return False
    named = usual | {words(name) for name in hints.columns if not name.isdigit()}
    # A label such as `definition` is no column's name where it comes again below.
    return any(words(c) in named and not (columns[1:] and c in rest) for c, rest in columns) or None


def _by_contents(path: Path, columns: Columns, hints: Hints) -> bool | None:
    """What the cells show, by being like or unlike those below them."""
    first, of_classes = columns[0][0], hints.classes is not None
    if len(columns) == 1:
        is_heading = first.endswith(":") or _stems(first) <= _headings(path)
        may_head = of_classes and is_heading and not headers.is_known(first)
        if suffixes.of(path) == ".txt" and hints.rows is None and not may_head:
            return False
        if of_classes or hints.rows is not None:
            return None
    if _is_axis(columns):  # unless it may be a class with the attributes 0, 1 and 2
        whole = columns[1][0] == "0" and all(map(str.isdigit, columns[1][1]))
        return None if of_classes and whole else True
    kinds = [(cells.kind(cell), cells.usual_kind(below)) for cell, below in columns]
    if unlike := [own not in (theirs, "number") for own, theirs in kinds if theirs]:
        return 2 * sum(unlike) >= len(unlike)
    is_data = any(own in ("number", "image") for own, _ in kinds) or any(
        c in rest for c, rest in columns
    )
    return False if is_data else None


def _is_axis(columns: Columns) -> bool:
    """Whether numbers name the columns: 0, 1, 2 as pandas writes, or years or wavelengths in order."""
    if len(numbered := [column for column in columns[:20] if cells.is_number(column[0])]) < 3:
        return False
    names = cells.numbers([cell for cell, _ in numbered])
    values = cells.numbers([cell for _, below in numbered for cell in below[:10]])
    far_out = len(values) > len(names) and names.min() >= max(100, 10 * np.abs(values).max())
    in_order = np.ptp(np.sign(np.diff(names))) == 0
    return bool((names == np.arange(len(names))).all() or (far_out and in_order))


def _repeats(below: list[str]) -> bool:
    """Whether so few values come only once that one more would hardly be among the data."""
    once = list(Counter(below).values()).count(1)
    return once <= max(1, len(below) / 20) and once < len(below)


def _is_shorter(cell: str, below: list[str]) -> bool:
    usual = np.median([cells.word_count(text) for text in below[:_SAMPLE]] or [0])
    return bool(cell and cells.word_count(cell) <= 4 and max(3, 2 * len(cell.split())) <= usual)


def _is_unlike(cell: str, below: list[str], path: Path) -> bool:
    """Whether a short cell has a heading's word, a capital or a colon that none below it has."""
    headings = _headings(path)
    signs = (lambda t: _stems(t) & headings, lambda t: t[:1].isupper(), lambda t: t.endswith(":"))
    return len(cell.split()) <= 4 and any(s(cell) and not any(map(s, below[:_SAMPLE])) for s in signs)


def _headings(path: Path) -> set[str]:
    return _HEADINGS | {stem for stem in _stems(path.stem) if len(stem) > 2}


def _stems(text: str) -> set[str]:
    return {word.removesuffix("s") for word in words(text).split()}
