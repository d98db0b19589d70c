"""Reading a class table from any of its formats."""

from pathlib import Path

from zslearn.core.classes import ClassTable
from zslearn.core.encoder_id import EncoderId
from zslearn.core.files import PathLike
from zslearn.data.problems import naming, require_readable
from zslearn.data.xlsa17 import read_splits_classes


def read_classes(
    path: PathLike, *, encoder: str | EncoderId | None = None, like: ClassTable | None = None
) -> ClassTable:
    """Read class names and descriptions."""
    require_readable(Path(path))
    with naming(path):
        return read_splits_classes(Path(path))
