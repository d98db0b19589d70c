"""The options that say how a table of examples is laid out."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Layout:
    """Each option settles something that is otherwise found from the table itself.

    `input_columns` names the columns to classify by: texts (joined, if several), image paths or
    features. `decimal` is "." or ",". In a table with no header, the columns are "1", "2", ...
    `expected_columns` are a model's features: a table that has them all is read by them.
    """

    label_column: str | None = None
    input_columns: str | Sequence[str] = ()
    id_column: str | None = None
    ignore_columns: str | Sequence[str] = ()
    decimal: str | None = None
    expected_columns: Sequence[str] | None = None
