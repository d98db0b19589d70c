"""Examples in array files: reading .npy, .npz, .mat and HDF5, and writing .npz."""

import json
from pathlib import Path

import numpy as np

from zslearn.core.dataset import Examples
from zslearn.core.encoder_id import EncoderId, encoder_from_json, encoder_to_json
from zslearn.core.errors import InputError, listing
from zslearn.core.files import PathLike, replacing, require_writable
from zslearn.core.names import as_name
from zslearn.core.types import Array, Arrays
from zslearn.data.variables import pick, read_variables

FEATURE_NAMES = ("x", "features", "embeddings", "vectors", "feature", "embedding", "feats", "data")
LABEL_NAMES = ("y", "labels", "label", "targets", "target")
_ID_NAMES = ("ids", "image_files", "paths", "files", "id")


def read_vectors(path: Path) -> Examples:
    variables = read_variables(path)
    name = _feature_variable(variables)
    X = variables[name]
    y, ids = (variables.get(pick(variables, names) or "") for names in (LABEL_NAMES, _ID_NAMES))
    if X.ndim == 1:
        X = X[None]
    elif path.suffix.lower() == ".mat" and X.ndim == 2:
        rows = X.shape[name == "features"] if y is None else y.size
        if X.shape[1] == rows and (X.shape[0] != rows or name == "features"):
            X = X.T
    return Examples(X, None if y is None else as_labels(y), ids, stored_encoder(variables))


def write_examples(examples: Examples, path: PathLike) -> None:
    """Write features with their labels, ids and encoder to a .npz file that `read_examples` reads."""
    require_npz(path)
    fields = {"y": examples.y, "ids": examples.ids}
    arrays = {
        name: values.astype(str) if values.dtype == object else values
        for name, values in fields.items()
        if values is not None
    }
    with replacing(path) as scratch, scratch.open("wb") as file:
        np.savez(file, X=examples.X, **arrays, **encoder_variables(examples.encoder))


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


def encoder_variables(encoder: EncoderId | None, name: str = "zslearn_encoder") -> dict[str, Array]:
    return {name: np.array([json.dumps(encoder_to_json(encoder))])} if encoder else {}


def stored_encoder(variables: Arrays, name: str = "zslearn_encoder") -> EncoderId | None:
    return encoder_from_json(json.loads(variables[name].item())) if name in variables else None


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
        "Call the features 'X' and the labels 'y'."
    )
