"""The demo's picture."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from zslearn.core.dataset import Dataset
from zslearn.core.files import PathLike, replacing
from zslearn.core.types import Array
from zslearn.demo.letters import FEATURED, FEATURED_FROM, HEIGHT, WIDTH
from zslearn.model.predictor import Predictor

_COLUMNS, _ROWS = 17, 2
_RIGHT, _WRONG = "#14753a", "#c22b1f"
_LEFT, _STEP = 0.2, 0.56  # inches, as are all positions here
_SIZE = (2 * _LEFT + _COLUMNS * _STEP, 4.25)


def save_picture(predictor: Predictor, dataset: Dataset, path: PathLike) -> None:
    """The featured letter beside those it is built from, then unseen letters picked at random."""
    train, test = dataset.train, dataset.test
    assert test is not None
    figure = Figure(figsize=_SIZE)
    page = figure.add_axes((0, 0, 1, 1), xlim=(0, _SIZE[0]), ylim=(_SIZE[1], 0))
    page.set_axis_off()

    def answered(rows: Array, first_column: int, top: float) -> None:
        answers = predictor.predict(test.X[rows], among="unseen")
        for column, (row, answer) in enumerate(zip(rows, answers, strict=True), first_column):
            right = answer == test.labels[row]
            caption = f"{answer} {'✓' if right else '✗'}"
            _tile(page, test.X[row], column, top, caption, _RIGHT if right else _WRONG)

    for first_column, letter in zip((0, 6), FEATURED_FROM, strict=True):
        _heading(page, f"Trained on {letter}", first_column, 0.35)
        for column, drawing in enumerate(train.X[train.y == letter], first_column):
            _tile(page, drawing, column, 0.5)
    _heading(page, f"Never seen: {FEATURED}", 12, 0.35)
    answered(np.flatnonzero(test.y == FEATURED), 12, 0.5)

    unseen = predictor.classes_[~predictor.seen]
    _heading(page, f"More letters never seen, and the answer among all {len(unseen)} of them", 0, 1.9)
    rows = np.random.default_rng(0).permutation(np.flatnonzero(np.isin(test.labels, unseen)))
    for line in range(_ROWS):
        answered(rows[line * _COLUMNS : (line + 1) * _COLUMNS], 0, 2.05 + 1.08 * line)
    with replacing(path) as scratch:
        figure.savefig(scratch, dpi=100)


def _heading(page: Axes, text: str, column: int, baseline: float) -> None:
    page.text(_LEFT + column * _STEP, baseline, text, size=12, weight="bold", color="#222222")


def _tile(
    page: Axes, drawing: Array, column: int, top: float, caption: str = "", colour: str = "k"
) -> None:
    left, width = _LEFT + column * _STEP, 0.9 * _STEP
    bottom = top + width * HEIGHT / WIDTH
    extent = (left, left + width, bottom, top)
    page.imshow(drawing.reshape(HEIGHT, WIDTH), "gray_r", vmin=-0.06, vmax=1, extent=extent)
    page.text(left + width / 2, bottom + 0.24, caption, size=13, color=colour, ha="center")
