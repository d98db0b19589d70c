"""A table as CSV, Markdown or LaTeX. In each, users' text stays text."""

import io
import math
import re
from collections.abc import Callable, Iterator

from zslearn.report.tables import Figure, Row, Table
from zslearn.tables.spreadsheet import write_csv

_MARKDOWN_SPECIAL = re.compile(r"[\\`*_\[\]<>|&~$!#]")
_LATEX = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    # After a row's closing \\, a bare [ or * would be read as part of that command.
    | {character: f"{{{character}}}" for character in "[]*"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "±": r"$\pm$",
        "–": "--",
    }
)


def as_csv(table: Table) -> str:
    """Every number has a column of its own, and is empty where undefined."""

    def fields(row: Row) -> Iterator[tuple[str, object]]:
        for heading, cell in row.items():
            if isinstance(cell, str):
                yield heading, cell
            else:
                for suffix, number in cell.numbers.items():
                    yield heading + suffix, None if math.isnan(number) else round(number, 4)

    rows, file = [dict(fields(row)) for row in table.rows], io.StringIO()
    write_csv(file, [list(rows[0]), *(list(row.values()) for row in rows)])
    return file.getvalue()


def as_markdown(table: Table) -> str:
    def escape(text: str) -> str:
        return _MARKDOWN_SPECIAL.sub(r"\\\g<0>", _one_line(text))

    header, *rows = _cells(table, escape, "**{}**")
    rule = ["--:" if numeric else ":--" for numeric in table.numeric]
    lines = [f"| {' | '.join(cells)} |" for cells in (header, rule, *rows)]
    return "\n".join([f"### {escape(table.title)}", "", *lines, "", escape(table.caption), ""])


def as_latex(table: Table) -> str:
    """It needs the booktabs package."""

    def escape(text: str) -> str:
        return _one_line(text).translate(_LATEX)

    header, *rows = (f"{' & '.join(cells)} \\\\" for cells in _cells(table, escape, "\\textbf{{{}}}"))
    columns = "".join("r" if numeric else "l" for numeric in table.numeric)
    lines = [
        r"\begin{table}",
        r"\centering",
        f"\\caption{{{escape(f'{table.title}. {table.caption}')}}}",
        f"\\begin{{tabular}}{{{columns}}}",
        r"\toprule",
        header,
        r"\midrule",
        *rows,
        r"\bottomrule",
        r"\end{tabular}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


FORMATS = {".csv": as_csv, ".md": as_markdown, ".tex": as_latex}


def _cells(table: Table, escape: Callable[[str], str], bold: str) -> list[list[str]]:
    def text(cell: str | Figure) -> str:
        escaped = escape(str(cell))
        return bold.format(escaped) if isinstance(cell, Figure) and cell.bold else escaped

    return [list(map(escape, table.header)), *(list(map(text, row.values())) for row in table.rows)]


def _one_line(text: str) -> str:
    return " ".join(text.split())
