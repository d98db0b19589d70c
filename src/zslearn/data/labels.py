"""Labels that come in a file of their own."""

from pathlib import Path

import numpy as np

from zslearn.core.errors import InputError, listing
from zslearn.core.problems import naming, require_readable
from zslearn.core.types import Array
from zslearn.data.layout import Layout
from zslearn.data.variables import pick, read_variables
from zslearn.data.vectors import LABEL_NAMES, as_labels
from zslearn.tables import headers, suffixes


def read_labels(path: Path, rows: int, layout: Layout) -> Array:
    """One label for each of `rows` rows, from an array file, a table or a list."""
    require_readable(path)
    with naming(path):
        in_arrays = path.suffix.lower() in suffixes.ARRAYS
        labels = _from_arrays(path) if in_arrays else _from_table(path, rows, layout)
        if len(labels) != rows:
            raise InputError(
                f"There are {len(labels):,} labels for {rows:,} examples. Give one for each, in order."
            )
    return labels


def _from_arrays(path: Path) -> Array:
    variables = read_variables(path)
    if not (name := pick(variables, LABEL_NAMES)) and len(variables) != 1:
        raise InputError(f"Cannot tell which of {listing(variables)} holds the labels. Call it 'y'.")
    return as_labels(variables[name or next(iter(variables))])


def _from_table(path: Path, rows: int, layout: Layout) -> Array:
    from zslearn.tables.reading import read_table

    table = read_table(path)
    column = table.named(layout.label_column) if layout.label_column else table.find(headers.LABEL)
    if column is None:
        options = [j for j, name in enumerate(table.names) if not headers.is_id(name)]
        if len(options) > 1:
            options = [j for j in options if not table.counts_rows(j)]
        if len(options) != 1:
            raise InputError(
                f"Cannot tell which of the columns {listing(table.names)} holds the labels. "
                "Name it with --label-column."
            )
        column = options[0]
    labels = table.labels(column)
    # A first line that is no label of any other row is a header, such as the `0` that pandas writes.
    if not table.has_header and len(labels) == rows + 1 and labels[0] not in labels[1:]:
        del labels[0]
    return np.array(labels, dtype=str)
