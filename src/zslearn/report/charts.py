"""The report's charts, each an SVG picture with its title and caption."""

import io
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import cycle
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from zslearn.core.types import Array, Json
from zslearn.evaluation.estimates import Estimate
from zslearn.evaluation.results import Result, main_figures, shots_in_words

_COLOURS = (
    *("#2563b0", "#e0701a", "#2a9160", "#c53b3b", "#8560b8"),
    *("#8c5a44", "#d669ae", "#6b7280", "#a3a019", "#1ba6b8"),
)
_DASHES = ("-", "--", ":", "-.")
_LONGEST_LABEL = 44
_MEAN_AND_SPREAD = "Mean and standard deviation over seeds."
_STYLE: Any = {
    "svg.fonttype": "none",  # the browser draws the text, so names in any script show
    "svg.hashsalt": "zslearn",
    "text.parse_math": False,
    "text.usetex": False,
    "font.family": "sans-serif",
    "font.size": 9,
    "axes.titlesize": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#9aa3af",
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#eceef2",
    "legend.frameon": False,
    "legend.fontsize": 8,
}


@dataclass(frozen=True)
class Chart:
    figure: Figure
    title: str
    caption: str
    wide: bool = False

    @property
    def svg(self) -> bytes:
        file, metadata = io.BytesIO(), dict.fromkeys(("Date", "Creator", "Format", "Type"))
        with _styled():
            self.figure.savefig(file, format="svg", metadata=metadata)
        return file.getvalue()


def comparing(results: Sequence[Result]) -> list[Chart]:
    """Charts that set finished results on one data set side by side."""
    standard = [result for result in results if result.tasks is None]
    continual = [result for result in results if result.tasks is not None]
    with _styled():
        charts = [_bars(group) for group in (standard, continual) if len(group) > 1]
        if curves := [result for result in standard if "curve" in result.runs[0].get("details", ())]:
            charts.append(_seen_unseen(curves))
        if len({result.shots for result in standard}) > 1:
            charts.append(_against_shots(standard))
        if budgets := [result for result in standard if result.budget]:
            charts.append(_against_labels(budgets))
        if continual:
            charts.append(_per_task(continual))
    return charts


def describing(result: Result) -> list[Chart]:
    """Charts of one finished result. Printed results keep too little for some."""
    details = result.runs[0].get("details", {})
    samples = [sample for run in result.runs if (sample := run.get("details", {}).get("sample"))]
    with _styled():
        charts = [_per_class(details["classes"])] if details else []
        if result.tasks is not None:
            charts.append(_accuracy_matrix(result))
        if samples:
            charts.append(_tsne(samples[0]))
        if details.get("losses", {}).keys() - {"step"}:
            charts.append(_losses(details["losses"]))
        for chart in charts:  # one that is saved alone must still say what it shows
            chart.figure.suptitle(_label(result), fontsize=8, color=_COLOURS[7])
    return charts


def _bars(results: Sequence[Result]) -> Chart:
    names = main_figures(results) if results[0].tasks is None else ("msa", "mua", "mh")
    figure, panels = _figure(len(names), size=(10, 0.7 + 0.27 * len(results)), sharex=True, sharey=True)
    places, colours = np.arange(len(results)), [look["color"] for look in _looks(results)]
    for panel, name in zip(panels, names, strict=True):
        estimates = [result.estimates[name] for result in results]
        means, reach = [e.mean for e in estimates], [e.spread for e in estimates]
        panel.barh(places, means, 0.66, xerr=reach, color=colours, error_kw={"lw": 1})
        panel.set(title=f"{results[0].headings[name]} (%)")
        panel.grid(visible=False, axis="y")
    panels[0].set_yticks(places, _names(results))
    panels[0].set_ylim(len(results) - 0.4, -0.6)
    return Chart(figure, "Side by side", _MEAN_AND_SPREAD, wide=True)


def _seen_unseen(results: Sequence[Result]) -> Chart:
    figure, (panel,) = _figure(size=(4.9, 3.7 + 0.17 * len(results)))
    lines = []
    for result, look in zip(results, _looks(results, by_shots=True), strict=True):
        run = result.runs[0]
        lines += panel.plot(run["details"]["curve"]["unseen"], run["details"]["curve"]["seen"], **look)
        panel.plot(run["unseen"], run["seen"], "o", color=look["color"], mec="white", clip_on=False)
    panel.set(xlabel="Unseen accuracy, U (%)", ylabel="Seen accuracy, S (%)")
    panel.set(xlim=(0, None), ylim=(0, None))
    figure.legend(lines, _names(results), loc="outside lower center")
    return Chart(
        figure,
        "Seen against unseen",
        "Every seen margin, on the first seed. The dot is the margin chosen without the test rows.",
    )


