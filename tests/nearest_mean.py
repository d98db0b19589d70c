"""A tiny method that starts from names, learns from a pile and suggests, and keeps its tasks."""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np
from synthetic import make_dataset

import zslearn as zs
from zslearn.model.head import Head


@dataclass(eq=False, repr=False, kw_only=True)
class NearestMean(zs.ZeroShotClassifier):
    """A class's mean is that of its name, its rows and the unlabelled rows nearest to those."""

    shared_space: bool = True
    name_weight: float = 1.0
    class_shares: dict | None = None
    network_share: float | str = 1.0

    name = "nearest"
    starts_from_names = learns_from_unlabelled = True
    fits: ClassVar[list] = []

    def _learn(self, state, task):
        self.fits.append((self, task))
        members = np.eye(len(task.table))
        sums = self.name_weight * task.table.vectors + members[task.y].T @ task.X
        counts = self.name_weight + task.counts[:, None]
        if task.unlabelled is not None:
            guesses = members[nearest(sums / counts)(task.unlabelled).argmax(axis=1)]
            sums, counts = sums + guesses.T @ task.unlabelled, counts + guesses.sum(axis=0)[:, None]
        return state.updated({"means": sums / counts})

    def _head(self, state, table, counts):
        return nearest(state.arrays["means"])

    def _evidence(self, state, table, counts):
        return None

    def suggest(self, pile, count):
        return np.argsort(self.predict_proba(pile).max(axis=1), kind="stable")[:count]


def nearest(means):
    return Head.linear(means.T, -(means**2).sum(axis=1) / 2)


def named_dataset(**sizes):
    """Each class's vector is a noisy guess at its mean."""
    data = make_dataset(**{"seen": 8, "unseen": 4, "noise": 1.5} | sizes)
    means = np.array([data.test.X[data.test.y == name].mean(axis=0) for name in data.classes.names])
    guesses = means + np.random.default_rng(1).normal(size=means.shape)
    return replace(data, classes=zs.ClassTable(data.classes.names, guesses))


def row_set(X):
    return {row.tobytes() for row in np.asarray(X, np.float32)}
