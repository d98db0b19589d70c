"""`zslearn edit`."""

from pathlib import Path
from typing import Any

import click

from zslearn.cli.inputs import PATH, example_options, read_task
from zslearn.cli.model_inputs import chosen_encoder, encoder_option, require_encoder
from zslearn.cli.outputs import OutputFile, echo_saved, require_model_output
from zslearn.cli.terminal import echo_facts
from zslearn.core.classes import ClassTable
from zslearn.core.errors import InputError, counted, listing
from zslearn.core.files import locked
from zslearn.encoders.inputs import Unencoded, encoded


@click.command()
@click.argument("model_file", metavar="MODEL", type=PATH)
@click.option(
    "--forget", multiple=True, type=PATH, metavar="DATA", help="Examples to unlearn, with their labels."
)
@click.option("--remove", multiple=True, metavar="NAME", help="A class to remove. May be repeated.")
@click.option(
    "--rename", multiple=True, metavar="OLD=NEW", help="A name that exists already merges the two."
)
@click.option("--out", type=OutputFile(), help="Write here, and leave MODEL as it is.")
@click.option("--method", metavar="MODULE:CLASS", help="The model's method, if it is your own.")
@encoder_option
@example_options
def command(
    model_file: Path,
    forget: tuple[Path, ...],
    remove: tuple[str, ...],
    rename: tuple[str, ...],
    out: Path | None,
    method: str | None,
    encoder: str | None,
    **reading: Any,
) -> None:
    """Forget examples, remove classes, and rename or merge classes, in that order.

    MODEL is replaced only once all has succeeded.
    """
    if not (forget or remove or rename):
        raise InputError("There is nothing to change. Give --forget, --remove or --rename.")
    out = out or model_file
    require_model_output(out, [forget, *reading.values()])
    from zslearn.estimators.base import ZeroShotClassifier
    from zslearn.methods.factory import load

    with locked(out):
        model, facts = load(model_file, method=method), dict[str, object]()
        if not isinstance(model, ZeroShotClassifier):
            raise InputError("A multi-label model cannot be edited. Fit it again.")
        if forget:
            reader, rows = chosen_encoder(model.encoder_, encoder), model.counts_.sum()
            found = read_task(forget, None, model.predictor_, encoder=reader, **reading).train
            if isinstance(found, Unencoded):
                require_encoder(reader)
            model = model.forget(encoded(found, reader)) if found else model
            facts["Forgot"] = counted(int(rows - model.counts_.sum()), "example")
        if remove:
            model, facts["Removed"] = model.without_classes(remove), listing(remove)
        if rename:
            pairs, before = (
                [_old_and_new(text, model.predictor_.classes) for text in rename],
                model.classes_,
            )
            if len(dict(pairs)) < len(set(pairs)):
                raise InputError("--rename gives one class two new names.")
            model = model.renamed(dict(pairs))
            facts["Renamed"] = ", ".join(f"{old!r} to {new!r}" for old, new in pairs)
            if merged := len(before) - len(model.classes_):
                facts["Merged"] = f"{merged:,} of them into a class with the same name"
        model.save(out)
    echo_facts(facts)
    click.echo()
    echo_saved(model, out)


def _old_and_new(text: str, table: ClassTable) -> tuple[str, str]:
    """A name may hold `=` itself, so the cut goes after the longest name that the model has."""
    cuts = [(text[:at].strip(), text[at + 1 :].strip()) for at, sign in enumerate(text) if sign == "="]
    if not cuts:
        raise InputError(f"--rename takes OLD=NEW, not {text!r}.")
    return next((cut for cut in reversed(cuts) if table.find(cut[0]) is not None), cuts[0])