def _against_shots(results: Sequence[Result]) -> Chart:
    counts = sorted({r.shots for r in results}, key=lambda shots: np.inf if shots is None else shots)
    looks = dict(zip((result.label for result in results), _looks(results), strict=True))
    names = main_figures(results)
    figure, panels = _figure(len(names), size=(4.9, 3.7 + 0.17 * len(looks)), sharey=True)
    for panel, name in zip(panels, names, strict=True):
        lines = []
        for label, look in looks.items():
            own = {counts.index(r.shots): r.estimates[name] for r in results if r.label == label}
            lines += _band(panel, sorted(own), [own[place] for place in sorted(own)], look)
        panel.set(
            title=f"{results[0].headings[name]} (%)", xlabel="Shots", xlim=(-0.2, len(counts) - 0.8)
        )
        panel.set_xticks(range(len(counts)), list(map(shots_in_words, counts)))
    labels = {result.label: _label(result) for result in results}
    figure.legend(lines, labels.values(), loc="outside lower center")
    return Chart(figure, "Accuracy against shots", _MEAN_AND_SPREAD)


def _against_labels(results: Sequence[Result]) -> Chart:
    figure, (panel,) = _figure(size=(4.9, 3.7 + 0.34 * len(results)))
    lines, names = [], []
    for result, name, colour in zip(results, _names(results), cycle(_COLOURS)):
        assert result.budget
        spent, *ways = result.budget
        for way, accuracies, dash in zip(("suggested", "random"), ways, _DASHES, strict=False):
            look = {"color": colour, "linestyle": dash}
            lines += _band(panel, spent, list(map(Estimate.of, accuracies)), look)
            names.append(f"{name}: {way}")
    panel.set(xlabel="Labels spent, beyond the shots", ylabel="Accuracy over all classes (%)")
    panel.xaxis.set_major_locator(MaxNLocator(integer=True))
    figure.legend(lines, names, loc="outside lower center")
    return Chart(figure, "Accuracy against labels spent", _MEAN_AND_SPREAD)


def _band(panel: Axes, x: Sequence[int], estimates: Sequence[Estimate], look: Json) -> list[Line2D]:
    means, spreads = np.array([(estimate.mean, estimate.spread) for estimate in estimates]).T
    panel.fill_between(x, means - spreads, means + spreads, color=look["color"], alpha=0.12, lw=0)
    return panel.plot(x, means, marker="o", markersize=4, **look)


def _per_task(results: Sequence[Result]) -> Chart:
    series = {
        "seen": ("Seen accuracy (%)", 1),
        "unseen": ("Unseen accuracy (%)", 1),
        "h": ("H (%)", 1),
        "overall": ("Overall accuracy (%)", 1),
        "seconds": ("Seconds to learn", 1),
        "stored_bytes": ("Stored MB", 1e-6),
    }
    figure, panels = _figure(3, rows=2, size=(10, 5.2 + 0.06 * len(results)), sharex=True)
    for panel, (name, (title, scale)) in zip(panels, series.items(), strict=True):
        lines = []
        for result, look in zip(results, _looks(results, by_shots=True), strict=True):
            values = scale * _mean([run["per_task"][name] for run in result.runs])
            lines += panel.plot(range(1, len(values) + 1), values, marker="o", markersize=3, **look)
        panel.set(title=title, ylim=(0, 1.06 * panel.get_ylim()[1]))
        panel.xaxis.set_major_locator(MaxNLocator(integer=True))
    for panel in panels[3:]:
        panel.set_xlabel("Tasks learned")
    figure.legend(lines, _names(results), loc="outside lower center", ncols=3)
    return Chart(figure, "Task by task", "Means over seeds.", wide=True)


def _accuracy_matrix(result: Result) -> Chart:
    matrix = _mean([run["accuracy_matrix"] for run in result.runs])
    figure, (panel,) = _figure()
    extent = (0.5, len(matrix) + 0.5, len(matrix) + 0.5, 0.5)
    image = panel.imshow(matrix, cmap="Blues", vmin=0, vmax=100, extent=extent, interpolation="none")
    figure.colorbar(image, label="Accuracy (%)")
    if len(matrix) <= 10:
        for (row, column), value in np.ndenumerate(matrix):
            colour = "white" if value > 55 else "black"
            panel.text(column + 1, row + 1, f"{value:.0f}", ha="center", va="center", color=colour)
    panel.set(xlabel="Task tested", ylabel="Tasks learned")
    panel.grid(visible=False)
    panel.locator_params(integer=True)
    return Chart(
        figure,
        "Accuracy matrix",
        "Mean over seeds. Above the diagonal are tasks yet to come; below it, tasks to remember.",
    )


