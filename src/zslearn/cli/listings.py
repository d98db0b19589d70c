"""For the commands that list some of their inputs."""

import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import click
import numpy as np

from zslearn.cli.inputs import PATH
from zslearn.cli.model_inputs import chosen_encoder, find_for_model
from zslearn.cli.outputs import require_output
from zslearn.cli.terminal import echo_table
from zslearn.core.dataset import Examples
from zslearn.core.errors import InputError
from zslearn.core.types import Array
from zslearn.encoders.inputs import encoded
from zslearn.model.predictor import Predictor
from zslearn.tables.spreadsheet import write_csv, write_table

_SUFFIXES = (".csv", ".tsv", ".xlsx")

out_option = click.option("--out", type=PATH, help="Write a .csv, .tsv or .xlsx file.")


def require_listing_output(out: Path | None, arguments: Iterable[object]) -> None:
    if out:
        require_output(out, arguments, _SUFFIXES)
        if out.suffix.lower() not in _SUFFIXES:
            raise InputError(f"The list is written as .csv, .tsv or .xlsx, not as {out.name}.")


def read_named(
    paths: Sequence[Path], predictor: Predictor, encoder: str | None, **reading: Any
) -> tuple[Examples, Array]:
    """The inputs, and what to call each: its id, or else its row number from 0."""
    chosen = chosen_encoder(predictor.encoder, encoder)
    examples = encoded(find_for_model(paths, predictor, chosen, **reading), chosen)
    return examples, np.arange(len(examples)) if examples.ids is None else examples.ids


def write_listing(columns: dict[str, Array], out: Path | None) -> None:
    """A table on a terminal, and CSV otherwise."""
    cells = [c.astype(float).round(6) if c.dtype.kind == "f" else c for c in columns.values()]
    rows = [list(columns), *zip(*(column.tolist() for column in cells), strict=True)]
    if out:
        write_table(out, rows)
    elif sys.stdout.isatty():
        echo_table(rows)
    else:
        write_csv(sys.stdout, rows)
