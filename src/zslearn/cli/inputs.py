"""The arguments and options that say where the data is and how to read it."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from zslearn.cli.options import together
from zslearn.cli.terminal import echo_facts

if TYPE_CHECKING:
    from zslearn.core.dataset import Dataset
    from zslearn.data.datasets import FoundDataset
    from zslearn.model.predictor import Predictor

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
        "--header/--no-header", default=None, help="Whether the first row of a table names its columns."
    ),
    click.option(
        "--decimal", type=click.Choice([".", ","]), help="The decimal mark, where 1,234 leaves it open."
    ),
)
"""Adds keywords of `read_examples` that say how to read a table of examples."""

example_options = together(
    click.option("--labels", type=PATH, help="A file of labels, by file name, by id or in order."),
    column_options,
)
"""`column_options` and `labels`."""

name_column_option = together(
    click.option("--name-column", metavar="NAME", help="The class table's column of class names."),
    click.option(
        "--ignore-class-column",
        "ignore_class_columns",
        multiple=True,
        metavar="NAME",
        help="A column of the class table to leave out. May be repeated.",
    ),
    click.option(
        "--first-label", type=int, help="The number that labels use for the first class: 0 or 1."
    ),
)
"""Adds keywords of `read_classes`."""

keep_texts_option = click.option(
    "--keep-texts", is_flag=True, help="Write the texts too, beside their vectors."
)

unlabelled_option = click.option(
    "--unlabelled",
    multiple=True,
    type=PATH,
    metavar="INPUT",
    help="Inputs with no labels, to learn from too. May be repeated.",
)

reading_options = together(
    click.option("--classes", type=PATH, help="The class table, or a splits .mat file."),
    click.option("--encoder", help="The model for images or texts: a hub name or a folder."),
    click.option(
        "--description-encoder",
        help="The text model for class descriptions, if it is not the one that reads the examples.",
    ),
    name_column_option,
    example_options,
)
"""Adds the keywords of `read_task`, and `description_encoder`."""

dataset_options = together(
    click.argument("data", nargs=-1, required=True, type=PATH),
    reading_options,
    click.option("--test-labels", type=PATH, help="As --labels, for test examples."),
)
"""Adds `data` and the keywords of `load_dataset`."""


def load_dataset(data: Any, test: Any = None, **options: Any) -> "Dataset":
    """Read what `dataset_options` collected. `data` and `test` are paths or lists of paths."""
    from zslearn.data.datasets import read_dataset

    return read_dataset(data, test=test or None, **options)


def read_task(
    data: Any, classes: Path | None, known: "Predictor | None" = None, **options: Any
) -> "FoundDataset":
    """Read examples, classes and unlabelled inputs, any of which may be absent. Nothing is encoded.

    They are read as the `known` model's own were. The options are those of `find_dataset`.
    """
    from zslearn.core.problems import FileProblems
    from zslearn.data.datasets import find_dataset
    from zslearn.data.layout import Layout

    if known:
        options |= {"like": known.classes, "expected": Layout().expecting(known).expected}
    task = find_dataset(data, classes, need_test=False, **options)
    if task.problems:
        raise FileProblems(task.problems)
    task.test = None
    return task


def echo_account(task: "FoundDataset") -> None:
    """Say what was read: which column was which, and what describes the classes."""
    from zslearn.data.checks import account

    echo_facts(dict(account(task)))
    click.echo()
