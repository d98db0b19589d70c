"""The table of class names and descriptions."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from zslearn.core.encoder_id import (
    EncoderId,
    encoder_from_json,
    encoder_to_json,
    require_same_encoder,
)
from zslearn.core.errors import InputError, listing
from zslearn.core.features import frame_columns
from zslearn.core.limits import MAX_CLASSES, MAX_WIDTH, require_within
from zslearn.core.names import as_name, name_key, numbered_apart, with_suggestion
from zslearn.core.types import Array, Json

ClassTexts: TypeAlias = Mapping[str, Sequence[str]]


@dataclass(frozen=True)
class Part:
    """A run of description columns of one kind. Methods weigh parts against each other."""

    name: str
    kind: Literal["attributes", "categories", "text"]
    width: int
    units: Mapping[str, str] = field(default_factory=dict, compare=False)
    """Each attribute's unit as its table wrote it, such as "kg" or "", where that is known."""


_NO_DESCRIPTION = Part("no description", "attributes", 1)


class ClassTable:
    """Immutable class names, each with a description vector.

    Parameters
    ----------
    names : iterable of str or int
        One for each class. Integers come back as integers.
    vectors : array-like of shape (n_classes, width)
        The descriptions.
    attributes : iterable of str, optional
        The name of each column. A data frame names its own.
    parts : sequence of Part, optional
        Cuts the columns into runs of different kinds. By default they are one run.
    encoder : EncoderId, optional
        The text encoder that made the text parts.
    texts : sequence of dict, optional
        For each class, the sentences behind its text parts, by the name of the part.
    codes : iterable of str or int, optional
        For each class, a number or id that labels may use in place of its name.

    Attributes
    ----------
    labels : ndarray of shape (n_classes,)
        The names as predictions give them.

    Examples
    --------
    >>> table = ClassTable(["grizzly+bear", "zebra"], [[0, 1], [1, 0]], ["stripes", "claws"])
    >>> table.rows(["Zebra", "002.Grizzly_bear"]).tolist()
    [1, 0]
    """

    names: tuple[str, ...]
    vectors: Array
    attributes: tuple[str, ...] | None
    parts: tuple[Part, ...]
    encoder: EncoderId | None
    texts: tuple[ClassTexts, ...]
    codes: tuple[str, ...]
    labels: Array

    def __init__(
        self,
        names: Iterable[object],
        vectors: ArrayLike,
        attributes: Iterable[str] | None = None,
        *,
        parts: Sequence[Part] = (),
        encoder: EncoderId | None = None,
        texts: Sequence[ClassTexts] = (),
        codes: Iterable[object] = (),
    ) -> None:
        given = list(names)
        spelt = tuple(map(as_name, given))
        matrix = _checked_descriptions(spelt, vectors)
        integers = all(isinstance(name, int | np.integer | np.bool_) for name in given)
        labels = np.array(given if integers else spelt)
        matrix.flags.writeable = labels.flags.writeable = False
        width = matrix.shape[1]
        vars(self).update(
            names=spelt,
            texts=tuple(texts) or ({},) * len(spelt),
            codes=tuple(map(as_name, codes)) or ("",) * len(spelt),
            labels=labels,
            vectors=matrix,
            attributes=frame_columns(vectors) if attributes is None else tuple(map(str, attributes)),
            parts=tuple(parts) or (Part("description", "text" if encoder else "attributes", width),),
            encoder=encoder,
        )
        if self.attributes is not None and len(self.attributes) != width:
            raise InputError(f"There are {len(self.attributes)} attribute names for {width} columns.")
        if len(self.codes) != len(spelt):
            raise InputError(f"There are {len(self.codes)} codes for {len(spelt)} classes.")
        if sum(part.width for part in self.parts) != width:
            raise InputError(f"The parts' widths do not add up to the table's {width} columns.")

    @classmethod
    def undescribed(cls, names: Sequence[object]) -> "ClassTable":
        """Classes that are known by their examples alone."""
        return cls(names, np.zeros((len(names), 1)), parts=[_NO_DESCRIPTION])

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError("A ClassTable is immutable.")

    def __deepcopy__(self, memo: object) -> "ClassTable":
        return self

    def __len__(self) -> int:
        return len(self.names)

    def __repr__(self) -> str:
        return f"ClassTable({len(self)} classes, width {self.width})"

    @property
    def is_described(self) -> bool:
        """Whether the vectors say anything: see `undescribed`."""
        return self.parts != (_NO_DESCRIPTION,)

    @property
    def width(self) -> int:
        """The number of description columns."""
        return int(self.vectors.shape[1])

    @property
    def part_slices(self) -> list[slice]:
        """The columns of each part."""
        ends = np.cumsum([part.width for part in self.parts]).tolist()
        return [slice(end - part.width, end) for part, end in zip(self.parts, ends, strict=True)]

    def find(self, label: object) -> int | None:
        """The row of a name: matched exactly, else by a code or a normalised key that is unique."""
        name = as_name(label)
        for rows in (self._row_by_name, self._row_by_code):
            if name in rows:
                return rows[name]
        row = self._row_by_key.get(name_key(name))
        return None if row is None or numbered_apart(name, self.names[row]) else row

    def rows(
        self,
        labels: ArrayLike,
        remedy: str = "Add each to the class table",
        lead: str = "No description for",
    ) -> Array:
        """The row of each label. A label with no description is refused."""
        array = np.asarray(labels).ravel()
        given = list(map(as_name, array)) if array.dtype.kind in "Of" else array.tolist()
        found = {label: self.find(label) for label in dict.fromkeys(given)}
        missing = [as_name(label) for label, row in found.items() if row is None]
        if missing:
            shown = ", ".join(with_suggestion(name, self.names) for name in missing[:5])
            rest = f" and {len(missing) - 5} more" if len(missing) > 5 else ""
            raise InputError(f"{lead} {shown}{rest}. {remedy}, or fix its spelling.")
        return np.fromiter(map(found.__getitem__, given), np.int64, len(given))

    def take(self, rows: ArrayLike) -> "ClassTable":
        """The classes at these row numbers, or where this mask is true."""
        index = np.arange(len(self))[np.asarray(rows)]
        texts, codes = [self.texts[i] for i in index], [self.codes[i] for i in index]
        return self._with(self.labels[index], self.vectors[index], texts, codes)

    def select(self, labels: ArrayLike) -> "ClassTable":
        """The classes with these names, in this order."""
        return self.take(self.rows(labels))

    def with_names(self, names: Iterable[object]) -> "ClassTable":
        """The same descriptions under other names."""
        return self._with(names, self.vectors, self.texts, self.codes)

    def merged(self, more: "ClassTable") -> "ClassTable":
        """This table, then the new classes of `more`. A class in both takes the newer description."""
        require_same_encoder(more.encoder, self.encoder)
        self._require_same_units(more)
        incoming = zip(
            more.labels.tolist(), self._in_own_columns(more), more.texts, more.codes, strict=True
        )
        entries = list(zip(self.labels.tolist(), self.vectors, self.texts, self.codes, strict=True))
        exact = self._row_by_name.keys() & set(more.names)
        for name, (label, vector, text, code) in zip(more.names, incoming, strict=True):
            row = self.find(name)
            # Where `more` lists both `a` and `A`, it means two classes.
            if row is None or (name not in exact and self.names[row] in exact):
                entries.append((label, vector, text, code))
            else:
                entries[row] = (entries[row][0], vector, text, code or self.codes[row])
        labels, vectors, texts, codes = zip(*entries, strict=True)
        return self._with(labels, np.array(vectors), texts, codes)

    def identical(self) -> list[list[str]]:
        """Groups of classes that share one description."""
        return [list(names) for names in self._identical]

    def to_json(self) -> Json:
        """Everything but the vectors."""
        return {
            "names": self.labels.tolist(),
            "attributes": self.attributes,
            "parts": [
                {"name": p.name, "kind": p.kind, "width": p.width, "units": dict(p.units)}
                for p in self.parts
            ],
            "codes": self.codes if any(self.codes) else (),
            "texts": self.texts if any(self.texts) else (),
            "encoder": encoder_to_json(self.encoder),
        }

    @classmethod
    def from_json(cls, fields: Json, vectors: Array) -> "ClassTable":
        """The inverse of `to_json`."""
        return cls(
            fields["names"],
            vectors,
            fields["attributes"],
            parts=[Part(p["name"], p["kind"], p["width"], p.get("units", {})) for p in fields["parts"]],
            encoder=encoder_from_json(fields["encoder"]),
            texts=fields.get("texts", ()),
            codes=fields.get("codes", ()),
        )

    def _with(
        self,
        names: Iterable[object],
        vectors: Array,
        texts: Sequence[ClassTexts],
        codes: Sequence[str] = (),
    ) -> "ClassTable":
        return ClassTable(
            names,
            vectors,
            self.attributes,
            parts=self.parts,
            encoder=self.encoder,
            texts=texts,
            codes=codes,
        )

    def _require_same_units(self, more: "ClassTable") -> None:
        """A bare number is taken to be in the column's unit, and a percentage is a bare number."""
        ours = {name_key(name): unit for part in self.parts for name, unit in part.units.items()}
        for name, unit in (pair for part in more.parts for pair in part.units.items()):
            own = ours.get(name_key(name), unit)
            if unit not in (own, "") and (own or unit != "%"):
                raise InputError(
                    f"Column {name!r} is in {unit!r}, but the earlier classes have it "
                    + (f"in {own!r}. Convert it." if own else "with no unit. Write it as they do.")
                )

    def _in_own_columns(self, more: "ClassTable") -> Array:
        if self.attributes is None or more.attributes in (None, self.attributes):
            if more.width != self.width:
                raise InputError(
                    f"The new descriptions have width {more.width}, the earlier ones {self.width}. "
                    "Describe every class with the same columns."
                )
            return more.vectors
        theirs, ours = more._columns(), self._columns()
        # A category that one table never uses is simply zero there.
        shared_parts = {name_key(p.name) for p in self.parts} & {name_key(p.name) for p in more.parts}
        unmatched = [
            key
            for key, (_, part) in (theirs | ours).items()
            if (key in theirs) != (key in ours)
            and not (part.kind == "categories" and name_key(part.name) in shared_parts)
        ]
        if unmatched:
            raise InputError(
                f"Only one of the two class tables has the columns {listing(unmatched)}. "
                "Describe every class with the same columns."
            )
        aligned = np.zeros((len(more), self.width))
        for key in ours.keys() & theirs.keys():
            aligned[:, ours[key][0]] = more.vectors[:, theirs[key][0]]
        return aligned

    def _columns(self) -> dict[str, tuple[int, Part]]:
        owners = [part for part in self.parts for _ in range(part.width)]
        keys = [name_key(attribute) for attribute in self.attributes or ()]
        if len(set(keys)) < len(keys):
            raise InputError("Two attributes share a name, so the tables cannot be joined by name.")
        return {key: (column, owners[column]) for column, key in enumerate(keys)}

    @cached_property
    def _identical(self) -> list[list[str]]:
        groups = defaultdict(list)
        for name, vector in zip(self.names, self.vectors, strict=True):
            groups[(vector + 0.0).tobytes()].append(name)
        return [names for names in groups.values() if len(names) > 1]

    @cached_property
    def _row_by_name(self) -> dict[str, int]:
        return {name: row for row, name in enumerate(self.names)}

    @cached_property
    def _row_by_code(self) -> dict[str, int]:
        return _unique_rows(self.codes)

    @cached_property
    def _row_by_key(self) -> dict[str, int]:
        return _unique_rows([name_key(name) for name in self.names])


