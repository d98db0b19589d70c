"""`zslearn learn`."""

from pathlib import Path
from typing import Any

import click

from zslearn.cli.inputs import PATH, example_options, load_dataset, name_column_option
from zslearn.cli.model_inputs import chosen_encoder, encoder_option, find_for_model
from zslearn.cli.outputs import echo_saved, require_model_output
from zslearn.core.classes import ClassTable
from zslearn.core.dataset import Examples
from zslearn.core.errors import InputError
from zslearn.core.files import locked
from zslearn.core.problems import refuse
from zslearn.data.classes import read_classes
from zslearn.data.datasets import label_problems, labelled_by_folder
from zslearn.data.folders import split_entries
from zslearn.data.xlsa17 import benchmark_files
from zslearn.encoders.inputs import encoded
from zslearn.model.predictor import Predictor
from zslearn.tables import suffixes


@click.command()
@click.argument("model_file", metavar="MODEL", type=PATH)
@click.argument("data", nargs=-1, type=PATH)
@click.option("--classes", type=PATH, help="A table of new classes, or of corrected descriptions.")
@click.option("--out", type=PATH, help="Write here, and leave MODEL as it is.")
@encoder_option
@click.option("--description-encoder", help="Likewise, for the encoder of the class descriptions.")
@name_column_option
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
    require_model_output(out, [data, classes, *reading.values()])
    from zslearn.methods.factory import load

    with locked(out):
        model = load(model_file)
        try:
            examples, more = _read_task(model.predictor_, data, classes, **reading)
            if examples is not None:
                model.partial_fit(examples, classes=more)
            elif more is not None:
                model = model.with_classes(more)
        except InputError as error:
            if classes is None and data[-1].suffix.lower() in suffixes.TABLES:
                raise InputError(f"{error}\nA table of classes goes after --classes.") from None
            raise
        model.save(out)
    echo_saved(model, out)


def _read_task(
    known: Predictor,
    data: tuple[Path, ...],
    classes: Path | None,
    encoder: str | None,
    description_encoder: str | None,
    name_column: str | None,
    **options: Any,
) -> tuple[Examples | None, ClassTable | None]:
    if len(data) == 1 and benchmark_files(data[0], classes):  # its test rows must stay out
        dataset = load_dataset(data, classes=classes, name_column=name_column, **options)
        return dataset.train, dataset.classes
    for_examples = chosen_encoder(known.encoder, encoder)
    shared = encoder if known.encoder and known.classes.encoder == known.encoder else None
    for_classes = chosen_encoder(known.classes.encoder, description_encoder or shared)
    reading: dict[str, Any] = {"encoder": for_classes, "decimal": options["decimal"]}
    more = (
        read_classes(classes, like=known.classes, name_column=name_column, **reading)
        if classes
        else None
    )
    if not data:
        return None, more
    # As in `fit`, a folder that holds training and test parts gives only the first.
    parts = split_entries(data[0]) if len(data) == 1 and data[0].is_dir() else None
    table = known.classes.merged(more) if more else known.classes
    found = find_for_model(parts[0] if parts else data, known, for_examples, **options)
    found = labelled_by_folder(found, table)
    refuse(data[0], label_problems(found, table))
    return encoded(found, for_examples), more
