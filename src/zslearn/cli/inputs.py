"""The arguments and options that say where the data is and how to read it."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from zslearn.cli.options import together

if TYPE_CHECKING:
    from zslearn.core.dataset import Dataset

PATH = click.Path(path_type=Path)


column_options = together(
    click.option("--label-column", metavar="NAME", help="The column of class names."),
    click.option(
        "--input-column",
        "--text-column",
        "input_columns",
        multiple=True,
        metavar="NAME",
        help="A column of texts, image paths or features to classify by. May be repeated.",
    ),
    click.option("--id-column", metavar="NAME", help="The column that names each row."),
    click.option(
        "--ignore-column",
        "ignore_columns",
        multiple=True,
        metavar="NAME",
        help="A column to leave out. May be repeated.",
    ),
    click.option(
        "--decimal", type=click.Choice([".", ","]), help="The decimal mark, where 1,234 leaves it open."
    ),
)
"""Adds keywords of `read_examples` that say how to read a table of examples."""

example_options = together(
    click.option("--labels", type=PATH, help="The labels of examples that have none, one a row."),
    column_options,
)
"""`column_options` and `labels`."""

name_column_option = click.option(
    "--name-column", metavar="NAME", help="The class table's column of class names."
)

dataset_options = together(
    click.argument("data", nargs=-1, required=True, type=PATH),
    click.option("--classes", type=PATH, help="The class table, or a splits .mat file."),
    click.option("--encoder", help="The model for images or texts: a hub name or a folder."),
    click.option(
        "--description-encoder",
        help="The text model for class descriptions, if it is not the one that reads the examples.",
    ),
    name_column_option,
    example_options,
    click.option("--test-labels", type=PATH, help="As --labels, for test examples."),
)
"""Adds `data` and the keywords of `load_dataset`."""


def load_dataset(data: Any, test: Any = None, **options: Any) -> "Dataset":
    """Read what `dataset_options` collected. `data` and `test` are paths or lists of paths."""
    from zslearn.data.datasets import read_dataset

    return read_dataset(data, test=test or None, **options)
