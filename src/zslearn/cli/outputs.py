"""What commands check before they write a file, and how they describe a model."""

import os
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from zslearn.cli.terminal import echo_facts
from zslearn.core.errors import InputError, listing
from zslearn.core.files import is_stream, require_writable
from zslearn.core.types import Json
from zslearn.data.folders import class_table_in, data_files
from zslearn.model.calibration import Outlook
from zslearn.model.file import load_predictor
from zslearn.model.predictor import Predictor
from zslearn.tables.suffixes import IMAGES

if TYPE_CHECKING:
    from zslearn.estimators.base import ZeroShotClassifier

_MOST_SHARES = 8


class OutputFile(click.Path):
    """The type of an option that names a file to write. A `Path` would forget the slash in `out/`."""

    def __init__(self) -> None:
        super().__init__(readable=False, path_type=Path)

    def convert(self, value: Any, param: Any, ctx: Any) -> Any:
        if str(value).endswith(("/", os.sep)):
            sorts = any(option.name == "copy_to" for option in ctx.command.params)
            advice = " To sort photos into folders, use --copy-to." * sorts
            self.fail(f"{value} is a folder. Name a file to write.{advice}", param, ctx)
        return super().convert(value, param, ctx)


def require_output(
    out: Path, arguments: Iterable[object], usual_suffixes: Collection[str] = ()
) -> None:
    """Refuse an output that cannot be written, or that would replace an input.

    `arguments` are a command's values, of which the paths are its inputs.
    """
    target = require_writable(out)
    values = (value for a in arguments for value in (a if isinstance(a, tuple) else (a,)))
    inputs = (value for value in values if isinstance(value, Path) and value.exists())
    if (
        target.is_file()
        and not is_stream(target)
        and any(_belongs_to(out, path, usual_suffixes) for path in inputs)
    ):
        raise InputError(f"Writing {out} would replace one of the inputs. Name another file.")


def require_model_output(out: Path, arguments: Iterable[object]) -> None:
    """As `require_output`; and a model replaces only a model, never a spreadsheet named by mistake."""
    require_output(out, arguments, [".zsl"])
    if out.suffix.lower() != ".zsl" and not is_stream(out) and out.is_file() and out.stat().st_size:
        try:
            load_predictor(out)
        except InputError:
            raise InputError(
                f"{out} exists and is not a model. Choose another --out, such as {out.stem}.zsl."
            ) from None


def _belongs_to(file: Path, source: Path, usual_suffixes: Collection[str]) -> bool:
    suffix = file.suffix.lower()
    if source.is_dir():
        inside = any(
            p.is_relative_to(source.resolve()) for p in (file.resolve(), file.parent.resolve())
        )
        if inside and suffix in usual_suffixes:  # an earlier output, unless the folder is read for it
            read = [class_table_in(source), *(path for path, _ in data_files(source))]
            return any(file.samefile(path) for path in read if path)
        return inside
    # A features file brings in the splits file beside it, and a table the images that it lists.
    paired = suffix == source.suffix.lower() == ".mat" and file.parent.samefile(source.parent)
    return file.samefile(source) or paired or suffix in IMAGES


def model_facts(method: str, predictor: Predictor, examples: int, outlook: Outlook | None) -> Json:
    """What `fit`, `learn` and `inspect` all say about a model."""
    seen, names = predictor.seen, predictor.classes_
    unseen = f"{(~seen).sum():,}: {listing(names[~seen], most=12)}" if not seen.all() else "none"
    return {
        "Method": method,
        "Examples": f"{examples:,} of width {predictor.head.width:,}",
        "Encoder": predictor.encoder,
        "Seen classes": f"{seen.sum():,}",
        "Unseen classes": unseen,
        "Expect": outlook or "unknown until there are enough examples to hold some out",
    }


def echo_model(model: "ZeroShotClassifier", **more: object) -> None:
    facts = model_facts(model.name, model.predictor_, int(model.counts_.sum()), model.outlook_)
    if (shares := getattr(model, "class_shares_", None)) is not None:
        common = (f"{model.classes_[j]} {shares[j]:.0%}" for j in (-shares).argsort()[:_MOST_SHARES])
        facts["Shares in the pile"] = ", ".join(common) + ", ..." * (len(shares) > _MOST_SHARES)
    diagnostics = [f"{name} {value:.3g}" for name, value in getattr(model, "diagnostics_", {}).items()]
    echo_facts(facts | {"Generator": ", ".join(diagnostics) or None} | more)


def echo_saved(model: "ZeroShotClassifier", path: Path) -> None:
    echo_model(model, Saved=path)
