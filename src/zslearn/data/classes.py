"""Reading a class table from any of its formats."""

from pathlib import Path

from zslearn.core.classes import ClassTable
from zslearn.core.encoder_id import EncoderId
from zslearn.core.errors import InputError
from zslearn.core.files import PathLike
from zslearn.data import suffixes, xlsa17
from zslearn.data.descriptions import Descriptions
from zslearn.data.problems import naming, require_readable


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
    found = find_classes(Path(path), like=like, name_column=name_column, decimal=decimal)
    if isinstance(found, ClassTable):
        return found
    return found.encoded(encoder or (like.encoder if like else None))


def find_classes(
    path: Path, *, like: ClassTable | None, name_column: str | None, decimal: str | None
) -> ClassTable | Descriptions:
    """Read as much as needs no encoder."""
    require_readable(path)
    with naming(path):
        if path.is_dir():
            raise InputError("This is a folder. Name the file that describes the classes.")
        if path.suffix.lower() in suffixes.ARRAYS:
            return xlsa17.read_splits_classes(path)
        from zslearn.data.class_columns import describe
        from zslearn.data.tables import read_table

        descriptions = describe(read_table(path, decimal), name_column, like)
        outline = descriptions.outline
        return descriptions if descriptions.texts else outline
