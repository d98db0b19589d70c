"""The arguments and options that say where the data is and how to read it."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from zslearn.cli.settings import Command

if TYPE_CHECKING:
    from zslearn.core.dataset import Dataset

PATH = click.Path(path_type=Path)


def _together(*options: Callable[[Any], Any]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


column_options = _together()
"""Adds keywords of `read_examples` that say how to read a table of examples."""

example_options = _together(
    click.option("--labels", type=PATH, help="The labels of examples that have none, one a row."),
    column_options,
)
"""`column_options` and `labels`."""

dataset_options = _together(
    click.argument("data", nargs=-1, required=True, type=PATH),
    click.option("--classes", type=PATH, help="The class table, or a splits .mat file."),
    click.option("--encoder", help="The model for images or texts: a hub name or a folder."),
    example_options,
)
"""Adds `data` and the keywords of `load_dataset`."""


def load_dataset(data: Any, test: Any = None, **options: Any) -> "Dataset":
    """Read what `dataset_options` collected. `data` and `test` are paths or lists of paths."""
    from zslearn.data.datasets import read_dataset

    return read_dataset(data, test=test or None, **options)
