"""Deciding what each column of a table of examples is: label, id, text, image path or feature."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from zslearn.core.dataset import ColumnRoles, Examples
from zslearn.core.errors import InputError, listing, warn
from zslearn.core.problems import refuse
from zslearn.core.types import Array
from zslearn.data.layout import Layout
from zslearn.encoders.inputs import Found, Unencoded
from zslearn.tables import headers, suffixes
from zslearn.tables.first_row import with_example_header
from zslearn.tables.table import Table, row_list

_FEWEST_FEATURES_BESIDE_TEXT = 8  # fewer numbers than this are details of a text or an image
_FEWEST_ROWS_OF_AN_INDEX = 8
_FEWEST_ROWS_OF_A_SERIAL = 30


def examples_from(table: Table, layout: Layout, kind: str | None = None) -> Found:
    """`kind` is "image" or "text" where the encoder is known."""
    chosen = [_as_list(names) for names in (layout.input_columns, layout.ignore_columns)]
    named = [*chosen[0], *chosen[1], layout.label_column, layout.id_column]
    table = with_example_header(table, [str(name) for name in named if name])
    inputs, ignored = ([table.named(name) for name in names] for names in chosen)
    if not inputs and set(layout.expected.inputs) <= set(table.names):
        inputs = [table.named(name) for name in layout.expected.inputs]
    label, identifier = (
        None if name is None else table.named(name) for name in (layout.label_column, layout.id_column)
    )
    taken = {*inputs, *ignored, label, identifier}
    free = [j for j in range(len(table.names)) if j not in taken]
    if label is None:
        label = _label_column(table, free)
    if (split := table.find(["split"], free)) is not None and len(set(table.texts(split))) > 1:
        warn(f"{table.path}: column {table.names[split]!r} is not followed: every row is read.")
    free = [j for j in free if j != label and table.keys[j] not in (*headers.ANSWER, *headers.SPLIT)]
    indexes = [j for j in free if headers.is_id(table.names[j]) and not table.is_vector(j)]
    content = [j for j in free if j not in indexes and not (len(table) and table.is_empty(j))]

    found = not inputs
    inputs = inputs or _input_columns(table, content, label, kind)
    is_features = all(
        table.is_vector(j)
        or (table.is_numeric(j) and (len(inputs) > 1 or table.keys[j] not in headers.TEXT))
        for j in inputs
    )
    spare = sorted(set(content) - set(inputs))
    if label is None:
        label = _unnamed_label_column(table, spare, beside_features=is_features)
    if identifier is None:
        names = [j for j in spare if j != label and is_features and not table.is_numeric(j)]
        options = [j for j in indexes + names if not table.is_vector(j) and table.is_distinct(j)]
        identifier = next((j for j in options if not _is_row_number(table, j)), None)

    y = _labels(table, label)
    ids = None if identifier is None else np.array(table.texts(identifier), dtype=object)
    if is_features:
        if found:
            _warn_of_unused(table, sorted(set(free) - {*inputs, label, identifier}))
        return _features(table, inputs, y, ids)
    label_name, id_name = (None if j is None else table.names[j] for j in (label, identifier))
    roles = ColumnRoles(tuple(table.names[j] for j in inputs), label_name, id_name)
    roles = roles if table.has_header else ColumnRoles()
    if len(inputs) == 1 and _holds_images(table, inputs[0]):
        return Unencoded("image", _image_paths(table, inputs[0]), y, roles=roles)
    return Unencoded("text", _texts(table, inputs), y, ids, roles)


def _labels(table: Table, column: int | None) -> Array | None:
    if column is None or (len(table) and table.is_empty(column)):
        return None
    y = np.array(table.labels(column), dtype=str)
    if len(blank := table.row_numbers[y == ""]):
        warn(f"{table.path}: there is no label in {row_list(blank)}.")
    return y


def _texts(table: Table, columns: list[int]) -> list[str]:
    if len(columns) > 1 and (numeric := [j for j in columns if table.is_numeric(j)]):
        raise InputError(
            f"The input columns mix words with numbers, such as {table.names[numeric[0]]!r}. "
            "Name columns of one kind."
        )
    return ["\n".join(filter(None, row)) for row in zip(*map(table.sentences, columns), strict=True)]


def _is_row_number(table: Table, j: int) -> bool:
    return headers.is_unnamed(table.names[j]) and table.counts_rows(j)


def _as_list(names: str | Sequence[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def _label_column(table: Table, columns: list[int]) -> int | None:
    columns = [j for j in columns if not table.is_vector(j)]
    label = table.find(headers.LABEL, columns)
    if label is None or table.keys[label] != "y" or not table.is_numeric(label):
        return label
    is_axis = table.find(("x", "z"), columns) is not None or (table.numbers(label) % 1).any()
    return None if is_axis else label


def _unnamed_label_column(table: Table, columns: list[int], beside_features: bool) -> int | None:
    """The one column beside texts or images, or of words that repeat, or else of words."""
    if not beside_features and len(columns) == 1 and table.is_numeric(columns[0]):
        return None if len(table) > 2 and table.is_distinct(columns[0]) else columns[0]
    words = [j for j in columns if not table.is_numeric(j) and not table.is_vector(j)]
    options = [j for j in words if not table.is_distinct(j)] or [
        j for j in words if table.keys[j] not in (*headers.IMAGE, *headers.TEXT, *headers.REMARK)
    ]
    return options[0] if len(options) == 1 and table.keys[options[0]] not in headers.REMARK else None


def _input_columns(table: Table, columns: list[int], label: int | None, kind: str | None) -> list[int]:
    if vectors := [j for j in columns if table.is_vector(j)]:
        if len(vectors) > 1:
            raise _unclear(table, vectors, "vectors")
        return vectors
    text = table.find(headers.TEXT, columns)
    words = [j for j in columns if j == text or not table.is_numeric(j)]
    features = [
        j
        for j in columns
        if j not in words and not _is_serial(table, j) and not _codes(table, j, label)
    ]
    if len(features) >= _FEWEST_FEATURES_BESIDE_TEXT:
        return features

    images = [j for j in words if _holds_images(table, j)]
    if images and kind != "text":
        on_disk = Path(_image_path(table, table.texts(images[0], 1)[0])).is_file()
        if kind == "image" or (text is None and (on_disk or len(features) < 2)):
            return images[:1]
    if text is not None:
        return [text]

    words = [j for j in words if j not in images and table.keys[j] not in headers.REMARK]
    longest = max(words, key=table.mean_words, default=None)
    if longest is not None and (not features or kind == "text" or table.mean_words(longest) > 2):
        if len(features) < 2 or kind == "text":
            return [longest]
        if table.mean_words(longest) > 3:
            raise _unclear(table, [longest, *features], "texts or features")
    if not features:
        raise InputError(
            f"There are no features, texts or image paths among the columns {listing(table.names)}. "
            "Name the column to classify by with --input-column."
        )
    return features


def _unclear(table: Table, columns: list[int], what: str) -> InputError:
    return InputError(
        f"Any of the columns {listing(table.names[j] for j in columns)} could hold the {what}. "
        "Choose with --input-column, or leave some out with --ignore-column."
    )


def _is_serial(table: Table, j: int) -> bool:
    """Whether a column numbers the rows, in order or shuffled, or only ever rises in whole steps."""
    if len(table) < _FEWEST_ROWS_OF_AN_INDEX:
        return False
    values = table.numbers(j)
    if not all(value.is_integer() for value in values[:_FEWEST_ROWS_OF_AN_INDEX].tolist()):
        return False
    if np.ptp(values) == len(table) - 1 and (np.diff(np.sort(values)) == 1).all():
        return True
    return len(table) >= _FEWEST_ROWS_OF_A_SERIAL and bool((np.diff(values) >= 1).all())


def _codes(table: Table, j: int, label: int | None) -> bool:
    """Whether a column is the label again, as a number for each class."""
    if label is None or not all(value.is_integer() for value in table.numbers(j)[:8].tolist()):
        return False
    values, classes = table.numbers(j), table.codes(label)
    count = int(classes.max(initial=0)) + 1
    if count < 3 or 2 * count > len(table):
        return False
    code_of_class = np.zeros(count)
    code_of_class[classes] = values
    return bool((code_of_class[classes] == values).all()) and len(set(code_of_class)) == count


def _warn_of_unused(table: Table, columns: list[int]) -> None:
    if columns := [j for j in columns if not headers.is_unnamed(table.names[j])]:
        warn(
            f"{table.path}: the columns {listing(table.names[j] for j in columns)} are not used as "
            "features: they are empty, or hold words, ids or labels. --input-column overrides this."
        )


def _features(table: Table, columns: list[int], y: Array | None, ids: Array | None) -> Examples:
    if any(map(table.is_vector, columns)):
        parts = [table.vectors(j) if table.is_vector(j) else table.matrix([j]) for j in columns]
        return Examples(parts[0] if len(parts) == 1 else np.hstack(parts), y, ids)
    X, names = table.matrix(columns), tuple(table.names[j] for j in columns)
    return Examples(X, y, ids, columns=names if table.has_header else None)


def _holds_images(table: Table, j: int) -> bool:
    cells = [cell for cell in table.texts(j, 20) if cell]
    return 2 * sum(Path(cell).suffix.lower() in suffixes.IMAGES for cell in cells) > len(cells)


def _image_path(table: Table, cell: str) -> str:
    """A path as written: beside the table, or else from the working folder."""
    options = [
        folder / name
        for folder in (table.path.parent, Path())
        for name in (cell, cell.replace("\\", "/"))
    ]
    return str(next((path for path in options if path.is_file()), options[0]))


def _image_paths(table: Table, j: int) -> list[str]:
    cells = table.texts(j)
    paths = [_image_path(table, cell) for cell in cells]
    refuse(
        table.path,
        [
            f"{table.place(row, j)}: there is no image file {cells[row]!r}. "
            "Give paths from the table's folder, or whole ones."
            for row, path in enumerate(paths)
            if not Path(path).is_file()
        ],
    )
    return paths
