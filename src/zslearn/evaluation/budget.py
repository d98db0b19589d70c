"""What more labels buy, when the model picks the rows and when chance does."""

from dataclasses import replace

import numpy as np
from sklearn.base import clone

from zslearn.core.errors import InputError
from zslearn.core.types import Array, Json
from zslearn.estimators.base import ZeroShotClassifier
from zslearn.evaluation.draws import Draw, Use
from zslearn.evaluation.protocols import fit_on

_STEPS = (1 / 8, 1 / 4, 1 / 2, 1)


def label_budget(
    model: ZeroShotClassifier, draw: Draw, use: Use | None, budget: int, seed: int
) -> Json:
    """Accuracy as training rows that were not drawn get their labels. `model` is fitted on `draw`."""
    require_rows_to_label(draw, budget)
    spent = np.unique([0, *np.ceil(np.multiply(budget, _STEPS)).astype(int)])
    test, rng = draw.pool.examples(draw.test), np.random.default_rng([seed, *b"budget"])
    start = 100 * model.score(test)

    def curve(suggested: bool) -> list[float]:
        current, rows, accuracies = model, draw, [start]
        for count in np.diff(spent).tolist():
            rest = rows.pile("rest")
            picks: Array = (
                current.suggest(draw.pool.unlabelled(rest), count)
                if suggested
                else rng.permutation(len(rest))[:count]
            )
            rows = replace(rows, train=np.union1d(rows.train, rest[picks]))
            current = fit_on(clone(model), rows, rows.pile(use))
            accuracies.append(100 * current.score(test))
        return accuracies

    return {"labels": spent, "suggested": curve(True), "random": curve(False)}


def require_rows_to_label(draw: Draw, budget: int) -> None:
    if (left := len(draw.pile("rest"))) < budget:
        raise InputError(
            f"The budget is {budget:,} labels, but only {left:,} training rows are left to label. "
            "Lower the budget or the shots."
        )
