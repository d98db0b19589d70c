"""One HTML page that needs no other file, no script and no network."""

import base64
from collections.abc import Sequence
from importlib.resources import files

from jinja2 import Environment, StrictUndefined

from zslearn.core.progress import progress
from zslearn.core.types import Json
from zslearn.evaluation.results import Result
from zslearn.report import charts
from zslearn.report.formats import FORMATS
from zslearn.report.tables import Figure, Row, Table

_LISTED_CLASSES = 300


def render_page(
    title: str, tables: Sequence[Table], notes: Sequence[str], results: Sequence[Result]
) -> str:
    """The tables, then the charts of `results` for each data set."""
    finished = [result for result in results if result.runs]
    groups: dict[str, list[Result]] = {}
    for result in finished:
        groups.setdefault(str(result.data), []).append(result)
    sections = []
    with progress("Drawing", len(finished)) as advance:
        for group in groups.values():
            panels = []
            for result in group:
                panels.append(_panel(result))
                advance(1)
            sections.append(
                {"data": group[0].data, "charts": charts.comparing(group), "panels": panels}
            )
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters["data_uri"] = _data_uri
    template = environment.from_string((files(__package__) / "page.html").read_text(encoding="utf-8"))
    return template.render(title=title, tables=tables, notes=notes, sections=sections, formats=FORMATS)


def _panel(result: Result) -> Json:
    run = result.runs[0]
    tables = (_hardest_classes(run["details"]["classes"]), _confusions(run["details"]["confusions"]))
    return {
        "result": result,
        "run": run,
        "charts": charts.describing(result),
        "tables": [table for table in tables if table.rows],
    }


def _hardest_classes(classes: Json) -> Table:
    ranked = sorted(zip(classes["accuracy"], classes["names"], classes["seen"], strict=True))
    rows: list[Row] = [
        {"Class": name, "Kind": "seen" if seen else "unseen", "Accuracy": Figure.number(accuracy)}
        for accuracy, name, seen in ranked[:_LISTED_CLASSES]
    ]
    return Table("Classes, hardest first", rows, f"{len(rows)} of {len(ranked)}, on the first seed.")


def _confusions(confusions: Sequence[Json]) -> Table:
    rows: list[Row] = [
        {
            "Class": mistake["true"],
            "Taken for": mistake["predicted"],
            "Rows": Figure(f"{mistake['rows']} of {mistake['of']}", {"": mistake["rows"]}),
        }
        for mistake in confusions
    ]
    return Table("Top confusions", rows, "By share of the class's test rows, on the first seed.")


def _data_uri(content: str | bytes, media_type: str) -> str:
    encoded = content.encode() if isinstance(content, str) else content
    return f"data:{media_type};base64,{base64.b64encode(encoded).decode()}"
