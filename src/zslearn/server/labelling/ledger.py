"""The labels and the classes, each change on disk before it is acknowledged."""

import json
import os
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from filelock import FileLock, Timeout

from zslearn.core.encoder_id import Kind
from zslearn.core.errors import InputError
from zslearn.core.files import remove_scratch, replacing, require_writable
from zslearn.data.classes import find_classes
from zslearn.data.examples import find_examples
from zslearn.data.layout import Layout
from zslearn.encoders.inputs import Unencoded
from zslearn.server.labelling.classes import (
    MAX_DESCRIPTION,
    MAX_NAME,
    Described,
    as_classes,
    as_rows,
    merged,
    read_described,
    spelt_as,
    tidied,
)
from zslearn.server.labelling.pile import inputs_of
from zslearn.server.live_model import file_stamp
from zslearn.tables.reading import read_table
from zslearn.tables.spreadsheet import Rows, write_table

_INPUT_COLUMNS = {"text": "text", "image": "path"}


@dataclass(frozen=True, eq=False)
class Entries:
    """Never changed, so another thread may read it. `labels` are by text or path, oldest first.

    A label is empty only where the file had a row without one.
    """

    labels: dict[str, str]
    classes: Described


def classes_beside(labels: Path) -> Path:
    """Where the page keeps its classes. The user's own table is never written."""
    return labels.with_suffix(".classes.csv")


@contextmanager
def open_ledger(path: Path, kind: Kind, given: Described) -> Iterator["Ledger"]:
    if path.suffix.lower() != ".csv":
        raise InputError(f"Labels are kept as CSV. Name a file such as {path.stem}.csv.")
    target = require_writable(path)
    try:
        held = FileLock(target.with_name(f".{target.name}.labelling"), blocking=False).acquire()
    except Timeout:
        raise InputError(
            f"Another `zslearn label` has {path} open. Use its page, or stop it."
        ) from None
    with held:
        yield Ledger(path, kind, given)


class Ledger:
    """Whenever it is killed, the two files are whole, and `fit` reads them together."""

    def __init__(self, path: Path, kind: Kind, given: Described) -> None:
        self.path, self._kind, self._lock = path, kind, threading.Lock()
        self._classes_path, folder = classes_beside(path), path.parent.resolve()
        self._cell: Callable[[str], str] = (
            cache(lambda item: Path(os.path.relpath(item, folder)).as_posix())
            if kind == "image"
            else str
        )
        # What the user's table held last time: without it, a renamed class would come back.
        memory = path.with_name(f".{path.stem}.given.json")
        for file in (path, self._classes_path, memory):
            remove_scratch(file)
        self._stamps = {file: file_stamp(file) for file in (path, self._classes_path)}
        labels, classes = self._read_labels(), dict(given)
        if self._classes_path.exists():
            earlier = json.loads(memory.read_bytes()) if memory.exists() else {}
            classes = merged(
                read_described(self._classes_path, header=True), given, earlier, set(labels.values())
            )
        spellings = {"": ""}
        for label in dict.fromkeys(filter(None, labels.values())):
            spellings[label] = spelt_as(label, classes) or label
            classes.setdefault(spellings[label], "")
        self.entries = Entries({item: spellings[label] for item, label in labels.items()}, classes)
        self._write(self._classes_path, as_rows(classes))
        if not path.exists():
            self._write_labels({})
        with replacing(memory) as scratch:
            scratch.write_text(json.dumps(given))

    def label(self, changes: Mapping[str, str | None]) -> None:
        """Give these inputs their labels. None takes a label back."""
        with self._lock:
            classes = self.entries.classes
            for name in filter(None, changes.values()):
                self._require(name)
            labels = {item: name for item, name in self.entries.labels.items() if item not in changes}
            labels |= {item: name for item, name in changes.items() if name}
            self._write_labels(labels)
            self.entries = Entries(labels, classes)

    def put_class(self, name: str, description: str, was: str | None = None) -> str:
        """Add a class, or change the one that `was`. Taking another's name merges the two."""
        name = tidied(name, "name", MAX_NAME)
        description = tidied(description, "description", MAX_DESCRIPTION)
        if not name:
            raise InputError("A class needs a name.")
        with self._lock:
            labels, classes = self.entries.labels, self.entries.classes
            other = None if name == was else spelt_as(name, classes.keys() - {was})
            if was is None and other:
                raise InputError(f"There is a class {other!r} already.")
            if was is None:
                self._commit(labels, classes | {name: description})
                return name
            self._require(was)
            if other:
                name, description = other, classes[other] or description
            renamed = {name if n == was else n: d for n, d in classes.items() if n != was or not other}
            moved = {item: name if label == was else label for item, label in labels.items()}
            self._commit(moved, renamed | {name: description})
            return name

    def remove_class(self, name: str) -> None:
        with self._lock:
            labels, classes = self.entries.labels, self.entries.classes
            self._require(name)
            if name in labels.values() or len(classes) == 1:
                raise InputError(f"{name!r} has labels, or is the only class. Rename it instead.")
            self._commit(labels, {other: text for other, text in classes.items() if other != name})

    def _require(self, name: str) -> None:
        if name not in self.entries.classes:
            raise InputError(f"There is no class {name!r}. It may have been renamed in another tab.")

    def _commit(self, labels: dict[str, str], classes: Described) -> None:
        find_classes(as_classes(classes))  # refuses a table that `fit` would refuse
        if labels != self.entries.labels:
            self._write(self._classes_path, as_rows(self.entries.classes | classes))
            self._write_labels(labels)
            self.entries = Entries(labels, self.entries.classes | classes)
        self._write(self._classes_path, as_rows(classes))
        self.entries = Entries(labels, classes)

    def _write_labels(self, labels: dict[str, str]) -> None:
        rows = ((self._cell(item), label) for item, label in labels.items())
        self._write(self.path, [(_INPUT_COLUMNS[self._kind], "label"), *rows])

    def _write(self, path: Path, rows: Rows) -> None:
        if file_stamp(path) not in (self._stamps[path], None):
            raise OSError(  # as with a full disk, the page keeps the labels and tries again
                f"Another program changed {path}, and saving would undo that. "
                "Stop `zslearn label` and start it again, to go on from that file."
            )
        write_table(path, rows)
        self._stamps[path] = file_stamp(path)

    def _read_labels(self) -> dict[str, str]:
        column = _INPUT_COLUMNS[self._kind]
        if not self.path.exists() or self.path.read_bytes().strip() in (
            b"",
            f"{column},label".encode(),
        ):
            return {}
        table = read_table(self.path, header=True)
        if len(table.names) != 2 or None in (table.get(column), table.get("label")):
            raise InputError(
                f"{self.path} is not a table of just the columns {column!r} and 'label', so the page "
                "will not write to it. Name a new file for --labels."
            )
        found = find_examples(
            [self.path], Layout(label_column="label", input_columns=[column], header=True)
        )
        if not isinstance(found, Unencoded) or found.kind != self._kind:
            raise InputError(f"{self.path} does not hold {self._kind}s. Name a new file for --labels.")
        labels: dict[str, str] = {}
        names = [""] * len(found) if found.y is None else found.y.tolist()
        for item, name in zip(inputs_of(found), names, strict=True):
            if name and labels.get(item) not in (None, "", name):
                raise InputError(f"{self.path} gives {item[:80]!r} two labels. Keep one of the rows.")
            labels[item] = labels.get(item) or name
        return labels