def _per_class(classes: Json) -> Chart:
    accuracy, seen = np.array(classes["accuracy"]), np.array(classes["seen"])
    figure, (panel,) = _figure()
    start = 0
    for name, side, colour in (("Seen", seen, _COLOURS[0]), ("Unseen", ~seen, _COLOURS[1])):
        if side.any():
            edges = start + np.arange(side.sum() + 1)
            label = f"{name}: {side.sum()} classes"
            panel.stairs(np.sort(accuracy[side])[::-1], edges, fill=True, color=colour, label=label)
            start = edges[-1]
    panel.set(xlabel="Classes, best first", ylabel="Accuracy (%)", xlim=(0, start), ylim=(0, 100))
    panel.set_xticks([])
    figure.legend(loc="outside lower center", ncols=2)
    return Chart(figure, "Accuracy of each class", "Among all classes, on the first seed.")


def _tsne(sample: Json) -> Chart:
    from sklearn.manifold import TSNE

    points, names = np.array(sample["points"]), np.array(sample["names"])
    tsne = TSNE(
        perplexity=min(20, len(points) // 3), max_iter=450, angle=0.7, init="random", random_state=0
    )
    flat, real = tsne.fit_transform(points), np.arange(len(points)) < sample["real_rows"]
    figure, (panel,) = _figure(size=(4.9, 4.4))
    classes = dict(zip(np.unique(names), _COLOURS, strict=False))
    for name, colour in classes.items():
        panel.plot(*flat[real & (names == name)].T, "o", color=colour, ms=4, mew=0, alpha=0.75)
        panel.plot(*flat[~real & (names == name)].T, "x", color=colour, ms=4)
    panel.set_axis_off()
    keys = [Line2D([], [], marker="s", ls="", color=colour) for colour in classes.values()]
    figure.legend(keys, [_short(name, 32) for name in classes], loc="outside lower center", ncols=2)
    return Chart(
        figure,
        "Real and generated features",
        "t-SNE of test rows (●) and generated rows (×) of up to ten classes, unseen ones first.",
    )


def _losses(losses: dict[str, list[float]]) -> Chart:
    terms = {name: np.array(values, float) for name, values in losses.items() if name != "step"}
    columns = min(len(terms), 2)
    rows = -(-len(terms) // columns)
    figure, panels = _figure(columns, rows, size=(4.9, max(3.4, 1.4 * rows)))
    for panel, (name, values) in zip(panels, terms.items(), strict=False):
        panel.plot(losses.get("step", range(len(values))), values, color=_COLOURS[0], lw=1.2)
        panel.set_title(name.replace("_", " "))
    for panel in panels[len(terms) :]:
        panel.remove()
    figure.supxlabel("Step", fontsize=9)
    return Chart(figure, "Training losses", "Each term over the last task, on the first seed.")


@contextmanager
def _styled() -> Iterator[None]:
    with mpl.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


def _figure(
    columns: int = 1, rows: int = 1, size: tuple[float, float] = (4.9, 3.6), **sharing: Any
) -> tuple[Figure, list[Axes]]:
    figure = Figure(size, layout="constrained")
    return figure, list(figure.subplots(rows, columns, squeeze=False, **sharing).flat)


def _looks(results: Sequence[Result], by_shots: bool = False) -> list[Json]:
    """A label keeps its colour from chart to chart. Dashes tell apart lines of one colour."""
    labels = list(dict.fromkeys(result.label for result in results))
    counts = list(dict.fromkeys(result.shots for result in results))
    looks = []
    for result in results:
        lap, colour = divmod(labels.index(result.label), len(_COLOURS))
        dash = lap * len(counts) + counts.index(result.shots) if by_shots else lap
        looks.append({"color": _COLOURS[colour], "linestyle": _DASHES[dash % len(_DASHES)]})
    return looks


def _names(results: Sequence[Result]) -> list[str]:
    several = len({result.shots for result in results}) > 1
    return [
        _label(result) + (f", shots {shots_in_words(result.shots)}" if several else "")
        for result in results
    ]


def _label(result: Result) -> str:
    return _short(result.name) + result.marks


def _short(text: str, most: int = _LONGEST_LABEL) -> str:
    text = "".join(character if character.isprintable() else " " for character in text)
    return text if len(text) <= most else f"{text[: most // 2 - 1]}…{text[-most // 2 :]}"


def _mean(runs: list[Any]) -> Array:
    return np.asarray(np.array(runs, dtype=float).mean(axis=0))
