"""Tables and prose on standard output."""

import shutil
import sys
import textwrap
import unicodedata
from collections.abc import Sequence
from typing import Any

import click

_GAP, _PROSE_WIDTH = 2, 100


def echo_table(rows: Sequence[Sequence[object]], numeric: Sequence[bool] = ()) -> None:
    """Aligned columns. A cell is bold if its attribute `bold` is true.

    A terminal too narrow for the `numeric` columns gets them in groups, so that no figure is cut.
    """
    texts = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(_width, column)) for column in zip(*texts, strict=True)]
    for group in _column_groups(widths, numeric):
        for row, line in zip(rows, texts, strict=True):
            cells = []
            for j in group:
                text = click.style(line[j], bold=True) if getattr(row[j], "bold", False) else line[j]
                padding = " " * (widths[j] - _width(line[j]))
                cells.append(padding + text if numeric and numeric[j] else text + padding)
            click.echo((" " * _GAP).join(cells).rstrip())


def echo_facts(facts: dict[str, object]) -> None:
    """Each fact under its title. One of several lines keeps them."""
    lines = {title: str(fact).split("\n") for title, fact in facts.items() if fact is not None}
    echo_table([("" if n else title, line) for title in lines for n, line in enumerate(lines[title])])


def echo_prose(text: str, **style: Any) -> None:
    click.secho(textwrap.fill(text, min(terminal_width(), _PROSE_WIDTH)), **style)


def printable(value: object) -> str:
    """Users' text cannot break a line or move the cursor."""
    return "".join(c if c.isprintable() else " " for c in str(value))


def terminal_width() -> int:
    return shutil.get_terminal_size().columns if sys.stdout.isatty() else sys.maxsize


def _column_groups(widths: list[int], numeric: Sequence[bool]) -> list[list[int]]:
    """Each group repeats the columns that name the rows."""
    naming = list(range(numeric.index(True) if any(numeric) else len(widths)))
    groups = [list(naming)]
    for j in range(len(naming), len(widths)):
        if (
            groups[-1] != naming
            and sum(widths[k] + _GAP for k in groups[-1]) + widths[j] > terminal_width()
        ):
            groups.append(list(naming))
        groups[-1].append(j)
    return groups


def _width(text: str) -> int:
    return sum((unicodedata.east_asian_width(c) in "WF") + (not unicodedata.combining(c)) for c in text)
