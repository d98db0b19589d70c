"""Whether the first row of a table of words is its header. No number or yes/no mark shows it there."""

from collections.abc import Collection, Iterable

from zslearn.core.errors import listing, warn
from zslearn.core.names import name_key
from zslearn.tables import headers, suffixes
from zslearn.tables.headers import words
from zslearn.tables.in_memory import IN_MEMORY
from zslearn.tables.table import Table

_SAMPLE = 50


def with_class_header(table: Table, classes: Iterable[str], columns: Collection[str]) -> Table:
    """Settle the first row of a class table, given any classes and columns that are known to exist."""
    if table.path == IN_MEMORY or table.path.suffix.lower() in suffixes.JSON | suffixes.PARQUET:
        return table
    if not table.has_header and _has_column(table, columns):
        return table.with_header()
    if any(table.is_numeric(j) and not table.is_empty(j) for j in range(len(table.names))):
        return table
    top, known = _top(table), set(map(name_key, classes))
    if table.has_header:
        if len(top) == 1 and table.keys[0] in (*headers.TEXT, *headers.IMAGE, "target"):
            return table.headerless()  # in a list of classes, such a word is the first of them
        if sum(map(headers.is_known, top)) > 1 or _has_column(table, columns) or not top[0]:
            return table
    bare = table.headerless() if table.has_header else table
    if name_key(top[0]) in known - set(map(name_key, bare.texts(0)[1:])):
        return bare
    if len(bare) < 2 or (table.has_header and any(map(headers.is_known, top))):
        return table
    signs = _heads_names(bare) + sum(_heads_sentences(bare, j) for j in range(1, len(top)))
    if signs + table.has_header > 1:
        return bare.with_header()
    if signs or table.has_header:
        return _guessed_header(bare)
    if table.path.suffix.lower() != ".txt":
        warn(
            f"{table.path} seems to have no header, so {top[0]!r} is read as a class. "
            "If it is the header, change that cell to 'class'."
        )
    return table


def with_example_header(table: Table, columns: Collection[str]) -> Table:
    """Settle the first row of a table of examples, given any columns that the user named."""
    if table.has_header or len(table) < 2:
        return table
    if _has_column(table, columns):
        return table.with_header()
    if len(table.names) == 1 and table.path.suffix.lower() != ".txt":
        first, *rest = (words(text).split() for text in table.texts(0, _SAMPLE))
        short = 0 < len(first) <= 2 < sum(map(len, rest)) / len(rest)
        if short and first[-1].removesuffix("s") in headers.TEXT_HEADINGS:
            return _guessed_header(table)
    return table


def _top(table: Table) -> list[str]:
    return table.names if table.has_header else [table.texts(j, 1)[0] for j in range(len(table.names))]


def _has_column(table: Table, columns: Collection[str]) -> bool:
    named = {words(name) for name in columns if not name.isdigit()}
    return bool(named) and not named.isdisjoint(map(words, _top(table)))


def _guessed_header(table: Table) -> Table:
    top = listing(_top(table))
    warn(f"{table.path}: the row {top} is taken for the header. If it is data, add a header above it.")
    return table.with_header()


def _heads_names(table: Table) -> bool:
    """Whether the first cell says what the cells below are, as `Product type` or `Birds` do."""
    first, *rest = table.texts(0, _SAMPLE)

    def is_heading(name: str) -> bool:
        parts = [word.removesuffix("s") for word in words(name).split()]
        nouns = parts[:1] if parts[1:2] == ["of"] else parts[-1:]
        return name.endswith(":") or (len(parts) <= 3 and not headers.NAME_HEADINGS.isdisjoint(nouns))

    def is_group(name: str) -> bool:
        return words(name).removesuffix("s") in headers.GROUPS

    def is_subject(name: str) -> bool:
        return f"{words(name).removesuffix('s')}s" in words(table.path.stem).split()

    # A name in the style of the others, such as `gas_type`, or described by its own words, is a class.
    if ("_" in first and any("_" in name for name in rest)) or words(first) in map(
        words, _top(table)[1:]
    ):
        return False
    return any(sign(first) and not any(map(sign, rest)) for sign in (is_heading, is_group, is_subject))


def _heads_sentences(table: Table, j: int) -> bool:
    """Whether the first cell speaks about the sentences below it, as `what it looks like` does."""
    first, *rest = (words(text).rstrip("?:").split() for text in table.texts(j, _SAMPLE))
    if not first or first == words(table.texts(0, 1)[0]).split():
        return False
    rest = [sentence for sentence in rest if sentence]
    if len(first) <= 6 and first[0] in headers.QUESTION_WORDS:
        return not any(sentence[0] in headers.QUESTION_WORDS for sentence in rest)
    if len(first) <= 3 and not headers.SENTENCE_HEADINGS.isdisjoint(first):
        return not any(headers.SENTENCE_HEADINGS.intersection(sentence) for sentence in rest)
    return len(first) <= 4 and len(rest) > 1 and 2 * len(first) <= min(map(len, rest))
