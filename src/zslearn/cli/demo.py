"""`zslearn demo`."""

import shlex
import time
from pathlib import Path

import click
import numpy as np

from zslearn.catalog import DEFAULT_METHOD
from zslearn.cli.inputs import PATH
from zslearn.cli.terminal import echo_table
from zslearn.core.dataset import Dataset, Examples
from zslearn.core.files import replacing
from zslearn.core.types import Array, Json
from zslearn.data.vectors import write_examples
from zslearn.tables.spreadsheet import write_table

_STEPS = 200  # a short schedule, so that the demo stays quick on any processor
_METHODS: dict[str, Json] = {DEFAULT_METHOD: {}, "meta-vgan": {"steps": _STEPS}}
_NEXT_COMMANDS = (
    "predict {}/letters.zsl {}/letters-new.npy --among unseen --top 2 --explain",
    "inspect {}/letters.zsl",
    "evaluate {}/letters-train.npz --classes {}/letters.csv --test {}/letters-test.npz "
    "--method gaussian --method eszsl --report {}/letters.html",
)


@click.command()
@click.option(
    "--out", type=PATH, default="zslearn-demo", show_default=True, help="The folder to write."
)
@click.option("--seed", type=click.IntRange(0, 2**32 - 1), default=0, help="Draws another set.")
def command(out: Path, seed: int) -> None:
    """Recognise letters never seen, offline, in under a minute."""
    from zslearn.demo.letters import FEATURED, FEATURED_FROM, draw_letters

    out.mkdir(parents=True, exist_ok=True)
    dataset = draw_letters(seed)
    train, test = dataset.train, dataset.test
    assert test is not None
    letters, seen = len(dataset.classes), len(set(train.labels))
    click.echo(
        f"Drew {letters} accented letters, each described by its base letter and its accent.\n"
        f"{seen} have {len(train) // seen} drawings to learn from. "
        f"The other {letters - seen} have none:\n"
        f"{FEATURED} must follow from {', '.join(FEATURED_FROM)} and the like.\n"
    )
    from zslearn.demo.picture import save_picture
    from zslearn.evaluation.protocols import score
    from zslearn.methods.factory import create

    models = []
    rows: list[tuple[str, ...]] = [("method", "ZSL", "U", "S", "H", "fit")]
    for method, settings in _METHODS.items():
        model = create(method, dataset.classes, random_state=seed, **settings)
        start = time.perf_counter()
        models.append(model.fit(train))
        seconds, figures = time.perf_counter() - start, score(model.predictor_, test)
        scores = (f"{figures[name]:.1f}" for name in ("zsl", "unseen", "seen", "h"))
        rows.append((method, *scores, f"{seconds:.1f} s"))
    echo_table([*rows, ("chance", f"{100 / (letters - seen):.1f}", *[f"{100 / letters:.1f}"] * 3, "")])
    click.echo(
        "\nPercent right on new drawings. ZSL: unseen letters, among the unseen.\n"
        "U and S: unseen and seen letters, among all. H: their harmonic mean.\n"
        f"meta-vgan trains for at most {_STEPS} steps.\n"
    )
    models[0].save(out / "letters.zsl")
    save_picture(models[0].predictor_, dataset, out / "letters.png")
    _save_data(dataset, test, test.X[test.y == FEATURED], out)
    click.echo(
        f"Saved the {DEFAULT_METHOD} model, its data and a picture: {out / 'letters.png'}\n\nTry next:"
    )
    for line in _NEXT_COMMANDS:
        click.echo(f"  zslearn {line.replace('{}', shlex.quote(str(out)))}")
    click.echo("\nThen on your own data:\n  zslearn fit photos/ --classes classes.csv --out my.zsl")


def _save_data(dataset: Dataset, test: Examples, new_drawings: Array, out: Path) -> None:
    table = dataset.classes
    rows = zip(table.names, *table.vectors.astype(int).T.tolist(), strict=True)
    write_table(out / "letters.csv", [("class", *(table.attributes or ())), *rows])
    write_examples(dataset.train, out / "letters-train.npz")
    write_examples(test, out / "letters-test.npz")
    with replacing(out / "letters-new.npy") as scratch:
        np.save(scratch, new_drawings)
