"""The options that say how tables are laid out."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from zslearn.core.dataset import ColumnRoles

if TYPE_CHECKING:
    from zslearn.tables.table import Table


@dataclass(frozen=True)
class Layout:
    """Each option settles something that is otherwise found from the table itself.

    In a table with no header, the columns are "1", "2", ... `expected` are the columns that a model
    or earlier examples were read from. Where a command has `several_tables`, `header` holds only
    for those that leave it open.
    """

    label_column: str | None = None
    input_columns: str | Sequence[str] = ()
    id_column: str | None = None
    ignore_columns: str | Sequence[str] = ()
    name_column: str | None = None
    ignore_class_columns: str | Sequence[str] = ()
    first_label: int | None = None
    decimal: str | None = None
    header: bool | None = None
    several_tables: bool = False
    keep_missing_images: bool = False
    expected: ColumnRoles = ColumnRoles()

    def expecting(self, earlier: object) -> "Layout":
        """The layout for more inputs like those of a predictor or of some examples."""
        roles = getattr(earlier, "roles", self.expected)
        return replace(
            self, expected=replace(roles, inputs=getattr(earlier, "columns", 0) or roles.inputs)
        )

    def read(self, path: Path, columns: Iterable[str | None], **hints: Any) -> "Table":
        """A table that should have these columns."""
        from zslearn.tables.reading import read_table

        names = [str(name) for name in columns if name]
        return read_table(
            path,
            self.decimal,
            header=self.header,
            overrules=not self.several_tables,
            columns=names,
            **hints,
        )


def as_list(names: str | Sequence[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)
