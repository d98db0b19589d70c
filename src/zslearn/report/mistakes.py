"""A measurement's tables, and its mistakes as a page shows them."""

import io
import math
from pathlib import Path
from typing import Any

from zslearn.core.errors import InputError
from zslearn.core.types import Json
from zslearn.encoders.inputs import Unencoded
from zslearn.evaluation.measurement import Measurement
from zslearn.report.tables import Figure, Row, Table, confusions

MISTAKE_COLUMNS = ("Input", "Label", "Answer", "Probability", "Row")

_SHOWN_MISTAKES = 200
_LONGEST_TEXT = 2000
_THUMBNAIL_SIDE = 224

_FIGURES = {
    "accuracy": ("Accuracy", "the mean over classes, with its 95% interval"),
    "row_accuracy": ("By rows", "the share of inputs that are right"),
    "micro_f1": ("Micro F1", "over all pairs of an input and a label"),
    "precision": ("Precision", "the share of given labels that are right"),
    "recall": ("Recall", "the share of true labels that are given"),
    "macro_f1": ("Macro F1", "the mean of the classes' F1"),
    "exact": ("Exact", "inputs with every label right"),
    "seen": ("S", "classes that had examples"),
    "unseen": ("U", "classes that had none"),
    "h": ("H", "their harmonic mean"),
    "chance": ("Chance", ""),
    "confidence": ("Confidence", "the mean probability of the answers"),
    "ece": ("ECE", "its gap from accuracy"),
}


def score_tables(measurement: Measurement, most_classes: int | None = None) -> list[Table]:
    """The figures, in one row; the classes, hardest first; and any confusions."""
    ranked = sorted(measurement.classes, key=lambda each: (not each["rows"], each["f1"]))
    rows: list[Row] = [
        {
            "Class": each["name"],
            "Kind": "seen" if each["seen"] else "unseen",
            "Rows": Figure.number(each["rows"], ",d"),
            **{name.title(): Figure.number(each[name]) for name in ("recall", "precision", "f1")},
        }
        for each in ranked[:most_classes]
    ]
    classes = Table("Classes, hardest first", rows, f"{len(rows):,} of {len(ranked):,}, in percent.")
    tables = (_summary(measurement), classes, confusions(measurement.confusions))
    return [table for table in tables if table.rows]


def mistakes_table(measurement: Measurement, most: int | None = None) -> Table:
    rows = []
    for each in measurement.mistakes[:most]:
        numbers = Figure.number(each.probability, ".1%"), Figure.number(each.row, "d")
        cells: tuple[str | Figure, ...] = measurement.name(each.row), each.label, each.answer, *numbers
        rows.append(dict(zip(MISTAKE_COLUMNS, cells, strict=True)))
    caption = f"{len(rows):,} of {len(measurement.mistakes):,}, the most confident first."
    return Table("Mistakes", rows, caption)


def shown_mistakes(measurement: Measurement) -> list[Json]:
    """The first few, each with its `name`, and its `text` or a JPEG `thumbnail`."""
    kind = measurement.inputs.kind if isinstance(measurement.inputs, Unencoded) else None
    shown = []
    for mistake in measurement.mistakes[:_SHOWN_MISTAKES]:
        content, name = measurement.content(mistake.row), measurement.name(mistake.row)
        text = content if kind == "text" else None
        shown.append(
            {
                "mistake": mistake,
                "name": f"row {mistake.row}" if name == text else name,
                "text": text and text[:_LONGEST_TEXT] + "…" * (len(text) > _LONGEST_TEXT),
                "thumbnail": _thumbnail(content) if kind == "image" else None,
            }
        )
    return shown


def _summary(measurement: Measurement) -> Table:
    figures = measurement.figures
    names = [name for name in _FIGURES if not math.isnan(figures.get(name, math.nan))]
    if "h" not in names:  # with one side only, it is the accuracy again
        names = [name for name in names if name not in ("seen", "unseen")]
    row: Row = {"Inputs": Figure.number(len(measurement.inputs), ",d")}
    for name in names:
        row[_FIGURES[name][0]] = Figure.number(figures[name])
        if name == "accuracy":
            row["Interval"] = Figure.interval(figures["accuracy_low"], figures["accuracy_high"])
    meanings = (": ".join(_FIGURES[name]) + "." for name in names if _FIGURES[name][1])
    return Table("Score", [row], " ".join(["Percent.", *meanings]))


def _thumbnail(source: Any) -> bytes | None:
    """None for a file that has gone since it was measured. No EXIF or comment is carried over."""
    from zslearn.encoders.pictures import read_picture

    try:
        picture = read_picture(
            source if hasattr(source, "thumbnail") else Path(source), _THUMBNAIL_SIDE
        )
    except InputError:
        return None
    picture.thumbnail((_THUMBNAIL_SIDE, _THUMBNAIL_SIDE))
    picture.info.clear()
    picture.save(file := io.BytesIO(), "JPEG", quality=80)
    return file.getvalue()
