"""Deciding what each column of a table of examples is: label, id, text, image path or feature."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from zslearn.core.account import note_columns
from zslearn.core.dataset import ColumnRoles, Examples
from zslearn.core.errors import InputError, listing, warn
from zslearn.core.problems import refuse
from zslearn.data.image_files import image_paths, path_as_written
from zslearn.data.layout import Layout, as_list
from zslearn.encoders.inputs import Found, Unencoded
from zslearn.tables import headers
from zslearn.tables.column import Column
from zslearn.tables.table import Table, called

_FEWEST_FEATURES_BESIDE_TEXT = 8  # fewer numbers than this are details of a text or an image
_FEWEST_ROWS_OF_AN_INDEX = 8
_FEWEST_ROWS_OF_A_SERIAL = 30
_CHOOSE = "Choose with --input-column, which may be repeated, or with --ignore-column."


def example_table(path: Path, layout: Layout) -> Table:
    named = [*as_list(layout.input_columns), *as_list(layout.ignore_columns), *layout.expected.inputs]
    return layout.read(path, [*named, layout.label_column, layout.id_column])


def read_example_table(path: Path, layout: Layout, kind: str | None) -> Found:
    """Options come first, then the columns of earlier examples, then usual names, then contents.

    `kind` is "image" or "text" where the encoder is known.
    """
    table, earlier = example_table(path, layout), layout.expected
    inputs, ignored = (
        list(map(table.named, as_list(n))) for n in (layout.input_columns, layout.ignore_columns)
    )
    remembered = [
        column for column in map(table.get, earlier.inputs) if column and column not in ignored
    ]
    if not inputs and table.has_header and len(remembered) == len(earlier.inputs):
        inputs = remembered
    label = table.named(layout.label_column) if layout.label_column else table.get(earlier.label)
    key = table.named(layout.id_column) if layout.id_column else table.get(earlier.id)
    free = _without(table.columns, *inputs, *ignored, label, key)
    label = label or _named_label(free)
    if (split := called(["split"], free)) and split.distinct > 1:
        warn(f"{path}: column {split.name!r} is not followed: every row is read.")
    free = [c for c in _without(free, label) if c.key not in (*headers.ANSWER, *headers.SPLIT)]
    content = [column for column in free if not column.is_id and (column.sample or not len(table))]

    guessed, inputs = not inputs, inputs or _input_columns(table, content, label, kind)
    is_features = _are_features(inputs)
    spare = _without(content, *inputs)
    label = label or _repeating_column(spare, is_features)
    keys = [c for c in free if c.is_id and not (headers.is_unnamed(c.name) and c.counts_rows)]
    keys += [c for c in spare if is_features and c.kind != "numbers"]
    key = key or next((column for column in _without(keys, label) if column.is_distinct), None)
    unused = _without(table.columns, *inputs, label, key)
    note_columns("Columns", input=inputs, label=[label], id=[key], unused=unused)
    if guessed:
        _report_rivals(table, inputs, _without(free, *inputs, label, key), earlier.inputs)

    y = np.array(label.labels(), str) if label and (label.sample or not len(table)) else None
    ids = np.array(key.texts(), object) if key else None
    names = tuple(column.name for column in inputs if table.has_header)
    roles = ColumnRoles(
        names * (not is_features), *(c.name if c and names else None for c in (label, key))
    )
    if is_features:
        refuse(path, [problem for column in inputs for problem in column.number_problems()])
        if any(column.kind == "vectors" for column in inputs):
            return Examples(np.column_stack([column.numbers for column in inputs]), y, ids, roles=roles)
        X = np.ascontiguousarray(np.array([column.numbers for column in inputs]).T)
        return Examples(X, y, ids, columns=names or None, roles=roles)
    if [column.kind for column in inputs] == ["images"]:
        return Unencoded("image", image_paths(path, inputs[0]), y, roles=roles)
    rows = zip(*(column.sentences() for column in inputs), strict=True)
    return Unencoded("text", ["\n".join(filter(None, row)) for row in rows], y, ids, roles)


def _without(columns: list[Column], *taken: Column | None) -> list[Column]:
    excluded = set(taken)
    return [column for column in columns if column not in excluded]


def _are_features(inputs: list[Column]) -> bool:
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
    table: Table, columns: list[Column], label: Column | None, kind: str | None
) -> list[Column]:
    """Vectors; else many numbers; else images; else a text; else the few numbers."""
    vectors, numeric, images, words = (
        [column for column in columns if column.kind == own]
        for own in ("vectors", "numbers", "images", "words")
    )
    text = called(headers.TEXT, columns)
    features = [column for column in numeric if column is not text and not _is_key(column, label)]
    if len(vectors) > 1:
        raise InputError(f"Any of the columns {listing(vectors)} could hold the vectors. {_CHOOSE}")
    if vectors or len(features) >= _FEWEST_FEATURES_BESIDE_TEXT:
        return vectors or features
    for image in images[:1] * (kind != "text"):
        if (
            kind == "image"
            or path_as_written(table.path, image.sample[0])
            or not (text or features[1:])
        ):
            return [image]
    words = [column for column in words if column.key not in headers.REMARK]
    longest = max(words, key=lambda column: column.mean_words, default=None)
    if not text and longest and (kind == "text" or len(features) < 1 + (longest.mean_words > 2)):
        text = longest
    if not text and longest and longest.mean_words > 3:
        raise InputError(f"The input could be {longest.name!r} or {listing(features)}. {_CHOOSE}")
    if not (text or features):
        raise InputError(
            f"There are no features, texts or image paths among {listing(table.names)}. {_CHOOSE}"
        )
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
    is_features = _are_features(inputs)
    rivals = [c for c in unused if is_features or c.mean_words > 2 or c.kind == "images"]
    rivals = [column for column in rivals if not headers.is_unnamed(column.name)]
    if earlier and not is_features and table.has_header and table.names[1:]:
        if rivals:
            raise InputError(
                f"There is no column {listing(earlier)}, as the training table had. {_CHOOSE}"
            )
        warn(f"{table.path}: {listing(inputs)} is read in place of {listing(earlier)}.")
    elif rivals:
        warn(f"{table.path}: the input is {listing(inputs)}, without {listing(rivals)}. {_CHOOSE}")
