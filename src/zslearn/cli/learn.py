"""`zslearn learn`."""

from pathlib import Path
from typing import Any

import click

from zslearn.cli.inputs import PATH, example_options, load_dataset
from zslearn.cli.model_inputs import chosen_encoder, encoder_option, read_for_model
from zslearn.cli.outputs import echo_saved, require_output
from zslearn.core.classes import ClassTable
from zslearn.core.dataset import Examples
from zslearn.core.errors import InputError
from zslearn.core.files import locked
from zslearn.core.predictor import Predictor


@click.command()
@click.argument("model_file", metavar="MODEL", type=PATH)
@click.argument("data", nargs=-1, type=PATH)
@click.option("--classes", type=PATH, help="A table of new classes, or of corrected descriptions.")
@click.option("--out", type=PATH, help="Write here, and leave MODEL as it is.")
@encoder_option
@example_options
def command(
    model_file: Path, data: tuple[Path, ...], classes: Path | None, out: Path | None, **reading: Any
) -> None:
    """Add examples, classes or both to a model.

    The earlier examples are not needed. MODEL is replaced only once all has succeeded, and a second
    `learn` on the same file waits its turn.
    """
    if not data and not classes:
        raise InputError("There is nothing to learn. Give examples, --classes, or both.")
    out = out or model_file
    require_output(out, [data, classes, *reading.values()], [".zsl"])
    from zslearn.methods.factory import load

    with locked(out):
        model = load(model_file)
        examples, more = _read_task(model.predictor_, data, classes, **reading)
        if examples is not None:
            model.partial_fit(examples, classes=more)
        elif more is not None:
            model = model.with_classes(more)
        model.save(out)
    echo_saved(model, out)


def _read_task(
    known: Predictor, data: tuple[Path, ...], classes: Path | None, encoder: str | None, **options: Any
) -> tuple[Examples | None, ClassTable | None]:
    from zslearn.data.classes import read_classes
    from zslearn.data.folders import split_entries

    if len(data) == 1 and _has_splits(data[0], classes):  # so that its test rows are left out
        dataset = load_dataset(data, classes=classes, **options)
        return dataset.train, dataset.classes
    for_examples = chosen_encoder(known.encoder, encoder)
    for_classes = for_examples if known.classes.encoder == known.encoder else known.classes.encoder
    more = read_classes(classes, encoder=for_classes, like=known.classes) if classes else None
    if len(data) == 1 and data[0].is_dir() and (parts := split_entries(data[0])):
        data = tuple(parts[0])
    options["expected_columns"] = known.columns
    return (read_for_model(data, for_examples, **options) if data else None), more


def _has_splits(data: Path, classes: Path | None) -> bool:
    from zslearn.data import xlsa17

    features = xlsa17.features_file(data) if data.is_dir() else data
    if not features or not xlsa17.is_mat(features):
        return False
    return xlsa17.is_mat(classes) if classes else xlsa17.splits_file(features.parent) is not None
