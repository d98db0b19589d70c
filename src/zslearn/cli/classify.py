"""`zslearn classify`."""

import sys
from contextlib import redirect_stdout, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from zslearn.cli.answering import Request, answer, answer_options
from zslearn.cli.inputs import PATH, echo_account, read_task, reading_options
from zslearn.cli.options import scheduler_option
from zslearn.cli.outputs import echo_model
from zslearn.cli.settings import finetune_option
from zslearn.cli.sources import Source, find_sources
from zslearn.core.errors import InputError
from zslearn.data.layout import Layout
from zslearn.encoders.inputs import Found, Unencoded


@click.command()
@click.argument("inputs", metavar="[INPUT]...", nargs=-1, type=PATH)
@click.option("--text", "texts", multiple=True, help="A text to classify. May be repeated.")
@click.option(
    "--examples", multiple=True, type=PATH, metavar="DATA", help="Labelled examples to learn from."
)
@finetune_option
@reading_options
@answer_options
@scheduler_option
def command(
    inputs: tuple[Path, ...],
    texts: tuple[str, ...],
    examples: tuple[Path, ...],
    finetune: bool,
    classes: Path | None,
    encoder: str | None,
    description_encoder: str | None,
    labels: Path | None,
    request: Request,
    **columns: Any,
) -> None:
    """Classify images or texts by class names, in one step and with no model file.

    It learns from the inputs themselves too, so an answer may depend on the other inputs.
    """
    if not classes and not examples:
        raise InputError("Name the classes: give --classes, --examples, or both.")
    request.check([inputs, examples, classes, labels])
    task = read_task(examples, classes, encoder=encoder, labels=labels, **columns)
    layout = Layout(**columns).expecting(task.train)
    layout = replace(layout, label_column=None) if examples else layout
    sources = list(find_sources(inputs, texts, layout, request, encoder))
    task.unlabelled = _pile(sources, request.skip_unreadable)
    from zslearn.methods.gaussian import Gaussian

    model = Gaussian(
        task.classes,
        encoder=encoder,
        description_encoder=description_encoder,
        finetune=finetune,
        random_state=0,
    )
    with redirect_stdout(sys.stderr):
        echo_account(task)
        model.fit(task.train, unlabelled=task.unlabelled)
        echo_model(model)
    answer(model.predictor_, sources, request)


def _pile(sources: list[Source], skip_unreadable: bool) -> Found:
    from zslearn.data.shards import joined

    if not sources:
        raise InputError("There is nothing to classify.")
    pile = joined([Path(source.name) for source in sources], (source.found for source in sources))
    if skip_unreadable and isinstance(pile, Unencoded) and pile.kind == "image":
        return Unencoded("image", list(filter(_is_readable, pile.items)))
    return replace(pile, y=None)


def _is_readable(path: str) -> bool:
    from zslearn.encoders.pictures import read_picture

    with suppress(InputError):
        return bool(read_picture(Path(path), least_side=32))
    return False
