"""The unit of all evaluation: one trial on one draw."""

import traceback
import warnings
from dataclasses import dataclass

import numpy as np
from sklearn.base import clone

from zslearn.core.errors import InputError, ZslearnWarning
from zslearn.core.types import Json
from zslearn.evaluation.budget import label_budget
from zslearn.evaluation.details import real_and_generated
from zslearn.evaluation.draws import Draw, Use
from zslearn.evaluation.pool import Pool
from zslearn.evaluation.protocols import run_continual, run_standard, timed
from zslearn.evaluation.provenance import digest, plain, versions
from zslearn.evaluation.trial import Trial
from zslearn.evaluation.tuning import candidates_by_score


@dataclass(frozen=True, eq=False)
class Cell:
    """`illustrated` also keeps real and generated rows, which one seed of a trial is enough for."""

    trial: Trial
    seed: int
    illustrated: bool = False

    def run(self, pool: Pool) -> Json:
        trial, seed, use = self.trial, self.seed, self.trial.unlabelled
        model = clone(trial.model).set_params(random_state=seed)
        if stem := trial.settings.get("checkpoint"):
            # Each cell needs a file of its own. Tasks start again from the first, so they keep none.
            model.set_params(checkpoint=None if trial.tasks else f"{stem}.{trial.key[:16]}.{seed}")
        rows = trial.draw(pool, seed)
        with timed() as tuning_cost:
            candidates = candidates_by_score(model, trial.tune, rows, seed) if trial.tune else []
        best = candidates[0]["settings"] if candidates else {}
        model.set_params(**best)
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", ZslearnWarning)
            figures = run_continual(model, rows) if trial.tasks else run_standard(model, rows, use)
        if candidates:
            figures["tuning"] = candidates
            figures |= {f"fit_{name}": figures[f"fit_{name}"] + s for name, s in tuning_cost.items()}
        if trial.budget:
            with warnings.catch_warnings(action="ignore"):
                figures["budget"] = label_budget(model, rows, use, trial.budget, seed)
        details = figures.pop("details") | {"losses": model.losses_}
        if self.illustrated:
            details["sample"] = real_and_generated(model, rows)
        run: Json = plain(
            {
                "seed": seed,
                **figures,
                "chosen": model.chosen_ | best,
                "diagnostics": getattr(model, "diagnostics_", {}),
                "warnings": list(dict.fromkeys(str(warning.message) for warning in caught)),
                "classes_without_test_rows": np.setdiff1d(
                    trial.table.names, details["classes"]["names"]
                ),
                "draw": _describe_draw(rows),
                "pile": _describe_pile(rows, use) if use else None,
                "versions": versions(),
                "details": details,
            }
        )
        return run

    def attempt(self, pool: Pool) -> Json:
        """The run, or a record of why it failed."""
        try:
            return self.run(pool)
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


def _describe_draw(rows: Draw) -> Json:
    pool = rows.pool
    counts = np.unique(pool.names[rows.train], return_counts=True)[1].tolist()
    whole_train, whole_test = np.split(np.arange(len(pool.names)), [len(pool.dataset.train)])
    return {
        "note": rows.note,
        "hash": digest([rows.train, rows.test, rows.tasks]),
        "seen_classes": len(counts),
        "fewest_shots": min(counts, default=0),
        "most_shots": max(counts, default=0),
        "test_rows_in_train": pool.repeats(rows.test, rows.train).sum(),
        "tasks": rows.tasks or None,
        "train_rows": None if np.array_equal(rows.train, whole_train) else rows.train,
        "test_rows": None if np.array_equal(rows.test, whole_test) else rows.test,
    }


def _describe_pile(rows: Draw, use: Use) -> Json:
    pool, pile = rows.pool, rows.pile(use)
    if use == "given":
        return {"rows": len(pile), "test_rows_left_out": len(pool.pile or ()) - len(pile)}
    absent = np.setdiff1d(pool.names[rows.test], pool.names[pile])
    return {"rows": len(pile), "classes_absent": len(absent)}
