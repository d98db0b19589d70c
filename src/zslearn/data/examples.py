"""Reading examples from any of their formats. Array files need nothing beyond numpy."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias, cast

import numpy as np

from zslearn.core.dataset import Examples
from zslearn.core.encoder_id import EncoderId
from zslearn.core.errors import InputError
from zslearn.core.files import PathLike
from zslearn.core.problems import as_path, naming, reading, require_readable
from zslearn.data.folders import data_files
from zslearn.data.labels import read_labels
from zslearn.data.layout import Layout
from zslearn.data.shards import joined
from zslearn.data.vectors import read_vectors
from zslearn.encoders.inputs import Encoder, Found, Unencoded, encoded
from zslearn.tables import suffixes

Source: TypeAlias = PathLike | Sequence[PathLike]

_IN_MEMORY = "zs.Examples(X, y)"


def read_examples(
    source: Source, *, encoder: Encoder = None, labels: PathLike | None = None, **layout: Any
) -> Examples:
    """Read feature vectors, images or texts.

    Parameters
    ----------
    source : path or list of paths
        Files or folders.
    encoder : str, path or EncoderId, optional
        A hub name, ``name@revision``, a folder, or the encoder of a model or of earlier vectors.
    labels : path, optional
        A file with a label for each row.
    **layout
        `label_column`, `input_columns`, `id_column`, `ignore_columns`, `header` and `decimal`, which
        settle what a table leaves open.

    Returns
    -------
    Examples
        `y` is None where there are no labels, and `ids` where one file has only row numbers.
    """
    return encoded(find_examples(as_paths(source), Layout(**layout), labels, encoder), encoder)


def find_examples(
    paths: list[Path],
    layout: Layout,
    labels: PathLike | None = None,
    encoder: Encoder = None,
    apart: Collection[Path] = (),
) -> Found:
    """Read as much as needs no encoder. Files in `apart` are not taken from folders."""
    if not paths:
        raise InputError("There is nothing to read. Name a file or a folder.")
    apart = [*apart, *([] if labels is None else [as_path(labels, _IN_MEMORY)])]
    files: list[tuple[Path, str]] = []
    for path in paths:
        require_readable(path)
        with naming(path):
            files += data_files(path, apart) if path.is_dir() else [(path, "")]
    kind = encoder.kind if isinstance(encoder, EncoderId) else None
    if all(path.suffix.lower() in suffixes.IMAGES for path, _ in files):
        names = [name for _, name in files]
        y = np.array(names) if any(names) else None
        found: Found = Unencoded("image", [str(path) for path, _ in files], y)
    else:
        pieces = _read_files(files, layout, kind)
        found = next(pieces) if len(files) == 1 else joined([path for path, _ in files], pieces)
    return replace(found, y=read_labels(Path(labels), len(found), layout)) if labels else found


def as_paths(source: Source) -> list[Path]:
    is_one = isinstance(source, str) or hasattr(source, "columns") or not isinstance(source, Iterable)
    return [
        as_path(path, _IN_MEMORY) for path in ([source] if is_one else cast(Iterable[object], source))
    ]


def _read_files(files: list[tuple[Path, str]], layout: Layout, kind: str | None) -> Iterator[Found]:
    first = _read_file(*files[0], layout, kind)
    yield first
    for file in files[1:]:
        yield _read_file(*file, layout.expecting(first), kind)


def _read_file(path: Path, folder_label: str, layout: Layout, kind: str | None) -> Found:
    suffix = suffixes.of(path)
    with reading(path):
        if suffix in suffixes.IMAGES or (
            kind == "image" and suffix not in suffixes.ARRAYS | suffixes.TABLES
        ):
            found: Found = Unencoded("image", [str(path)])
        elif suffix in suffixes.ARRAYS:
            found = read_vectors(path, layout)
        else:
            from zslearn.data.example_columns import read_example_table

            found = read_example_table(path, layout, kind)
    if folder_label and found.y is None:
        return replace(found, y=np.full(len(found), folder_label))
    return found
