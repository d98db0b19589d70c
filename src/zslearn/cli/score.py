"""`zslearn score`."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from zslearn.cli.inputs import PATH, example_options
from zslearn.cli.model_inputs import chosen_encoder, encoder_option, require_encoder
from zslearn.cli.outputs import OutputFile, require_output
from zslearn.cli.running import print_tables
from zslearn.core.errors import InputError
from zslearn.core.problems import FileProblems, naming
from zslearn.data.layout import Layout
from zslearn.encoders.inputs import Unencoded, encoded
from zslearn.model.file import load_predictor
from zslearn.model.multi_label import MultiLabelPredictor

_PRINTED_ROWS = 10
_PRINTED_INPUT = 60


@click.command()
@click.argument("model_file", metavar="MODEL", type=PATH)
@click.argument("data", nargs=-1, required=True, type=PATH)
@click.option(
    "--report",
    "reports",
    multiple=True,
    type=OutputFile(),
    help="Write a page (.html), every mistake (.csv) or tables (.md, .tex). May be repeated.",
)
@click.option("--json", "as_json", is_flag=True, help="Print JSON instead of tables.")
@encoder_option
@example_options
def command(
    model_file: Path,
    data: tuple[Path, ...],
    reports: tuple[Path, ...],
    as_json: bool,
    encoder: str | None,
    **options: Any,
) -> None:
    """Measure a saved model on labelled data, and show its mistakes.

    DATA is read as for `fit`. Of a folder with training and test parts, the test part is scored.
    """
    from zslearn.data.datasets import find_dataset
    from zslearn.evaluation.measurement import measured
    from zslearn.report.files import require_report_path, write_measurement
    from zslearn.report.mistakes import mistakes_table, score_tables

    for path in reports:
        require_output(path, [model_file, data, *options.values()], [require_report_path(path)])
    predictor = load_predictor(model_file)
    reader = chosen_encoder(predictor.encoder, encoder)
    found = find_dataset(
        data,
        like=predictor.classes,
        encoder=reader,
        expected=Layout().expecting(predictor).expected,
        match_labels=not isinstance(predictor, MultiLabelPredictor),
        **options,
    )
    if found.problems:
        raise FileProblems(found.problems)
    if not (inputs := found.train if found.test is None else found.test):
        raise InputError(f"{data[0]} has no inputs to measure on.")
    if isinstance(inputs, Unencoded):
        require_encoder(reader)
    with naming(data[0]):
        measurement = measured(predictor, inputs, encoded(inputs, reader), inputs.y)
    if found.test is not None:
        measurement.notes.insert(0, f"This is the test part of {found.name}.")
    if as_json:
        click.echo(json.dumps(measurement.to_json(), allow_nan=False))
    else:
        worst = mistakes_table(measurement, _PRINTED_ROWS)
        worst = replace(worst, rows=[row | {"Input": _cut(str(row["Input"]))} for row in worst.rows])
        tables = [*score_tables(measurement, _PRINTED_ROWS), worst]
        print_tables([table for table in tables if table.rows], measurement.notes)
    for path in reports:
        write_measurement(measurement, path, f"{model_file.name} on {found.name}")
        click.echo(f"Wrote {path}.", err=True)


def _cut(text: str) -> str:
    half = _PRINTED_INPUT // 2
    return text if len(text) <= _PRINTED_INPUT else f"{text[:half]}…{text[1 - half :]}"
