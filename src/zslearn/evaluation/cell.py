"""The unit of all evaluation: one model, with its settings, on one draw."""

import traceback
import warnings
from dataclasses import dataclass, replace
from functools import cached_property
from typing import cast

import numpy as np
from sklearn.base import clone

from zslearn import __version__
from zslearn.core.classes import ClassTable
from zslearn.core.dataset import Dataset
from zslearn.core.errors import InputError, ZslearnWarning
from zslearn.core.types import Json
from zslearn.data.classes import find_classes
from zslearn.data.encoding import encode_task
from zslearn.estimators.base import ZeroShotClassifier
from zslearn.estimators.settings import settings_of
from zslearn.evaluation.details import real_and_generated
from zslearn.evaluation.draws import Draw, draw
from zslearn.evaluation.protocols import run_continual, run_standard
from zslearn.evaluation.provenance import digest, plain, table_digest, versions


@dataclass(frozen=True, eq=False)
class Trial:
    """A model under one protocol: a row of the comparison table, run once for each seed."""

    label: str
    model: ZeroShotClassifier
    shots: int | None = None
    tasks: int | None = None

    @property
    def settings(self) -> Json:
        names = sorted(settings_of(self.model).keys() - {"random_state"})
        return {name: plain(getattr(self.model, name)) for name in names}

    @property
    def table(self) -> ClassTable:
        return cast(ClassTable, self.model.classes)

    def on(self, dataset: Dataset) -> "Trial":
        """With the model's classes as a table: the data set's, if it was given none."""
        given, model = self.model.classes, clone(self.model)
        classes = dataset.classes if given is None else find_classes(given)
        table = encode_task(dataset.train, classes, model.encoder, model.description_encoder)[1]
        return replace(self, model=model.set_params(classes=table))

    @cached_property
    def identity(self) -> Json:
        """All that decides a run, beside the data and the seed."""
        return {
            "zslearn": __version__,
            "method": self.model.name,
            "settings": self.settings,
            "descriptions": table_digest(self.table),
            "shots": self.shots,
            "tasks": self.tasks,
        }

    @cached_property
    def key(self) -> str:
        return digest(self.identity)


@dataclass(frozen=True, eq=False)
class Cell:
    """`illustrated` also keeps real and generated rows, which one seed of a trial is enough for."""

    trial: Trial
    seed: int
    illustrated: bool = False

    def run(self, dataset: Dataset) -> Json:
        trial = self.trial
        model = clone(trial.model).set_params(random_state=self.seed)
        if stem := trial.settings.get("checkpoint"):
            # Each cell needs a file of its own. Tasks start again from the first, so they keep none.
            model.set_params(checkpoint=None if trial.tasks else f"{stem}.{trial.key[:16]}.{self.seed}")
        rows = draw(dataset, trial.shots, trial.tasks, self.seed)
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", ZslearnWarning)
            figures = (run_standard if trial.tasks is None else run_continual)(model, dataset, rows)
        details = figures.pop("details") | {"losses": model.losses_}
        if self.illustrated:
            details["sample"] = real_and_generated(model, dataset, rows)
        run: Json = plain(
            {
                "seed": self.seed,
                **figures,
                "chosen": model.chosen_,
                "warnings": list(dict.fromkeys(str(warning.message) for warning in caught)),
                "classes_without_test_rows": np.setdiff1d(
                    trial.table.names, details["classes"]["names"]
                ),
                "draw": _describe_draw(rows, dataset),
                "versions": versions(),
                "details": details,
            }
        )
        return run

    def attempt(self, dataset: Dataset) -> Json:
        """The run, or a record of why it failed."""
        try:
            return self.run(dataset)
        except Exception as error:
            return self.failure(error)

    def failure(self, error: BaseException) -> Json:
        if isinstance(error, InputError):
            return {"seed": self.seed, "error": str(error), "traceback": None}
        return {
            "seed": self.seed,
            "error": f"{type(error).__name__}: {error}",
            "traceback": "".join(traceback.format_exception(error)),
        }


def _describe_draw(rows: Draw, dataset: Dataset) -> Json:
    counts = np.unique(rows.names[rows.train], return_counts=True)[1]
    whole_train = np.arange(len(dataset.train))
    whole_test = np.arange(len(dataset.train), len(rows.names))
    return {
        "note": rows.note,
        "hash": digest([rows.train, rows.test, rows.tasks]),
        "seen_classes": len(counts),
        "fewest_shots": counts.min(),
        "most_shots": counts.max(),
        "tasks": rows.tasks or None,
        "train_rows": None if np.array_equal(rows.train, whole_train) else rows.train,
        "test_rows": None if np.array_equal(rows.test, whole_test) else rows.test,
    }
