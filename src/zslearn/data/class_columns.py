"""Deciding what each column of a class table is: attributes, categories or sentences."""

import re
from collections import Counter
from dataclasses import replace
from difflib import get_close_matches

import numpy as np

from zslearn.core.account import note_columns
from zslearn.core.classes import ClassTable, Part
from zslearn.core.errors import InputError, listing, warn
from zslearn.core.limits import MAX_CLASSES, require_within
from zslearn.core.problems import refuse
from zslearn.core.types import Array
from zslearn.data.class_codes import all_digits, counted_codes
from zslearn.data.class_names import find_names, is_numbering, name_problems
from zslearn.data.descriptions import NAME_PART, Block, Descriptions
from zslearn.data.layout import Layout, as_list
from zslearn.data.name_lists import ATTRIBUTE_LISTS, names_beside
from zslearn.tables import headers
from zslearn.tables.cells import keyword, usual_kind
from zslearn.tables.column import Column
from zslearn.tables.table import Table, called

_FEWEST_ROWS_OF_AN_INDEX = 8
_FEW_CATEGORIES, _MOST_CATEGORIES = 12, 1000
_YES_AND_NO = ("yes", "no", "true", "false")
_SAME_COLUMNS = "Describe every class with the same columns."


def describe(table: Table, layout: Layout, like: ClassTable | None, labels: list[str]) -> Descriptions:
    """Turn a table into descriptions: with the parts of `like`, or else with those it seems to have."""
    if not len(table):
        raise InputError("There is a header but no class. Add one row for each class.")
    require_within(len(table), MAX_CLASSES, "classes", "Split them among several models.")
    ignored = set(map(table.named, as_list(layout.ignore_class_columns)))
    taken = {table.get(part.name) for part in (like.parts if like else ()) if part.name != NAME_PART}
    free = [column for column in table.columns if column not in ignored and column not in taken]
    option = layout.name_column
    if like and all_digits(like.names):  # such a model goes on answering in numbers
        option = option or next((c.name for c in free[:1] if c.key == "id" and is_numbering(c)), None)
    own = [label for label in labels if not like or like.find(label) is None]
    naming, coding, names, codes = find_names(table, option, free or table.columns, own)
    others = [column for column in table.columns if column not in (naming, coding)]
    columns = [c if c in taken else c.with_midpoints() for c in others if c not in ignored]
    reader = _Reader(table, names, columns)
    refuse(table.path, [p for c in (naming, *reader.describing) if c for p in c.error_problems()])
    found = reader.as_found() if like is None else reader.like(like)
    refuse(table.path, name_problems(table, names) + reader.problems)
    unused = [column for column in others if column.name not in reader.used]
    note_columns("Class columns", name=[naming] * bool(table.names[1:]), code=[coding], unused=unused)
    if layout.first_label is not None or not (codes or like):
        codes = counted_codes(names, labels, layout.first_label, not reader.describing)
    return replace(found, codes=codes)


