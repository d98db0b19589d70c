"""Deciding what each column of a table of examples is: label, id, text, image path or feature."""

from collections.abc import Sequence
from pathlib import Path
from typing import TypeAlias

import numpy as np

from zslearn.core.account import note_columns
from zslearn.core.errors import InputError, listing, warn
from zslearn.core.problems import refuse
from zslearn.data.image_files import holds_codes, image_column
from zslearn.data.layout import Layout, as_list
from zslearn.tables import headers, suffixes
from zslearn.tables.column import Column
from zslearn.tables.table import Table, called

Roles: TypeAlias = tuple[list[Column], Column | None, Column | None]
"""The inputs, the label and the id."""

_FEWEST_FEATURES_BESIDE_TEXT = 8  # fewer numbers than this are details of a text or an image
_FEWEST_ROWS_OF_AN_INDEX = 8
_FEWEST_ROWS_OF_A_SERIAL = 30
_CHOOSE = "Choose with --input-column, which may be repeated, or with --ignore-column."


def example_table(path: Path, layout: Layout) -> Table:
    named = [*as_list(layout.input_columns), *as_list(layout.ignore_columns), *layout.expected.inputs]
    return layout.read(path, [*named, layout.label_column, layout.id_column])


def find_roles(table: Table, layout: Layout, kind: str | None) -> Roles:
    """Options come first, then the columns of earlier examples, then usual names, then contents."""
    ignored, earlier = list(map(table.named, as_list(layout.ignore_columns))), layout.expected
    inputs = list(map(table.named, as_list(layout.input_columns)))
    remembered = _without([column for column in map(table.get, earlier.inputs) if column], *ignored)
    if not inputs and table.has_header and len(remembered) == len(earlier.inputs):
        inputs = remembered
    label = table.named(layout.label_column) if layout.label_column else table.get(earlier.label)
    key = table.named(layout.id_column) if layout.id_column else table.get(earlier.id)
    free = _without(table.columns, *inputs, *ignored, label, key)
    label = label or _named_label(free)
    if (split := called(["split"], free)) and split.distinct > 1:
        warn(f"{table.path}: column {split.name!r} is not followed: every row is read.")
    free = [c for c in _without(free, label) if c.key not in (*headers.ANSWER, *headers.SPLIT)]
    filled = [c for c in free if (c.sample or not len(table)) and not c.is_index]
    if len(inputs) == 1 and kind != "text":
        image_column(table.path, inputs, is_alone=True)

    guessed, inputs = not inputs, inputs or _input_columns(table, filled, label, kind)
    spare, is_features = _without(filled, *inputs), are_features(inputs)
    label = label or _repeating_column([c for c in spare if not c.is_id], is_features)
    keys = [c for c in spare if c.is_id] + [c for c in spare if is_features and c.kind != "numbers"]
    key = key or next((column for column in _without(keys, label) if column.is_distinct), None)
    checked = [label, *inputs, *spare] if suffixes.of(table.path) in suffixes.WORKBOOKS else [label]
    refuse(table.path, [problem for c in checked if c for problem in c.error_problems()])
    unused = _without(table.columns, *inputs, label, key)
    note_columns("Columns", input=inputs, label=[label], id=[key], unused=unused)
    if guessed:
        _report_rivals(table, inputs, _without(free, *inputs, label, key), earlier.inputs)
    return inputs, label, key


def _without(columns: list[Column], *taken: Column | None) -> list[Column]:
    excluded = set(taken)
    return [column for column in columns if column not in excluded]


def are_features(inputs: list[Column]) -> bool:
    numeric = [column for column in inputs if column.kind in ("numbers", "vectors")]
    if numeric and numeric != inputs:
        raise InputError(f"The input columns mix words with numbers, such as {numeric[0].name!r}.")
    return any(column.kind == "vectors" or column.key not in headers.TEXT for column in numeric)


