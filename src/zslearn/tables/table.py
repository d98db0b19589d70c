"""Named columns from any table format."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import pyarrow as pa

from zslearn.core.errors import InputError, listing
from zslearn.core.limits import MAX_WIDTH, require_within
from zslearn.core.names import with_suggestion
from zslearn.core.types import Array
from zslearn.tables.cells import DecimalMark
from zslearn.tables.column import Column, as_typed
from zslearn.tables.headers import words


class Table:
    """Without a header, the columns are named "1", "2" and so on."""

    def __init__(
        self, path: Path, names: list[str], arrays: list[pa.Array], rows: Array, has_header: bool = True
    ):
        require_within(len(names), MAX_WIDTH + 16, "columns", "Reduce them, e.g. by PCA.")
        self.path, self.rows, self.has_header, self.decimal = (
            path,
            rows,
            has_header,
            DecimalMark(arrays),
        )
        self.names = [as_typed(name.strip()) for name in names]
        if repeated := [
            name for name, uses in Counter(map(str.casefold, self.names)).items() if uses > 1
        ]:
            raise InputError(f"Two columns are named {listing(repeated)}. Give each its own name.")
        self.columns = [
            Column(*pair, rows, self.decimal) for pair in zip(self.names, arrays, strict=True)
        ]
        self._by_name = {c.key: c for c in self.columns} | {c.name: c for c in self.columns}

    def __len__(self) -> int:
        return len(self.rows)

    def get(self, name: str | None) -> Column | None:
        """The column of this name, or else of these words."""
        return None if name is None else self._by_name.get(name) or self._by_name.get(words(name))

    def named(self, name: str) -> Column:
        """The column that the user asked for."""
        if column := self.get(str(name)):
            return column
        shown = with_suggestion(str(name), self.names)
        raise InputError(f"There is no column {shown}. The columns are {listing(self.names)}.")


def called(keys: Iterable[str], columns: Iterable[Column]) -> Column | None:
    """The column with the first of these usual names that any has."""
    by_key = {column.key: column for column in columns}
    return next((by_key[key] for key in keys if key in by_key), None)