def _unique_rows(keys: Sequence[str]) -> dict[str, int]:
    uses = Counter(keys)
    return {key: row for row, key in enumerate(keys) if key and uses[key] == 1}


def _checked_descriptions(names: tuple[str, ...], vectors: Any) -> Array:
    require_within(len(names), MAX_CLASSES, "classes", "Split them among several models.")
    try:
        matrix = np.array(vectors, dtype=np.float64, order="C")
    except (TypeError, ValueError) as error:
        raise InputError(f"Descriptions must be a matrix of numbers: {error}") from None
    if matrix.ndim != 2 or len(matrix) != len(names) or matrix.size == 0:
        raise InputError(
            f"There are {len(names)} class names, but the descriptions have shape {matrix.shape}. "
            "Give one row of numbers for each class."
        )
    require_within(matrix.shape[1], MAX_WIDTH, "description columns", "Reduce them, e.g. by PCA.")
    if repeated := [name for name, uses in Counter(names).items() if uses > 1]:
        raise InputError(f"The class table lists {listing(repeated)} twice. Keep one row a class.")
    if not np.isfinite(matrix).all():
        row, column = np.argwhere(~np.isfinite(matrix))[0]
        raise InputError(
            f"The description of {names[row]!r} is {matrix[row, column]} in column {column} "
            "(counting from 0). Replace it with a number."
        )
    return matrix
