"""Finding the class names of a class table."""

from collections import defaultdict

from zslearn.core.errors import InputError
from zslearn.core.names import warn_of_alike
from zslearn.data.class_codes import all_digits, code_column, split_codes
from zslearn.data.name_lists import class_names_beside
from zslearn.tables import headers
from zslearn.tables.column import Column
from zslearn.tables.table import Table, called


def find_names(
    table: Table, option: str | None, free: list[Column], labels: list[str]
) -> tuple[Column | None, Column | None, list[str], list[str]]:
    """The columns of the classes' names and codes, if they have any, and then the names and codes."""
    first = table.columns[0]
    is_matrix = not table.has_header and [c.kind for c in table.columns[:2]] == ["numbers"] * 2
    listed = is_matrix and option is None and not first.counts_rows
    if listed and (names := class_names_beside(table.path, len(table), not is_numbering(first))):
        return None, None, names, []
    column = _name_column(free, table.has_header) if option is None else table.named(option)
    if len(table.names) == 1:
        return column, None, *split_codes(column.labels(), labels)
    others = [other for other in free if other is not column]
    code = code_column(column.labels(), others, labels)
    if option is None and is_numbering(column):  # words make better answers than numbers
        named = (*headers.PLAIN_CLASS, *headers.ANSWER)
        worded = [c for c in others if (c is code or c.key in named) and _could_name(c)]
        column, code = (worded[0], column) if worded else (column, code)
    return column, code, column.labels(), code.labels() if code else []


def is_numbering(column: Column) -> bool:
    return column.kind == "numbers" and column.is_distinct and all_digits(column.labels())


def _could_name(column: Column) -> bool:
    worded = column.key not in headers.DESCRIPTION and column.kind == "words"
    return worded and column.is_distinct and column.mean_words <= 5


def _name_column(columns: list[Column], has_header: bool) -> Column:
    """One called `class`, `name` or `label`; else the first, unless it is an id or a description."""
    if not (columns := [column for column in columns if column.kind != "vectors"]):
        raise InputError("There is no column of class names. Add one, called 'class'.")
    first, *rest = columns
    named = [column for column in columns if column.key in headers.CLASS and column.is_distinct]
    options = [first if first.key in headers.PLAIN_CLASS else called(headers.PLAIN_CLASS, named)]
    will_do = first.key in headers.CLASS or (_could_name(first) and not first.is_id)
    options += [first, *named] if will_do else named
    if not is_numbering(first) and (first.kind == "numbers" or first.key in headers.DESCRIPTION):
        options += [column for column in rest if _could_name(column)]
    elif is_numbering(first) and (first.is_id or (first.counts_rows and not has_header)):
        options += [second for second in rest[:1] if _could_name(second) or second.is_id]
    return next(filter(None, options), first)


def name_problems(table: Table, names: list[str]) -> list[str]:
    warn_of_alike(names)
    rows = defaultdict(list)
    for name, row in zip(names, table.rows.tolist(), strict=True):
        rows[name].append(row)
    remedy = "Give each row its own name. If another column has the names, give --name-column."
    problems = [f"Row {row} has no class name." for row in rows.pop("", [])]
    problems += [
        f"{n!r} is listed twice, in rows {at[0]} and {at[1]}." for n, at in rows.items() if at[1:]
    ]
    return [f"{problem} {remedy}" for problem in problems[:1]] + problems[1:]
