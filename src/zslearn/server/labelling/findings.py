"""Two fits to the labels so far: a quick one for the page's guesses, and a thorough review."""

from collections.abc import Container
from dataclasses import dataclass, field

import numpy as np

from zslearn.core.types import Array, Json
from zslearn.estimators.suspects import find_suspects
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
class Findings:
    """`guesses` and `probabilities` have a row for each vector so far, best first.

    `shares` are estimated among the inputs that have no label.
    """

    guesses: Array = field(default_factory=lambda: np.empty((0, 1), str))
    probabilities: Array = field(default_factory=lambda: np.empty((0, 1)))
    suggestions: list[str] = field(default_factory=list)
    shares: dict[str, float] = field(default_factory=dict)
    accuracy: Json | None = None


def review(entries: Entries, vectors: Vectors, pile_rows: int) -> Review:
    examples, pile = vectors.labelled(entries.labels), vectors.unlabelled(entries.labels)[:pile_rows]
    model = _unfitted(entries).fit(examples, unlabelled=vectors.examples(pile))
    found = find_suspects(model, examples)
    pairs = zip(np.asarray(examples.ids)[found.positions], found.likelier.tolist(), strict=True)
    return Review(entries.classes, model, {item: (entries.labels[item], name) for item, name in pairs})


def find(
    entries: Entries, vectors: Vectors, skipped: Container[str], last: Review, earlier: list[str]
) -> Findings:
    """Tuning takes most of a fit's time, so this one borrows the `last` review's settings.

    The `earlier` suggestions stand until they are nearly used up. They were chosen to be unlike each
    other, whereas each new fit's first choice is much like the one before.
    """
    examples, pile = vectors.labelled(entries.labels), vectors.unlabelled(entries.labels)
    model = _unfitted(entries)
    if last.model and last.classes is entries.classes:
        settings = model.get_params(deep=False)
        model.set_params(**{n: v for n, v in last.model.chosen_.items() if settings.get(n) == "auto"})
    model.fit(examples, unlabelled=vectors.examples(pile[:QUICK_ROWS]))

    batch = [item for item in earlier if not entries.labels.get(item) and item not in skipped]
    if len(batch) <= _LEFT_OF_A_BATCH:
        # Each batch comes from another part of the pile, so that all of it gets a turn.
        shuffled = np.random.default_rng(len(examples)).permutation(pile)[:QUICK_ROWS]
        offered = shuffled[[vectors.items[row] not in skipped for row in shuffled]]
        suggested = offered[suggest(model.predictor_, vectors.examples(offered), SUGGESTIONS)]
        batch += [item for row in suggested if (item := vectors.items[row]) not in batch]
    shares, overall = model.class_shares_, model.outlook_.overall if model.outlook_ else None
    return Findings(
        *model.predict_top(vectors.examples(slice(None)), GUESSES),
        batch,
        {} if shares is None else dict(zip(model.classes_.tolist(), shares.tolist(), strict=True)),
        {"mean": overall.accuracy, "low": overall.low, "high": overall.high} if overall else None,
    )


def _unfitted(entries: Entries) -> Gaussian:
    return Gaussian(as_classes(entries.classes), random_state=0)
