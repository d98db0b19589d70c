"""A folder with one JSON file for each finished cell of one data set."""

import json
from pathlib import Path

from zslearn.core.errors import InputError, warn
from zslearn.core.files import PathLike, locked, replacing
from zslearn.core.types import Json
from zslearn.evaluation.cell import Cell
from zslearn.evaluation.provenance import digest
from zslearn.evaluation.results import FORMAT

_MANIFEST = "zslearn-results.json"


class Store:
    """A file is named by a hash of all that decides its run, so changed settings get new files."""

    def __init__(self, folder: PathLike, data: Json) -> None:
        self.folder, self.hashes = Path(folder), data["hashes"]
        self.folder.mkdir(parents=True, exist_ok=True)
        manifest = self.folder / _MANIFEST
        with locked(manifest):
            earlier = _read(manifest, "data")
            if earlier is None:
                _write(manifest, data=data)
                return
        if changed := [p for p, sha in self.hashes.items() if earlier["hashes"][p] != sha]:
            raise InputError(
                f"{folder} holds results for other data ({earlier['name']}), which differs in: "
                f"{', '.join(changed)}. Name another folder, or delete this one to start again."
            )

    def load(self, cell: Cell) -> Json | None:
        """The cell's run. A cell that failed counts as not yet run."""
        run = _read(self._path(self._identity(cell)), "run")
        return None if run is None or "error" in run else run

    def save(self, cell: Cell, run: Json) -> None:
        identity = self._identity(cell)
        _write(self._path(identity), cell=identity, run=run)

    def _identity(self, cell: Cell) -> Json:
        return cell.trial.identity | {"seed": cell.seed, "data": self.hashes}

    def _path(self, identity: Json) -> Path:
        name = f"{identity['method']}_shots-{identity['shots'] or 'all'}_seed-{identity['seed']}"
        return self.folder / f"{name}_{digest(identity)[:16]}.json"


def _read(path: Path, field: str) -> Json | None:
    if not path.exists():
        return None
    try:
        fields = json.loads(path.read_bytes())
        if fields["format"] == FORMAT:
            return dict(fields[field])
    except (ValueError, KeyError, TypeError):
        warn(f"{path} is damaged, and is being made again.")
        return None
    raise InputError(
        f"{path} is in results format {fields['format']}, but this zslearn reads format {FORMAT}. "
        "Upgrade zslearn, or name another folder."
    )


def _write(path: Path, **fields: Json) -> None:
    with replacing(path) as scratch:
        scratch.write_text(json.dumps({"format": FORMAT, **fields}, allow_nan=False), encoding="utf-8")
