"""Reading a data set: examples joined to a class table."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from zslearn.core.account import taking_notes
from zslearn.core.classes import ClassTable
from zslearn.core.dataset import Dataset, Examples
from zslearn.core.errors import InputError, warn
from zslearn.core.files import PathLike
from zslearn.core.names import warn_of_alike
from zslearn.core.problems import FileProblems, as_path, naming
from zslearn.data import xlsa17
from zslearn.data.classes import find_classes
from zslearn.data.descriptions import Descriptions
from zslearn.data.encoding import classes_of_labels, encode_task
from zslearn.data.examples import Source, as_paths, find_examples
from zslearn.data.folders import class_table_in, split_entries
from zslearn.data.labels import label_counts, label_problems, labelled_by_folder, warn_of_conflicts
from zslearn.data.layout import Layout
from zslearn.data.shards import matching
from zslearn.encoders.inputs import Encoder, Found, encoded
from zslearn.tables import suffixes

_NO_EXAMPLES = "There are no examples. Add a row for each."


def read_dataset(
    data: Source,
    classes: PathLike | ClassTable | None = None,
    *,
    test: Source | None = None,
    encoder: Encoder = None,
    description_encoder: Encoder = None,
    **options: Any,
) -> Dataset:
    """Read training examples, their class table and any test examples, and check that they fit.

    Parameters
    ----------
    data : path or list of paths
        The training examples. A benchmark folder, or one that holds ``train``, ``test`` and
        ``classes.csv``, needs nothing else. Rows with no label are left out, with a warning.
    classes : path or ClassTable, optional
        The class table. Without one, the labels are the classes.
    test : path or list of paths, optional
        The test examples.
    encoder : str or path, optional
        What reads the examples, and the descriptions too if it reads texts.
    description_encoder : str or path, optional
        What reads the descriptions, if it is another.
    **options
        `test_labels`, and the options of `read_examples` and `read_classes`.

    Returns
    -------
    Dataset
    """
    found = find_dataset(data, classes, test=test, encoder=encoder, **options)
    if found.problems or not found.train:
        raise FileProblems(found.problems or [f"{found.name}: {_NO_EXAMPLES}"])
    described = found.classes or classes_of_labels(found.labels, found.train, encoder)
    train, table = encode_task(found.train, described, encoder, description_encoder)
    held = _respelt(encoded(found.test, train.encoder or encoder), table) if found.test else None
    with naming("The test examples"):
        held = held and matching(held, train, "the training set")
    return Dataset(table, _respelt(train, table), held, found.name, found.classes_file)


def _respelt(examples: Examples, table: ClassTable) -> Examples:
    """The labelled rows, with labels as the table spells them, so that they equal a model's answers."""
    if (blank := examples.labels == "").any():
        warn(f"{blank.sum():,} of the examples have no label, and are left out.")
        examples = examples.take(~blank)
    if set(label_counts(examples)) <= set(table.names):
        return examples
    return replace(examples, y=table.labels[table.rows(examples.labels)])


@dataclass(eq=False)
class FoundDataset:
    """What could be read without an encoder, the readers' `notes` on it, and every problem met."""

    name: str
    classes: ClassTable | Descriptions | None = None
    classes_file: str | None = None
    train: Found | None = None
    test: Found | None = None
    unlabelled: Found | None = None
    notes: dict[str, str] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)

    @property
    def outline(self) -> ClassTable | None:
        return self.classes.outline if isinstance(self.classes, Descriptions) else self.classes

    @property
    def labels(self) -> list[Any]:
        """Each label that the training or test examples use."""
        parts = [part.y for part in (self.train, self.test) if part and part.y is not None]
        return list({label: 0 for y in parts for label in np.unique(y).tolist() if label != ""})

    @contextmanager
    def reading(self, noted: bool = True) -> Iterator[None]:
        try:
            with taking_notes() as notes:
                yield
            self.notes |= notes if noted else {}
        except InputError as error:
            self.problems += error.problems if isinstance(error, FileProblems) else [str(error)]


def find_dataset(
    data: Source,
    classes: PathLike | ClassTable | None = None,
    *,
    test: Source | None = None,
    unlabelled: Source = (),
    encoder: Encoder = None,
    labels: PathLike | None = None,
    test_labels: PathLike | None = None,
    like: ClassTable | None = None,
    need_test: bool = True,
    match_labels: bool = True,
    **options: Any,
) -> FoundDataset:
    """`like` holds the classes of a model. Without `need_test`, a folder's test part is not read."""
    paths, test_paths, pile = (as_paths(source) for source in (data, test or [], unlabelled))
    found = FoundDataset(paths[0].resolve().stem if paths else "data")
    folder = paths[0] if len(paths) == 1 and paths[0].is_dir() else None
    found.classes, file = (classes, None) if isinstance(classes, ClassTable) else (None, classes)
    class_file = None if file is None else as_path(file, "zs.ClassTable(names, vectors, attributes)")
    apart = [Path(path) for path in (class_file, test_labels, *test_paths, *pile) if path]
    several = bool(folder) or sum(map(_is_table, (*apart, *paths, labels))) > 1
    layout = Layout(**options, several_tables=several)

    with found.reading():
        if len(paths) == 1 and (files := xlsa17.benchmark_files(paths[0], class_file)):
            benchmark = xlsa17.read_xlsa17(*files)
            found.name, found.train, found.test = benchmark.name, benchmark.train, benchmark.test
            class_file = None if found.classes else class_file or files[1]
        elif paths:
            if folder and (parts := split_entries(folder)):
                paths, test_paths = parts[0], test_paths or (parts[1] if need_test else [])
            if folder and not (found.classes or class_file or like):
                class_file = class_table_in(folder)
            found.train = find_examples(paths, layout, labels, encoder, apart)
    later = layout.expecting(found.train)
    with found.reading(noted=False):
        held = find_examples(test_paths, later, test_labels, encoder, apart[:1]) if test_paths else None
        if held and (test or held.y is not None):  # a folder's own test part may have no answers
            found.test = _like(held, test_paths, found.train)
    with found.reading(noted=not paths):
        later = replace(later, label_column=None, id_column=None, ignore_columns=()) if paths else later
        if pile:
            inputs = replace(find_examples(pile, later, None, encoder), y=None)
            found.unlabelled = _like(inputs, pile, found.train)
    with found.reading():
        if class_file and not (found.problems and xlsa17.is_mat(class_file)):  # tried above
            found.classes = find_classes(class_file, like=like, labels=found.labels, **vars(layout))
            found.classes_file = class_file.name

    known = [table for table in (found.outline, like) if table]
    if found.train is not None and found.train.y is None:
        found.train = labelled_by_folder(found.train, known)
    for examples, where in ((found.train, paths), (found.test, test_paths or paths)):
        if examples is not None:
            problems = label_problems(examples, known if match_labels else [], like is None)
            found.problems += [f"{where[0]}: {text}" for text in problems]
    if found.train is not None and not found.train and not (known or found.problems):
        found.problems.append(f"{paths[0]}: {_NO_EXAMPLES}")
    if found.problems and not class_file and (like or paths[1:]) and _is_table(*paths[-1:]):
        found.problems[-1] += " A table of classes goes after --classes."
    if not known:
        warn_of_alike(label_counts(found.train))
    if match_labels:
        warn_of_conflicts(found.train)
    return found


def _is_table(path: PathLike | None = None) -> bool:
    return path is not None and suffixes.of(Path(path)) in suffixes.TABLES


def _like(more: Found, paths: list[Path], train: Found | None) -> Found:
    with naming(paths[0]):
        return matching(more, train, "DATA") if train and type(train) is type(more) else more
