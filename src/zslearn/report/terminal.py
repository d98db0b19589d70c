"""Tables on standard output."""

import sys
from collections.abc import Iterable

from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text

from zslearn.report.tables import Figure, Table

_PROSE_WIDTH = 100
_PIPE_WIDTH = 400  # wide enough that a redirected table never wraps


def print_tables(tables: Iterable[Table], notes: Iterable[str] = ()) -> None:
    console = Console(width=None if sys.stdout.isatty() else _PIPE_WIDTH)

    def print_prose(text: str, style: str = "") -> None:
        console.print(Text(text, style), width=min(console.width, _PROSE_WIDTH))

    for table in tables:
        print_prose(table.title, "bold")
        numeric = dict(zip(table.header, table.numeric, strict=True))
        for headings in _column_groups(table, console.width):
            drawn = RichTable(
                box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True
            )
            for name in headings:
                drawn.add_column(
                    Text(name), justify="right" if numeric[name] else "left", overflow="fold"
                )
            for row in table.rows:
                drawn.add_row(*(_text(row[name]) for name in headings))
            console.print(drawn)
        print_prose(f"{table.caption}\n", "dim")
    for note in notes:
        print_prose(note)


def _column_groups(table: Table, width: int) -> list[list[str]]:
    """Headings in groups that fit, so that no figure is cut in two. Each repeats the rows' names."""
    needs = {
        name: 2 + max(cell_len(name), *(cell_len(str(row[name])) for row in table.rows))
        for name in table.header
    }
    first_figure = table.numeric.index(True) if any(table.numeric) else len(needs)
    naming = list(needs)[:first_figure]
    groups = [list(naming)]
    for name in list(needs)[first_figure:]:
        if groups[-1] != naming and sum(map(needs.__getitem__, [*groups[-1], name])) > width + 2:
            groups.append(list(naming))
        groups[-1].append(name)
    return groups


def _text(cell: str | Figure) -> Text:
    return Text(str(cell), "bold" if isinstance(cell, Figure) and cell.bold else "")
