"""Checking a data set before any encoding or training."""

import warnings
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from zslearn.core.classes import ClassTable
from zslearn.core.errors import InputError, ZslearnWarning, listing
from zslearn.core.features import require_finite, row_chunks
from zslearn.core.files import PathLike, require_writable
from zslearn.core.limits import FEWEST_CLASSES_TO_HOLD_OUT, MAX_MAGNITUDE
from zslearn.core.names import as_name
from zslearn.core.problems import naming
from zslearn.core.progress import progress
from zslearn.core.types import Array
from zslearn.data.datasets import FoundDataset, find_dataset
from zslearn.data.descriptions import NAME_PART
from zslearn.data.examples import Source
from zslearn.encoders.inputs import Found, Unencoded
from zslearn.tables.spreadsheet import write_table

_NEGLIGIBLE_SPREAD = 1e-8
_MOST_ROWS = 20


@dataclass(frozen=True)
class Findings:
    """`read` says what was read, `seen` counts the examples of each class that has any.

    `problems` must be fixed before training; `warnings` may weaken its result.
    """

    read: dict[str, str] = field(default_factory=dict)
    seen: dict[str, int] = field(default_factory=dict)
    unseen: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    labels: list[str] = field(default_factory=list)
    """Every class name that the training or test examples use."""


def check_dataset(
    data: Source, classes: PathLike | ClassTable | None = None, **options: Any
) -> Findings:
    """Report on what `read_dataset` would read, without loading an encoder.

    Parameters
    ----------
    data : path or list of paths
        The training examples. A benchmark folder, or one that holds ``train``, ``test`` and
        ``classes.csv``, needs nothing else.
    classes : path or ClassTable, optional
        The class table.
    **options
        The other keywords of `read_dataset`.

    Returns
    -------
    Findings
        What was `read`, the `seen` and `unseen` classes, `problems` and `warnings`.
    """
    options.pop("description_encoder", None)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", ZslearnWarning)
        found = find_dataset(data, classes, **options)
    notes = [str(warning.message) for warning in caught if warning.category is ZslearnWarning]

    sets = {"Examples": found.train, "Test examples": found.test}
    present = {title: examples for title, examples in sets.items() if examples is not None}
    read = {title: _summary(examples) for title, examples in present.items()}
    for title, examples in present.items():
        _check_content(found, title, examples)
        if isinstance(examples, Unencoded) and (empty := examples.items.count("")):
            notes.append(f"{title}: {empty:,} of the texts are empty, so their vectors mean nothing.")
    items = [set(s.items) for s in present.values() if isinstance(s, Unencoded)]
    if len(items) == 2 and (shared := sorted(items[0] & items[1])):
        notes.append(f"These test examples are training examples too: {listing(shared, 3)}.")

    table = found.outline
    seen, unseen = _counts(found.train, table), []
    if table is not None:
        read |= _table_summary(table)
        if seen:
            unseen = [name for name in table.names if name not in seen]
        notes += _description_warnings(table, np.array([name in seen for name in table.names]))
        tested = _counts(found.test, table)
        if tested and (untested := [name for name in table.names if name not in tested]):
            notes.append(f"These classes have no test examples, so no score: {listing(untested)}.")
    labels = dict.fromkeys(name for examples in present.values() for name in _counts(examples, table))
    return Findings(read, seen, unseen, found.problems, list(dict.fromkeys(notes)), list(labels))


def write_blank_classes(names: list[str], path: PathLike) -> None:
    """Write a class table with an empty description for each name. Never replaces a file."""
    if require_writable(path).exists():
        raise InputError(f"{path} exists, and is left as it is. Name a new file.")
    if Path(path).suffix.lower() not in (".csv", ".tsv", ".xlsx"):
        raise InputError(f"A class table is written as .csv, .tsv or .xlsx, not as {path}.")
    if not names:
        raise InputError("No class names were found, so there is no table to write.")
    write_table(path, [("class", "description"), *((name, None) for name in names)])


