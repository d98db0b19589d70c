"""Whether the labels fit the classes."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from zslearn.core.classes import ClassTable
from zslearn.core.errors import listing, warn
from zslearn.core.names import as_name, name_key, with_suggestion
from zslearn.data.folders import DOCUMENT_ID
from zslearn.encoders.inputs import Found, Unencoded

_MOST_LABELS = 10


def labelled_by_folder(examples: Found, tables: Sequence[ClassTable]) -> Found:
    """Files with no labels take those of their folders, if each folder is named after a class."""
    if isinstance(examples, Unencoded) and (
        examples.kind == "image" or examples.roles.id == DOCUMENT_ID
    ):
        paths = examples.items if examples.kind == "image" or examples.ids is None else examples.ids
        folders = [Path(path).absolute().parent.name for path in paths]
        if not _unknown(set(folders), tables) if tables else len(set(folders)) > 1:
            return replace(examples, y=np.array(folders))
    return examples


def label_counts(examples: Found | None, table: ClassTable | None = None) -> Counter[str]:
    """The examples of each class, under the table's spelling where it has the class."""
    counts: Counter[str] = Counter()
    if examples and examples.y is not None:
        for label, count in zip(*np.unique(examples.y, return_counts=True), strict=True):
            row = table.find(label) if table else None
            counts[as_name(label) if table is None or row is None else table.names[row]] += int(count)
    del counts[""]
    return counts


def label_problems(examples: Found, tables: Sequence[ClassTable], first_fit: bool) -> list[str]:
    """Every label must be in one of `tables`, if there are any."""
    labels = label_counts(examples)
    if examples and not labels:
        remedy = "Name their column with --label-column, or their file with --labels."
        if isinstance(examples, Unencoded) and examples.kind == "image":
            remedy = "Put the images in one folder for each class, or give a table with --labels."
        elif isinstance(examples, Unencoded):
            remedy += " One-hot columns must first become one column of names."
        return [f"The examples have no labels. {remedy} Inputs that have none go after --unlabelled."]
    if not tables or not (missing := _unknown(labels, tables)):
        return []
    names = [name for table in tables for name in table.names]
    shown = ", ".join(with_suggestion(label, names) for label in missing[:_MOST_LABELS])
    rest = f" and {len(missing) - _MOST_LABELS:,} more" * (len(missing) > _MOST_LABELS)
    problem = f"No description for {shown}{rest}. Add each to the class table, or fix its spelling."
    if set(missing) <= set(tables[0].attributes or ()):
        problem += " The class table has a column for each class: it needs a row for each."
    elif len(missing) == len(labels) > 1 and first_fit:
        problem += " If another column of the class table has the names, give --name-column."
    seen = label_counts(examples, tables[0])
    if first_fit and (unseen := [name for name in names if name not in seen]):
        problem += f" The classes with no examples are {listing(unseen)}."
    return [problem]


def _unknown(labels: Iterable[str], tables: Sequence[ClassTable]) -> list[str]:
    return [label for label in labels if all(table.find(label) is None for table in tables)]


def warn_of_conflicts(examples: Found | None) -> None:
    if isinstance(examples, Unencoded) and examples.y is not None:
        pairs = dict.fromkeys(zip(examples.items, map(name_key, examples.y.astype(str)), strict=True))
        uses = Counter(item for item, label in pairs if item and label)
        if torn := [item[:80] for item, labels in uses.items() if labels > 1]:
            warn(f"These {examples.kind}s each come under two labels or more: {listing(torn, 3)}.")
