"""The inputs to classify, by name: files, folders, standard input and --text."""

import json
import re
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Any

from zslearn.core.encoder_id import EncoderId
from zslearn.core.errors import InputError
from zslearn.core.files import is_stream
from zslearn.core.problems import naming
from zslearn.data.examples import find_examples
from zslearn.data.folders import data_files
from zslearn.data.layout import Layout, as_list
from zslearn.encoders.inputs import Encoder, Found, Unencoded
from zslearn.tables import suffixes

if TYPE_CHECKING:
    from zslearn.cli.answering import Request

STANDARD_INPUT = Path("-")

_NOTHING = "There is nothing to classify. Give files, folders or --text, or pipe texts in."
_BINARY_STARTS = {b"PAR1\x15": ".parquet", b"\x93NUMPY": ".npy"}
_JSON_LINES = (".jsonl", ".ndjson")


@dataclass(frozen=True)
class Source:
    """`columns` are a table's own, row for row, if they are to be kept."""

    name: str
    found: Found
    columns: dict[str, Sequence[Any]] = field(default_factory=dict)


def find_sources(
    paths: Sequence[Path],
    texts: Sequence[str],
    layout: Layout,
    request: "Request",
    encoder: Encoder = None,
) -> Iterator[Source]:
    """Each input in order, not yet encoded. Photos come together; other files one at a time.

    `-` is standard input, as is no input at all where something is piped in.
    """
    if not paths and not texts and sys.stdin.isatty():
        raise InputError(_NOTHING)
    if absent := [path for path in paths if path != STANDARD_INPUT and not path.exists()]:
        raise InputError(f"There is no file or folder {absent[0]}. To classify a text, use --text.")
    reader = _Reader(layout, request, encoder)
    files = [file for path in paths for file in reader.files_in(path)]
    if not paths and not texts:
        if not (content := sys.stdin.buffer.read()):
            raise InputError(_NOTHING)
        yield from reader.piped(STANDARD_INPUT, content)
    for are_photos, run in groupby(files, _is_photo):
        if are_photos:
            photos = list(map(str, run))
            yield Source(str(paths[0]) if len(paths) == 1 else "photos", Unencoded("image", photos))
            continue
        for file in run:
            if file == STANDARD_INPUT:
                yield from reader.piped(file, sys.stdin.buffer.read())
            elif is_stream(file):
                yield from reader.piped(file, file.read_bytes())
            else:
                yield reader.file(file)
    if texts:
        yield Source("--text", Unencoded("text", list(texts)))


@dataclass(frozen=True)
class _Reader:
    layout: Layout
    request: "Request"
    encoder: Encoder

    def files_in(self, path: Path) -> list[Path]:
        if path == STANDARD_INPUT or not path.is_dir():
            return [path]
        with naming(path):
            files = [file for file, _ in data_files(path)]
        if suffixes.of(files[0]) in suffixes.DOCUMENTS:  # read together, each file is one text
            return [path]
        copies = self.request.copy_to and self.request.copy_to.resolve()
        if copies and path.resolve() in copies.parents:  # an earlier run's copies are no inputs
            return [file for file in files if copies not in file.resolve().parents]
        return files

    def file(self, path: Path) -> Source:
        layout = replace(self.layout, keep_missing_images=self.request.skip_unreadable)
        found = find_examples([path], layout, None, self.encoder)
        if not self.request.keep_columns or suffixes.of(path) not in suffixes.TABLES:
            return Source(str(path), found)
        columns = _own_columns(path, self.layout)
        if any(len(cells) != len(found) for cells in columns.values()):
            raise InputError(f"{path}: its rows are not one for each input. Leave --keep-columns out.")
        return Source(str(path), found, columns)

    def piped(self, path: Path, content: bytes) -> Iterator[Source]:
        """A table or an array where it starts like one; otherwise a text or a photo's path a line."""
        from tempfile import TemporaryDirectory

        name = "stdin" if path == STANDARD_INPUT else str(path)
        if not content:
            return
        if suffix := self._suffix_of(content):
            with TemporaryDirectory(ignore_cleanup_errors=True) as folder:  # readers need to seek
                (file := Path(folder, f"input{suffix}")).write_bytes(content)
                try:
                    source = self.file(file)
                except InputError as error:
                    raise InputError(str(error).replace(str(file), name)) from None
            yield replace(source, name=name)
            return
        try:
            lines = re.split(
                r"\r?\n", content.decode("utf-8-sig").removesuffix("\n").removesuffix("\r")
            )
        except UnicodeDecodeError:
            raise InputError(f"{name} is not text in UTF-8. Give it as a file instead.") from None
        known = self.encoder.kind if isinstance(self.encoder, EncoderId) else None
        kind = known or ("image" if _is_photo(Path(lines[0])) else "text")
        yield Source(name, Unencoded(kind, list(filter(None, lines)) if kind == "image" else lines))

    def _suffix_of(self, content: bytes) -> str | None:
        from zslearn.tables import headers

        for start, suffix in _BINARY_STARTS.items():
            if content.startswith(start):
                return suffix
        first = content.partition(b"\n")[0].decode("utf-8-sig", "replace").strip()
        if re.match(r'\{\s*"', first):
            return ".jsonl"
        named = (*as_list(self.layout.input_columns), *self.layout.expected.inputs)
        inputs = {*map(headers.words, named), *headers.TEXT, *headers.IMAGE}
        cells = {headers.words(cell.strip('" ')) for cell in re.split("[,;\t]", first)}
        is_numbers = re.fullmatch(r"([-+\d.eE]+[,;\s]+)+[-+\d.eE]+", first)
        return ".csv" if self.layout.header or cells & inputs or is_numbers else None


def _is_photo(path: Path) -> bool:
    return path.suffix.lower() in suffixes.IMAGES


def _own_columns(path: Path, layout: Layout) -> dict[str, Sequence[Any]]:
    """Parquet and JSON Lines keep their types. Other tables' cells stay as they were written."""
    from zslearn.data.example_columns import example_table
    from zslearn.tables.text_files import read_text

    if suffixes.of(path) in suffixes.PARQUET:
        from pyarrow.parquet import read_table as read_parquet

        return dict(read_parquet(path).to_pydict())
    table = example_table(path, layout)
    if suffixes.of(path) in _JSON_LINES:
        records = [json.loads(line) for line in read_text(path).split("\n") if line.strip()]
        if all(isinstance(record, dict) for record in records):
            names = dict.fromkeys(name for record in records for name in record)
            return {name: [record.get(name) for record in records] for name in names}
    return {column.name: column.texts() for column in table.columns}
