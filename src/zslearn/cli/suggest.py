"""`zslearn suggest`."""

from pathlib import Path
from typing import Any

import click

from zslearn.cli.inputs import PATH, column_options
from zslearn.cli.listings import out_option, read_named, require_listing_output, write_listing
from zslearn.cli.model_inputs import encoder_option
from zslearn.model.file import load_predictor
from zslearn.model.suggestions import suggest


@click.command()
@click.argument("model_file", metavar="MODEL", type=PATH)
@click.argument("inputs", metavar="INPUT...", nargs=-1, required=True, type=PATH)
@click.option("--count", type=click.IntRange(1), default=20, show_default=True, help="How many.")
@out_option
@encoder_option
@column_options
def command(
    model_file: Path, inputs: tuple[Path, ...], count: int, out: Path | None, **reading: Any
) -> None:
    """List the inputs that are most worth labelling, best first, each with the model's guess."""
    require_listing_output(out, [model_file, inputs])
    predictor = load_predictor(model_file)
    pile, names = read_named(inputs, predictor, **reading)
    chosen = suggest(predictor, pile, count)
    guesses, probabilities = predictor.predict_top(pile.take(chosen), 1)
    columns = {"input": names[chosen], "guess": guesses[:, 0], "probability": probabilities[:, 0]}
    write_listing(columns, out)
