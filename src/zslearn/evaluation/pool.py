"""Every row that an evaluation can draw on, and which of them are copies of each other."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from zslearn.core.dataset import Dataset, Examples
from zslearn.core.features import row_chunks
from zslearn.core.types import Array


@dataclass(frozen=True, eq=False)
class Pool:
    """Rows are numbered through the training set, the test set and any given `pile`.

    `names` holds each labelled row's class, and `originals` the first row that equals each row.
    """

    dataset: Dataset
    pile: Examples | None
    names: Array
    originals: Array

    @classmethod
    def of(cls, dataset: Dataset, pile: Examples | None = None) -> Self:
        table, sets = dataset.classes, [part for part in (dataset.train, dataset.test) if part]
        names = np.array(table.names)[np.concatenate([table.rows(part.labels) for part in sets])]
        hashes = [
            hash(row.tobytes())
            for part in (*sets, pile)
            if part
            for chunk in row_chunks(*part.X.shape)
            for row in np.asarray(part.X[chunk], np.float32) + 0  # which makes -0.0 equal 0.0
        ]
        _, firsts, groups = np.unique(hashes, return_index=True, return_inverse=True)
        return cls(dataset, pile, names, firsts[groups])

    def unlabelled(self, rows: Array) -> Examples:
        """The features of these ascending rows. A whole set is not copied."""
        train, pieces, start = self.dataset.train, [], 0
        for part in filter(None, (train, self.dataset.test, self.pile)):
            own = rows[(start <= rows) & (rows < start + len(part))] - start
            if len(own):
                pieces.append(part.X if len(own) == len(part) else part.X[own])
            start += len(part)
        X = pieces[0] if len(pieces) == 1 else np.concatenate([train.X[:0], *pieces])
        return Examples(X, encoder=train.encoder)

    def examples(self, rows: Array) -> Examples:
        return Examples(self.unlabelled(rows).X, self.names[rows], encoder=self.dataset.train.encoder)

    def repeats(self, rows: Array, others: Array) -> Array:
        """Which of `rows` equal one of the `others`."""
        return np.isin(self.originals[rows], self.originals[others])

    def distinct(self, rows: Array) -> Array:
        """These labelled rows, but for those that repeat an earlier one of their class."""
        pairs = np.c_[self.originals[rows], np.unique(self.names[rows], return_inverse=True)[1]]
        return np.asarray(rows[np.sort(np.unique(pairs, axis=0, return_index=True)[1])])
