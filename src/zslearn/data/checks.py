"""Checking a data set before any encoding or training."""

import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from zslearn.core.classes import ClassTable, Part
from zslearn.core.dataset import Examples
from zslearn.core.errors import InputError, ZslearnWarning, counted, listing
from zslearn.core.features import require_finite, row_chunks
from zslearn.core.files import PathLike, require_writable
from zslearn.core.limits import FEWEST_CLASSES_TO_HOLD_OUT, MAX_MAGNITUDE, require_room
from zslearn.core.problems import summed
from zslearn.core.progress import progress
from zslearn.core.types import Array
from zslearn.data.datasets import FoundDataset, find_dataset
from zslearn.data.descriptions import NAME_PART, Descriptions
from zslearn.data.examples import Source
from zslearn.data.labels import label_counts
from zslearn.encoders.inputs import Found, Unencoded
from zslearn.tables.spreadsheet import write_table

_NEGLIGIBLE_SPREAD = 1e-8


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

    for title, examples in (("Examples", found.train), ("Test examples", found.test)):
        found.problems += summed(list(_content_problems(title, examples))) if examples else []
        if isinstance(examples, Unencoded) and (empty := examples.items.count("")):
            notes.append(f"{title}: {empty:,} of the texts are empty, so they cannot be classified.")
    items = [set(part.items) for part in (found.train, found.test) if isinstance(part, Unencoded)]
    if len(items) == 2 and (shared := sorted(items[0] & items[1])):
        notes.append(f"These test examples are training examples too: {listing(shared, 3)}.")

    table = found.outline
    seen, tested = label_counts(found.train, table), label_counts(found.test, table)
    unseen = [name for name in table.names if name not in seen] if table and seen else []
    if table:
        notes += _description_warnings(table, np.array([name in seen for name in table.names]))
        if unseen and len(seen) < FEWEST_CLASSES_TO_HOLD_OUT and not _names_count(found):
            notes.append(f"With examples of only {len(seen)} of the classes, transfer will be weak.")
        if tested and (untested := [name for name in table.names if name not in tested]):
            notes.append(f"These classes have no test examples, so no score: {listing(untested)}.")
    if isinstance(found.train, Examples):
        with found.reading():
            require_room(len(table or seen), found.train.X.shape[1])
    notes = list(dict.fromkeys(notes))
    return Findings(account(found), dict(seen), unseen, found.problems, notes, list(seen | tested))


def account(found: FoundDataset) -> dict[str, str]:
    """What was read, and how: a line under each title."""
    parts = {"Examples": found.train, "Test examples": found.test, "Unlabelled": found.unlabelled}
    lines = {title: _summary(part) for title, part in parts.items() if part is not None} | found.notes
    if table := found.outline:
        described = "; ".join(map(partial(_part_summary, table), table.parts, table.part_slices))
        described += "; their names" * (_names_count(found) and "their names" not in described)
        lines |= {"Classes": f"{len(table):,}", "Described by": described}
    return lines


def _names_count(found: FoundDataset) -> bool:
    """Whether the encoder of the inputs will read the class names, as that of texts does."""
    inputs, table = found.train or found.unlabelled, found.outline
    is_text = isinstance(inputs, Unencoded) and inputs.kind == "text"
    return bool(is_text and table and Descriptions(list(table.names), []).has_worded_names)


def write_blank_classes(names: list[str], path: PathLike) -> None:
    """Write a class table with an empty description for each name. Never replaces a file."""
    if require_writable(path).exists():
        raise InputError(f"{path} exists, and is left as it is. Name a new file.")
    if Path(path).suffix.lower() not in (".csv", ".tsv", ".xlsx"):
        raise InputError(f"A class table is written as .csv, .tsv or .xlsx, not as {path}.")
    if not names:
        raise InputError("No class names were found, so there is no table to write.")
    write_table(path, [("class", "description"), *((name, None) for name in names)])


def _summary(examples: Found) -> str:
    if isinstance(examples, Unencoded):
        first = (
            examples.items[:1] if examples.ids is None or examples.kind == "text" else examples.ids[:1]
        )
        text = counted(len(examples), examples.kind) + "".join(
            f", such as {item[:80]!r}" for item in first
        )
    else:
        source = f", from {examples.encoder}" if examples.encoder else ""
        text = f"{counted(len(examples), 'vector')} of width {examples.X.shape[1]:,}{source}"
    blank = 0 if examples.y is None else np.count_nonzero(examples.y == "")
    return text + f"; {blank:,} with no label" * bool(blank)


def _part_summary(table: ClassTable, part: Part, span: slice) -> str:
    if part.kind == "text":
        return "their names" if part.name == NAME_PART else f"text in {part.name!r}"
    names = f" ({listing(table.attributes[span], 5)})" if table.attributes else ""
    return f"{part.width:,} {part.kind if part.width > 1 else 'attribute'}{names}"


def _content_problems(title: str, examples: Found) -> Iterator[str]:
    if isinstance(examples, Examples):
        for chunk in row_chunks(*examples.X.shape):
            usable = np.abs(examples.X[chunk], dtype=np.float64) <= MAX_MAGNITUDE
            for row in chunk.start + np.flatnonzero(~usable.all(axis=1)):
                yield f"{title}: {_refusal(require_finite, examples.X[row : row + 1], row)}"
    elif examples.kind == "image":
        from zslearn.encoders.pictures import read_picture

        with progress("Opening images", len(examples)) as advance, ThreadPoolExecutor(4) as pool:
            for text in pool.map(lambda path: _refusal(read_picture, Path(path), 32), examples.items):
                yield from filter(None, [text])
                advance(1)


def _refusal(check: Callable[..., object], *arguments: object) -> str:
    try:
        check(*arguments)
    except InputError as error:
        return str(error)
    return ""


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
    return notes
