"""`zslearn suspects`."""

from pathlib import Path
from typing import Any

import click

from zslearn.cli.inputs import PATH, example_options
from zslearn.cli.listings import out_option, read_named, require_listing_output, write_listing
from zslearn.cli.model_inputs import encoder_option
from zslearn.core.errors import InputError
from zslearn.estimators.suspects import find_suspects
from zslearn.methods.factory import load
from zslearn.model.multi_label import MultiLabelPredictor


@click.command()
@click.argument("model_file", metavar="MODEL", type=PATH)
@click.argument("data", nargs=-1, required=True, type=PATH)
@out_option
@encoder_option
@example_options
def command(model_file: Path, data: tuple[Path, ...], out: Path | None, **reading: Any) -> None:
    """List the examples whose labels look wrong, worst first.

    Each is judged by a copy of MODEL that learned the rest of DATA. The probability is the label's.
    """
    require_listing_output(out, [model_file, data, reading["labels"]])
    model = load(model_file)
    if isinstance(model.predictor_, MultiLabelPredictor):
        raise InputError("suspects needs a model that gives each input one label.")
    examples, names = read_named(data, model.predictor_, **reading)
    found = find_suspects(model, examples)
    columns = {
        "input": names[found.positions],
        "label": examples.labels[found.positions],
        "likelier": found.likelier,
        "probability": found.probability,
    }
    write_listing(columns, out)
    click.echo(f"{len(found.positions):,} of {len(examples):,} labels look wrong.", err=True)
