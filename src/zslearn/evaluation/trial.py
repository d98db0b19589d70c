"""A model under one protocol: a row of the comparison table, run once for each seed."""

import inspect
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, cast

from sklearn.base import clone

from zslearn import __version__
from zslearn.core.classes import ClassTable
from zslearn.core.dataset import Examples
from zslearn.core.types import Json
from zslearn.data.classes import find_classes
from zslearn.data.encoding import encode_task
from zslearn.estimators.base import ZeroShotClassifier
from zslearn.estimators.settings import settings_of
from zslearn.evaluation.draws import Draw, Use, draw
from zslearn.evaluation.pool import Pool
from zslearn.evaluation.provenance import description_kind, digest, plain, table_digest
from zslearn.fitting.views import views_of


@dataclass(frozen=True, eq=False)
class Trial:
    """`tune` lists the values that each run chooses among. `on` fills in the last two fields."""

    label: str
    model: ZeroShotClassifier
    shots: int | None = None
    tasks: int | None = None
    shuffled: bool = False
    unlabelled: Use | None = None
    tune: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    budget: int | None = None
    described_by: str | None = None
    pile_digest: str | None = None

    @property
    def settings(self) -> Json:
        names = sorted(settings_of(self.model).keys() - {"random_state"})
        return {name: plain(self.tune.get(name, getattr(self.model, name))) for name in names}

    @property
    def table(self) -> ClassTable:
        return cast(ClassTable, self.model.classes)

    def on(self, pool: Pool) -> "Trial":
        """With the model's classes as a table: the data set's, if it was given none."""
        dataset, given, model = pool.dataset, self.model.classes, clone(self.model)
        classes = dataset.classes if given is None else find_classes(given)
        table = encode_task(dataset.train, classes, model.encoder, model.description_encoder)[1]
        return replace(
            self,
            model=model.set_params(classes=table),
            described_by=description_kind(table, dataset),
            pile_digest=digest((), pool.pile.X) if pool.pile and self.unlabelled == "given" else None,
        )

    def draw(self, pool: Pool, seed: int) -> Draw:
        return draw(pool, self.shots, self.tasks, seed, self.shuffled)

    def obstacle(self, train: Examples) -> str | None:
        """Why this method cannot run on such data, if it cannot."""
        model = self.model
        views = views_of(train.X.shape[1], train.encoder, self.table, model.shared_space)
        if model.needs_descriptions and not self.table.is_described:
            return "needs class descriptions"
        if self.shots == 0 and not model.starts_from_names:
            return "cannot start from names alone"
        if (self.shots == 0 or model.needs_names) and not any(v.parts for v in views):
            return (
                "needs the class names in the rows' space, so give texts or photos, or set "
                "shared_space=True if your own vectors do share one"
            )
        return None

    @cached_property
    def identity(self) -> Json:
        """All that decides a run, beside the data and the seed."""
        return {
            "zslearn": __version__,
            "method": self.model.name,
            "class": _outside_class(type(self.model)),
            "settings": self.settings,
            "descriptions": table_digest(self.table),
            "shots": self.shots,
            "tasks": self.tasks,
            "shuffled": self.shuffled,
            "unlabelled": self.unlabelled,
            "pile": self.pile_digest,
            "tuned": sorted(self.tune),
            "budget": self.budget,
        }

    @cached_property
    def key(self) -> str:
        return digest(self.identity)


def _outside_class(method: type) -> Json | None:
    """A user's own class may have inherited its name, and changes without zslearn's version."""
    if method.__module__.startswith("zslearn."):
        return None
    source = None
    with suppress(OSError, TypeError):  # a class typed at a prompt has none
        source = digest(inspect.getsource(method))
    return {"name": f"{method.__module__}:{method.__qualname__}", "source": source}