class _Reader:
    """Builds the blocks of one table, and gathers its problems on the way."""

    def __init__(self, table: Table, names: list[str], columns: list[Column]) -> None:
        self.table, self.names, self.columns = table, names, {column.name: column for column in columns}
        describing = list(filter(self._describes, columns))
        self.describing = [c for c in describing if c.key not in headers.REMARK] or describing
        self.problems: list[str] = []
        self.used: set[str] = set()

    def as_found(self) -> Descriptions:
        numeric = [c for c in self.describing if c.kind == "numbers" and not c.is_id]
        blocks, texts = [self._attributes("attributes", numeric)] if numeric else [], {}
        for column in sorted(set(self.describing) - set(numeric), key=lambda column: column.key):
            name = column.name if self.table.has_header else f"column {column}"
            if column.kind == "vectors":
                blocks.append(self._attributes(name, [column]))
            elif len(self.names) > 1 and len(set(map(keyword, column.texts()))) == 1:
                continue
            elif usual_kind(column.sample) == "date":
                remedy = "Write such dates as numbers, or leave them out with --ignore-class-column."
                self.problems += column.problem(np.flatnonzero(column.texts())[:1], remedy)
            elif categories := self._category_values(column):
                blocks.append(self._categories(column, name, categories))
            elif not column.is_id:
                texts[name] = self._sentences(column)
        if blocks or texts:
            return Descriptions(self.names, blocks, texts)
        if not any(map(str.isalpha, "".join(self.names))):
            self.problems.append("The classes have numbers for names. Add sentences or attributes.")
        return Descriptions(self.names, []).with_names()

    def like(self, model: ClassTable) -> Descriptions:
        blocks, texts, path = [], {}, self.table.path
        own = [part for part in model.parts if part.name != NAME_PART] or list(model.parts)
        wordy = [c for c in self.describing if c.kind == "words" and c.key not in headers.REMARK]
        for part, span in zip(model.parts, model.part_slices, strict=True):
            wanted = list(model.attributes[span]) if model.attributes else None
            column = self._get(part.name)
            if part.kind == "text":
                if not column and own == [part]:
                    column = wordy[0] if len(wordy) == 1 else called(headers.DESCRIPTION, wordy)
                if not column and part.name != NAME_PART and not self.problems:
                    warn(f"{path} has no column {part.name!r}, so the class names stand in.")
                texts[part.name] = self._sentences(column)
            elif part.kind == "categories" and wanted:
                values = [name.removeprefix(f"{part.name}=") for name in wanted]
                blocks += [self._categories(c, part.name, values) for c in self._required([part.name])]
            elif model.is_described:
                blocks.append(self._attributes_like(part, wanted, model.vectors[:, span]))
            else:
                blocks.append(Block(part, None, np.zeros((len(self.names), 1))))
        if not self.problems and (unused := [c for c in self.describing if c.name not in self.used]):
            warn(f"{path}: the model does not use the columns {listing(unused)}.")
        return Descriptions(self.names, blocks, texts)

    def _attributes_like(self, part: Part, wanted: list[str] | None, earlier: Array) -> Block:
        if (column := self._get(part.name)) and column.kind == "vectors":
            columns = [column]
        elif wanted is None or not self.table.has_header:
            columns = [column for column in self.describing if column.kind == "numbers"]
        else:
            columns = self._required(wanted)
            # An empty column means "no" only where the earlier classes had yes and no.
            pairs = zip(columns, np.isin(earlier, (0, 1)).min(axis=0), strict=False)
            if empty := [column for column, is_flag in pairs if not (is_flag or column.sample)]:
                self.problems.append(f"Column {listing(empty)} is empty. Fill it in for each class.")
        block = self._attributes(part.name, columns)
        if (width := block.part.width) != part.width and not self.problems:
            self.problems.append(
                f"There are {width} numbers, but the model has {part.width}. {_SAME_COLUMNS}"
            )
        return Block(block.part, wanted, block.values)

    def _get(self, name: str) -> Column | None:
        column = self.table.get(name if self.table.has_header else name.removeprefix("column "))
        return column and self.columns.get(column.name)

    def _required(self, names: list[str]) -> list[Column]:
        if missing := listing(name for name in names if not self._get(name)):
            self.problems.append(
                f"The model's classes are described by {missing}, which this table lacks. Its "
                f"columns are {listing(self.table.names)}. {_SAME_COLUMNS}"
            )
        return list(filter(None, map(self._get, names)))

    def _describes(self, column: Column) -> bool:
        """Whether a column says something about the classes, unlike an id, a counter or a split."""
        if not column.sample or column.key in headers.SPLIT or (column.is_id and column.is_distinct):
            return False
        leads = column.key in (*headers.CLASS, "1")
        return not (column.counts_rows and (leads or len(self.names) >= _FEWEST_ROWS_OF_AN_INDEX))

    def _attributes(self, name: str, columns: list[Column]) -> Block:
        self.used.update(names := [column.name for column in columns])
        self.problems += [problem for column in columns for problem in column.number_problems()]
        values = np.column_stack([c.numbers for c in columns] or [np.empty((len(self.names), 0))])
        width, is_plain = values.shape[1], all(column.kind != "vectors" for column in columns)
        if is_plain and self.table.has_header:
            return Block(
                Part(name, "attributes", width, {c.name: c.unit for c in columns}), names, values
            )
        listed = names_beside(self.table.path, ATTRIBUTE_LISTS, width) if is_plain else None
        return Block(Part(name, "attributes", width), listed, values)

    def _category_values(self, column: Column) -> list[str]:
        """The categories of a column, or none if it reads better as text."""
        uses = Counter(tag for tags in _tags(column) for tag in tags)
        most = min(max(_FEW_CATEGORIES, len(self.names) // 2), _MOST_CATEGORIES)
        if column.key in headers.DESCRIPTION or not 0 < len(uses) <= most:
            return []
        usual = [tag for tag in uses if uses[tag] > 1 or tag in _YES_AND_NO]
        lengths = [len(tag.split()) for tag in uses]
        # Values that hardly any two classes share would tell a model nothing as categories.
        phrases = 5 * len(uses) > 4 * uses.total() and sum(lengths) > 1.5 * len(uses)
        shared = 2 * len(uses) <= uses.total() and max(lengths) <= 6
        if not (shared or (usual and column.mean_words <= 2 and not phrases)):
            return []
        for tag in (tag for tag in uses if tag.isalpha() and tag not in usual):
            swapped = [other for other in usual if sorted(other) == sorted(tag)]
            for meant in (swapped or get_close_matches(tag, usual, cutoff=0.85))[:1]:
                rows = np.flatnonzero([tag in tags for tags in _tags(column)])
                slip = column.problem(rows, f"Did you mean {meant!r}?")
                if meant in _YES_AND_NO:
                    self.problems += slip
                else:
                    warn(f"{self.table.path}: {slip[0]} It is read as another category.")
        return sorted(uses)

    def _categories(self, column: Column, name: str, values: list[str]) -> Block:
        self.used.add(column.name)
        tags, known = _tags(column), list(map(keyword, values))
        if unknown := listing(sorted(set().union(*tags) - set(known))):
            warn(f"{self.table.path}: no earlier class has {name} {unknown}, so it counts for nothing.")
        one_hot = np.array([[value in cell for value in known] for cell in tags], np.float64)
        return Block(Part(name, "categories", len(values)), [f"{name}={v}" for v in values], one_hot)

    def _sentences(self, column: Column | None) -> list[list[str]]:
        """A class's name stands in where it has none."""
        cells = column.sentences() if column else [[]] * len(self.names)
        pairs = list(zip(self.names, cells, strict=True))
        if column and (blank := listing(name for name, texts in pairs if not texts)):
            warn(f"{self.table.path}: {column.name!r} is empty for {blank}, so the name stands in.")
        self.used.add(str(column))
        return [
            [" ".join(text.split()) for text in texts] or [headers.words(name)] for name, texts in pairs
        ]


def _tags(column: Column) -> list[set[str]]:
    """The categories of each class: a cell may list several."""
    tags = {text: set(map(keyword, re.split("[;,|]", text))) - {""} for text in set(column.texts())}
    return [tags[text] for text in column.texts()]
