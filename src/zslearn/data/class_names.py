"""Finding the class names of a class table."""

from collections import Counter, defaultdict
from collections.abc import Collection

from zslearn.core.errors import InputError, listing, warn
from zslearn.core.names import name_key
from zslearn.data.name_lists import CLASS_LISTS, names_beside, without_numbering
from zslearn.tables import headers
from zslearn.tables.table import Table


def find_names(
    table: Table, name_column: str | None, taken: Collection[int | None]
) -> tuple[int | None, list[str]]:
    """The column that names the classes, if one does, and the names. `taken` columns describe them."""
    matrix = len(table.names) > 1 and not table.has_header and all(map(table.is_numeric, (0, 1)))
    if matrix and name_column is None and not table.counts_rows(0):
        if names := names_beside(table.path, CLASS_LISTS, len(table)):
            return None, names
        if not _numbers_classes(table, 0):
            raise InputError(
                f"This matrix has no class names. Put its {len(table)} names in a first column, "
                f"or one a line in {CLASS_LISTS[0]} beside it."
            )
    column = _name_column(table, taken) if name_column is None else table.named(name_column)
    names = table.labels(column)
    return column, without_numbering(names) if len(table.names) == 1 else names


def _numbers_classes(table: Table, j: int) -> bool:
    return table.is_distinct(j) and all(map(str.isdigit, table.labels(j)))


def _name_column(table: Table, taken: Collection[int | None]) -> int:
    """The first column, unless it is an index or another column plainly holds the names."""
    columns = [j for j in range(len(table.names)) if not table.is_vector(j)]
    columns = [j for j in columns if j not in taken] or columns
    if not columns:
        raise InputError("There is no column of class names. Add one, called 'class'.")

    def could_name(j: int) -> bool:
        if table.keys[j] in headers.DESCRIPTION or table.is_numeric(j):
            return False
        return table.is_distinct(j) and table.mean_words(j) <= 5

    first, *rest = columns
    is_id = headers.is_id(table.names[first])
    first_will_do = table.keys[first] in headers.CLASS or (could_name(first) and not is_id)
    plain, known = table.find(headers.PLAIN_CLASS, columns), table.find(headers.CLASS, columns)
    if table.keys[first] in headers.PLAIN_CLASS:
        return first
    if plain is not None and (table.is_distinct(plain) or not first_will_do):
        return plain
    if first_will_do:
        return first
    if known is not None and table.is_distinct(known):
        return known
    if rest and _numbers_classes(table, first):
        second = rest[0]
        if could_name(second) and (is_id or (not table.has_header and table.counts_rows(first))):
            return second
        if headers.is_unnamed(table.names[first]) and headers.is_id(table.names[second]):
            return second
    elif table.is_numeric(first) or table.keys[first] in headers.DESCRIPTION:
        return next(filter(could_name, rest), first)
    return first


def name_problems(table: Table, names: list[str]) -> list[str]:
    rows = defaultdict(list)
    for name, number in zip(names, table.row_numbers.tolist(), strict=True):
        rows[name].append(number)
    problems = [
        f"Row {row} has no class name. Name the class or delete the row." for row in rows.pop("", [])
    ] + [
        f"The class {name!r} is listed twice, in rows {at[0]} and {at[1]}. Keep one row a class."
        for name, at in rows.items()
        if len(at) > 1
    ]
    if len(problems) > 1 or 4 * len(rows) <= 3 * len(names):
        problems[0] += " If another column has the names, call that one 'class'."
    return problems


def warn_of_alike(table: Table, names: list[str]) -> None:
    """Letters and symbols may well differ by case alone, but words seldom do."""
    keys = {name: name_key(name) for name in names if len(name) > 2}
    uses = Counter(keys.values())
    if alike := [name for name, key in keys.items() if uses[key] > 1]:
        warn(f"{table.path}: {listing(alike)} are spelt almost alike, yet are separate classes.")
