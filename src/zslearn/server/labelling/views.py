"""What the page is sent. Nothing here waits for the learner."""

from collections import Counter
from collections.abc import Container, Iterable
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import numpy as np

from zslearn.core.types import Json
from zslearn.server.labelling.findings import SUGGESTIONS
from zslearn.server.labelling.learner import Learner
from zslearn.server.labelling.ledger import Ledger
from zslearn.server.labelling.pile import Pile, id_of

_MOST_CHARACTERS, _MOST_SUSPECTS, _MOST_REASONS = 5000, 50, 20


@dataclass(frozen=True, eq=False)
class Views:
    """`confirmed` are the inputs whose label was given twice, and is no longer called suspect."""

    pile: Pile
    ledger: Ledger
    learner: Learner
    confirmed: set[str]

    def state(self) -> Json:
        entries, vectors = self.ledger.entries, self.learner.vectors
        # Read before the findings, so that a state which says it is settled holds the last ones.
        busy = {
            "waiting": vectors.waiting,
            "learning": self.learner.is_learning,
            "reviewing": self.learner.is_reviewing,
        }
        findings = self.learner.findings
        counts = Counter(filter(None, entries.labels.values()))
        doubted = (
            item
            for item, (label, _) in self.learner.review.suspects.items()
            if entries.labels.get(item) == label and item not in self.confirmed
        )
        return busy | {
            "kind": self.pile.kind,
            "file": self.ledger.path.name,
            "inputs": vectors.total,
            "labelled": counts.total(),
            "skipped": len(self.learner.skipped),
            "unreadable": len(vectors.unreadable),
            "reasons": list(vectors.unreadable.copy().values())[:_MOST_REASONS],
            "problem": self.learner.problem,
            "accuracy": findings.guesser and findings.guesser.accuracy,
            "classes": [
                {"name": n, "description": text, "labelled": counts[n], "share": findings.shares.get(n)}
                for n, text in entries.classes.items()
            ],
            "queue": self.cards(self._open(chain(findings.suggestions, vectors.items)), SUGGESTIONS),
            "suspects": self.cards(doubted, _MOST_SUSPECTS),
        }

    def guessed(self, name: str, without: Container[str], count: int) -> Json:
        """The unlabelled inputs that the model puts in a class, the surest first."""
        findings, items = self.learner.findings, self.learner.vectors.items
        rows = np.flatnonzero(findings.guesses[:, 0] == name)
        rows = rows[np.argsort(-findings.probabilities[rows, 0], kind="stable")]
        found = [
            item for item in self._open(items[row] for row in rows.tolist()) if item not in without
        ]
        return {"total": len(found), "cards": self.cards(found, count)}

    def labelled(self, name: str, start: int, count: int) -> Json:
        """The inputs with a label, the latest first."""
        found = [item for item, label in reversed(self.ledger.entries.labels.items()) if label == name]
        found = [item for item in found if id_of(item) in self.pile.items]
        return {"total": len(found), "cards": self.cards(found[start:], count)}

    def cards(self, items: Iterable[str], count: int) -> list[Json]:
        """The labels file may hold other inputs than the pile's. Those are learned, but not shown."""
        cards: dict[str, Json] = {}
        for item in items:
            if len(cards) == count:
                break
            if (key := id_of(item)) in self.pile.items:
                cards[key] = {"id": key, **self._card(item)}
        return list(cards.values())

    def _card(self, item: str) -> Json:
        findings, entries = self.learner.findings, self.ledger.entries
        row = self.learner.vectors.rows.get(item, len(findings.guesses))
        best = (
            values[row : row + 1].ravel().tolist()
            for values in (findings.guesses, findings.probabilities)
        )
        text = item if self.pile.kind == "text" else Path(item).name
        return {
            "text": text[:_MOST_CHARACTERS] + "…" * (len(text) > _MOST_CHARACTERS),
            "label": entries.labels.get(item) or None,
            "likelier": self.learner.review.suspects.get(item, (None, None))[1],
            "guesses": [
                {"name": name, "probability": probability}
                for name, probability in zip(*best, strict=True)
                if name in entries.classes
            ],
        }

    def _open(self, items: Iterable[str]) -> Iterable[str]:
        labels, skipped = self.ledger.entries.labels, self.learner.skipped
        return (item for item in items if not labels.get(item) and item not in skipped)
