"""Reading a data set: examples joined to a class table."""

from pathlib import Path
from typing import Any

from zslearn.core.dataset import Dataset
from zslearn.core.errors import InputError
from zslearn.core.files import PathLike
from zslearn.data import xlsa17
from zslearn.data.classes import read_classes
from zslearn.data.examples import Source, as_paths, read_examples


def read_dataset(
    data: Source, classes: PathLike | None = None, *, test: Source | None = None, **options: Any
) -> Dataset:
    """Read training examples, their class table and any test examples."""
    first = as_paths(data)[0]
    features = xlsa17.features_file(first) if first.is_dir() else first
    if features and xlsa17.is_mat(features):
        splits = Path(classes) if classes else xlsa17.splits_file(features.parent)
        if splits:
            return xlsa17.read_xlsa17(features, splits)
    if classes is None:
        raise InputError(f"{first} needs a class table. Give it with --classes.")
    held = read_examples(test, encoder=options.get("encoder")) if test else None
    return Dataset(read_classes(classes), read_examples(data, **options), held, first.stem)
