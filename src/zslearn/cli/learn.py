"""`zslearn learn`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from zslearn.cli.inputs import (
    PATH,
    echo_account,
    example_options,
    name_column_option,
    read_task,
    unlabelled_option,
)
from zslearn.cli.model_inputs import chosen_encoder, encoder_option, require_encoder
from zslearn.cli.options import scheduler_option
from zslearn.cli.outputs import echo_saved, require_model_output
from zslearn.cli.terminal import echo_facts
from zslearn.core.classes import ClassTable
from zslearn.core.errors import InputError, listing
from zslearn.core.files import locked
from zslearn.data.classes import read_classes
from zslearn.encoders.inputs import Unencoded, encoded

if TYPE_CHECKING:
    from zslearn.estimators.base import ZeroShotClassifier

_MOST_NAMES = 60


@click.command()
@click.argument("model_file", metavar="MODEL", type=PATH)
@click.argument("data", nargs=-1, type=PATH)
@click.option("--classes", type=PATH, help="A table of new classes, or of corrected descriptions.")
@unlabelled_option
@click.option("--out", type=PATH, help="Write here, and leave MODEL as it is.")
@click.option("--method", metavar="MODULE:CLASS", help="The model's class, if it is not zslearn's own.")
@encoder_option
@click.option("--description-encoder", help="Likewise, for the encoder of the class descriptions.")
@name_column_option
@example_options
@scheduler_option
def command(
    model_file: Path,
    data: tuple[Path, ...],
    classes: Path | None,
    out: Path | None,
    method: str | None,
    **reading: Any,
) -> None:
    """Add examples, classes or both to a model.

    The earlier examples are not needed. MODEL is replaced only once all has succeeded, and a second
    `learn` on the same file waits its turn.
    """
    if not (data or classes or reading["unlabelled"]):
        raise InputError("There is nothing to learn. Give examples, --classes or --unlabelled.")
    out = out or model_file
    require_model_output(out, [data, classes, *reading.values()])
    from zslearn.estimators.base import ZeroShotClassifier
    from zslearn.methods.factory import load

    with locked(out):
        model = load(model_file, method)
        if not isinstance(model, ZeroShotClassifier):
            raise InputError(
                "A multi-label model keeps no statistics. Fit it again on all the examples."
            )
        before, rows = model.predictor_.classes, model.counts_.sum()
        model = _learned(model, data, classes, **reading)
        model.save(out)
    added = {"Added examples": f"{model.counts_.sum() - rows:,}"}
    echo_facts(added | _changes(before, model.predictor_.classes))
    click.echo()
    echo_saved(model, out)


def _learned(
    model: "ZeroShotClassifier",
    data: tuple[Path, ...],
    classes: Path | None,
    encoder: str | None,
    description_encoder: str | None,
    **options: Any,
) -> "ZeroShotClassifier":
    known = model.predictor_
    for_examples = chosen_encoder(known.encoder, encoder)
    shared = encoder if known.encoder and known.classes.encoder == known.encoder else None
    for_classes = chosen_encoder(known.classes.encoder, description_encoder or shared)
    closed = not model._fit.open_set  # otherwise a new label is a new class
    task = read_task(data, classes, known, encoder=for_examples, match_labels=closed, **options)
    echo_account(task)
    if isinstance(task.train, Unencoded) or isinstance(task.unlabelled, Unencoded):
        require_encoder(for_examples)
    elif (
        task.train
        and task.train.columns
        and known.encoder
        and task.train.X.shape[1] != known.head.width
    ):
        raise InputError(
            f"{data[0]} holds no {known.encoder.kind}s. A table of classes goes after --classes."
        )
    more = read_classes(task.classes, like=known.classes, encoder=for_classes) if task.classes else None
    examples, pile = (
        encoded(part, for_examples) if part else None for part in (task.train, task.unlabelled)
    )
    if more and not examples and not pile:
        return model.with_classes(more)
    return model.partial_fit(examples, classes=more, unlabelled=pile)


def _changes(before: ClassTable, after: ClassTable) -> dict[str, object]:
    earlier = dict(zip(before.names, before.vectors, strict=True))
    rows = list(zip(after.names, after.vectors, strict=True))
    changes = {
        "Added classes": [name for name, _ in rows if name not in earlier],
        "Replaced descriptions": [name for name, row in rows if (earlier.get(name, row) != row).any()],
    }
    return {
        title: f"{len(names):,}: {listing(names, _MOST_NAMES)}" if names else "none"
        for title, names in changes.items()
    }
