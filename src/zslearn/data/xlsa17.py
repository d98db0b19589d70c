"""The benchmark layout of Xian et al. (2018): a features file and a splits file, both .mat."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np

from zslearn.core.classes import ClassTable
from zslearn.core.dataset import Dataset, Examples
from zslearn.core.errors import InputError, listing, warn
from zslearn.core.files import PathLike, replacing
from zslearn.core.names import as_name
from zslearn.core.problems import naming, reading, refuse
from zslearn.core.types import Array, Arrays
from zslearn.data.layout import Layout
from zslearn.data.name_lists import ATTRIBUTE_LISTS, names_beside
from zslearn.data.variables import read_variables
from zslearn.data.vectors import encoder_variables, read_vectors, written_ids

FEATURES_FILE = "res101.mat"
SPLITS_FILE = "att_splits.mat"
_SPLITS_PATTERN = "[!.]*splits*.mat"
_TABLE_FIELDS = "zslearn_classes"


def is_mat(path: Path) -> bool:
    return path.suffix.lower() == ".mat"


def features_file(folder: Path) -> Path | None:
    """The features file of a benchmark folder, or None if this is another kind of folder."""
    files = sorted(path for path in folder.glob("[!.]*") if is_mat(path))
    features = [path for path in files if "splits" not in path.name.lower()]
    if len(features) == len(files):
        return None
    if folder / FEATURES_FILE in features:
        return folder / FEATURES_FILE
    if not features:
        refuse(folder, [f"There is a splits file but no features file. Add {FEATURES_FILE}."])
    if len(features) > 1:
        refuse(folder, [f"Name one features file: {listing(path.name for path in features)}."])
    return features[0]


def benchmark_files(data: Path, classes: Path | None) -> tuple[Path, Path] | None:
    """The features file and the splits file that its labels count in, if `data` is a benchmark."""
    features = features_file(data) if data.is_dir() else data
    if not features or not is_mat(features):
        return None
    options = (
        [classes] if classes and is_mat(classes) else sorted(features.parent.glob(_SPLITS_PATTERN))
    )
    if len(options := [path for path in options if path.name == SPLITS_FILE] or options) > 1:
        refuse(data, [f"Choose a splits file with --classes: {listing(p.name for p in options)}."])
    return (features, options[0]) if options else None


def read_xlsa17(features: Path, splits: Path) -> Dataset:
    """Train on the `trainval_loc` rows; test on those of `test_seen_loc` and `test_unseen_loc`."""
    with reading(splits):
        variables = read_variables(splits)
        table = splits_classes(variables, splits)
    with reading(features):
        examples = read_vectors(features, Layout())
        positions = _from_one(examples.labels, len(table), "labels", f"classes in {splits}")
    ids = np.arange(len(examples)) if examples.ids is None else examples.ids
    examples = replace(examples, y=table.labels[positions], ids=ids)
    with naming(splits):
        train, test = _split(variables, examples, features)
    return Dataset(table, train, test, features.resolve().parent.name)


def write_xlsa17(dataset: Dataset, folder: PathLike, *, keep_texts: bool = False) -> tuple[Path, Path]:
    """Write a data set as ``res101.mat`` and ``att_splits.mat``.

    `train_loc` and `val_loc` cut `trainval_loc` by class, so neither holds a test row.

    Parameters
    ----------
    dataset : Dataset
        What to write.
    folder : path
        Where.
    keep_texts : bool, default=False
        Also write the texts that the rows and the class descriptions were encoded from.

    Returns
    -------
    features, splits : Path
    """
    from scipy.io import savemat

    table = dataset.classes
    pieces = [piece for piece in (dataset.train, dataset.test) if piece is not None]
    y = np.concatenate([table.rows(piece.labels) for piece in pieces])
    if 4 * len(y) * dataset.train.X.shape[1] >= 1 << 31:
        raise InputError("A .mat file holds under 2 GB of features. Export fewer rows.")
    named = [(written_ids(piece, keep_texts), len(piece)) for piece in pieces]
    ids = [np.arange(rows) if own is None else own for own, rows in named]
    features = {
        "features": np.concatenate([piece.X for piece in pieces], dtype=np.float32).T,
        "labels": y + 1,
        "image_files": np.array([as_name(name) for part in ids for name in part], dtype=object),
    } | encoder_variables(dataset.train.encoder)

    training = np.arange(len(y)) < len(dataset.train)
    seen = np.unique(y[training])
    validation = np.isin(y, np.random.default_rng(0).permutation(seen)[: len(seen) // 3])
    masks = {
        "trainval_loc": training,
        "train_loc": training & ~validation,
        "val_loc": training & validation,
        "test_seen_loc": ~training & np.isin(y, seen),
        "test_unseen_loc": ~training & ~np.isin(y, seen),
    }
    splits = {name: np.flatnonzero(mask)[:, None] + 1 for name, mask in masks.items()} | {
        "att": table.vectors.T,
        "original_att": table.vectors.T,
        "allclasses_names": np.array(table.names, dtype=object),
        _TABLE_FIELDS: json.dumps(table.to_json() | ({} if keep_texts else {"texts": ()})),
    }

    Path(folder).mkdir(parents=True, exist_ok=True)
    paths = Path(folder) / FEATURES_FILE, Path(folder) / SPLITS_FILE
    with replacing(paths[0]) as first, replacing(paths[1]) as second:
        savemat(first, features, oned_as="column")
        savemat(second, splits, oned_as="column")
    return paths


def splits_classes(variables: Arrays, path: Path) -> ClassTable:
    if "att" not in variables:
        raise InputError(
            f"There is no 'att' array, only {listing(variables)}. Give the splits file as the classes."
        )
    att, names = variables["att"], variables.get("allclasses_names")
    vectors = att.reshape(-1, att.shape[-1] if names is None else names.size) if att.ndim == 1 else att
    if names is None or vectors.shape[1] == names.size:
        vectors = vectors.T
    labels = np.arange(1, len(vectors) + 1) if names is None else names.ravel()
    texts = [as_name(label).strip() for label in labels]
    if _TABLE_FIELDS in variables:
        fields = json.loads(variables[_TABLE_FIELDS].item())
        return ClassTable.from_json(fields | {"names": texts}, vectors)
    return ClassTable(texts, vectors, names_beside(path, ATTRIBUTE_LISTS, vectors.shape[1]))


def _split(variables: Arrays, examples: Examples, features: Path) -> tuple[Examples, Examples | None]:
    def rows(name: str) -> Array:
        return _from_one(variables.get(name, np.empty(0)), len(examples), name, f"rows in {features}")

    test = np.concatenate([rows("test_seen_loc"), rows("test_unseen_loc")])
    if "trainval_loc" not in variables:
        if any(name.endswith("_loc") for name in variables):
            raise InputError("There is no 'trainval_loc', so the training rows are unknown. Add it.")
        return examples, None
    train = rows("trainval_loc")
    if len(shared := np.intersect1d(train, test)):
        raise InputError(
            f"'trainval_loc' holds {len(shared)} test rows, such as row {shared[0] + 1}. "
            "Scores would be too high. Use a splits file that keeps them apart."
        )
    if seen := listing(
        np.intersect1d(examples.labels[train], examples.labels[rows("test_unseen_loc")])
    ):
        warn(f"The split is not zero-shot for {seen}: 'test_unseen_loc' holds seen classes.")
    return examples.take(train), examples.take(test) if len(test) else None


def _from_one(values: Array, count: int, name: str, what: str) -> Array:
    """Positions that count from 1, as row numbers. Widened first: unsigned 0 - 1 wraps."""
    if values.size and values.dtype.kind not in "fiu":
        raise InputError(f"{name!r} must hold numbers from 1 to {count}, for the {what}.")
    positions = values.ravel().astype(np.float64)
    if len(bad := positions[~((positions >= 1) & (positions <= count) & (positions % 1 == 0))]):
        raise InputError(
            f"{name!r} holds {bad[0]:g}, but must count from 1 to {count}, for the {what}. "
            "Check that the two files belong together."
        )
    return positions.astype(np.int64) - 1
