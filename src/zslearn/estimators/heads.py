"""Heads for generated features: Gaussian in closed form, a linear SVM, or a trained network."""

import math
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import torch
from scipy.optimize import minimize

from zslearn.core.features import row_chunks
from zslearn.core.types import Array
from zslearn.fitting.covariance import Scatter
from zslearn.model.head import Head
from zslearn.nn.adam import AdamSettings
from zslearn.nn.batch import Batch, Rows
from zslearn.nn.blocks import Network
from zslearn.nn.graphs import recordable
from zslearn.nn.loop import Schedule, Trainer
from zslearn.nn.losses import cross_entropy
from zslearn.nn.objective import Losses, Objective
from zslearn.nn.runtime import Runtime
from zslearn.nn.updates import Batches, PlainUpdate

_SVM_STOP = {"ftol": 1e-4, "maxiter": 100}


def gaussian_head(means: Array, centre: Array, scatter: Scatter, shrinkage: float) -> Head:
    """Log-densities under one shared covariance, up to a factor and a term shared by all classes.

    Every mean is first moved to the same distance from `centre`: generated means fall short of
    real ones by an amount that says nothing of the class.
    """
    offsets = (means - centre).T
    weight = scatter.solve(offsets, shrinkage)
    weight = weight / np.sqrt(np.maximum(np.einsum("ij,ij->j", offsets, weight), 1e-12))
    return Head.linear(weight, -centre @ weight)


def svm_head(X: Array, y: Array, classes: int, cost: float) -> Head:
    """A squared-hinge SVM for each pair of classes, whose plane is the difference of two scores.

    That is the machine of Weston and Watkins (1999). One class against the rest would not do: to
    separate tight generated classes it leans on directions in which real rows are mostly noise.
    `cost` is for rows of unit length.
    """
    length = float(np.sqrt(np.vecdot(X, X).mean())) or 1.0
    centre = X.mean(axis=0)
    rows = ((X - centre) / length).astype(np.float32)

    def loss_and_gradient(flat: Array) -> tuple[float, Array]:
        gradient = flat.reshape(-1, classes).copy()
        weight, bias = gradient[:-1].astype(np.float32), gradient[-1].astype(np.float32)
        gradient[-1] = 0  # the bias has no penalty
        loss = float(np.square(gradient).sum()) / 2
        for chunk in row_chunks(len(y), classes):
            scores, own = rows[chunk] @ weight + bias, (np.arange(len(y[chunk])), y[chunk])
            slack = np.maximum(0, 1 + scores - scores[own][:, None])
            slack[own] = 0
            loss += cost / classes * float(np.square(slack).sum(dtype=np.float64))
            slack[own] = -slack.sum(axis=1)
            gradient += 2 * cost / classes * np.vstack([rows[chunk].T @ slack, slack.sum(axis=0)])
        return loss, gradient.ravel()

    start = np.zeros((X.shape[1] + 1) * classes)
    found = minimize(loss_and_gradient, start, jac=True, method="L-BFGS-B", options=_SVM_STOP).x
    weight = found[:-classes].reshape(-1, classes) / length
    return Head.linear(weight, found[-classes:] - centre @ weight)


@dataclass(frozen=True)
class ClassifierPlan:
    hidden: tuple[int, ...]
    epochs: int
    batch_size: int
    adam: AdamSettings


@recordable
class _Classifier(Objective):
    def __init__(self, widths: list[int]) -> None:
        super().__init__()
        self.network = Network(widths, dropout=0.2)
        torch.nn.init.zeros_(self.network.layers[-1].get_parameter("bias"))
        self.players = {"classifier": ("network",)}

    def forward(self, batch: Batch, players: Collection[str]) -> Losses:
        return {"classifier": {"error": cross_entropy(self.network(batch.x), batch.y)}}


def labelled_rows(X: Array, y: Array, classes: int) -> Rows:
    """Rows for a classifier of all the classes, which needs no descriptions with them."""
    return Rows(torch.from_numpy(X), y, torch.empty(classes, 0), np.ones(classes, dtype=bool))


def softmax_head(
    X: Array, y: Array, classes: int, plan: ClassifierPlan, runtime: Runtime, seed: int
) -> Head:
    with runtime.seeded(np.random.default_rng(seed)):
        classifier = _Classifier([X.shape[1], *plan.hidden, classes])
    update = PlainUpdate(Batches(np.arange(len(y)), plan.batch_size))
    schedule = Schedule(plan.epochs * math.ceil(len(y) / plan.batch_size), plan.adam)
    Trainer(classifier, labelled_rows(X, y, classes), update, schedule, runtime, seed).train(
        "classifier"
    )
    values = [weight.detach().cpu().numpy() for weight in classifier.parameters()]
    return Head(tuple((w.T, bias) for w, bias in zip(values[::2], values[1::2], strict=True)))
