"""Two fits to the labels so far: a quick one for the page's guesses, and a thorough review."""

from collections.abc import Container
from copy import copy
from dataclasses import dataclass, field, replace

import numpy as np

from zslearn.core.types import Array, Json
from zslearn.estimators.suspects import find_suspects
from zslearn.gaussian.baseline import SMALL_CHANGE
from zslearn.methods.gaussian import Gaussian
from zslearn.model.suggestions import suggest
from zslearn.server.labelling.classes import Described, as_classes
from zslearn.server.labelling.ledger import Entries
from zslearn.server.labelling.vectors import Vectors

GUESSES, SUGGESTIONS = 5, 24
_LEFT_OF_A_BATCH = 3
# Random samples of the pile, which keep a fit as quick with any number of inputs.
QUICK_ROWS, REVIEW_ROWS = 1000, 5000


@dataclass(frozen=True, eq=False)
class Review:
    """`suspects` gives each label in doubt and the likelier class, by input, the worst first."""

    classes: Described | None = None
    model: Gaussian | None = None
    suspects: dict[str, tuple[str, str]] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Guesser:
    """A `model` of these `labels`. Its last whole fit had `fitted` of them, and `pile` other inputs."""

    model: Gaussian
    classes: Described
    labels: dict[str, str]
    fitted: int
    pile: int
    accuracy: Json | None

    def can_take(self, classes: Described, labels: dict[str, str], pile: int) -> bool:
        """Whether little has changed but for a few more labels, of classes that have some."""
        return (
            classes is self.classes
            and len(labels) <= (1 + SMALL_CHANGE) * self.fitted
            and pile <= self.pile
            and self.labels.items() <= labels.items()
            and set(labels.values()) == set(self.labels.values())
        )


@dataclass(frozen=True, eq=False)
class Findings:
    """`guesses` and `probabilities` have a row for each vector so far, best first.

    `shares` are estimated among the inputs that have no label.
    """

    guesses: Array = field(default_factory=lambda: np.empty((0, 1), str))
    probabilities: Array = field(default_factory=lambda: np.empty((0, 1)))
    suggestions: list[str] = field(default_factory=list)
    shares: dict[str, float] = field(default_factory=dict)
    guesser: Guesser | None = None


def review(entries: Entries, vectors: Vectors, pile_rows: int) -> Review:
    examples, pile = vectors.labelled(entries.labels), vectors.unlabelled(entries.labels)[:pile_rows]
    model = _unfitted(entries).fit(examples, unlabelled=vectors.examples(pile))
    found = find_suspects(model, examples)
    pairs = zip(np.asarray(examples.ids)[found.positions], found.likelier.tolist(), strict=True)
    return Review(entries.classes, model, {item: (entries.labels[item], name) for item, name in pairs})


def find(
    entries: Entries, vectors: Vectors, skipped: Container[str], last: Review, earlier: Findings
) -> Findings:
    """The `earlier` suggestions stand until they are nearly used up.

    They were chosen to be unlike each other, whereas each new fit's first choice is much like the one
    before. But those from the first few inputs give way to those from a fair sample.
    """
    pile = vectors.unlabelled(entries.labels)
    guesser = _guesser(entries, vectors, pile[:QUICK_ROWS], last, earlier.guesser)
    model, stand = guesser.model, len(earlier.guesses) >= min(len(vectors.items), QUICK_ROWS)
    standing = earlier.suggestions if stand else []
    batch = [item for item in standing if not entries.labels.get(item) and item not in skipped]
    if len(batch) <= _LEFT_OF_A_BATCH:
        # Each batch comes from another part of the pile, so that all of it gets a turn.
        shuffled = np.random.default_rng(len(guesser.labels)).permutation(pile)[:QUICK_ROWS]
        offered = shuffled[[vectors.items[row] not in skipped for row in shuffled]]
        suggested = offered[suggest(model.predictor_, vectors.examples(offered), SUGGESTIONS)]
        batch += [item for row in suggested if (item := vectors.items[row]) not in batch]
    shares = model.class_shares_
    return Findings(
        *model.predict_top(vectors.examples(slice(None)), GUESSES),
        batch,
        {} if shares is None else dict(zip(model.classes_.tolist(), shares.tolist(), strict=True)),
        guesser,
    )


def _guesser(
    entries: Entries, vectors: Vectors, pile: Array, last: Review, earlier: Guesser | None
) -> Guesser:
    """Tuning takes most of a fit's time, so this one borrows the settings of an earlier fit."""
    labels = {item: label for item, label in entries.labels.items() if label and item in vectors.rows}
    if earlier and earlier.can_take(entries.classes, labels, len(pile)):
        more = vectors.labelled({item: labels[item] for item in labels if item not in earlier.labels})
        model = copy(earlier.model).partial_fit(more) if len(more) else earlier.model
        return replace(earlier, model=model, labels=labels)
    model = _unfitted(entries)
    lenders = (each.model for each in (last, earlier) if each and each.classes is entries.classes)
    if tuned := next(lenders, None):
        settings = model.get_params(deep=False)
        model.set_params(**{n: v for n, v in tuned.chosen_.items() if settings.get(n) == "auto"})
    model.fit(vectors.labelled(labels), unlabelled=vectors.examples(pile))
    overall = model.outlook_.overall if model.outlook_ else None
    accuracy = {"mean": overall.accuracy, "low": overall.low, "high": overall.high} if overall else None
    return Guesser(model, entries.classes, labels, len(labels), len(pile), accuracy)


def _unfitted(entries: Entries) -> Gaussian:
    return Gaussian(as_classes(entries.classes), random_state=0)
