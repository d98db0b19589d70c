"""One HTML page that needs no other file, no script and no network."""

import base64
from collections.abc import Sequence
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from zslearn.core.progress import progress
from zslearn.core.types import Json
from zslearn.evaluation.results import Result, shots_in_words
from zslearn.report.formats import FORMATS
from zslearn.report.tables import Figure, Row, Table, confusions

_LISTED_CLASSES = 300


def render(template: str, **fields: Any) -> str:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"data_uri": _data_uri, "shots": shots_in_words}
    environment.globals["formats"] = FORMATS
    return environment.get_template(template).render(fields)


def sections_of(results: Sequence[Result]) -> list[Json]:
    """For each data set, the `charts` that compare its finished results, and a panel for each."""
    from zslearn.report import charts

    finished = [result for result in results if result.runs]
    groups: dict[str, list[Result]] = {}
    for result in finished:
        groups.setdefault(str([result.data["name"], result.data["hashes"]]), []).append(result)
    sections = []
    with progress("Drawing", len(finished)) as advance:
        for group in groups.values():
            panels = []
            for result in group:
                own = charts.describing(result)
                panels.append({"result": result, "charts": own, "tables": _class_tables(result)})
                advance(1)
            sections.append(
                {"data": group[0].data, "charts": charts.comparing(group), "panels": panels}
            )
    return sections


def _class_tables(result: Result) -> list[Table]:
    if not (details := result.runs[0].get("details")):
        return []
    pairs = confusions(details.get("confusions", ()), ", on the first seed")
    return [table for table in (_hardest_classes(details["classes"]), pairs) if table.rows]


def _hardest_classes(classes: Json) -> Table:
    ranked = sorted(zip(classes["accuracy"], classes["names"], classes["seen"], strict=True))
    rows: list[Row] = [
        {"Class": name, "Kind": "seen" if seen else "unseen", "Accuracy": Figure.number(accuracy)}
        for accuracy, name, seen in ranked[:_LISTED_CLASSES]
    ]
    return Table("Classes, hardest first", rows, f"{len(rows)} of {len(ranked)}, on the first seed.")


def _data_uri(content: str | bytes, media_type: str) -> str:
    encoded = content.encode() if isinstance(content, str) else content
    return f"data:{media_type};base64,{base64.b64encode(encoded).decode()}"
