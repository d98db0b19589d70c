"""`zslearn predict`. On vectors it imports little beyond numpy."""

import sys
from collections.abc import Iterator
from itertools import chain, groupby, islice
from pathlib import Path
from typing import Any

import click

from zslearn.cli.answers import Question, print_answers
from zslearn.cli.inputs import PATH, column_options
from zslearn.cli.model_inputs import (
    chosen_encoder,
    encoder_option,
    find_for_model,
    require_encoder,
)
from zslearn.cli.outputs import require_output
from zslearn.core.dataset import Examples
from zslearn.core.errors import InputError
from zslearn.core.problems import naming
from zslearn.data.folders import data_files
from zslearn.encoders.inputs import encoded
from zslearn.model.file import load_predictor
from zslearn.model.predictor import Among, Predictor
from zslearn.tables import suffixes
from zslearn.tables.spreadsheet import write_csv, write_table

_TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx")
_OTHER_FORMATS = (suffixes.TABLES | suffixes.ARRAYS | {".zsl"}) - suffixes.DELIMITED - {".xlsx"}


@click.command()
@click.argument("model_file", metavar="MODEL", type=PATH)
@click.argument("inputs", metavar="[INPUT]...", nargs=-1, type=PATH)
@click.option("--text", "texts", multiple=True, help="A text to classify. May be repeated.")
@click.option(
    "--among",
    multiple=True,
    metavar="all|seen|unseen|NAME",
    help="The candidates. Repeat it, or use commas, for several names.",
)
@click.option(
    "--top", type=click.IntRange(1), default=1, help="How many answers to give for each input."
)
@click.option("--explain", is_flag=True, help="Name the attributes that favour the answer.")
@click.option(
    "--reject",
    type=click.FloatRange(0, 1, min_open=True, max_open=True),
    metavar="RATE",
    help='Answer "none of these" where no class fits, wrongly so for about this share of inputs.',
)
@click.option("--out", type=PATH, help="Write a .csv, .tsv or .xlsx file.")
@encoder_option
@column_options
def command(
    model_file: Path,
    inputs: tuple[Path, ...],
    texts: tuple[str, ...],
    among: tuple[str, ...],
    top: int,
    explain: bool,
    reject: float | None,
    out: Path | None,
    encoder: str | None,
    **columns: Any,
) -> None:
    """Classify images, texts or feature vectors.

    An INPUT is an image, a folder of images, a table or a features file. The answers are a table on
    a terminal, and CSV otherwise.
    """
    if not inputs and not texts:
        raise InputError("There is nothing to classify. Give files, folders or --text.")
    if out:
        require_output(out, [model_file, inputs], _TABLE_SUFFIXES)
        if out.suffix.lower() in _OTHER_FORMATS:
            raise InputError(f"Answers are written as .csv, .tsv or .xlsx, not as {out.suffix}.")
    if absent := [path for path in inputs if not path.exists()]:
        raise InputError(f"There is no file or folder {absent[0]}. To classify a text, use --text.")
    predictor = load_predictor(model_file)
    question = Question(predictor, _candidates(among, predictor), top, explain, reject)
    sources = _read(inputs, texts, predictor, encoder, **columns)
    coming = (batch for name, examples in sources for batch in question.answer(examples, name))
    batches = chain(list(islice(coming, 1)), coming)  # a first input that fails prints no header
    if out is None and sys.stdout.isatty():
        print_answers(batches)
        return
    rows = chain([question.header], chain.from_iterable(batch.rows() for batch in batches))
    if out:
        write_table(out, rows)
    else:
        write_csv(sys.stdout, rows)


def _candidates(among: tuple[str, ...], predictor: Predictor) -> Among:
    if len(among) < 2 and set(among) <= {"all", "seen", "unseen"}:
        return among[0] if among else "all"
    known = predictor.classes.find
    return [name for text in among for name in (text.split(",") if known(text) is None else [text])]


def _read(
    paths: tuple[Path, ...],
    texts: tuple[str, ...],
    predictor: Predictor,
    option: str | None,
    **columns: Any,
) -> Iterator[tuple[str, Examples]]:
    """Each input by name, in order. Images are encoded together; other files come one at a time."""
    encoder = chosen_encoder(predictor.encoder, option)
    files = [file for path in paths for file in _files_in(path)]
    for are_images, run in groupby(files, lambda file: file.suffix.lower() in suffixes.IMAGES):
        for group in [list(run)] if are_images else ([file] for file in run):
            yield str(group[0]), encoded(find_for_model(group, predictor, encoder, **columns), encoder)
    if texts:
        from zslearn.encoders.encode import encode_texts

        require_encoder(encoder)
        yield "--text", encode_texts(texts, encoder)


def _files_in(path: Path) -> list[Path]:
    with naming(path):
        return [file for file, _ in data_files(path)] if path.is_dir() else [path]
