"""`zslearn predict`. On vectors it imports little beyond numpy."""

from pathlib import Path
from typing import Any

import click

from zslearn.cli.answering import Request, answer, answer_options
from zslearn.cli.inputs import PATH, column_options
from zslearn.cli.model_inputs import chosen_encoder, encoder_option
from zslearn.cli.options import scheduler_option
from zslearn.cli.sources import find_sources
from zslearn.data.layout import Layout
from zslearn.model.file import load_predictor


@click.command()
@click.argument("model_file", metavar="MODEL", type=PATH)
@click.argument("inputs", metavar="[INPUT]...", nargs=-1, type=PATH)
@click.option("--text", "texts", multiple=True, help="A text to classify. May be repeated.")
@answer_options
@click.option("--cache", is_flag=True, help="Keep the inputs' vectors, so that a repeat is quick.")
@encoder_option
@column_options
@scheduler_option
def command(
    model_file: Path,
    inputs: tuple[Path, ...],
    texts: tuple[str, ...],
    request: Request,
    cache: bool,
    encoder: str | None,
    **columns: Any,
) -> None:
    """Classify images, texts or feature vectors.

    An INPUT is an image, a folder of images, a table, a features file, or - for standard input. The
    answers are a table on a terminal, and CSV otherwise.
    """
    request.check([model_file, inputs])
    predictor = load_predictor(model_file)
    reader = chosen_encoder(predictor.encoder, encoder)
    sources = find_sources(inputs, texts, Layout(**columns).expecting(predictor), request, reader)
    answer(predictor, sources, request, reader, cache)
