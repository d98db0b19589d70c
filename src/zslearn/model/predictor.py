"""Prediction for every method, with numpy alone."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from zslearn.core.arrays import nest, section
from zslearn.core.classes import ClassTable
from zslearn.core.dataset import ColumnRoles, Examples
from zslearn.core.encoder_id import (
    EncoderId,
    adapter_of,
    encoder_from_json,
    encoder_to_json,
    with_adapter,
)
from zslearn.core.errors import InputError
from zslearn.core.features import as_features, partitions, require_finite, row_chunks
from zslearn.core.threads import blas_threads, in_threads
from zslearn.core.types import Array, Arrays, Json
from zslearn.encoders.inputs import Caching, Unencoded, examples_for, raw_inputs
from zslearn.model.calibration import NONE_OF_THESE, Calibration
from zslearn.model.head import Head

Among: TypeAlias = str | Sequence[Any] | Array

_NO_ROWS = np.empty(0, np.intp)
_CHUNK_VALUES = 1 << 20  # small enough that scaled rows are still in cache for the product
_FEWEST_CHUNK_ROWS = 256
_FEWEST_CHUNKS_TO_SHARE = 4


@dataclass(frozen=True, eq=False)
class Predictor:
    """A fitted model, for prediction alone. `load_predictor` gives one.

    It keeps nothing of its inputs. A text in a script that the encoder cannot read gets a warning,
    the answer `NONE_OF_THESE`, and 0 for every score and probability. The reason for each such text
    is in ``examples(texts).unreadable``.

    Parameters
    ----------
    classes : ClassTable
        Every class, sorted by name.
    head : Head
        The function from feature rows to a score for each class.
    seen : ndarray of shape (n_classes,)
        Which classes had examples.
    calibration : Calibration
        The seen margin, the temperature and the thresholds for "none of these".
    encoder : EncoderId, optional
        What turns texts or pictures into feature rows.
    columns : tuple of str, optional
        The names of the features.
    roles : ColumnRoles
        The columns of the table that the training texts or image paths were read from.
    lengths : tuple of float
        The least and the greatest length of the training rows, if known.
    """

    classes: ClassTable
    head: Head
    seen: Array
    calibration: Calibration = Calibration()
    encoder: EncoderId | None = None
    columns: tuple[str, ...] | None = None
    roles: ColumnRoles = ColumnRoles()
    lengths: tuple[float, ...] = field(default=(), kw_only=True)

    @property
    def classes_(self) -> Array:
        """The class names, sorted."""
        return self.classes.labels

    def predict(self, X: Any, among: Among = "all", *, reject: float | None = None) -> Array:
        """Give the best class of each input.

        Parameters
        ----------
        X : texts, pictures or array-like of shape (n_rows, width)
            The inputs: strings, paths or PIL images, a data frame, `Examples`, or feature rows.
        among : {"all", "seen", "unseen"} or list of names, default="all"
            The candidates.
        reject : float, optional
            Answer `NONE_OF_THESE` where no class fits, wrongly so for about this share of inputs.

        Returns
        -------
        ndarray of shape (n_rows,)
        """
        (rows, unread), candidates = self._read(X), self.candidates(among)
        best = np.empty(len(rows), dtype=np.intp)
        self._score(
            rows,
            self._head_of(candidates),
            lambda chunk, scores: scores.argmax(axis=1, out=best[chunk]),
        )
        labels: Array = self.classes_[candidates[best]]
        if reject is None and not len(unread):
            return labels
        answers = labels.astype(object)
        answers[unread] = NONE_OF_THESE
        if reject is not None:
            answers[self.rejects(rows, reject)] = NONE_OF_THESE
        return answers

    def rejects(self, X: Any, rate: float) -> Array:
        """Say whether each input fits no class.

        Parameters
        ----------
        X : texts, pictures or array-like of shape (n_rows, width)
            The inputs: strings, paths or PIL images, a data frame, `Examples`, or feature rows.
        rate : float
            The share of in-scope inputs that may be rejected too.

        Returns
        -------
        ndarray of shape (n_rows,)
        """
        return self.confidence(X) < self.calibration.threshold(rate)

    def confidence(self, X: Any) -> Array:
        """Say how well each input fits its best class. Higher is better.

        Parameters
        ----------
        X : texts, pictures or array-like of shape (n_rows, width)
            The inputs: strings, paths or PIL images, a data frame, `Examples`, or feature rows.

        Returns
        -------
        ndarray of shape (n_rows,)
        """
        rows, unread = self._read(X)
        best = np.empty(len(rows), dtype=np.float32)
        head = self.calibration.familiarity or self.calibrated_head
        self._score(rows, head, lambda chunk, scores: scores.max(1, out=best[chunk]))
        best[unread] = -np.inf
        return best

    def decision_function(self, X: Any) -> Array:
        """Give the scores after the seen margin.

        Parameters
        ----------
        X : texts, pictures or array-like of shape (n_rows, width)
            The inputs: strings, paths or PIL images, a data frame, `Examples`, or feature rows.

        Returns
        -------
        ndarray of shape (n_rows, n_classes)
        """
        rows, unread = self._read(X)
        result = np.empty((len(rows), len(self.classes)), dtype=np.float32)
        self._score(rows, self.calibrated_head, result.__setitem__)
        result[unread] = 0
        return result

    def predict_proba(self, X: Any, among: Among = "all") -> Array:
        """Give the probability of each class.

        Parameters
        ----------
        X : texts, pictures or array-like of shape (n_rows, width)
            The inputs: strings, paths or PIL images, a data frame, `Examples`, or feature rows.
        among : {"all", "seen", "unseen"} or list of names, default="all"
            The candidates.

        Returns
        -------
        ndarray of shape (n_rows, n_classes)
            A column for each of `classes_`; zero outside `among`.
        """
        (rows, unread), candidates = self._read(X), self.candidates(among)
        result = np.zeros((len(rows), len(self.classes)))
        columns = slice(None) if len(candidates) == len(self.classes) else candidates

        def keep(chunk: slice, scores: Array) -> None:
            result[chunk, columns] = self._softmax(scores.astype(np.float64))

        self._score(rows, self._head_of(candidates), keep)
        result[unread] = 0
        return result

    def predict_top(self, X: Any, k: int = 5, among: Among = "all") -> tuple[Array, Array]:
        """Give the best few classes of each input, without holding every probability.

        Parameters
        ----------
        X : texts, pictures or array-like of shape (n_rows, width)
            The inputs: strings, paths or PIL images, a data frame, `Examples`, or feature rows.
        k : int, default=5
            How many.
        among : {"all", "seen", "unseen"} or list of names, default="all"
            The candidates.

        Returns
        -------
        names, probabilities : ndarray of shape (n_rows, k)
            Best first.
        """
        if k < 1:
            raise InputError(f"The number of answers must be at least 1, not {k}.")
        (rows, unread), candidates = self._read(X), self.candidates(among)
        best = np.empty((len(rows), min(k, len(candidates))), dtype=np.intp)
        probabilities = np.empty(best.shape, dtype=np.float32)

        def keep(chunk: slice, scores: Array) -> None:
            best[chunk] = _best_columns(scores, best.shape[1])
            probabilities[chunk] = np.take_along_axis(self._softmax(scores), best[chunk], axis=1)

        self._score(rows, self._head_of(candidates), keep)
        names = self.classes_[candidates[best]]
        if len(unread):
            names = names.astype(object)
            names[unread], probabilities[unread] = NONE_OF_THESE, 0
        return names, probabilities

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
            chosen = np.unique(self.rows_of(list(among)))
        if not len(chosen):
            raise InputError(f"No class of this model is among {among!r}.")
        return chosen

    def rows_of(self, names: ArrayLike) -> Array:
        """The table row of each name. One that the model lacks is refused."""
        return self.classes.rows(names, "Teach the model each class first", "The model has no class")

    def pack(self) -> tuple[Json, Arrays]:
        """The fields and arrays of a model file."""
        head_fields, head_arrays = self.head.pack()
        calibration_fields, calibration_arrays = self.calibration.pack()
        fields = {
            "classes": self.classes.to_json(),
            "head": head_fields,
            "calibration": calibration_fields,
            "encoder": encoder_to_json(self.encoder),
            "columns": self.columns,
            "roles": self.roles.to_json(),
            "lengths": self.lengths,
        }
        arrays = {"descriptions": self.classes.vectors, "seen": self.seen}
        arrays |= nest("adapter", adapter_of(self.encoder))
        return fields, arrays | nest("head", head_arrays) | nest("calibration", calibration_arrays)

    @classmethod
    def unpack(cls, fields: Json, arrays: Arrays) -> "Predictor":
        """The inverse of `pack`."""
        return cls(
            ClassTable.from_json(fields["classes"], arrays["descriptions"]),
            Head.unpack(fields["head"], section("head", arrays)),
            arrays["seen"],
            Calibration.unpack(fields["calibration"], section("calibration", arrays)),
            with_adapter(encoder_from_json(fields["encoder"]), section("adapter", arrays)),
            tuple(fields.get("columns") or ()) or None,
            ColumnRoles.from_json(fields["roles"]),
            lengths=tuple(fields.get("lengths", ())),
        )

    @cached_property
    def calibrated_head(self) -> Head:
        """The head with the seen margin folded into its last bias."""
        return self.head.shifted(-self.calibration.margin * self.seen)

    def features(self, X: Any) -> Array:
        """`X` as rows in this model's column order. Another width or encoder is refused."""
        return self._read(X)[0]

    def examples(self, X: Any, y: Any = None, cache: Caching = "read") -> Examples:
        """Inputs with any labels, read and encoded as the training ones were."""
        return examples_for(X, y, self.encoder, self.columns, self.roles, self.head.width, cache)

    def _read(self, X: Any) -> tuple[Array, Array]:
        """The feature rows, and the numbers of those that the encoder could not read."""
        if not (hasattr(X, "columns") or isinstance(X, Unencoded) or raw_inputs(X)):
            return as_features(X, self.head.width), _NO_ROWS
        found = self.examples(X)
        return found.X, _NO_ROWS if found.unreadable is None else np.flatnonzero(found.unreadable)

    def _head_of(self, candidates: Array) -> Head:
        head = self.calibrated_head
        return head.take(candidates) if len(candidates) < len(self.classes) else head

    def _score(self, rows: Array, head: Head, keep: Callable[[slice, Array], object]) -> None:
        """Hand the scores of each chunk of rows to `keep`.

        BLAS would share only the products among cores, so each core takes whole chunks instead.
        """
        widest = max(head.width, len(head.layers[-1][1]))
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
