"""Reading a class table from any of its formats."""

import os
from collections.abc import Iterable
from contextlib import nullcontext
from pathlib import Path
from typing import Any, TypeAlias

from zslearn.core.classes import ClassTable
from zslearn.core.files import PathLike
from zslearn.core.names import as_name
from zslearn.core.problems import reading
from zslearn.data import xlsa17
from zslearn.data.descriptions import NAME_PART, Descriptions
from zslearn.data.layout import Layout
from zslearn.data.name_lists import class_names_beside
from zslearn.data.variables import pick, read_variables
from zslearn.data.vectors import examples_in
from zslearn.encoders.inputs import Encoder
from zslearn.tables import suffixes

Classes: TypeAlias = ClassTable | Descriptions | PathLike | Iterable[Any]
"""A table, its file, or a list of names, a dict or a data frame."""


def read_classes(
    path: Classes, *, encoder: Encoder = None, like: ClassTable | None = None, **options: Any
) -> ClassTable:
    """Read class names and descriptions.

    Parameters
    ----------
    path : path, list, dict or DataFrame
        A table, a list of names or a splits ``.mat`` file; or the same in memory. A dict gives
        each name a sentence, several sentences, a vector or a dict of attributes.
    encoder : str or path, optional
        The text encoder of sentences and bare names.
    like : ClassTable, optional
        An earlier table, such as a fitted model's, whose columns, categories and encoder to use.
    **options
        What settles a table that leaves it open: `name_column`, `ignore_class_columns`, `header`
        (True or False), `decimal` ("." or ","), and `first_label`, the number that labels use for
        the first class.

    Returns
    -------
    ClassTable
    """
    found = find_classes(path, like=like, **options)
    if isinstance(found, ClassTable):
        # A fit adds the names to a table, so one that joins it later needs them too.
        lacks_names = like and NAME_PART in {p.name for p in like.parts} - {p.name for p in found.parts}
        if not (lacks_names and (plain := Descriptions.of(found))):
            return found
        found = plain.with_names()
    return found.encoded(encoder or (like.encoder if like else None))


def find_classes(
    source: Classes, *, like: ClassTable | None = None, labels: Iterable[object] = (), **options: Any
) -> ClassTable | Descriptions:
    """Read as much as needs no encoder. `labels` are classes that the table should hold."""
    if isinstance(source, ClassTable | Descriptions):
        return source
    layout, used = Layout(**options), list(map(as_name, labels))
    path = Path(source) if isinstance(source, str | os.PathLike) else None
    if path and suffixes.of(path) in suffixes.ARRAYS:
        with reading(path):
            return _from_arrays(path)
    from zslearn.data.class_columns import describe
    from zslearn.tables.records import table_of

    with reading(path) if path else nullcontext():
        columns = (
            [layout.name_column, *(part.name for part in like.parts)] if like else [layout.name_column]
        )
        known = [*used, *(like.names if like else ())]
        table = layout.read(path, columns, classes=known) if path else table_of(source)
        descriptions = describe(table, layout, like, used)
        outline = descriptions.outline  # also refuses what no encoder could mend
    return descriptions if descriptions.texts else outline


def _from_arrays(path: Path) -> ClassTable:
    variables = read_variables(path)
    if "att" in variables or xlsa17.is_mat(path):
        return xlsa17.splits_classes(variables, path)
    vectors = examples_in(variables, Layout(label_column=pick(variables, ("names", "classes"))))
    names = class_names_beside(path, len(vectors)) if vectors.y is None else vectors.y.tolist()
    return ClassTable(map(as_name, names), vectors.X)
