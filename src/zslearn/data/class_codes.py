"""The numbers or ids that labels use in place of class names."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from zslearn.core.account import note
from zslearn.core.errors import InputError
from zslearn.core.names import name_key
from zslearn.tables import headers

if TYPE_CHECKING:
    from zslearn.tables.column import Column


def code_column(names: list[str], others: "list[Column]", labels: list[str]) -> "Column | None":
    """The column that holds every label, if the names hold none; else one of ids or class numbers."""
    keys = [
        c for c in others if c.kind != "vectors" and c.is_distinct and not headers.is_unnamed(c.name)
    ]
    ids = [c for c in keys if c.is_id or (c.key in (*headers.CLASS, "1") and all_digits(c.labels()))]
    wanted = set(map(name_key, labels))
    if wanted and wanted.isdisjoint(map(name_key, names)):
        options = ids + [c for c in keys if c.kind == "words" or c.key in ("code", "description")]
        ids = [column for column in options if wanted <= set(map(name_key, column.labels()))] + ids
    return next((column for column in ids if set(names).isdisjoint(column.labels())), None)


def split_codes(lines: list[str], labels: list[str]) -> tuple[list[str], list[str]]:
    """The names and codes of lines such as `1 antelope`, if the codes count the lines or are labels."""
    matches = [match for line in lines if (match := re.fullmatch(r"(\S+)\s+(.+)", line))]
    names, codes = [match[2] for match in matches], [match[1] for match in matches]
    counting = ([str(start + row) for row in range(len(lines))] for start in (0, 1))
    coded = codes in counting or (
        labels and set(labels) <= set(codes) and len(set(codes)) == len(lines)
    )
    return (names, codes) if coded and set(labels).isdisjoint(lines) else (lines, [])


def counted_codes(names: list[str], labels: list[str], first: int | None, is_list: bool) -> list[str]:
    """Codes for labels that count the classes: from `first`, or from where a list's labels must."""
    if first is None:
        if (
            not all_digits(labels)
            or any(map(str.isdecimal, names))
            or max(map(int, labels)) > len(names)
        ):
            return []
        from_zero, from_one = "0" in labels, str(len(names)) in labels
        if from_zero == from_one or not is_list:
            raise InputError(
                "The labels are numbers, but the classes have names. If the labels count these rows, "
                f"give the number of {names[0]!r} with --first-label 0 or 1. Or add a column 'id'."
            )
        first = int(from_one)
    note("Labels", f"count the classes in order: {first} is {names[0]!r}")
    return [str(first + row) for row in range(len(names))]


def all_digits(texts: Sequence[str]) -> bool:
    return bool(texts) and all(map(str.isdecimal, texts))
