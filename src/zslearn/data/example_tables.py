"""Examples from a table, once its columns have their roles."""

from dataclasses import replace
from itertools import chain
from pathlib import Path

import numpy as np

from zslearn.core.dataset import ColumnRoles, Examples
from zslearn.core.problems import refuse
from zslearn.data.example_columns import are_features, example_table, find_roles
from zslearn.data.image_files import image_paths
from zslearn.data.layout import Layout
from zslearn.encoders.inputs import Found, Unencoded


def read_example_table(path: Path, layout: Layout, kind: str | None) -> Found:
    """`kind` is "image" or "text" where the encoder is known."""
    table = example_table(path, layout)
    inputs, label, key = find_roles(table, layout, kind)
    y = np.array(label.labels(), str) if label and (label.sample or not len(table)) else None
    ids = np.array(key.labels(), object) if key else None
    names = tuple(column.name for column in inputs if table.has_header)
    roles = ColumnRoles(names, *(column.name if column and names else None for column in (label, key)))
    if are_features(inputs):
        refuse(path, [problem for column in inputs for problem in column.number_problems()])
        values, roles = [column.numbers for column in inputs], replace(roles, inputs=())
        if any(column.kind == "vectors" for column in inputs):
            return Examples(np.column_stack(values), y, ids, roles=roles)
        return Examples(np.array(values).T.copy(), y, ids, columns=names or None, roles=roles)
    first, *rest = inputs
    if first.kind == "images" and not rest:
        rows = np.array([f"{path}:{row}" for row in range(len(table))], object) if first.files else None
        return Unencoded("image", image_paths(path, first, layout.keep_missing_images), y, rows, roles)
    if y is not None and first.lists and not rest:  # each label has a list of examples
        lists, roles = (
            first.sentences(),
            ColumnRoles() if roles.label == "class name" else replace(roles, id=None),
        )
        return Unencoded("text", list(chain(*lists)), y.repeat(list(map(len, lists))), roles=roles)
    cells = zip(*(column.sentences() for column in inputs), strict=True)
    return Unencoded("text", ["\n".join(chain(*row)) for row in cells], y, ids, roles)
