"""Reading a class table from any of its formats."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any, TypeAlias

from zslearn.core.classes import ClassTable
from zslearn.core.errors import InputError
from zslearn.core.files import PathLike
from zslearn.core.names import as_name
from zslearn.core.problems import naming, require_readable
from zslearn.data import xlsa17
from zslearn.data.descriptions import NAME_PART, Descriptions
from zslearn.data.layout import Layout
from zslearn.data.name_lists import CLASS_LISTS, names_beside
from zslearn.data.variables import pick, read_variables
from zslearn.data.vectors import examples_in
from zslearn.encoders.inputs import Encoder
from zslearn.tables import suffixes

Classes: TypeAlias = ClassTable | Descriptions | PathLike | Iterable[Any]
"""A table, its file, or a list of names, a dict or a data frame."""


def read_classes(
    path: Classes,
    *,
    encoder: Encoder = None,
    like: ClassTable | None = None,
    name_column: str | None = None,
    decimal: str | None = None,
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
    name_column : str, optional
        The column of class names, where the table leaves it open.
    decimal : {".", ","}, optional
        The decimal mark, where the table leaves it open.

    Returns
    -------
    ClassTable
    """
    found = find_classes(path, like=like, name_column=name_column, decimal=decimal)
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
    name_column, decimal = layout.name_column, layout.decimal
    if not isinstance(source, str | os.PathLike):
        from zslearn.data.class_columns import describe
        from zslearn.tables.in_memory import table_of

        return _encodable(describe(table_of(source), name_column, like, used))
    path = Path(source)
    require_readable(path)
    with naming(path):
        if path.is_dir():
            raise InputError("This is a folder. Name the file that describes the classes.")
        if path.suffix.lower() in suffixes.ARRAYS:
            return _from_arrays(path)
        from zslearn.data.class_columns import describe
        from zslearn.tables.reading import read_table

        return _encodable(describe(read_table(path, decimal), name_column, like, used))


def _encodable(descriptions: Descriptions) -> ClassTable | Descriptions:
    outline = descriptions.outline  # also refuses what no encoder could mend
    return descriptions if descriptions.texts else outline


def _from_arrays(path: Path) -> ClassTable:
    variables = read_variables(path)
    if "att" in variables or xlsa17.is_mat(path):
        return xlsa17.splits_classes(variables, path)
    vectors = examples_in(variables, Layout(label_column=pick(variables, ("names", "classes"))))
    names = names_beside(path, CLASS_LISTS, len(vectors)) if vectors.y is None else vectors.y.tolist()
    if names is None:
        raise InputError(
            f"This matrix has no class names. Save its {len(vectors)} names with it as 'names', "
            f"or one a line in {CLASS_LISTS[0]} beside it."
        )
    return ClassTable(map(as_name, names), vectors.X)
