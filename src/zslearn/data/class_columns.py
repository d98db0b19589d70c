"""Deciding what each column of a class table is: attributes, categories or sentences."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from difflib import get_close_matches

import numpy as np

from zslearn.core.classes import ClassTable, Part
from zslearn.core.errors import InputError, listing, warn
from zslearn.core.limits import MAX_CLASSES, require_within
from zslearn.core.problems import refuse
from zslearn.core.types import Array
from zslearn.data.class_names import find_names, name_problems, warn_of_alike
from zslearn.data.descriptions import NAME_PART, Block, Descriptions
from zslearn.data.name_lists import ATTRIBUTE_LISTS, names_beside
from zslearn.tables import headers
from zslearn.tables.cells import keyword
from zslearn.tables.first_row import with_class_header
from zslearn.tables.table import Table

_FEWEST_ROWS_OF_AN_INDEX = 8
_FEW_CATEGORIES, _MOST_CATEGORIES = 12, 1000
_YES_AND_NO = ("yes", "no", "true", "false")


def describe(
    table: Table, name_column: str | None, like: ClassTable | None, labels: Iterable[str] = ()
) -> Descriptions:
    """Turn a table into descriptions: with the parts of `like`, or else with those it seems to have.

    `labels` are classes that it is expected to hold.
    """
    worded = (
        [p.name for p in like.parts if p.kind != "attributes" and p.name != NAME_PART] if like else []
    )
    table = with_class_header(
        table, [*labels, *(like.names if like else ())], [*worded, *filter(None, [name_column])]
    )
    if not len(table):
        raise InputError("There is a header but no class. Add one row for each class.")
    require_within(len(table), MAX_CLASSES, "classes", "Split them among several models.")
    taken = set(map(table.get, worded))
    column, names = find_names(table, name_column, taken)
    warn_of_alike(table, names)
    others = [j for j in range(len(table.names)) if j != column]
    table = table.with_midpoints(j for j in others if j not in taken)
    reader = _Reader(table, names, others)
    descriptions = reader.as_found() if like is None else reader.like(like)
    refuse(table.path, name_problems(table, names) + reader.problems)
    return descriptions


class _Reader:
    """Builds the blocks of one table, and gathers its problems on the way."""

    def __init__(self, table: Table, names: list[str], columns: list[int]) -> None:
        self.table, self.names, self.columns = table, names, columns
        self.problems: list[str] = []
        self._used: set[int] = set()

    def as_found(self) -> Descriptions:
        table = self.table
        columns = [j for j in self.columns if self._describes(j)]
        columns = [j for j in columns if table.keys[j] not in headers.REMARK] or columns
        numeric = [j for j in columns if table.is_numeric(j) and not headers.is_id(table.names[j])]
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
                self._note_misspellings(j)
                blocks.append(self._categories(j, name, categories))
            elif not headers.is_id(name):
                texts[name] = self._sentences(j)
        if not blocks and not texts:
            texts[NAME_PART] = self._names_as_words()
        return Descriptions(self.names, blocks, texts)

    def like(self, model: ClassTable) -> Descriptions:
        blocks, texts = [], {}
        for part, span in zip(model.parts, model.part_slices, strict=True):
            wanted = list(model.attributes[span]) if model.attributes else None
            if part.kind == "text":
                texts[part.name] = self._text_like(part, alone=len(model.parts) == 1)
            elif part.kind == "categories" and wanted:
                values = [name.removeprefix(f"{part.name}=") for name in wanted]
                blocks += [self._categories(j, part.name, values) for j in self._required([part.name])]
            else:
                blocks.append(
                    Block(part, wanted, self._numbers_like(part, wanted, model.vectors[:, span]))
                )
        unused = [j for j in self.columns if j not in self._used and self._describes(j)]
        if unused and not self.problems:
            names = listing(self.table.names[j] for j in unused)
            warn(f"{self.table.path}: the model does not use the columns {names}.")
        return Descriptions(self.names, blocks, texts)

    def _text_like(self, part: Part, alone: bool) -> list[list[str]]:
        for name in (part.name, *(headers.DESCRIPTION if alone else ())):
            if (j := self._column(name)) is not None:
                return self._sentences(j)
        table = self.table
        others = [j for j in self.columns if self._describes(j) and table.keys[j] not in headers.REMARK]
        wordy = [j for j in others if not table.is_numeric(j) and table.mean_words(j) > 1]
        if alone and len(wordy) == 1:
            self._used.update(wordy)
            return self._sentences(wordy[0])
        if part.name != NAME_PART and not self.problems:
            warn(f"{self.table.path} has no column {part.name!r}, so the class names stand in.")
        return self._names_as_words()

    def _numbers_like(self, part: Part, wanted: list[str] | None, earlier: Array) -> Array:
        table = self.table
        if (j := self._column(part.name)) is not None and table.is_vector(j):
            values = table.vectors(j)
        elif wanted is None or not table.has_header:
            numeric = [j for j in self.columns if self._describes(j) and table.is_numeric(j)]
            self._used.update(numeric)
            values = self._numbers(numeric)
        else:
            # An empty column means "no" only where the earlier classes had yes and no.
            for name, is_flag in zip(wanted, np.isin(earlier, (0, 1)).min(axis=0), strict=True):
                if not is_flag and (j := self._column(name)) is not None and table.is_empty(j):
                    self.problems.append(f"Column {name!r} is empty. Fill it in for each class.")
            return self._numbers(self._required(wanted))
        if values.shape[1] != part.width:
            self.problems.append(
                f"The descriptions have {values.shape[1]} numbers, but the model's have "
                f"{part.width}. Describe every class with the same columns."
            )
        return values

    def _column(self, name: str) -> int | None:
        j = self.table.get(name if self.table.has_header else name.removeprefix("column "))
        if j is None or j not in self.columns:
            return None
        self._used.add(j)
        return j

    def _required(self, names: list[str]) -> list[int]:
        found = {name: self._column(name) for name in names}
        if missing := [name for name, j in found.items() if j is None]:
            self.problems.append(
                f"The model's classes are described by {listing(missing)}, which this table lacks. "
                + (
                    f"Its columns are {listing(self.table.names)}. "
                    if self.table.has_header
                    else "It has no header. "
                )
                + "Describe every class with the same columns, under the same names."
            )
        return [j for j in found.values() if j is not None]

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
        lengths = [len(tag.split()) for tag in uses]
        # Phrases that hardly any two classes share would tell a model nothing as categories.
        phrases = 5 * len(uses) > 4 * uses.total() and sum(lengths) > 1.5 * len(uses)
        short = (table.mean_words(j) <= 2 and not phrases) or (shared and max(lengths) <= 6)
        return sorted(uses) if short and len(uses) <= most else []

    def _note_misspellings(self, j: int) -> None:
        """A category that one class has, spelt nearly as another, is likely a slip."""
        tags = self._tags(j)
        uses = Counter(tag for cell in tags for tag in cell)
        usual = [tag for tag in uses if uses[tag] > 1 or tag in _YES_AND_NO]
        for row, cell in enumerate(tags):
            for tag in sorted(tag for tag in cell if tag.isalpha() and tag not in usual):
                swapped = [other for other in usual if sorted(other) == sorted(tag)]
                for meant in (swapped or get_close_matches(tag, usual, cutoff=0.85))[:1]:
                    slip = f"{self.table.place(row, j)} is {tag!r}. Did you mean {meant!r}?"
                    if meant in _YES_AND_NO:
                        self.problems.append(slip)
                    else:
                        warn(f"{self.table.path}: {slip} It is read as another category.")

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

    def _sentences(self, j: int) -> list[list[str]]:
        pairs = list(zip(self.names, self.table.sentences(j), strict=True))
        if blank := [name for name, text in pairs if not text]:
            warn(
                f"{self.table.path}: column {self.table.names[j]!r} is empty for {listing(blank)}, "
                "so the class name stands in."
            )
        return [[" ".join(text.split()) or headers.words(name)] for name, text in pairs]

    def _names_as_words(self) -> list[list[str]]:
        if not any(character.isalpha() for name in self.names for character in name):
            self.problems.append(
                "The classes have numbers for names and no description. "
                "Add columns of attributes, or a column of sentences."
            )
        return [[headers.words(name)] for name in self.names]
