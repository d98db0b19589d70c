"""Prediction for every method, with numpy alone."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property, partial
from typing import Any, TypeAlias

import numpy as np

from zslearn.core.arrays import nest, section
from zslearn.core.classes import ClassTable
from zslearn.core.dataset import as_examples
from zslearn.core.encoder_id import (
    EncoderId,
    encoder_from_json,
    encoder_to_json,
    require_same_encoder,
)
from zslearn.core.errors import InputError
from zslearn.core.features import as_features, partitions, require_finite, row_chunks
from zslearn.core.head import Head
from zslearn.core.threads import blas_threads, in_threads
from zslearn.core.types import Array, Arrays, Json

Among: TypeAlias = str | Sequence[Any] | Array

NONE_OF_THESE = "none of these"
_CHUNK_VALUES = 1 << 20  # small enough that scaled rows are still in cache for the product
_FEWEST_CHUNK_ROWS = 256
_FEWEST_CHUNKS_TO_SHARE = 4


@dataclass(frozen=True)
class Calibration:
    """Probabilities are `softmax((scores - margin * seen) / temperature)`.

    `confidence_quantiles` are evenly spaced quantiles, from 0 to 1, of the best score after the
    margin on held-out rows. They set the threshold for "none of these".
    """

    margin: float = 0.0
    temperature: float = 1.0
    confidence_quantiles: Sequence[float] = ()

    def threshold(self, false_rejection_rate: float) -> float:
        if not 0 < false_rejection_rate < 1:
            raise InputError(f"reject must be a rate between 0 and 1, not {false_rejection_rate}.")
        if not self.confidence_quantiles:
            raise InputError(
                f"This model had no held-out rows, so it cannot answer {NONE_OF_THESE!r}. "
                "Fit it with calibration on, and with more classes or examples."
            )
        levels = np.linspace(0, 1, len(self.confidence_quantiles))
        return float(np.interp(false_rejection_rate, levels, self.confidence_quantiles))


@dataclass(frozen=True, eq=False)
class Predictor:
    """A fitted head with its class table.

    `among` limits the candidates: "all", "seen", "unseen" or a list of class names. `X` is a
    matrix of features, one vector, or `Examples`.
    """

    classes: ClassTable
    head: Head
    seen: Array
    calibration: Calibration = Calibration()
    encoder: EncoderId | None = None
    columns: tuple[str, ...] | None = None

    @property
    def classes_(self) -> Array:
        return self.classes.labels

    def predict(self, X: Any, among: Among = "all", *, reject: float | None = None) -> Array:
        """The best class of each row.

        With `reject`, rows that fit no class get `NONE_OF_THESE`; so does about that share of
        the rows that do belong to a class.
        """
        rows, candidates = self.features(X), self.candidates(among)
        best = np.empty(len(rows), dtype=np.intp)
        self._score(rows, candidates, lambda chunk, scores: scores.argmax(axis=1, out=best[chunk]))
        labels: Array = self.classes_[candidates[best]]
        if reject is None:
            return labels
        answers = labels.astype(object)
        answers[self.rejects(rows, reject)] = NONE_OF_THESE
        return answers

    def rejects(self, X: Any, rate: float) -> Array:
        """Whether each row fits no described class, at this false-rejection rate."""
        return self.confidence(X) < self.calibration.threshold(rate)

    def confidence(self, X: Any) -> Array:
        """How well each row fits its best class. Higher is better."""
        rows = self.features(X)
        best = np.empty(len(rows), dtype=np.float32)
        self._score(rows, self.candidates("all"), lambda chunk, scores: scores.max(1, out=best[chunk]))
        return best

    def decision_function(self, X: Any) -> Array:
        """Scores after the seen margin, with a column for each of `classes_`."""
        rows = self.features(X)
        result = np.empty((len(rows), len(self.classes)), dtype=np.float32)
        self._score(rows, self.candidates("all"), result.__setitem__)
        return result

    def predict_proba(self, X: Any, among: Among = "all") -> Array:
        """Probabilities with a column for each of `classes_`; zero outside `among`."""
        rows, candidates = self.features(X), self.candidates(among)
        result = np.zeros((len(rows), len(self.classes)))
        columns = slice(None) if len(candidates) == len(self.classes) else candidates

        def keep(chunk: slice, scores: Array) -> None:
            result[chunk, columns] = self._softmax(scores.astype(np.float64))

        self._score(rows, candidates, keep)
        return result

    def predict_top(self, X: Any, k: int = 5, among: Among = "all") -> tuple[Array, Array]:
        """The `k` best classes of each row, best first, and their probabilities."""
        if k < 1:
            raise InputError(f"The number of answers must be at least 1, not {k}.")
        rows, candidates = self.features(X), self.candidates(among)
        best = np.empty((len(rows), min(k, len(candidates))), dtype=np.intp)
        probabilities = np.empty(best.shape, dtype=np.float32)

        def keep(chunk: slice, scores: Array) -> None:
            best[chunk] = _best_columns(scores, best.shape[1])
            probabilities[chunk] = np.take_along_axis(self._softmax(scores), best[chunk], axis=1)

        self._score(rows, candidates, keep)
        return self.classes_[candidates[best]], probabilities

    def candidates(self, among: Among) -> Array:
        """The table rows that `among` selects."""
        if isinstance(among, str):
            masks = {"all": np.ones_like(self.seen), "seen": self.seen, "unseen": ~self.seen}
            if among not in masks:
                raise InputError(
                    f"among must be 'all', 'seen', 'unseen' or a list of names, not {among!r}."
                )
            chosen = np.flatnonzero(masks[among])
        else:
            chosen = np.unique(self.classes.rows(list(among), "Teach the model each class first"))
        if not len(chosen):
            raise InputError(f"No class of this model is among {among!r}.")
        return chosen

    def pack(self) -> tuple[Json, Arrays]:
        head_fields, head_arrays = self.head.pack()
        fields = {
            "classes": self.classes.to_json(),
            "head": head_fields,
            "calibration": asdict(self.calibration),
            "encoder": encoder_to_json(self.encoder),
            "columns": self.columns,
        }
        arrays = {"descriptions": self.classes.vectors, "seen": self.seen}
        return fields, arrays | nest("head", head_arrays)

    @classmethod
    def unpack(cls, fields: Json, arrays: Arrays) -> "Predictor":
        return cls(
            ClassTable.from_json(fields["classes"], arrays["descriptions"]),
            Head.unpack(fields["head"], section("head", arrays)),
            arrays["seen"],
            Calibration(**fields["calibration"]),
            encoder_from_json(fields["encoder"]),
            tuple(fields.get("columns") or ()) or None,
        )

    @cached_property
    def calibrated_head(self) -> Head:
        """The head with the seen margin folded into its last bias."""
        return self.head.shifted(-self.calibration.margin * self.seen)

    def features(self, X: Any) -> Array:
        """`X` as rows in this model's column order. Another width or encoder is refused."""
        if hasattr(X, "columns"):  # `Examples`, or a data frame
            examples = as_examples(X)
            require_same_encoder(examples.encoder, self.encoder)
            X = examples.in_columns(self.columns).X
        return as_features(X, self.head.width)

    def _score(self, rows: Array, candidates: Array, keep: Callable[[slice, Array], object]) -> None:
        """Hand the scores of each chunk of rows to `keep`.

        BLAS would share only the products among cores, so each core takes whole chunks instead.
        """
        head = self.calibrated_head
        if len(candidates) < len(self.classes):
            head = head.take(candidates)
        widest = max(head.width, len(candidates))
        values = max(_CHUNK_VALUES, _FEWEST_CHUNK_ROWS * widest)

        def score(block: Array, first: int, chunks: Array) -> None:
            for chunk in chunks:
                with np.errstate(invalid="ignore", over="ignore"):
                    scores = head(block[chunk])
                # A bad feature spoils its row's scores, so one column checks the whole chunk.
                if len(head.layers) > 1 or not np.isfinite(scores[:, 0]).all():
                    require_finite(block[chunk], first + chunk.start)
                keep(slice(first + chunk.start, first + chunk.stop), scores)

        for partition in partitions(rows):
            block = np.asarray(rows[partition])
            chunks = np.array(list(row_chunks(len(block), widest, values)))
            cores = blas_threads() if len(chunks) >= _FEWEST_CHUNKS_TO_SHARE else 1
            work = partial(score, block, partition.start)
            list(in_threads(work, np.array_split(chunks, cores), most=cores))

    def _softmax(self, scores: Array) -> Array:
        scores -= scores.max(axis=1, keepdims=True)
        scores /= self.calibration.temperature
        np.exp(scores, out=scores)
        scores /= scores.sum(axis=1, keepdims=True)
        return scores


def _best_columns(scores: Array, k: int) -> Array:
    if k == 1:
        return np.asarray(scores.argmax(axis=1))[:, None]
    best = np.sort(np.argpartition(scores, -k, axis=1)[:, -k:], axis=1)
    order = np.argsort(-np.take_along_axis(scores, best, axis=1), axis=1, kind="stable")
    return np.take_along_axis(best, order, axis=1)
