"""Deciding what each column of a class table is: names, attributes, categories or sentences."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from zslearn.core.classes import ClassTable, Part
from zslearn.core.errors import InputError, listing, warn
from zslearn.core.limits import MAX_CLASSES, require_within
from zslearn.core.types import Array
from zslearn.data import headers
from zslearn.data.cells import keyword
from zslearn.data.descriptions import NAME_PART, Block, Descriptions
from zslearn.data.name_lists import ATTRIBUTE_LISTS, CLASS_LISTS, names_beside, without_numbering
from zslearn.data.problems import refuse
from zslearn.data.table import Table

_FEWEST_ROWS_OF_AN_INDEX = 8
_FEW_CATEGORIES, _MOST_CATEGORIES = 12, 1000


def describe(table: Table, name_column: str | None, like: ClassTable | None) -> Descriptions:
    """Turn a table into descriptions: with the parts of `like`, or else with those it seems to have."""
    if len(table.names) == 1 and table.keys[0] in (*headers.TEXT, *headers.IMAGE, "target"):
        table = table.headerless()  # in a list of classes, such a word is the first of them
    if not len(table):
        raise InputError("There is a header but no class. Add one row for each class.")
    require_within(len(table), MAX_CLASSES, "classes", "Split them among several models.")
    column, names = _names(table, name_column)
    others = [j for j in range(len(table.names)) if j != column]
    reader = _Reader(table, names, others)
    descriptions = reader.as_found() if like is None else reader.like(like)
    refuse(table.path, _name_problems(table, names) + reader.problems)
    return descriptions


def _names(table: Table, name_column: str | None) -> tuple[int | None, list[str]]:
    matrix = len(table.names) > 1 and not table.has_header and all(map(table.is_numeric, (0, 1)))
    if matrix and name_column is None and not table.counts_rows(0):
        if names := names_beside(table.path, CLASS_LISTS, len(table)):
            return None, names
        if not _numbers_classes(table, 0):
            raise InputError(
                f"This matrix has no class names. Put its {len(table)} names in a first column, "
                f"or one a line in {CLASS_LISTS[0]} beside it."
            )
    column = _name_column(table) if name_column is None else table.named(name_column)
    names = table.labels(column)
    return column, without_numbering(names) if len(table.names) == 1 else names


def _numbers_classes(table: Table, j: int) -> bool:
    return table.is_distinct(j) and all(map(str.isdigit, table.labels(j)))


def _name_column(table: Table) -> int:
    """The first column, unless it is an index or another column plainly holds the names."""
    columns = [j for j in range(len(table.names)) if not table.is_vector(j)]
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


def _name_problems(table: Table, names: list[str]) -> list[str]:
    rows = defaultdict(list)
    for name, number in zip(names, table.row_numbers.tolist(), strict=True):
        rows[name].append(number)
    return [
        f"Row {row} has no class name. Name the class or delete the row." for row in rows.pop("", [])
    ] + [
        f"The class {name!r} is listed twice, in rows {at[0]} and {at[1]}. Keep one row a class."
        for name, at in rows.items()
        if len(at) > 1
    ]


class _Reader:
    """Builds the blocks of one table, and gathers its problems on the way."""

    def __init__(self, table: Table, names: list[str], columns: list[int]) -> None:
        self.table, self.names, self.columns = table, names, columns
        self.problems: list[str] = []

    def as_found(self) -> Descriptions:
        table = self.table
        columns = [j for j in self.columns if self._describes(j)]
        columns = [j for j in columns if table.keys[j] not in headers.REMARK] or columns
        numeric = [j for j in columns if table.is_numeric(j)]
        blocks = [self._attributes(numeric)] if numeric else []
        texts = {}
        for j in sorted(set(columns) - set(numeric), key=table.keys.__getitem__):
            name = table.names[j] if table.has_header else f"column {table.names[j]}"
            if table.is_vector(j):
                values = table.vectors(j)
                blocks.append(Block(Part(name, "attributes", values.shape[1]), None, values))
            elif len(table) > 1 and len(set(map(keyword, table.texts(j)))) == 1:
                continue
            elif categories := self._category_values(j):
                blocks.append(self._categories(j, name, categories))
            else:
                texts[name] = self._sentences(j)
        if not blocks and not texts:
            texts[NAME_PART] = self._names_as_words()
        return Descriptions(self.names, blocks, texts)

    def like(self, model: ClassTable) -> Descriptions:
        table, blocks, texts = self.table, [], {}
        exact = {table.names[j].casefold(): j for j in self.columns}
        loose = {table.keys[j]: j for j in self.columns}
        used, missing = set(), []

        def column(name: str) -> int | None:
            bare = name if table.has_header else name.removeprefix("column ")
            j = exact.get(bare.casefold(), loose.get(headers.words(bare)))
            used.add(j)
            return j

        for part, span in zip(model.parts, model.part_slices, strict=True):
            wanted = list(model.attributes[span]) if model.attributes else None
            j = column(part.name)
            if part.kind == "text":
                if j is None and len(model.parts) == 1:
                    j = table.find(headers.DESCRIPTION, self.columns)
                    used.add(j)
                by_name = j is None or (part.name == NAME_PART and table.is_empty(j))
                if j is None and part.name != NAME_PART:
                    warn(f"{table.path} has no column {part.name!r}, so the class names stand in.")
                texts[part.name] = (
                    self._names_as_words() if j is None or by_name else self._sentences(j)
                )
            elif part.kind == "categories" and wanted:
                if j is None:
                    missing.append(part.name)
                else:
                    values = [name.removeprefix(f"{part.name}=") for name in wanted]
                    blocks.append(self._categories(j, part.name, values))
            elif j is not None and table.is_vector(j):
                blocks.append(self._sized(part, wanted, table.vectors(j)))
            elif wanted is None or not table.has_header:
                numeric = [j for j in self.columns if self._describes(j) and table.is_numeric(j)]
                used.update(numeric)
                blocks.append(self._sized(part, wanted, self._numbers(numeric)))
            else:
                found = [column(name) for name in wanted]
                missing += [name for name, j in zip(wanted, found, strict=True) if j is None]
                present = [j for j in found if j is not None]
                binary = np.isin(model.vectors[:, span], (0, 1)).all(axis=0)
                self.problems += [
                    f"Column {table.names[j]!r} is empty. Fill it in for each class."
                    for j, is_flag in zip(found, binary, strict=True)
                    if j is not None and not is_flag and table.is_empty(j)
                ]
                blocks.append(Block(part, wanted, self._numbers(present)))
        if missing:
            self.problems.append(
                f"The model's classes are described by {listing(missing)}, which this table lacks. "
                "Describe every class with the same columns."
            )
        if unused := [table.names[j] for j in self.columns if j not in used and self._describes(j)]:
            warn(f"{table.path}: the model does not use the columns {listing(unused)}.")
        return Descriptions(self.names, blocks, texts)

    def _describes(self, j: int) -> bool:
        """Whether a column says something about the classes, unlike an id or a split."""
        table = self.table
        if table.is_empty(j) or table.keys[j] in headers.SPLIT:
            return False
        if headers.is_id(table.names[j]) and (table.is_vector(j) or table.is_distinct(j)):
            return table.is_vector(j)
        if table.counts_rows(j):
            if table.keys[j] in headers.CLASS or (j == 0 and not table.has_header):
                return False
            if len(table) >= _FEWEST_ROWS_OF_AN_INDEX:
                warn(f"{table.path}: column {table.names[j]!r} only counts the rows, and is left out.")
                return False
        return True

    def _numbers(self, columns: Sequence[int]) -> Array:
        self.problems += [problem for j in columns for problem in self.table.number_problems(j)]
        return np.array([self.table.numbers(j) for j in columns]).reshape(-1, len(self.table)).T

    def _attributes(self, columns: list[int]) -> Block:
        table = self.table
        names: list[str] | None = [table.names[j] for j in columns]
        if not table.has_header:
            names = names_beside(table.path, ATTRIBUTE_LISTS, len(columns))
        return Block(Part("attributes", "attributes", len(columns)), names, self._numbers(columns))

    def _sized(self, part: Part, columns: list[str] | None, values: Array) -> Block:
        if values.shape[1] != part.width:
            self.problems.append(
                f"The descriptions have {values.shape[1]} numbers, but the model's have "
                f"{part.width}. Describe every class with the same columns."
            )
        return Block(part, columns, values)

    def _tags(self, j: int) -> list[set[str]]:
        """The categories of each class: a cell may list several."""
        texts = self.table.texts(j)
        tags = {text: {keyword(tag) for tag in re.split("[;,|]", text)} - {""} for text in set(texts)}
        return [tags[text] for text in texts]

    def _category_values(self, j: int) -> list[str]:
        """The categories of a column, or none if it reads better as text."""
        table = self.table
        if table.keys[j] in headers.DESCRIPTION:
            return []
        uses = Counter(tag for tags in self._tags(j) for tag in tags)
        most = min(max(_FEW_CATEGORIES, len(table) // 2), _MOST_CATEGORIES)
        shared = 2 * len(uses) <= uses.total()
        short = table.mean_words(j) <= 2 or (shared and max(len(tag.split()) for tag in uses) <= 6)
        return sorted(uses) if short and len(uses) <= most else []

    def _categories(self, j: int, name: str, values: list[str]) -> Block:
        positions = {keyword(value): position for position, value in enumerate(values)}
        one_hot, unknown = np.zeros((len(self.table), len(values))), set()
        for row, tags in enumerate(self._tags(j)):
            one_hot[row, [positions[tag] for tag in tags if tag in positions]] = 1
            unknown |= tags - positions.keys()
        if unknown:
            warn(
                f"{self.table.path}: no earlier class has {name} {listing(sorted(unknown))}, so the "
                f"model cannot use that. It knows {listing(values)}."
            )
        columns = [f"{name}={value}" for value in values]
        return Block(Part(name, "categories", len(values)), columns, one_hot)

    def _sentences(self, j: int) -> list[str]:
        pairs = list(zip(self.names, self.table.sentences(j), strict=True))
        if blank := [name for name, text in pairs if not text]:
            warn(
                f"{self.table.path}: column {self.table.names[j]!r} is empty for {listing(blank)}, "
                "so the class name stands in."
            )
        return [" ".join(text.split()) or headers.words(name) for name, text in pairs]

    def _names_as_words(self) -> list[str]:
        if not any(character.isalpha() for name in self.names for character in name):
            self.problems.append(
                "The classes have numbers for names and no description. "
                "Add columns of attributes, or a column of sentences."
            )
        return [headers.words(name) for name in self.names]
