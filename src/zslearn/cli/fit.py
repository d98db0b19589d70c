"""`zslearn fit`."""

from pathlib import Path
from typing import Any

import click

from zslearn.catalog import DEFAULT_METHOD
from zslearn.cli.inputs import PATH, dataset_options, load_dataset
from zslearn.cli.outputs import echo_saved, require_model_output
from zslearn.cli.settings import read_settings, settings_options
from zslearn.core.problems import naming
from zslearn.data.splits import draw_shots


@click.command()
@dataset_options
@click.option("--out", type=PATH, required=True, help="The model file to write.")
@click.option("--method", default=DEFAULT_METHOD, show_default=True, help="See `zslearn methods`.")
@click.option("--shots", type=click.IntRange(1), help="Use only this many examples of each class.")
@click.option(
    "--seed", type=click.IntRange(0, 2**32 - 1), help="Seeds --shots and training. [default: 0]"
)
@settings_options
def command(
    out: Path,
    method: str,
    shots: int | None,
    seed: int | None,
    preset: str | None,
    config: Path | None,
    assignments: tuple[str, ...],
    **reading: Any,
) -> None:
    """Learn a model from examples and class descriptions.

    DATA is a folder of images, a table of texts or a features file. Classes that the table
    describes but DATA has no examples of are unseen: the model recognises them too.
    """
    require_model_output(out, [config, *reading.values()])
    settings = {"random_state": 0} | read_settings(config, assignments)
    if seed is not None:
        settings["random_state"] = seed
    from zslearn.methods.factory import create

    model = create(
        method, None, preset=preset, **settings
    )  # refuses a mistyped setting before any encoding
    dataset = load_dataset(**reading, need_test=False)
    examples = dataset.train
    if shots:
        classes = dataset.classes.rows(examples.labels)
        examples = examples.take(draw_shots(classes, shots, model.random_state))
    with naming(", ".join(map(str, reading["data"][:3]))):
        model.set_params(classes=dataset.classes).fit(examples)
    model.save(out)
    echo_saved(model, out)
