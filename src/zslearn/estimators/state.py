"""All that a fitted estimator holds, and how that goes to and from a model file."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from zslearn import __version__
from zslearn.core.arrays import nest, section
from zslearn.core.classes import ClassTable
from zslearn.core.dataset import ColumnRoles
from zslearn.core.encoder_id import EncoderId
from zslearn.core.errors import ModelFileError
from zslearn.core.files import PathLike, locked
from zslearn.core.types import Array, Json
from zslearn.fitting.class_statistics import padded
from zslearn.fitting.task import Learned, State
from zslearn.model.calibration import Outlook
from zslearn.model.file import ModelFile, read_model, write_model
from zslearn.model.predictor import Predictor


@dataclass(frozen=True, eq=False)
class Fit:
    """What a predictor is built from. `settings` are those that `state` was learned with.

    `table` and `counts` list the classes by arrival, then by name. So reordering a user's table
    changes nothing, and adding classes renumbers none. With `open_set` the classes came from
    the labels, so a new label is a new class. `digests` identify what each file held when
    this model was last read from it or written to it.
    """

    table: ClassTable
    counts: Array
    state: State
    settings: Json
    tasks: int
    seed: int
    encoder: EncoderId | None
    columns: tuple[str, ...] | None
    roles: ColumnRoles
    open_set: bool
    digests: dict[Path, str] = field(default_factory=dict)
    lengths: tuple[float, ...] = ()

    @property
    def order(self) -> Array:
        """The row of `table` behind each of a predictor's classes, which are sorted."""
        return np.argsort(self.table.labels)

    def widened(self, more: ClassTable) -> "Fit":
        table = self.table.merged(by_name(more))
        return replace(self, table=table, counts=padded(self.counts, len(table)))

    def saved(
        self, path: PathLike, method: str, predictor: Predictor, outlook: Outlook | None
    ) -> "Fit":
        learned, (predictor_fields, predictor_arrays) = self.state.pack(), predictor.pack()
        fields = {
            "version": __version__,
            "method": method,
            "settings": self.settings,
            "seed": self.seed,
            "tasks": self.tasks,
            "open_set": self.open_set,
            "counts": self.counts[self.order],
            "outlook": outlook and outlook.to_json(),
            "notes": learned.notes,
            "predictor": predictor_fields,
        }
        arrays = nest("predictor", predictor_arrays) | nest("learned", learned.arrays)
        target = Path(path).resolve()
        with locked(path):
            known = self.digests.get(target)
            if known and target.exists() and _digest_on_disk(target) not in (known, None):
                raise ModelFileError(
                    f"{path} changed since this model was loaded from it or saved to it. "
                    "Load it again and repeat the update, or save under another name."
                )
            digest = write_model(path, fields, arrays | {"ids": self.order})
        return replace(self, digests=self.digests | {target: digest})

    @classmethod
    def read(
        cls, file: ModelFile, path: PathLike, predictor: Predictor, unpack: Callable[[Learned], State]
    ) -> "Fit":
        fields, rows = file.fields, np.argsort(file.arrays["ids"])
        return cls(
            predictor.classes.take(rows),
            np.array(fields["counts"])[rows],
            unpack(Learned(section("learned", file.arrays), fields["notes"])),
            fields["settings"],
            fields["tasks"],
            fields["seed"],
            predictor.encoder,
            predictor.columns,
            predictor.roles,
            fields["open_set"],
            {Path(path).resolve(): file.digest},
            predictor.lengths,
        )


def by_name(table: ClassTable) -> ClassTable:
    return table.take(np.argsort(table.names))


def _digest_on_disk(path: Path) -> str | None:
    try:
        return read_model(path, only="nothing").digest
    except ModelFileError:
        return None  # a damaged file holds no update to lose
