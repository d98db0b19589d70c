"""Reading a data set: examples joined to a class table."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from zslearn.core.classes import ClassTable
from zslearn.core.dataset import Dataset, Examples
from zslearn.core.errors import InputError, listing
from zslearn.core.files import PathLike
from zslearn.core.names import as_name, with_suggestion
from zslearn.core.problems import FileProblems, as_path, naming
from zslearn.data import xlsa17
from zslearn.data.classes import find_classes
from zslearn.data.descriptions import Descriptions
from zslearn.data.encoding import encode_task
from zslearn.data.examples import Source, as_paths, expecting, find_examples
from zslearn.data.folders import class_table_in, split_entries
from zslearn.data.layout import Layout
from zslearn.data.shards import matching
from zslearn.encoders.inputs import Encoder, Found, Unencoded, encoded

_MOST_SUGGESTIONS = 10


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
        ``classes.csv``, needs nothing else.
    classes : path or ClassTable, optional
        The class table.
    test : path or list of paths, optional
        The test examples.
    encoder : str or path, optional
        What reads the examples, and the descriptions too if it reads texts.
    description_encoder : str or path, optional
        What reads the descriptions, if it is another.
    **options
        `labels`, `test_labels`, `name_column`, and the column options of `read_examples`.

    Returns
    -------
    Dataset
    """
    found = find_dataset(data, classes, test=test, encoder=encoder, **options)
    if found.problems or found.classes is None or found.train is None:
        raise FileProblems(found.problems)
    train, table = encode_task(found.train, found.classes, encoder, description_encoder)
    train = _respelt(train, table)
    if found.test is None:
        return Dataset(table, train, None, found.name)
    held = _respelt(encoded(found.test, train.encoder or encoder), table)
    with naming("The test examples"):
        return Dataset(table, train, matching(held, train, "the training set"), found.name)


def _respelt(examples: Examples, table: ClassTable) -> Examples:
    """Labels as the table spells them, so that they equal a model's answers."""
    if set(_label_names(examples)) <= set(table.names):
        return examples
    return replace(examples, y=table.labels[table.rows(examples.labels)])


@dataclass(eq=False)
class FoundDataset:
    """What could be read without an encoder, and every problem met."""

    name: str
    classes: ClassTable | Descriptions | None = None
    classes_path: Path | None = None
    train: Found | None = None
    test: Found | None = None
    problems: list[str] = field(default_factory=list)

    @property
    def outline(self) -> ClassTable | None:
        return self.classes.outline if isinstance(self.classes, Descriptions) else self.classes

    @contextmanager
    def noting_problems(self) -> Iterator[None]:
        try:
            yield
        except FileProblems as error:
            self.problems += error.problems
        except InputError as error:
            self.problems.append(str(error))


