"""Reading examples from any of their formats. Array files need nothing beyond numpy."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any, TypeAlias, cast

import numpy as np

from zslearn.core.dataset import ColumnRoles, Examples
from zslearn.core.encoder_id import EncoderId
from zslearn.core.errors import InputError
from zslearn.core.files import PathLike
from zslearn.core.problems import as_path, naming, reading, require_readable
from zslearn.data.folders import DOCUMENT_ID, data_files
from zslearn.data.label_files import read_labels
from zslearn.data.layout import Layout
from zslearn.data.shards import joined
from zslearn.data.vectors import read_vectors
from zslearn.encoders.inputs import Encoder, Found, Unencoded, encoded
from zslearn.tables import suffixes
from zslearn.tables.text_files import read_text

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
        A file of labels: beside file names or ids, or else in the order of the examples.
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
    own = replace(layout, label_column=None) if labels else layout
    found, optional = _read_files(files, paths, own, encoder), labels is None
    if optional and getattr(found, "kind", "") == "image" and len({name for _, name in files}) < 2:
        beside = [path for path in paths[0].glob("metadata.*") if suffixes.of(path) in suffixes.TABLES]
        labels = min(beside, default=None)
    if labels is None:
        return found
    with reading(Path(labels)):
        if not (listed := read_labels(Path(labels), len(found), layout, optional)):
            return found
    if found.ids is None and listed.shared_key and suffixes.of(files[0][0]) in suffixes.TABLES:
        keyed = replace(own, expected=replace(own.expected, id=listed.shared_key))
        found = _read_files(files, paths, keyed, encoder)
    with naming(labels):
        return replace(found, y=listed.labels_of(found))


def as_paths(source: Source) -> list[Path]:
    is_one = isinstance(source, str) or hasattr(source, "columns") or not isinstance(source, Iterable)
    return [
        as_path(path, _IN_MEMORY) for path in ([source] if is_one else cast(Iterable[object], source))
    ]


def _read_files(
    files: list[tuple[Path, str]], given: list[Path], layout: Layout, encoder: Encoder
) -> Found:
    paths, names = [path for path, _ in files], [name for _, name in files]
    y, kinds = np.array(names) if any(names) else None, set(map(suffixes.of, paths))
    if kinds <= suffixes.IMAGES:
        return Unencoded("image", list(map(str, paths)), y)
    if kinds <= suffixes.DOCUMENTS and all(map(Path.is_dir, given)):
        ids, roles = np.array(list(map(str, paths)), object), ColumnRoles(id=DOCUMENT_ID)
        return Unencoded("text", [read_text(path).strip() for path in paths], y, ids, roles)
    kind = encoder.kind if isinstance(encoder, EncoderId) else None
    first = _read_file(*files[0], layout, kind)
    rest = (_read_file(*file, layout.expecting(first), kind) for file in files[1:])
    return joined(paths, chain([first], rest)) if files[1:] else first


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
            from zslearn.data.example_tables import read_example_table

            found = read_example_table(path, layout, kind)
    if folder_label and found.y is None:
        return replace(found, y=np.full(len(found), folder_label))
    return found