def _counts(examples: Found | None, table: ClassTable | None) -> dict[str, int]:
    """Examples of each class, under the table's spelling where it has the class."""
    counts: dict[str, int] = {}
    if examples is not None and examples.y is not None:
        for label, count in zip(*np.unique(examples.y, return_counts=True), strict=True):
            row = table.find(label) if table else None
            if name := as_name(label) if table is None or row is None else table.names[row]:
                counts[name] = counts.get(name, 0) + int(count)
    return counts


def _summary(examples: Found) -> str:
    if isinstance(examples, Unencoded):
        first = f", such as {examples.items[0][:80]!r}" if len(examples) else ""
        return f"{len(examples):,} {examples.kind}s{first}"
    columns = f": {listing(examples.columns)}" if examples.columns else ""
    source = f", from {examples.encoder}" if examples.encoder else ""
    return f"{len(examples):,} vectors of width {examples.X.shape[1]:,}{source}{columns}"


def _table_summary(table: ClassTable) -> dict[str, str]:
    parts = []
    for part, span in zip(table.parts, table.part_slices, strict=True):
        if part.kind == "text":
            parts.append("their names" if part.name == NAME_PART else f"text in {part.name!r}")
        else:
            names = f" ({listing(table.attributes[span], 5)})" if table.attributes else ""
            kind = part.kind if part.width > 1 else "attribute"
            parts.append(f"{part.width:,} {kind}{names}")
    return {"Classes": f"{len(table):,}", "Described by": "; ".join(parts)}


def _check_content(found: FoundDataset, title: str, examples: Found) -> None:
    if not isinstance(examples, Unencoded):
        X, bad = examples.X, []
        for chunk in row_chunks(*X.shape):
            usable = np.abs(X[chunk], dtype=np.float64) <= MAX_MAGNITUDE
            bad += (chunk.start + np.flatnonzero(~usable.all(axis=1))).tolist()
        for row in bad[:_MOST_ROWS]:
            with found.noting_problems(), naming(title):
                require_finite(X[row : row + 1], row)
        if len(bad) > _MOST_ROWS:
            found.problems.append(f"{title}: {len(bad) - _MOST_ROWS:,} more rows are like these.")
    elif examples.kind == "image":
        from zslearn.encoders.pictures import read_picture

        def problem(path: str) -> str:
            try:
                read_picture(Path(path), least_side=32)
            except InputError as error:
                return str(error)
            return ""

        with progress("Opening images", len(examples)) as advance, ThreadPoolExecutor(4) as pool:
            for text in pool.map(problem, examples.items):
                found.problems += [text] if text else []
                advance(1)


def _description_warnings(table: ClassTable, seen: Array) -> list[str]:
    notes = [
        f"These classes have identical descriptions and cannot be told apart: {listing(names)}."
        for names in table.identical()
    ]
    kinds = np.repeat([part.kind for part in table.parts], [part.width for part in table.parts])
    names = np.array(table.attributes or [f"column {j + 1}" for j in range(table.width)])
    least = _NEGLIGIBLE_SPREAD * np.minimum(1, np.abs(table.vectors).max())
    constant = np.ptp(table.vectors, axis=0) <= least
    if len(flat := names[constant & (kinds != "text")]):
        notes.append(f"These attributes are the same for every class, so say nothing: {listing(flat)}.")
    if seen.any() and not seen.all():
        unlearnable = (np.ptp(table.vectors[seen], axis=0) <= least) & ~constant & (kinds != "text")
        if unlearnable.any():
            notes.append(
                "These attributes vary only among classes with no examples, so what they mean "
                f"cannot be learned: {listing(names[unlearnable])}."
            )
        if seen.sum() < FEWEST_CLASSES_TO_HOLD_OUT:
            notes.append(f"With examples of only {seen.sum()} of the classes, transfer will be weak.")
    return notes
