"""`zslearn export`."""

from pathlib import Path
from typing import Any

import click

from zslearn.cli.inputs import PATH, dataset_options, keep_texts_option, load_dataset
from zslearn.cli.outputs import require_output
from zslearn.core.errors import InputError
from zslearn.model.file import load_predictor


@click.command()
@dataset_options
@click.option("--test", multiple=True, type=PATH, help="Test examples, for the data set's test splits.")
@click.option(
    "--out", type=PATH, required=True, help="A .onnx file for a model; a folder for a data set."
)
@click.option(
    "--with-encoder", is_flag=True, help="Put the encoder in the ONNX file, so that it reads raw input."
)
@click.option(
    "--reject",
    type=click.FloatRange(0, 1, min_open=True, max_open=True),
    metavar="RATE",
    help='Let the ONNX file answer "none of these", wrongly so for about this share of inputs.',
)
@keep_texts_option
def command(
    data: tuple[Path, ...],
    out: Path,
    with_encoder: bool,
    reject: float | None,
    keep_texts: bool,
    **reading: Any,
) -> None:
    """Write a data set as xlsa17 files, or a model as ONNX.

    \b
    zslearn export birds.zsl --out birds.onnx --with-encoder
    zslearn export photos/ --classes birds.csv --test test-photos/ --out xlsa17/birds
    """
    if out.suffix.lower() == ".onnx":
        from zslearn.model.onnx_export import export_onnx, tokenizer_beside

        if len(data) > 1 or reading["classes"] or reading["test"]:
            raise InputError("ONNX is written from one model file alone. Make it with `zslearn fit`.")
        require_output(out, data)
        export_onnx(predictor := load_predictor(data[0]), out, with_encoder=with_encoder, reject=reject)
        click.echo(f"Saved {out}, and checked its scores with onnxruntime.")
        if with_encoder and predictor.encoder and predictor.encoder.kind == "text":
            click.echo(f"Saved its tokenizer as {tokenizer_beside(out)}.")
        return
    from zslearn.data.xlsa17 import FEATURES_FILE, SPLITS_FILE, write_xlsa17

    if data[0].suffix.lower() == ".zsl" or with_encoder or reject:
        raise InputError(f"A model is exported as ONNX. Give --out {out.stem}.onnx.")
    if out.is_file():
        raise InputError(f"{out} is a file. A data set is exported to a folder.")
    if out.is_dir():
        for name in (FEATURES_FILE, SPLITS_FILE):
            require_output(out / name, [data, *reading.values()])
    for path in write_xlsa17(load_dataset(data, **reading), out, keep_texts=keep_texts):
        click.echo(f"Saved {path}")
