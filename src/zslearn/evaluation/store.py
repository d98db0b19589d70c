"""Results on disk: a folder with one JSON file for each finished cell, or printed JSON."""

import json
import re
from collections.abc import Sequence
from pathlib import Path

from zslearn import __version__
from zslearn.core.errors import InputError, warn
from zslearn.core.files import PathLike, locked, replacing
from zslearn.core.types import Json
from zslearn.evaluation.cell import Cell
from zslearn.evaluation.lineup import labelled
from zslearn.evaluation.provenance import digest
from zslearn.evaluation.results import FORMAT, Result, shots_in_words

_MANIFEST = "zslearn-results.json"
_SIZES = ("classes", "train_rows", "test_rows")
_PROTOCOL = ("shots", "tasks", "shuffled", "unlabelled", "tuned")


class Store:
    """A file is named by a hash of all that decides its run, so changed settings get new files."""

    def __init__(self, folder: PathLike, data: Json) -> None:
        self.folder, self.data = Path(folder), data
        self.folder.mkdir(parents=True, exist_ok=True)
        manifest = self.folder / _MANIFEST
        with locked(manifest):
            fields = _read(manifest, "data")
            if fields is None:
                _write(manifest, data=data, zslearn=__version__)
                return
        earlier = fields["data"]
        if fields.get("zslearn") == __version__:
            changed = [part for part, sha in data["hashes"].items() if earlier["hashes"][part] != sha]
        else:  # another version may encode the same files a little differently
            changed = [size for size in _SIZES if earlier[size] != data[size]]
        if changed:
            raise InputError(
                f"{folder} holds results for other data ({earlier['name']}), which differs in: "
                f"{', '.join(changed)}. Name another folder, or delete this one to start again."
            )

    def load(self, cell: Cell) -> Json | None:
        """The cell's run. A cell that failed counts as not yet run."""
        fields = _read(self._path(self._identity(cell)), "run")
        return None if fields is None or "error" in fields["run"] else fields["run"]

    def save(self, cell: Cell, run: Json) -> None:
        identity = self._identity(cell)
        about = {"data": self.data, "described_by": cell.trial.described_by}
        _write(self._path(identity), cell=identity, **about, run=run)

    def _identity(self, cell: Cell) -> Json:
        return cell.trial.identity | {"seed": cell.seed, "data": self.data["hashes"]}

    def _path(self, identity: Json) -> Path:
        method = re.sub(r"[^\w-]", "-", identity["method"])
        name = f"{method}_shots-{shots_in_words(identity['shots'])}_seed-{identity['seed']}"
        return self.folder / f"{name}_{digest(identity)[:16]}.json"


def read_results(path: PathLike) -> list[Result]:
    """Open saved results, to compare them or report them without running anything.

    Parameters
    ----------
    path : path
        A folder that `sweep` or ``--results`` filled, or a file of what ``--json`` printed. A
        folder's results are labelled by their methods and the settings in which they differ.

    Returns
    -------
    list of Result
    """
    path = Path(path)
    try:
        if path.is_dir():
            return _read_folder(path)
        objects = json.loads(path.read_bytes())
        objects = objects if isinstance(objects, list) else [objects]
        return [Result.from_json(_in_known_format(fields, path)) for fields in objects]
    except InputError:
        raise
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(f"Cannot read {path} as results of zslearn ({error}).") from None


def result_of(
    label: str, identity: Json, described_by: str | None, data: Json, outcomes: Sequence[Json]
) -> Result:
    """A trial's result, from the run or the failure of each seed."""
    runs = [run for run in outcomes if "error" not in run]
    repeated = data["test_rows_in_train"]  # that of the sets as given, which a draw may not keep
    repeated = max((run["draw"].get("test_rows_in_train", repeated) for run in runs), default=repeated)
    return Result(
        identity["method"],
        label,
        identity["settings"],
        data=data | {"test_rows_in_train": repeated},
        runs=runs,
        failures=[run for run in outcomes if "error" in run],
        described_by=described_by,
        **{name: identity[name] for name in _PROTOCOL if name in identity},
    )


def _read_folder(folder: Path) -> list[Result]:
    data = _in_known_format(json.loads((folder / _MANIFEST).read_bytes()), folder)["data"]
    trials: dict[str, list[Json]] = {}
    for path in sorted(folder.glob("*_seed-*.json")):
        if fields := _read(path, "run"):
            trials.setdefault(digest(fields["cell"] | {"seed": None}), []).append(fields)
    cells = [files[0]["cell"] for files in trials.values()]
    return [
        result_of(
            _label(first["cell"], cells),
            first["cell"],
            first.get("described_by"),
            first.get("data") or data,
            sorted((fields["run"] for fields in (first, *rest)), key=lambda run: run["seed"]),
        )
        for first, *rest in trials.values()
    ]


def _label(cell: Json, cells: Sequence[Json]) -> str:
    def name(cell: Json) -> str:
        return str(cell["class"]["name"] if cell.get("class") else cell["method"])

    def facts(cell: Json) -> Json:
        return {**cell["settings"], "zslearn": cell["zslearn"]}

    others = [facts(other) for other in cells if name(other) == name(cell)]
    differing = {k: v for k, v in facts(cell).items() if any(other.get(k, v) != v for other in others)}
    return labelled(name(cell), differing)


def _read(path: Path, part: str) -> Json | None:
    """The fields of a file, if it exists and has this part."""
    if not path.exists():
        return None
    try:
        fields = _in_known_format(json.loads(path.read_bytes()), path)
        return fields | {part: dict(fields[part])}
    except InputError:
        raise
    except (ValueError, KeyError, TypeError):
        warn(f"{path} is damaged, and counts as missing.")
        return None


def _in_known_format(fields: Json, path: Path) -> Json:
    if fields["format"] != FORMAT:
        raise InputError(
            f"{path} is in results format {fields['format']}, but this zslearn reads format {FORMAT}. "
            "Upgrade zslearn."
        )
    return fields


def _write(path: Path, **fields: object) -> None:
    with replacing(path) as scratch:
        scratch.write_text(json.dumps({"format": FORMAT, **fields}, allow_nan=False), encoding="utf-8")
