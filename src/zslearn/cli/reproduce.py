"""`zslearn reproduce`."""

import sys
from pathlib import Path

import click

from zslearn.cli.running import exit_if_failed, print_json, print_tables, running_options, save_charts
from zslearn.cli.settings import read_settings
from zslearn.presets import BENCHMARKS

_RESULTS_FOLDER = Path("zslearn-results")
_SECONDS_WORTH_ASKING = 600


@click.command()
@click.argument("paper", type=click.Choice(["meta-vgan", "a-czsl"]))
@click.argument("root", metavar="DATA_ROOT", type=click.Path(file_okay=False, path_type=Path))
@click.option("--only", multiple=True, metavar="NAME", help="One experiment. May be repeated.")
@click.option(
    "--benchmark",
    "benchmarks",
    multiple=True,
    type=click.Choice(BENCHMARKS, case_sensitive=False),
    help="One benchmark. May be repeated.",
)
@click.option("--seeds", type=click.IntRange(1), help="Runs to average. [default: 3, or 1 if quick]")
@click.option("--quick", is_flag=True, help="Train for a few steps only, to check the set-up.")
@click.option("--defaults", is_flag=True, help="Use zslearn's default settings, not the paper's.")
@click.option(
    "--set",
    "assignments",
    multiple=True,
    metavar="NAME=VALUE",
    help="One setting, for every method that has it.",
)
@click.option("--estimate", is_flag=True, help="Only estimate the running time.")
@click.option("--yes", is_flag=True, help="Start a long run without asking.")
@click.option("--download", is_flag=True, help="First fetch the xlsa17 archive into DATA_ROOT.")
@click.option("--url", help="Download from here instead of from the publishers.")
@running_options
def command(
    paper: str,
    root: Path,
    only: tuple[str, ...],
    benchmarks: tuple[str, ...],
    seeds: int | None,
    quick: bool,
    defaults: bool,
    assignments: tuple[str, ...],
    estimate: bool,
    yes: bool,
    download: bool,
    url: str | None,
    folder: Path | None,
    jobs: int,
    scheduler: str | None,
    as_json: bool,
    reports: tuple[Path, ...],
    charts: Path | None,
) -> None:
    """Run a paper's tables, ablations and figures on the benchmarks in DATA_ROOT.

    Unless --quick, finished runs are kept in ./zslearn-results, and the same command resumes.
    """
    from zslearn.evaluation.benchmarks import ARCHIVE_URL, download_archive
    from zslearn.evaluation.duration import in_words
    from zslearn.evaluation.reproduction import Reproduction, read_paper
    from zslearn.report.files import require_report_path
    from zslearn.report.published import (
        distinct_results,
        published_json,
        published_tables,
        write_published,
    )
    from zslearn.report.tables import notes_of

    settings = read_settings(None, assignments)
    for path in reports:
        require_report_path(path)
    if charts:
        charts.mkdir(parents=True, exist_ok=True)
    if download or url:
        download_archive(root, url or ARCHIVE_URL)
    folder = folder or (None if quick else _RESULTS_FOLDER)
    reproduction = Reproduction(
        read_paper(paper),
        root,
        only=only,
        benchmarks=benchmarks,
        defaults=defaults,
        quick=quick,
        settings=settings,
        seeds=seeds or (1 if quick else 3),
        folder=folder,
    )
    for note in reproduction.notes:
        click.echo(note, err=True)
    runs = reproduction.runs_waiting
    if runs and (estimate or not quick):  # a quick run is no longer than its estimate would be
        click.echo("Timing a few steps of each method...", err=True)
        seconds = reproduction.estimate_seconds()
        kept = f" Finished runs are kept in {folder}." if folder else ""
        click.echo(
            f"{runs} runs to do: roughly {in_words(seconds)} in one process.{kept}", err=not estimate
        )
        if seconds > _SECONDS_WORTH_ASKING and sys.stdin.isatty() and not (yes or estimate):
            click.confirm("Start?", default=True, abort=True, err=True)
    elif not runs:
        click.echo(f"Every run is already in {folder}.", err=not estimate)
    if estimate:
        return
    findings = reproduction.run(jobs, scheduler)
    results = distinct_results(findings)
    if as_json:
        print_json(published_json(findings, reproduction.notes))
    else:
        print_tables(published_tables(findings, quick), reproduction.notes + notes_of(results))
    for path in reports:
        write_published(path, reproduction, findings)
        click.echo(f"Wrote {path}.", err=True)
    save_charts(distinct_results([found for found in findings if found.experiment.charts]), charts)
    exit_if_failed(results)
