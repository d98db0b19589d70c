"""What a folder holds: images, shards of features, or the parts of a data set."""

import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from itertools import product
from pathlib import Path

from zslearn.core.errors import InputError, listing, warn
from zslearn.tables import suffixes

_CLUTTER = ("__macosx", "@eadir", "__pycache__", "$recycle.bin", "thumbs.db", "desktop.ini", "icon\r")
_SPLIT = re.compile(r"(?<![a-z])(train|test)(ing)?(?![a-z])")
_SPLIT_FOLDERS = ("train", "training", "test", "testing", "val", "valid", "validation")
_DATA_FILES = suffixes.ARRAYS | suffixes.TABLES - {".txt"}
DOCUMENT_ID = "text file"
"""What stands for the id column where each text is a file."""
_CLASS_TABLE = "classes"


def data_files(folder: Path, apart: Collection[Path] = ()) -> list[tuple[Path, str]]:
    """The images under a folder, or else its other data, each with the class that its folder names."""
    files = list(walk(folder))
    images = [path for path in files if path.suffix.lower() in suffixes.IMAGES]
    if images:
        readable = suffixes.IMAGES | suffixes.TABLES | {".md", ".xml"}
        if others := [p for p in files if p.parent != folder and p.suffix.lower() not in readable]:
            warn(f"These files do not have an image's extension, and are left out: {listing(others)}.")
    else:
        skipped = {path.resolve() for path in apart}
        files = [p for p in files if p.resolve() not in skipped and p.stem.lower() != _CLASS_TABLE]
    arrays, tables = suffixes.ARRAYS - suffixes.TENSORS | suffixes.PARQUET, suffixes.TABLES - {".txt"}
    for family in (suffixes.IMAGES, arrays, tables, suffixes.TENSORS, suffixes.DOCUMENTS):
        if chosen := [path for path in files if suffixes.of(path) in family]:
            return list(zip(chosen, _folder_labels(folder, chosen), strict=True))
    raise InputError("There are no images, feature files, tables or text files in this folder.")


def files_named(names: list[str], files: list[str]) -> list[str | None]:
    """The one file whose path ends as each name does, with or without its extension."""
    keys = [Path(name.replace("\\", "/")).parts for name in names]
    index, depths = defaultdict(set), set(map(len, keys)) - {0}
    for file in files:
        path = Path(os.path.abspath(file))  # noqa: PTH100
        for depth, last in product(depths, (path.name, path.stem)):
            index[*path.parts[-depth:-1], last].add(file)
    return [next(iter(index[key])) if len(index[key]) == 1 else None for key in keys]


def split_entries(folder: Path) -> tuple[list[Path], list[Path]] | None:
    """The training and test parts of a folder that holds `train/` and `test/`, `train.csv` or such."""
    parts, other_folders = defaultdict(list), False
    for path in _entries(folder):
        match = _SPLIT.search(path.name.lower())
        if path.is_dir() and path.name.lower() not in _SPLIT_FOLDERS:
            other_folders = True
        elif match and (path.is_dir() or suffixes.of(path) in _DATA_FILES):
            parts[match[1]].append(path)
    # Among other folders, one that holds only files is a class that happens to be called "train".
    if not parts["train"] or (other_folders and not all(map(_holds_folders, parts["train"]))):
        return None
    return parts["train"], parts["test"]


def class_table_in(folder: Path) -> Path | None:
    tables = [
        path
        for path in _entries(folder)
        if path.stem.lower() == _CLASS_TABLE and path.suffix.lower() in suffixes.TABLES
    ]
    return tables[0] if len(tables) == 1 else None


def _holds_folders(path: Path) -> bool:
    return not path.is_dir() or any(entry.is_dir() for entry in _entries(path))


def _entries(folder: Path) -> list[Path]:
    """What is not hidden, with `shard2` before `shard10`."""
    names = [
        name
        for name in os.listdir(folder)  # noqa: PTH208
        if not name.startswith((".", "~$")) and name.lower() not in _CLUTTER
    ]
    names.sort(key=lambda name: (re.sub(r"\d+", lambda digits: digits[0].zfill(20), name), name))
    return [folder / name for name in names]


def walk(folder: Path, depth: int = -1, above: frozenset[Path] = frozenset()) -> Iterator[Path]:
    if depth and (real := folder.resolve()) not in above:  # a link may lead back up the tree
        for path in _entries(folder):
            yield from walk(path, depth - 1, above | {real}) if path.is_dir() else [path]


def _folder_labels(folder: Path, files: list[Path]) -> list[str]:
    """The top folder of each file, below any that wrap all the classes or name a split."""
    depth = len(folder.parts)
    chains = [path.parts[depth:-1] for path in files]
    while all(len(chain) > 1 for chain in chains):
        tops = {chain[0].lower() for chain in chains}
        if len(tops) > 1 and not tops <= set(_SPLIT_FOLDERS):
            break
        chains = [chain[1:] for chain in chains]
    return [chain[0] if chain else "" for chain in chains]
