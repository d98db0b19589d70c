"""Examples in array files: reading .npy, .npz, .mat and HDF5, and writing .npz."""

import json
from pathlib import Path

import numpy as np

from zslearn.core.dataset import Examples
from zslearn.core.encoder_id import EncoderId, encoder_from_json, encoder_to_json
from zslearn.core.errors import InputError, listing
from zslearn.core.files import PathLike, replacing, require_writable
from zslearn.core.names import as_name
from zslearn.core.types import Array, Arrays, Json
from zslearn.data.layout import Layout, as_list
from zslearn.data.variables import pick, read_variables

FEATURE_NAMES = ("x", "features", "embeddings", "vectors", "feature", "embedding", "feats", "data")
LABEL_NAMES = ("y", "labels", "label", "targets", "target")
ID_NAMES = ("ids", "image_files", "paths", "files", "id")
_ENCODER = "zslearn_encoder"
_COLUMNS, _UNREADABLE = "zslearn_columns", "zslearn_unreadable"
_MOST_ID_CHARACTERS, _SHORTEST_CUT = 1 << 25, 256


def read_vectors(path: Path, layout: Layout) -> Examples:
    return examples_in(read_variables(path), layout, matlab=path.suffix.lower() == ".mat")


def examples_in(variables: Arrays, layout: Layout, matlab: bool = False) -> Examples:
    """The columns that `layout` names are arrays here. MATLAB's `features` has a row in each column."""
    inputs = as_list(layout.input_columns)
    if inputs and inputs[0] not in variables:
        raise InputError(f"There is no array {inputs[0]!r}, only {listing(variables)}.")
    name = inputs[0] if inputs else _feature_variable(variables)
    X = variables[name]
    y, ids = (
        variables.get(chosen or pick(variables, usual) or "")
        for chosen, usual in ((layout.label_column, LABEL_NAMES), (layout.id_column, ID_NAMES))
    )
    if ids is not None and ids.dtype.kind == "S":
        ids = np.strings.decode(ids, "utf-8", "replace")
    if X.ndim == 1:
        X = X[None] if y is None or y.size == 1 else X[:, None]
    elif matlab and X.ndim == 2:
        rows = X.shape[name == "features"] if y is None else y.size
        if X.shape[1] == rows and (X.shape[0] != rows or name == "features"):
            X = X.T
    columns = tuple(variables[_COLUMNS].tolist()) if _COLUMNS in variables else None
    y, unreadable = None if y is None else as_labels(y), variables.get(_UNREADABLE)
    unreadable = None if unreadable is None else unreadable.astype(object)
    return Examples(X, y, ids, stored_encoder(variables), columns, unreadable=unreadable)


def write_examples(examples: Examples, path: PathLike, *, keep_texts: bool = False) -> None:
    """Write features with their labels, ids and encoder, for `read_examples`.

    Parameters
    ----------
    examples : Examples
        What to write.
    path : path
        The ``.npz`` file.
    keep_texts : bool, default=False
        Write the ids of encoded texts too. They are the texts themselves, unless a column gave ids.
    """
    require_npz(path)
    ids = written_ids(examples, keep_texts)
    fields = {"y": examples.y, "ids": ids, _COLUMNS: examples.columns, _UNREADABLE: examples.unreadable}
    arrays: Json = encoder_variables(examples.encoder) | {
        name: _storable(np.asarray(values)) for name, values in fields.items() if values is not None
    }
    with replacing(path) as scratch, scratch.open("wb") as file:
        np.savez(file, X=examples.X, **arrays)


def written_ids(examples: Examples, keep_texts: bool) -> Array | None:
    are_texts = examples.encoder and examples.encoder.kind == "text" and not examples.roles.id
    return None if are_texts and not keep_texts else examples.ids


def _storable(values: Array) -> Array:
    """Text without pickling. NumPy pads all to the longest, so very long ids are cut."""
    if values.dtype != object:
        return values
    longest = max(_SHORTEST_CUT, _MOST_ID_CHARACTERS // max(1, len(values)))
    return np.array([as_name(value)[:longest] for value in values], dtype=str)


def require_npz(path: PathLike) -> None:
    """Call it before long work whose result `write_examples` will write."""
    require_writable(path)
    if Path(path).suffix.lower() != ".npz":
        raise InputError(
            f"Vectors are written as .npz, which keeps labels and the encoder: not {path}."
        )


def as_labels(values: Array) -> Array:
    """A vector of labels, given as (n,), (n, 1) or (1, n)."""
    if values.size not in (*values.shape, 1):
        raise InputError(
            f"The labels have shape {values.shape}. Give one class name or number for each row."
        )
    labels = values.ravel()
    if labels.dtype.kind == "f":
        if len(bad := np.flatnonzero(~np.isfinite(labels) | (labels != np.round(labels)))):
            raise InputError(
                f"The label of row {bad[0]} (counting from 0) is {labels[bad[0]]}. "
                "Labels are class names or whole numbers."
            )
        return labels.astype(np.int64)
    return np.array([as_name(label) for label in labels]) if labels.dtype.kind in "SO" else labels


def encoder_variables(encoder: EncoderId | None) -> dict[str, Array]:
    return {_ENCODER: np.array([json.dumps(encoder_to_json(encoder))])} if encoder else {}


def stored_encoder(variables: Arrays) -> EncoderId | None:
    return encoder_from_json(json.loads(variables[_ENCODER].item())) if _ENCODER in variables else None


def _feature_variable(variables: Arrays) -> str:
    if name := pick(variables, FEATURE_NAMES):
        return name
    if "att" in variables:
        raise InputError("This is a splits file. Give it as the classes, and its features as the data.")
    candidates = [name for name, a in variables.items() if a.ndim > 1 and a.dtype.kind in "fiub"]
    if len(variables) == 1 or len(candidates) == 1:
        return (candidates or list(variables))[0]
    raise InputError(
        f"Cannot tell which array holds the features: there are {listing(variables) or 'none'}. "
        "Name them with --input-column and --label-column, or call them 'X' and 'y'."
    )
