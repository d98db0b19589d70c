"""Tables on standard output."""

import sys
from collections.abc import Iterable

from rich import box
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
        drawn = RichTable(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
        for heading, numeric in zip(table.header, table.numeric, strict=True):
            drawn.add_column(Text(heading), justify="right" if numeric else "left", overflow="fold")
        for row in table.rows:
            drawn.add_row(*map(_text, row.values()))
        print_prose(table.title, "bold")
        console.print(drawn)
        print_prose(f"{table.caption}\n", "dim")
    for note in notes:
        print_prose(note)


def _text(cell: str | Figure) -> Text:
    return Text(str(cell), "bold" if isinstance(cell, Figure) and cell.bold else "")