def find_dataset(
    data: Source,
    classes: PathLike | ClassTable | None = None,
    *,
    test: Source | None = None,
    encoder: Encoder = None,
    labels: PathLike | None = None,
    test_labels: PathLike | None = None,
    name_column: str | None = None,
    need_classes: bool = True,
    need_test: bool = True,
    **columns: Any,
) -> FoundDataset:
    """Without `need_test`, the test part of a folder is not read."""
    layout, paths, test_paths = Layout(**columns), as_paths(data), as_paths(test or [])
    if not paths:
        raise InputError("There is nothing to read. Name a file or a folder.")
    first, folder = paths[0], paths[0] if len(paths) == 1 and paths[0].is_dir() else None
    found = FoundDataset(first.resolve().stem)
    if isinstance(classes, ClassTable):
        found.classes = classes
    elif classes is not None:
        found.classes_path = as_path(classes, "zs.ClassTable(names, vectors, attributes)")
    apart = [Path(path) for path in (found.classes_path, test_labels, *test_paths) if path]

    with found.noting_problems():
        if len(paths) == 1 and (files := xlsa17.benchmark_files(first, found.classes_path)):
            benchmark = xlsa17.read_xlsa17(*files)
            found.name, found.train, found.test = benchmark.name, benchmark.train, benchmark.test
            if classes is None or found.classes_path == files[1]:
                found.classes, found.classes_path = benchmark.classes, files[1]
        else:
            if folder and (parts := split_entries(folder)):
                paths, test_paths = parts[0], test_paths or (parts[1] if need_test else [])
            if folder and classes is None:
                found.classes_path = class_table_in(folder)
            found.train = find_examples(paths, layout, labels, encoder, apart)
    if test_paths:
        with found.noting_problems():
            found.test = find_examples(
                test_paths, expecting(found.train, layout), test_labels, encoder, apart[:1]
            )
            if not test and found.test.y is None:  # a folder's own test part may have no answers
                found.test = None
            elif type(found.train) is type(found.test) and found.train is not None:
                with naming(test_paths[0]):
                    found.test = matching(found.test, found.train, paths[0])

    if found.classes is None and found.classes_path:
        if not (found.problems and xlsa17.is_mat(found.classes_path)):  # it has been tried above
            with found.noting_problems():
                found.classes = find_classes(
                    found.classes_path,
                    like=None,
                    name_column=name_column,
                    decimal=layout.decimal,
                    labels=_label_names(found.train),
                )
    elif found.classes is None and need_classes and (len(paths) > 1 or not found.problems):
        found.problems.append(
            f"{first} needs a class table. Give it with --classes; "
            "`zslearn check DATA --blank-table classes.csv` writes one to fill in."
        )
    if found.train is not None and (outline := found.outline):
        found.train = labelled_by_folder(found.train, outline)
    for examples, where in ((found.train, paths), (found.test, test_paths or paths)):
        if examples is not None:
            found.problems += [
                f"{where[0]}: {text}" for text in label_problems(examples, found.outline)
            ]
    return found


def labelled_by_folder(examples: Found, table: ClassTable) -> Found:
    """Images with no labels take those of their folders, if each folder is named after a class."""
    if isinstance(examples, Unencoded) and examples.kind == "image" and examples.y is None:
        folders = [Path(path).absolute().parent.name for path in examples.items]
        if all(table.find(name) is not None for name in set(folders)):
            return replace(examples, y=np.array(folders))
    return examples


def _label_names(examples: Found | None) -> list[str]:
    return [] if examples is None or examples.y is None else list(map(as_name, np.unique(examples.y)))


def label_problems(examples: Found, table: ClassTable | None) -> list[str]:
    if not len(examples):
        return ["There are no examples. Add one row for each."]
    if examples.y is None:
        remedy = "Name their column with --label-column, or their file with --labels."
        if isinstance(examples, Unencoded) and examples.kind == "image":
            remedy = "Put the images in one folder for each class, or list them in a table."
        return [f"The examples have no labels. {remedy}"]
    names = _label_names(examples)
    problems = []
    if "" in names:
        rows = np.flatnonzero(examples.y == "")
        items = examples.items if isinstance(examples, Unencoded) else examples.ids
        shown = f": {listing(str(items[row])[-120:] for row in rows)}" if items is not None else ""
        problems.append(f"{len(rows):,} of the examples have no label{shown}. Label or remove them.")
    return problems + (_undescribed([name for name in names if name], table) if table else [])


def _undescribed(labels: list[str], table: ClassTable) -> list[str]:
    rows = {label: table.find(label) for label in labels}
    missing = [label for label, row in rows.items() if row is None]
    shown = [with_suggestion(label, table.names) for label in missing[:_MOST_SUGGESTIONS]]
    problems = [
        f"No description for {label}. Add it to the class table, or fix its spelling."
        for label in shown + list(map(repr, missing[_MOST_SUGGESTIONS:]))
    ]
    if missing and set(missing) <= set(table.attributes or ()):
        problems[0] += " The class table has a column for each class: it needs a row for each."
    elif len(missing) == len(labels) > 1:
        problems[0] += " If another column of the class table has the names, give --name-column."
    if problems and (unseen := sorted(set(range(len(table))) - set(rows.values()))):
        problems[0] += f" The classes with no examples are {listing(table.labels[unseen])}."
    return problems
