"""The image files that a table's cells name."""

import os
from pathlib import Path

import numpy as np

from zslearn.core.problems import refuse
from zslearn.tables.column import Column


def path_as_written(table: Path, cell: str) -> str | None:
    """The file, from the table's folder or else from the working folder."""
    names = (cell, cell.replace("\\", "/"))
    options = (str(folder / name) for folder in (table.parent, Path()) for name in names)
    return next(filter(os.path.isfile, options), None)


def image_paths(table: Path, column: Column) -> list[str]:
    paths = [path_as_written(table, name) for name in column.labels()]
    remedy = "There is no such image file. Give paths from the table's folder."
    refuse(table, column.problem(np.flatnonzero([not path for path in paths]), remedy))
    return list(filter(None, paths))
