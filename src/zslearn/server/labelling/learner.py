"""The threads that encode the pile and refit the model, so that labelling waits for neither."""

import threading
import traceback
from collections.abc import Callable
from pathlib import Path
from time import monotonic
from typing import Self

from zslearn.core.errors import InputError
from zslearn.data.classes import find_classes
from zslearn.data.encoding import encode_task
from zslearn.encoders.inputs import Encoder, Unencoded
from zslearn.server.labelling.classes import as_classes
from zslearn.server.labelling.findings import REVIEW_ROWS, Findings, Review, find, review
from zslearn.server.labelling.ledger import Entries, Ledger
from zslearn.server.labelling.pile import Pile
from zslearn.server.labelling.vectors import Vectors

_GROWTH_BEFORE_A_REFIT = 1.5


class _Job:
    """Work on the ledger's entries. Whatever fails in it, labelling goes on, and `problem` says why."""

    def __init__(self, work: Callable[[Entries], None]) -> None:
        self._work = work
        self.problem: str | None = None
        self.done_for: tuple[Entries | None, int] = None, 0

    def run(self, entries: Entries, rows: int) -> None:
        try:
            self._work(entries)
            self.problem = None
        except Exception as error:
            if not isinstance(error, InputError | OSError):
                traceback.print_exc()
            self.problem = str(error)
        self.done_for = entries, rows


class Learner:
    """While it is entered, `findings`, `review` and the model file `out` follow the ledger.

    Encoding and the quick fits take turns on one thread. Reviews have another, so they delay neither.
    """

    def __init__(self, pile: Pile, ledger: Ledger, encoder: Encoder, out: Path | None) -> None:
        entries, whole = ledger.entries, Unencoded(pile.kind, list(pile.items.values()))
        classes = find_classes(as_classes(entries.classes))
        blank, _ = encode_task(Unencoded(pile.kind, []), classes, encoder, None, whole)
        assert blank.encoder
        labelled = [item for item, label in entries.labels.items() if label]
        self.vectors = Vectors(dict.fromkeys(labelled + whole.items), blank.encoder, blank.X.shape[1])
        self.findings, self.review = Findings(), Review()
        self.skipped: set[str] = set()
        self._ledger, self._out, self._labelled_before = ledger, out, len(labelled)
        self._encoding = _Job(lambda entries: self.vectors.encode_more())
        self._finding, self._reviewing = _Job(self._find), _Job(self._review)
        self._news, self._found, self._stopping = (threading.Event() for _ in range(3))
        self._threads = [threading.Thread(target=f, daemon=True) for f in (self._follow, self._trail)]

    def __enter__(self) -> Self:
        for thread in self._threads:
            thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        for event in (self._stopping, self._news, self._found):
            event.set()
        for thread in self._threads:
            thread.join()
        if self._out:
            self._run_if_due(self._reviewing)

    def notify(self) -> None:
        self._news.set()

    @property
    def is_learning(self) -> bool:
        return self._is_behind(self._finding)

    @property
    def is_reviewing(self) -> bool:
        return self._is_behind(self._reviewing)

    @property
    def problem(self) -> str | None:
        return self._encoding.problem or self._finding.problem or self._reviewing.problem

    @property
    def has_saved(self) -> bool:
        """Whether `out` holds a model of all the labels."""
        return self._reviewing.done_for[0] is self._ledger.entries and not self._reviewing.problem

    def _follow(self) -> None:
        while not self._stopping.is_set():
            if self.vectors.waiting:
                self._encoding.run(self._ledger.entries, 0)
            self._run_if_due(self._finding)
            self._found.set()
            if self._encoding.problem or not self.vectors.waiting:
                self._news.wait()
            self._news.clear()

    def _trail(self) -> None:
        while self._found.wait() and not self._stopping.is_set():
            self._found.clear()
            start = monotonic()
            self._run_if_due(self._reviewing)
            if self._stopping.wait(monotonic() - start):  # rests for as long as it worked
                return

    def _is_behind(self, job: _Job) -> bool:
        entries, rows = job.done_for
        growth = _GROWTH_BEFORE_A_REFIT if self.vectors.waiting else 1
        return entries is not self._ledger.entries or len(self.vectors.items) > growth * rows

    def _run_if_due(self, job: _Job) -> None:
        # A model that lacked some of the earlier labels must not replace one that had them.
        if self._is_behind(job) and self.vectors.done >= self._labelled_before:
            job.run(self._ledger.entries, len(self.vectors.items))

    def _find(self, entries: Entries) -> None:
        self.findings = find(entries, self.vectors, self.skipped, self.review, self.findings)

    def _review(self, entries: Entries) -> None:
        self.review = review(entries, self.vectors, REVIEW_ROWS if self._out else 0)
        if self._out and self.review.model:
            self.review.model.save(self._out)