def _named_label(columns: list[Column]) -> Column | None:
    label = called(headers.LABEL, [column for column in columns if column.kind != "vectors"])
    if label and label.key == "y" and label.kind == "numbers":  # it may be a coordinate
        return None if called(("x", "z"), columns) or (label.numbers % 1).any() else label
    return label


def _repeating_column(columns: list[Column], beside_features: bool) -> Column | None:
    """The one column of words that repeat; or, beside texts or images, of numbers that do."""
    options = [c for c in columns if c.distinct <= 0.9 * len(c.rows) and c.key not in headers.REMARK]
    options = [c for c in options if c.kind == "words"] or options * (not beside_features)
    return options[0] if len(options) == 1 else None


def _input_columns(
    table: Table, free: list[Column], label: Column | None, kind: str | None
) -> list[Column]:
    """Vectors; else many numbers; else images; else a text; else the few numbers."""
    columns, text = [column for column in free if not column.is_id], called(headers.TEXT, free)
    features = [c for c in columns if c.kind == "numbers" and c is not text and not _is_key(c, label)]
    if len(vectors := [column for column in columns if column.kind == "vectors"]) > 1:
        raise InputError(f"Any of the columns {listing(vectors)} could hold the vectors. {_CHOOSE}")
    if vectors or len(features) >= _FEWEST_FEATURES_BESIDE_TEXT:
        return vectors or features
    words = [c for c in columns if c.kind == "words" and c.key not in headers.REMARK]
    longest = max(words, key=lambda column: column.mean_words, default=None)
    length = longest.mean_words if longest else 0
    is_alone = kind == "image" or not (text or features[1:] or length > 2)
    if kind != "text" and (image := image_column(table.path, free, is_alone)):
        return [image]
    if not text and longest and (kind == "text" or len(features) < 1 + (length > 2)):
        text = longest
        if kind != "text" and holds_codes(text):
            raise InputError(f"{text.name!r} holds names, but no image near has them. {_CHOOSE}")
        if text.lists and (lists := [column for column in words if column.lists])[1:]:
            raise InputError(f"Any of the columns {listing(lists)} could hold the texts. {_CHOOSE}")
    if not text and (length > 3 or not features):
        raise InputError(f"It is not plain which of {listing(table.names)} is the input. {_CHOOSE}")
    return [text] if text else features


def _is_key(column: Column, label: Column | None) -> bool:
    """Whether whole numbers count the rows in any order, only ever rise, or are the label again."""
    values, rows = column.numbers, len(column.rows)
    if not rows or not all(map(float.is_integer, values[:_FEWEST_ROWS_OF_A_SERIAL].tolist())):
        return False
    counts = rows >= _FEWEST_ROWS_OF_AN_INDEX and np.ptp(values) == rows - 1 and column.is_distinct
    if counts or (rows >= _FEWEST_ROWS_OF_A_SERIAL and (np.diff(values) >= 1).all()):
        return True
    if not label or not 3 <= label.distinct == column.distinct <= rows / 2:
        return False
    return len(set(zip(label.texts(), values.tolist(), strict=True))) == label.distinct


def _report_rivals(
    table: Table, inputs: list[Column], unused: list[Column], earlier: Sequence[str]
) -> None:
    """Say where the inputs were chosen among other columns that could have been."""
    is_features = are_features(inputs)
    rivals = [c for c in unused if is_features or c.mean_words > 2 or c.kind == "images"]
    rivals = [c for c in rivals if not headers.is_unnamed(c.name) and not inputs[0].files]
    if earlier and not is_features and table.has_header and table.names[1:]:
        if rivals:
            raise InputError(
                f"There is no column {listing(earlier)}, as the training table had. {_CHOOSE}"
            )
        warn(f"{table.path}: {listing(inputs)} is read in place of {listing(earlier)}.")
    elif rivals:
        warn(f"{table.path}: the input is {listing(inputs)}, without {listing(rivals)}. {_CHOOSE}")
