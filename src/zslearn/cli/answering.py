"""From a model and its inputs to printed or written answers, for every command that gives them."""

import os
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, fields
from functools import wraps
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from zslearn.cli.answer_files import SUFFIXES, TEXT_FORMATS, format_of, write_answers
from zslearn.cli.answers import Columns, Question, print_answers
from zslearn.cli.model_inputs import require_encoder
from zslearn.cli.options import together
from zslearn.cli.outputs import OutputFile, require_output
from zslearn.cli.sources import Source
from zslearn.core.encoder_id import EncoderId
from zslearn.core.errors import InputError, warn
from zslearn.core.files import require_writable
from zslearn.encoders.inputs import Unencoded, encoded
from zslearn.model.predictor import NONE_OF_THESE, Among, Predictor

if TYPE_CHECKING:
    from zslearn.cli.class_folders import ClassFolders

_OPTIONS = together(
    click.option(
        "--among",
        multiple=True,
        metavar="all|seen|unseen|NAME",
        help="The candidates. Repeat it, or use commas, for several names.",
    ),
    click.option(
        "--top", type=click.IntRange(1), default=1, help="How many answers to give for each input."
    ),
    click.option("--explain", is_flag=True, help="Name the attributes that favour the answer."),
    click.option(
        "--reject",
        type=click.FloatRange(0, 1, min_open=True, max_open=True),
        metavar="RATE",
        help='Answer "none of these" where no class fits, wrongly so for about this share of inputs.',
    ),
    click.option("--keep-columns", is_flag=True, help="Add a table's own columns to the answers."),
    click.option(
        "--skip-unreadable",
        is_flag=True,
        help="Go on past photos that cannot be read, and say why in a column `problem`.",
    ),
    click.option(
        "--out", type=OutputFile(), help="Write a .csv, .tsv, .xlsx, .jsonl or .parquet file."
    ),
    click.option("--format", type=click.Choice(TEXT_FORMATS), help="The format of standard output."),
    click.option(
        "--copy-to",
        type=click.Path(file_okay=False, path_type=Path),
        metavar="FOLDER",
        help="Copy each photo into a folder for its class, under this one.",
    ),
)


@dataclass(frozen=True)
class Request:
    """What to say about each input, and where."""

    among: tuple[str, ...] = ()
    top: int = 1
    explain: bool = False
    reject: float | None = None
    keep_columns: bool = False
    skip_unreadable: bool = False
    out: Path | None = None
    format: str | None = None
    copy_to: Path | None = None

    def check(self, arguments: Iterable[object]) -> None:
        """Call it before long work. The paths among `arguments` are inputs, never to be replaced."""
        if self.out:
            require_output(self.out, arguments, SUFFIXES)
        format_of(self.out, self.format)
        if self.copy_to:
            existing = next(p for p in (self.copy_to, *self.copy_to.resolve().parents) if p.exists())
            require_writable(existing / os.urandom(4).hex())


def answer_options(command: Any) -> Any:
    """Adds the options of a `Request`, which the command gets as the keyword `request`."""

    @wraps(command)
    def with_request(**options: Any) -> Any:
        request = Request(**{field.name: options.pop(field.name) for field in fields(Request)})
        return command(request=request, **options)

    return _OPTIONS(with_request)


def answer(
    predictor: Predictor,
    sources: Iterable[Source],
    request: Request,
    encoder: EncoderId | str | None = None,
    cache: bool = False,
) -> None:
    """`encoder` stands in for the model's own. New vectors are kept only with `cache`."""
    among = _candidates(request.among, predictor)
    question = Question(predictor, among, request.top, request.explain, request.reject)
    header, folders = question.header + ["problem"] * request.skip_unreadable, None
    kept: dict[str, str] = {}
    if request.keep_columns:
        sources = list(sources)
        kept = _kept_names([name for source in sources for name in source.columns], question.header)
    if request.copy_to:
        from zslearn.cli.class_folders import ClassFolders

        sources = list(sources)
        if others := [source for source in sources if getattr(source.found, "kind", "") != "image"]:
            raise InputError(f"--copy-to copies photos, and {others[0].name} holds none.")
        folders = ClassFolders(request.copy_to, predictor.classes_)

    def answers_to(source: Source) -> Iterator[Columns]:
        found, reader = source.found, encoder or predictor.encoder
        if isinstance(found, Unencoded):
            require_encoder(reader)
        examples = encoded(found, reader, cache or "read", request.skip_unreadable)
        if getattr(found, "kind", "") == "image" and examples.unreadable is not None:
            skipped = examples.unreadable.astype(bool).sum()
            warn(f"{skipped:,} of the {len(examples):,} photos could not be read, and have no label.")
        for rows, columns in question.answer(examples, source.name):
            if folders and isinstance(found, Unencoded):
                _copy(found.items[rows], columns, folders)
            for name, heading in kept.items():
                own = source.columns.get(name)
                columns[heading] = own[rows] if own else [None] * len(columns["input"])
            yield columns | {"input": list(map(_encodable, columns["input"]))}

    coming = chain.from_iterable(map(answers_to, sources))
    batches = chain(list(islice(coming, 1)), coming)  # a first input that fails prints no header
    if sys.stdout.isatty() and not (request.out or request.format or kept):
        print_answers(batches)
    else:
        form = format_of(request.out, request.format)
        write_answers([*header, *kept.values()], batches, request.out, form)
    if folders:
        click.echo(f"Copied {folders.copied:,} photos to {folders.root}.", err=True)


def _candidates(among: tuple[str, ...], predictor: Predictor) -> Among:
    if len(among) < 2 and set(among) <= {"all", "seen", "unseen"}:
        return among[0] if among else "all"
    known = predictor.classes.find
    return [name for text in among for name in (text.split(",") if known(text) is None else [text])]


def _kept_names(names: list[str], header: list[str]) -> dict[str, str]:
    """The heading of each of the inputs' columns. Their `label` becomes `input_label`."""
    ours = {*header, "problem"}
    taken, headings = ours | {name.casefold() for name in names}, {}
    for name in dict.fromkeys(names):
        heading = name
        while name.casefold() in ours and heading.casefold() in taken:
            heading = f"input_{heading}"
        headings[name] = heading
        taken.add(heading.casefold())
    return headings


def _copy(photos: list[Any], columns: Columns, folders: "ClassFolders") -> None:
    for photo, label, problem in zip(photos, columns["label"], columns["problem"], strict=True):
        if not problem:
            for each in (label or [NONE_OF_THESE]) if isinstance(label, list) else [label]:
                folders.add(Path(photo), each)


def _encodable(name: object) -> str:
    """A file's name may hold bytes that are no text."""
    return str(name).encode(errors="backslashreplace").decode()
