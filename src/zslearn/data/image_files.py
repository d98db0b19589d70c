"""The image files that a table's cells name or hold."""

import atexit
import os
import re
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from zslearn.core.problems import refuse
from zslearn.data.folders import files_named, walk
from zslearn.tables import suffixes
from zslearn.tables.column import Column

_DEPTH = 3
_CODE = re.compile(r"[\d/\\]|\.\w")
_FILE_COLUMN = re.compile("image|img|photo|file|path")


def path_as_written(table: Path, cell: str) -> str | None:
    """The file, from the table's folder or else from the working folder."""
    names = (cell, cell.replace("\\", "/"))
    options = (str(folder / name) for folder in (table.parent, Path()) for name in names)
    return next(filter(os.path.isfile, options), None)


def holds_codes(column: Column) -> bool:
    """Whether the cells are file names or ids, and no texts: one word each, and all different."""
    coded = 2 * len(list(filter(_CODE.search, column.sample))) > len(column.sample)
    one_word = column.mean_words == 1 and (column.kind == "words" or column.is_id)
    return one_word and bool(coded or _FILE_COLUMN.search(column.key)) and column.is_distinct


def image_column(table: Path, columns: list[Column], is_alone: bool) -> Column | None:
    """File names are the input where nothing else could be, or where they lead to images."""
    for column in sorted(columns, key=lambda column: column.kind != "images"):
        if column.kind == "images":
            if is_alone or column.files or any(path_as_written(table, name) for name in column.sample):
                return column
        elif not (holds_codes(column) and (is_alone or _FILE_COLUMN.search(column.key))):
            continue
        has_features = sum(other.kind == "numbers" and not other.is_id for other in columns) > 1
        if (is_alone or not has_features) and any(images_named(table, column.sample)):
            column.kind = "images"
            return column
    return None


def images_named(table: Path, names: list[str]) -> list[str | None]:
    """Each name's file: by its path; or, if none is found so, in the folders beside the table."""
    if any(paths := [path_as_written(table, name) for name in names]):
        return paths
    near = walk(table.parent, _DEPTH)
    return files_named(names, [str(path) for path in near if suffixes.of(path) in suffixes.IMAGES])


def image_paths(table: Path, column: Column, keep_missing: bool) -> list[str]:
    if column.files is not None:  # unpacked, so that they are decoded a few at a time like any others
        scratch = TemporaryDirectory()
        atexit.register(scratch.cleanup)
        unpacked = [Path(scratch.name, f"{table.name} row {row}") for row in column.rows]
        for path, content in zip(unpacked, column.files, strict=True):
            path.write_bytes(content.as_py() or b"")
        return list(map(str, unpacked))
    paths = images_named(table, names := column.labels())
    remedy = "There is no such image file, or several. Give their folder, and this table as --labels."
    refuse(
        table, column.problem(np.flatnonzero([not (path or keep_missing) for path in paths]), remedy)
    )
    return [path or str(table.parent / name) for path, name in zip(paths, names, strict=True)]
