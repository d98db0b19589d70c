"""`zslearn embed`."""

from pathlib import Path
from typing import Any

import click

from zslearn.cli.inputs import PATH, example_options, keep_texts_option
from zslearn.cli.options import scheduler_option
from zslearn.cli.outputs import require_output
from zslearn.cli.terminal import echo_facts
from zslearn.data.examples import read_examples
from zslearn.data.vectors import require_npz, write_examples


@click.command()
@click.argument("inputs", metavar="INPUT...", nargs=-1, required=True, type=PATH)
@click.option("--out", type=PATH, required=True, help="The .npz file to write.")
@click.option("--encoder", help="A hub name or a folder.")
@keep_texts_option
@example_options
@scheduler_option
def command(inputs: tuple[Path, ...], out: Path, keep_texts: bool, **reading: Any) -> None:
    """Turn images or texts into feature vectors.

    The file holds X, any labels y, any file names or ids, and the encoder's identity. Every command
    takes it in place of the images or texts.
    """
    require_npz(out)
    require_output(out, [inputs, *reading.values()], [".npz"])
    examples = read_examples(inputs, **reading)
    write_examples(examples, out, keep_texts=keep_texts)
    vectors = f"{len(examples):,} of width {examples.X.shape[1]:,}"
    labels = "none" if examples.y is None else f"{len(set(examples.y.tolist())):,} classes"
    echo_facts({"Vectors": vectors, "Labels": labels, "Encoder": examples.encoder, "Saved": out})
