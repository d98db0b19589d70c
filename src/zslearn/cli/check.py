"""`zslearn check`."""

from pathlib import Path
from typing import Any

import click

from zslearn.cli.inputs import PATH, dataset_options
from zslearn.cli.terminal import echo_facts
from zslearn.core.errors import InputError, counted, listing

_MOST_NAMES = 60


@click.command()
@dataset_options
@click.option("--test", multiple=True, type=PATH, help="Test examples to check too.")
@click.option(
    "--blank-table",
    type=PATH,
    help="Write a new .csv or .xlsx class table with a row for each label, to fill in.",
)
def command(blank_table: Path | None, **reading: Any) -> None:
    """Show what was read from your files, and every problem found.

    Nothing is encoded or trained. The exit status is 2 if a problem would stop `fit`.
    """
    from zslearn.data.checks import check_dataset, write_blank_classes

    findings = check_dataset(**reading)
    facts: dict[str, object] = dict(findings.read)
    if counts := findings.seen.values():
        each = f"{min(counts):,}" + (f" to {max(counts):,}" if min(counts) < max(counts) else "")
        facts["Seen"] = (
            f"{len(counts):,}, with {each} example{'s' * (each != '1')} each: {listing(findings.seen)}"
        )
        if "Classes" in facts:
            unseen = findings.unseen
            facts["Unseen"] = f"{len(unseen):,}: {listing(unseen, _MOST_NAMES)}" if unseen else "none"
    if facts:
        echo_facts(facts)
    for title, lines in (("Warning", findings.warnings), ("Problem", findings.problems)):
        for line in lines:
            click.echo(f"{title}: {line}")
    if blank_table:
        write_blank_classes(
            findings.labels + [n for n in findings.unseen if n not in findings.labels], blank_table
        )
        click.echo(f"Wrote {blank_table}. Describe each class there, and add the unseen ones.")
    if count := len(findings.problems):
        raise InputError(f"{counted(count, 'problem')} to fix.")
    click.echo("No problems found.")
    if "Classes" not in facts and not blank_table:
        click.echo("The labels are the classes. To describe them or add others, see --blank-table.")
