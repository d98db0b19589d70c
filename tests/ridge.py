"""A tiny generative method, so that tests of evaluation depend on no real one."""

import os
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from zslearn.estimators.base import ZeroShotClassifier
from zslearn.model.head import Head


@dataclass(eq=False, repr=False, kw_only=True)
class Ridge(ZeroShotClassifier):
    """Regresses class means on descriptions.

    Each fit leaves a file in `log`. With seed 1 it meets `fault`: "raise", "die", or "hang" until
    the log holds a file named `go`.
    """

    penalty: float = 0.1
    log: str | None = None
    fault: str | None = None

    name = "ridge"

    def _learn(self, learned, task):
        if self.log:
            Path(self.log, f"{task.seed} {os.getpid()} {time.time_ns()}").touch()
        if task.seed == 1 and self.fault == "raise":
            raise RuntimeError("<b>broken</b>")
        if task.seed == 1 and self.fault == "die":
            os._exit(9)
        while task.seed == 1 and self.fault == "hang" and not Path(self.log, "go").exists():
            time.sleep(0.05)
        A = task.table.vectors[task.y]
        gram, cross = (learned.arrays.get(name, 0) for name in ("gram", "cross"))
        losses = {"step": [1, 2, 3], "error": [3.0, 2.0, 1.5]}
        return learned.updated({"gram": gram + A.T @ A, "cross": cross + A.T @ task.X}, losses=losses)

    def _means(self, learned, table):
        gram = learned.arrays["gram"] + self.penalty * np.eye(table.width)
        return table.vectors @ np.linalg.solve(gram, learned.arrays["cross"])

    def _head(self, learned, table, counts):
        means = self._means(learned, table)
        return Head.linear(means.T, -(means**2).sum(axis=1) / 2)

    def _evidence(self, learned, table, counts):
        return None

    def _sample(self, learned, table, y, rng):
        means = self._means(learned, table)[y]
        return means + 0.5 * rng.normal(size=means.shape)
