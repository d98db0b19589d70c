"""What commands check before they write a file, and how they describe a model."""

from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from zslearn.core.errors import InputError, listing
from zslearn.core.files import require_writable
from zslearn.core.predictor import Predictor
from zslearn.core.types import Json

if TYPE_CHECKING:
    from zslearn.estimators.base import ZeroShotClassifier


def require_output(out: Path, inputs: Iterable[object], usual_suffixes: Collection[str] = ()) -> None:
    """Refuse an output that cannot be written, or that would replace an input.

    `inputs` are a command's argument values, of which the paths count. A file inside an input
    folder counts too, unless its suffix shows that it is an earlier output.
    """
    target = require_writable(out)
    if not target.exists():
        return
    for value in inputs:
        for path in value if isinstance(value, tuple) else (value,):
            if not isinstance(path, Path) or not path.exists():
                continue
            inside = any(place.is_relative_to(path.resolve()) for place in (target, out.absolute()))
            if target.samefile(path) or (inside and out.suffix.lower() not in usual_suffixes):
                raise InputError(
                    f"Writing {out} would replace one of the inputs. Choose another --out."
                )


def echo_table(rows: Sequence[Sequence[object]]) -> None:
    widths = [max(len(str(cell)) for cell in column) for column in zip(*rows, strict=True)]
    for row in rows:
        click.echo("  ".join(str(cell).ljust(w) for cell, w in zip(row, widths, strict=True)).rstrip())


def echo_facts(facts: dict[str, object]) -> None:
    echo_table([fact for fact in facts.items() if fact[1] is not None])


def model_facts(method: str, predictor: Predictor, examples: int, outlook: Json | None) -> Json:
    """What `fit`, `learn` and `inspect` all say about a model."""
    seen, names = predictor.seen, predictor.classes_
    unseen = f"{(~seen).sum():,}: {listing(names[~seen], most=12)}" if not seen.all() else "none"
    expected = "unknown: too few classes have examples to hold any out"
    if outlook:
        among = f"{1 / outlook['chance']:.0f}"
        expected = (
            f"{outlook['accuracy']:.1%} accuracy among {among} new classes "
            f"(chance {outlook['chance']:.1%}), from held-out classes"
        )
    return {
        "Method": method,
        "Examples": f"{examples:,} of width {predictor.head.width:,}",
        "Encoder": predictor.encoder,
        "Seen classes": f"{seen.sum():,}",
        "Unseen classes": unseen,
        "Expect": expected,
    }


def echo_saved(model: "ZeroShotClassifier", path: Path) -> None:
    outlook = vars(model.outlook_) if model.outlook_ else None
    facts = model_facts(model.name, model.predictor_, int(model.counts_.sum()), outlook)
    echo_facts(facts | {"Saved": path})
