"""One column of a table, as texts, labels, numbers or vectors."""

import re
import unicodedata
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from zslearn.core.errors import InputError, listing
from zslearn.core.names import as_name
from zslearn.core.types import Array
from zslearn.tables import cells, headers
from zslearn.tables.spreadsheet import unescaped

_SAMPLE = 200
_ERROR = r"^#(N/A|NAME\?|(REF|DIV/0|VALUE|NULL|NUM|SPILL|CALC|NO STORED VALUE)!)$"
_VECTOR = re.compile(r"\[\s*[-+]?\.?\d[\d.eE+-]*[\s,]+[^\s,].*\]", re.DOTALL)


@dataclass(eq=False)
class Column:
    """`values` are trimmed text, numbers or lists of numbers. `rows` are numbered as the user sees."""

    name: str
    values: pa.Array
    rows: Array
    decimal: cells.DecimalMark
    lists: list[list[str]] | None = None
    """Where cells are lists of texts, those; `values` then holds them joined."""
    files: pa.ChunkedArray | None = None
    """Where cells hold whole image files, their bytes."""

    def __str__(self) -> str:
        return self.name

    @cached_property
    def key(self) -> str:
        return headers.words(self.name)

    @cached_property
    def sample(self) -> list[str]:
        """The first few filled cells."""
        return list(filter(None, self.texts(_SAMPLE) if any(self.texts(1)) else self.texts()))[:_SAMPLE]

    @cached_property
    def kind(self) -> str:
        """One of "vectors", "numbers" (yes and no too, or no cell at all), "images" and "words"."""
        if not cells.is_text(self.values):
            return "vectors" if pa.types.is_nested(self.values.type) else "numbers"
        if self.sample and _VECTOR.fullmatch(self.sample[0]):
            return "vectors"
        known = [cell for cell in self.sample if cell.lower() not in cells.MISSING]
        if 2 * sum(map(cells.is_image, known[:20])) > len(known[:20]):
            return "images"
        mark = "," if "," in "".join(known[:20]) else "."  # either reads both, but the other slowly
        numeric = 2 * np.isfinite(cells.numbers(known, mark)).sum() >= len(known)
        return "numbers" if numeric or cells.flags(self.values) is not None else "words"

    @cached_property
    def distinct(self) -> int:
        return len(self.rows) if self.kind == "vectors" else len(self.values.unique())

    @property
    def is_distinct(self) -> bool:
        return self.distinct == len(self.rows)

    @property
    def is_id(self) -> bool:
        return headers.is_id(self.name) and self.kind != "vectors"

    @property
    def is_index(self) -> bool:
        """Whether pandas or R added the column to count the rows."""
        return headers.is_unnamed(self.name) and self.counts_rows

    @property
    def counts_rows(self) -> bool:
        """Whether the column is 0, 1, 2, ... or 1, 2, 3, ..."""
        counting = ([str(start + row) for row in range(len(self.rows))] for start in (0, 1))
        return self.texts(1) in (["0"], ["1"]) and self.texts() in counting

    @property
    def mean_words(self) -> float:
        return sum(map(cells.word_count, self.sample)) / max(1, len(self.sample))

    def texts(self, most: int | None = None) -> list[str]:
        values = self.values[:most].to_pylist()
        if cells.is_text(self.values):
            return list(values)
        return ["" if value is None or value != value else as_name(value) for value in values]

    def sentences(self) -> list[list[str]]:
        """Each cell's texts as an encoder should see them, however accents and spaces were stored."""
        lists = self.lists or ([text] for text in self.texts())
        return [[as_typed(text).replace("\xa0", " ") for text in texts if text] for texts in lists]

    @cached_property
    def unit(self) -> str:
        return next(filter(None, map(cells.unit, self.sample[:8])), "")

    def labels(self) -> list[str]:
        """Cells as class names: `007` stays as it is, and a spreadsheet's `7.0` is `7`."""
        distinct = set(texts := self.texts())
        from_floats = all(text.endswith(".0") and text[:-2].isdigit() for text in distinct - {""})
        names = {text: text[:-2] if from_floats else as_typed(text) for text in distinct}
        return [names[text] for text in texts]

    def with_midpoints(self) -> "Column":
        """With ranges such as `20-25 cm` as their middles."""
        if (
            not cells.is_text(self.values)
            or not pc.any(pc.match_substring_regex(self.values, cells.RANGE)).as_py()
        ):
            return self
        ends = (pc.replace_substring_regex(self.values, cells.RANGE, end) for end in (r"\1\3", r"\2\3"))
        low, high = (replace(self, values=end) for end in ends)
        middle = replace(self, values=pa.array((low.numbers + high.numbers) / 2))
        middle.unit = high.unit
        return middle if (low.numbers <= high.numbers).all() else self

    @cached_property
    def numbers(self) -> Array:
        """A row of numbers for each cell of vectors; else one number, yes as 1, or NaN for each."""
        if self.kind != "vectors":
            flags = cells.flags(self.values)
            return (
                cells.numbers(self.values, self.decimal.of(self.values, self.name))
                if flags is None
                else flags
            )
        lists = self.values
        if cells.is_text(lists):
            lists = pa.array([cell.strip("[]").replace(",", " ").split() for cell in self.texts()])
        lengths = pc.list_value_length(lists).fill_null(0).to_numpy()
        width = int(np.median(lengths)) if len(lengths) else 1
        if len(uneven := np.flatnonzero(lengths != width)):
            raise InputError(
                f"{self.place(uneven[0])} has {lengths[uneven[0]]} numbers, where other rows have "
                f"{width}. Give every row the same number."
            )
        return cells.numbers(lists.flatten()).reshape(len(lengths), width)

    def number_problems(self) -> list[str]:
        """A message about the cells that hold no finite number."""
        bad = np.unique(np.nonzero(~np.isfinite(self.numbers))[0])
        return self.problem(
            bad, "Write a finite number there like the rest, or drop the row or the column."
        )

    def error_problems(self) -> list[str]:
        """A message about the cells that hold a spreadsheet's error."""
        failed = pc.match_substring_regex(self.values, _ERROR) if cells.is_text(self.values) else []
        return self.problem(
            np.flatnonzero(failed), "Open the sheet, mend or work out the formula, and save it."
        )

    def problem(self, rows: Array, remedy: str) -> list[str]:
        """One message about all these rows, if there are any."""
        if not len(rows):
            return []
        cell = self.texts(rows[0] + 1)[-1][:80]
        others = f" The same goes for {self.row_list(rows[1:])}." * (len(rows) > 1)
        return [f"{self.place(rows[0])} is {repr(cell) if cell else 'empty'}. {remedy}{others}"]

    def place(self, row: int) -> str:
        return f"Row {self.rows[row]}, column {self.name!r}"

    def row_list(self, rows: Array) -> str:
        return f"row{'s' * (len(rows) > 1)} {listing(self.rows[rows])}".replace("'", "")


def as_typed(text: str) -> str:
    return unescaped(unicodedata.normalize("NFC", text))
