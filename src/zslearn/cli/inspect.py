"""`zslearn inspect`. It reads the file itself, so it needs neither torch nor the model's method."""

import json
from pathlib import Path

import click

from zslearn.cli.inputs import PATH
from zslearn.cli.outputs import model_facts
from zslearn.cli.terminal import echo_facts
from zslearn.core.types import Json
from zslearn.model.calibration import Outlook
from zslearn.model.file import read_model


@click.command()
@click.argument("model_file", metavar="MODEL", type=PATH)
@click.option("--json", "as_json", is_flag=True, help="Print everything, each class included, as JSON.")
def command(model_file: Path, as_json: bool) -> None:
    """Describe a model file, and verify its checksums."""
    file = read_model(model_file)
    fields, predictor = file.fields, file.predictor
    table, calibration = predictor.classes, predictor.calibration
    chosen = fields["notes"].get("chosen", {})
    if as_json:
        counts = zip(table.labels.tolist(), fields["counts"], strict=True)
        described = {key: fields[key] for key in ("method", "version", "settings", "seed", "tasks")} | {
            "chosen": chosen,
            "outlook": fields["outlook"],
            "width": predictor.head.width,
            "encoder": fields["predictor"]["encoder"],
            "margin": calibration.margin,
            "temperature": calibration.temperature,
            "attributes": table.attributes,
            "classes": [{"name": name, "examples": count} for name, count in counts],
        }
        click.echo(json.dumps(described, indent=2))
        return
    facts = {
        "Descriptions": ", ".join(f"{p.name} ({p.kind}, {p.width} columns)" for p in table.parts),
        "Their encoder": table.encoder,
        "Tasks": fields["tasks"],
        "Calibration": _assignments(
            {"margin": calibration.margin, "temperature": calibration.temperature}
        ),
        "Generator": _assignments(fields["notes"].get("diagnostics", {})),
        "Tuning chose": _assignments(chosen),
        "Settings": _assignments(fields["settings"]),
        "File": f"{model_file.stat().st_size / 1e6:,.2f} MB, written by zslearn {fields['version']}",
    }
    echo_facts(
        model_facts(
            fields["method"], predictor, sum(fields["counts"]), Outlook.from_json(fields["outlook"])
        )
        | facts
    )


def _assignments(values: Json) -> str | None:
    texts = (f"{name}={v:.4g}" if isinstance(v, float) else f"{name}={v}" for name, v in values.items())
    return ", ".join(texts) or None
