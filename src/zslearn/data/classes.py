"""Reading a class table from any of its formats."""

from collections.abc import Iterable
from pathlib import Path

from zslearn.core.classes import ClassTable
from zslearn.core.encoder_id import EncoderId
from zslearn.core.errors import InputError
from zslearn.core.files import PathLike
from zslearn.core.names import as_name
from zslearn.data import suffixes, xlsa17
from zslearn.data.descriptions import Descriptions
from zslearn.data.layout import Layout
from zslearn.data.name_lists import CLASS_LISTS, names_beside
from zslearn.data.problems import as_path, naming, require_readable
from zslearn.data.variables import pick, read_variables
from zslearn.data.vectors import examples_in


def read_classes(
    path: PathLike,
    *,
    encoder: str | EncoderId | None = None,
    like: ClassTable | None = None,
    name_column: str | None = None,
    decimal: str | None = None,
) -> ClassTable:
    """Read class names and descriptions from a table, a list of names or a splits .mat file.

    `encoder` turns sentences and bare names into vectors. With `like`, such as a fitted model's
    table, the file is read with that table's columns, categories and encoder. `name_column` and
    `decimal` ("." or ",") settle what the file leaves open.
    """
    found = find_classes(
        as_path(path, "zs.ClassTable(names, vectors, attributes)"),
        like=like,
        name_column=name_column,
        decimal=decimal,
    )
    if isinstance(found, ClassTable):
        return found
    return found.encoded(encoder or (like.encoder if like else None))


def find_classes(
    path: Path,
    *,
    like: ClassTable | None,
    name_column: str | None,
    decimal: str | None,
    labels: Iterable[str] = (),
) -> ClassTable | Descriptions:
    """Read as much as needs no encoder. `labels` are classes that the table should hold."""
    require_readable(path)
    with naming(path):
        if path.is_dir():
            raise InputError("This is a folder. Name the file that describes the classes.")
        if path.suffix.lower() in suffixes.ARRAYS:
            return _from_arrays(path)
        from zslearn.data.class_columns import describe
        from zslearn.data.tables import read_table

        descriptions = describe(read_table(path, decimal), name_column, like, labels)
        outline = descriptions.outline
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
