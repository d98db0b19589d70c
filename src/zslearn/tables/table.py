"""Named columns from any table format, with the row numbers that the user sees."""

import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from zslearn.core.errors import InputError, listing
from zslearn.core.features import row_chunks
from zslearn.core.limits import MAX_WIDTH, require_within
from zslearn.core.names import as_name, with_suggestion
from zslearn.core.problems import refuse
from zslearn.core.types import Array
from zslearn.tables import cells
from zslearn.tables.headers import words
from zslearn.tables.spreadsheet import unescaped

_SAMPLE = 200
_CACHED_VALUES = 1 << 18  # a block of this size is transposed within the processor's cache


@dataclass(eq=False)
class Table:
    """Columns are addressed by position, and hold trimmed text, numbers or lists of numbers.

    Without a header, the columns are named "1", "2" and so on. `decimal` is the decimal mark if
    it is known, and `likely_decimal` the one to assume if no cell shows it.
    """

    path: Path
    names: list[str]
    columns: list[pa.Array]
    row_numbers: Array
    has_header: bool = True
    decimal: str | None = None
    likely_decimal: str | None = "."

    def __post_init__(self) -> None:
        require_within(len(self.names), MAX_WIDTH + 16, "columns", "Reduce them, e.g. by PCA.")
        self.names = [unescaped(unicodedata.normalize("NFC", name).strip()) for name in self.names]
        uses = Counter(name.casefold() for name in self.names)
        if repeated := [name for name, count in uses.items() if count > 1]:
            raise InputError(f"Two columns are named {listing(repeated)}. Give each its own name.")
        self._numbers: dict[int, Array] = {}
        self._codes: dict[int, Array] = {}

    def __len__(self) -> int:
        return len(self.row_numbers)

    @cached_property
    def keys(self) -> list[str]:
        """The column names as lower-case words."""
        return [words(name) for name in self.names]

    def headerless(self) -> "Table":
        """This table of text, with its header as its first row."""
        columns = [pa.array([n, *self.texts(j)], pa.large_string()) for j, n in enumerate(self.names)]
        names = [str(j + 1) for j in range(len(columns))]
        rows = np.r_[self.row_numbers[0] - 1 if len(self) else 1, self.row_numbers]
        return replace(self, names=names, columns=columns, row_numbers=rows, has_header=False)

    def with_header(self) -> "Table":
        """This table, with its first row as its header."""
        names = [self.texts(j, 1)[0] or name for j, name in enumerate(self.names)]
        columns, rows = [column[1:] for column in self.columns], self.row_numbers[1:]
        return replace(self, names=names, columns=columns, row_numbers=rows, has_header=True)

    def with_midpoints(self, columns: Iterable[int]) -> "Table":
        """This table, with ranges such as `20-25 cm` in these columns as their middles."""
        changed = list(self.columns)
        for j in columns:
            if cells.is_text(changed[j]) and (ends := cells.range_ends(changed[j])):
                low, high = (cells.numbers(end, partial(self._mark, j)) for end in ends)
                if (low <= high).all():
                    changed[j] = pa.array((low + high) / 2)
        return replace(self, columns=changed)

    def find(self, names: Iterable[str], among: Iterable[int] | None = None) -> int | None:
        """The column with the first of these names that the table has."""
        positions = {self.keys[j]: j for j in (range(len(self.keys)) if among is None else among)}
        return next((positions[key] for name in names if (key := words(name)) in positions), None)

    def get(self, name: str) -> int | None:
        """The column of this name, or else of these words."""
        return self._positions.get(name, self._positions.get(words(name)))

    def named(self, name: str) -> int:
        """The column that the user asked for."""
        column = self.get(str(name))
        if column is None:
            raise InputError(
                f"There is no column {with_suggestion(str(name), self.names)}. "
                f"The columns are {listing(self.names)}."
            )
        return column

    def texts(self, column: int, most: int | None = None) -> list[str]:
        values = self.columns[column][:most].to_pylist()
        if cells.is_text(self.columns[column]):
            return list(values)
        return ["" if value is None or value != value else as_name(value) for value in values]

    def sentences(self, column: int) -> list[str]:
        """Cells as an encoder should see them, however their accents and spaces were stored."""
        return [unicodedata.normalize("NFC", text).replace("\xa0", " ") for text in self.texts(column)]

    def labels(self, column: int) -> list[str]:
        """Cells as class names: `007` stays as it is, and a spreadsheet's `7.0` is `7`."""
        texts = self.texts(column)
        distinct = set(texts)
        from_floats = all(text.endswith(".0") and text[:-2].isdigit() for text in distinct - {""})
        names = {
            text: text[:-2] if from_floats else unescaped(unicodedata.normalize("NFC", text))
            for text in distinct
        }
        return [names[text] for text in texts]

    def codes(self, column: int) -> Array:
        """A number from 0 for each distinct cell."""
        if column not in self._codes:
            encoded = self.columns[column].dictionary_encode(null_encoding="encode")
            self._codes[column] = encoded.indices.to_numpy()
        return self._codes[column]

    def is_empty(self, column: int) -> bool:
        return not any(self.texts(column, 1)) and not any(self.texts(column))

    def is_distinct(self, column: int) -> bool:
        return bool(pc.count_distinct(self.columns[column]).as_py() == len(self))

    def is_vector(self, column: int) -> bool:
        if not cells.is_text(self.columns[column]):
            return bool(pa.types.is_nested(self.columns[column].type))
        first = "".join(self.texts(column, 1)) or next(filter(None, self.texts(column, _SAMPLE)), "")
        parts = _split_vector(first) if first[:1] + first[-1:] == "[]" else []
        return len(parts) > 1 and cells.is_number(parts[0])

    def is_numeric(self, column: int) -> bool:
        """Whether the column holds yes and no, or at least half numbers."""
        values = self.columns[column]
        if not cells.is_text(values):
            return not self.is_vector(column)
        if cells.as_type(values[:_SAMPLE], "f8") is not None or cells.flags(values) is not None:
            return True
        filled = values.filter(pc.not_equal(values, ""))[:_SAMPLE].to_pylist()
        sample = pa.array([cell for cell in filled if cell.lower() not in cells.MISSING], pa.string())
        return bool(2 * np.isfinite(cells.numbers(sample, lambda cell: ".")).sum() >= len(sample))

    def counts_rows(self, column: int) -> bool:
        """Whether the column is 0, 1, 2, ... or 1, 2, 3, ..."""
        counting = ([str(start + row) for row in range(len(self))] for start in (0, 1))
        return self.texts(column, 1) in (["0"], ["1"]) and self.texts(column) in counting

    def mean_words(self, column: int) -> float:
        """Words in a filled cell. Scripts without spaces count a word for two characters."""
        filled = [text for text in self.texts(column, _SAMPLE) if text]
        counts = [max(len(t.split()), sum("\u0e00" <= c <= "\u9fff" for c in t) / 2) for t in filled]
        return sum(counts) / max(1, len(filled))

    def numbers(self, column: int) -> Array:
        """Numbers, or yes and no as 1 and 0. Any other cell is NaN."""
        if self.is_vector(column):
            raise InputError(f"Column {self.names[column]!r} holds lists, not one number a row.")
        if column not in self._numbers:
            values = cells.flags(self.columns[column])
            if values is None:
                values = cells.numbers(self.columns[column], lambda cell: self._mark(column, cell))
            self._numbers[column] = values
        return self._numbers[column]

    def matrix(self, columns: Sequence[int]) -> Array:
        """Numeric columns side by side. Cells that hold no finite number are refused."""
        refuse(self.path, [problem for j in columns for problem in self.number_problems(j)])
        values = [self.numbers(j) for j in columns]
        X = np.empty((len(self), len(values)), np.result_type(*{column.dtype for column in values}))
        for rows in row_chunks(len(X), len(values), _CACHED_VALUES):
            X[rows] = np.array([column[rows] for column in values]).T
        return X

    def vectors(self, column: int) -> Array:
        """A column of lists, or of text such as `[0.1, 0.2]`, as a matrix."""
        lists = self.columns[column]
        if cells.is_text(lists):
            lists = pa.array(
                [_split_vector(cell) for cell in self.texts(column)], pa.list_(pa.string())
            )
        lengths = pc.list_value_length(lists).fill_null(0).to_numpy()
        width = int(np.median(lengths)) if len(lengths) else 1
        if len(uneven := np.flatnonzero(lengths != width)):
            raise InputError(
                f"{self.place(uneven[0], column)} has {lengths[uneven[0]]} numbers, where other "
                f"rows have {width}. Give every row the same number."
            )
        matrix = cells.numbers(lists.flatten(), lambda cell: ".").reshape(len(lengths), width)
        if not np.isfinite(matrix).all():
            row, position = np.argwhere(~np.isfinite(matrix))[0]
            raise InputError(
                f"{self.place(row, column)} has no finite number at position {position} (counting "
                "from 0). Fill it in or drop the row."
            )
        return matrix

    def place(self, row: int, column: int) -> str:
        return f"Row {self.row_numbers[row]}, column {self.names[column]!r}"

    def number_problems(self, column: int) -> list[str]:
        """A message about the cells of a numeric column that hold no finite number."""
        bad = np.flatnonzero(~np.isfinite(self.numbers(column)))
        if not len(bad):
            return []
        cell = self.columns[column][int(bad[0])].as_py()
        return [
            f"{self.place(bad[0], column)} is {'empty' if cell in ('', None) else repr(cell)}. "
            "Write a finite number there like the rest of the column, or drop the row or the column."
            + (f" The same goes for {row_list(self.row_numbers[bad[1:]])}." if len(bad) > 1 else "")
        ]

    def _mark(self, column: int, cell: str) -> str:
        if self.decimal:
            return self.decimal
        marks = self._marks_by_column(column) or self._marks
        if len(marks) == 1:
            return next(iter(marks))
        if self.likely_decimal and self.likely_decimal in cell:
            return self.likely_decimal
        raise InputError(
            f"Column {self.names[column]!r} holds {cell!r}, which may be a decimal or a number of "
            "thousands. Say which mark is the decimal one, with --decimal '.' or --decimal ','."
        )

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {name: j for names in (self.keys, self.names) for j, name in enumerate(names)}

    @cached_property
    def _marks(self) -> set[str]:
        return cells.decimal_marks(self.columns)

    @cached_property
    def _marks_by_column(self) -> Callable[[int], set[str]]:
        return cache(lambda column: cells.decimal_marks([self.columns[column]]))


def _split_vector(text: str) -> list[str]:
    return text.strip("[]").replace(",", " ").split()


def row_list(numbers: Array) -> str:
    return f"row{'s' * (len(numbers) > 1)} {listing(numbers)}".replace("'", "")
