"""A paper's experiments, run on the benchmarks at hand."""

import tomllib
from collections.abc import Sequence
from dataclasses import dataclass, field
from importlib.resources import files
from pathlib import Path

from zslearn.core.errors import InputError
from zslearn.core.names import with_suggestion
from zslearn.core.types import Json
from zslearn.evaluation.benchmarks import Benchmark, find_benchmarks, read_benchmark
from zslearn.evaluation.duration import estimate_seconds
from zslearn.evaluation.lineup import labelled, share_settings
from zslearn.evaluation.plan import Plan
from zslearn.evaluation.pool import Pool
from zslearn.evaluation.protocols import known_to
from zslearn.evaluation.provenance import describe_data, digest
from zslearn.evaluation.results import Result
from zslearn.evaluation.trial import Trial
from zslearn.methods.factory import create

QUICK = {
    "epochs": None,
    "steps": 10,
    "task_steps": 5,
    "classifier_epochs": 2,
    "samples": 20,
    "guide_epochs": 1,
}

Published = dict[str, dict[str, float]]


@dataclass(frozen=True, eq=False)
class Line:
    """A line of a paper's table. `published_lead` is how far the table's first line is ahead of it."""

    method: str
    shots: int | None = None
    settings: Json = field(default_factory=dict)
    published: Published = field(default_factory=dict)
    published_lead: Published = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Experiment:
    """`claim` is what holds if the first line leads the others with as many shots."""

    name: str
    title: str
    figures: list[str]
    rows: list[Line]
    claim: str = ""
    note: str = ""
    charts: bool = False


@dataclass(frozen=True, eq=False)
class Paper:
    citation: str
    experiments: list[Experiment]
    sentences: list[str] = field(default_factory=list)
    tasks: dict[str, int] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Finding:
    """Our result for one line on one benchmark."""

    experiment: Experiment
    line: Line
    benchmark: Benchmark
    result: Result

    @property
    def published(self) -> dict[str, float]:
        return self.line.published.get(self.benchmark.key, {})


def read_paper(name: str) -> Paper:
    file = files("zslearn.presets") / "published" / f"{name}.toml"
    fields = tomllib.loads(file.read_text(encoding="utf-8"))
    experiments = [
        Experiment(**entry | {"rows": [Line(**row) for row in entry["rows"]]})
        for entry in fields.pop("experiments")
    ]
    return Paper(experiments=experiments, **fields)


class Reproduction:
    """Reads and checks everything first, so that it can be timed before it is run.

    `only` and `benchmarks` narrow the work. `defaults` uses our settings in place of the paper's,
    `quick` cuts training to a few steps, and `settings` go to every method that has them.
    """

    def __init__(
        self,
        paper: Paper,
        root: Path,
        *,
        only: Sequence[str] = (),
        benchmarks: Sequence[str] = (),
        defaults: bool = False,
        quick: bool = False,
        settings: Json | None = None,
        seeds: int = 1,
        folder: Path | None = None,
    ) -> None:
        self.paper, self.defaults, self.quick, self.settings = paper, defaults, quick, settings or {}
        experiments = {experiment.name: experiment for experiment in paper.experiments}
        self.experiments = [experiments[name] for name in _chosen(only, experiments, "experiment")]
        if not (found := find_benchmarks(root)):
            raise InputError(
                f"There is no benchmark in {root}. It needs a folder named CUB, AWA1, AWA2, SUN or APY "
                "with res101.mat and att_splits.mat. Add --download to fetch them."
            )
        self.plans: dict[Benchmark, Plan] = {}
        for key in _chosen(benchmarks, found, f"benchmark in {root}"):
            benchmark = read_benchmark(key, found[key], sentences=key in paper.sentences)
            pool = Pool.of(benchmark.dataset)
            own_folder = folder and folder / f"{key}-{digest(describe_data(pool)['hashes'])[:8]}"
            self.plans[benchmark] = Plan(self._trials(benchmark), pool, seeds, own_folder)

    @property
    def notes(self) -> list[str]:
        """Every way in which this run is not the paper's."""
        notes = [departure for benchmark in self.plans for departure in benchmark.departures]
        if self.quick:
            notes.append(
                "Quick mode trains for a few steps only: it checks the set-up, not accuracy, and "
                "gives no verdict on the paper's claims."
            )
        if self.defaults:
            notes.append("The methods run with zslearn's default settings, not the paper's.")
        if self.settings:
            notes.append(f"{labelled('Some settings were changed', self.settings)}.")
        return notes

    @property
    def runs_waiting(self) -> int:
        return sum(len(plan.waiting) for plan in self.plans.values())

    def estimate_seconds(self) -> float:
        return sum(estimate_seconds(plan.waiting, plan.pool) for plan in self.plans.values())

    def run(self, jobs: int = 1, scheduler: str | None = None) -> list[Finding]:
        return [
            Finding(experiment, line, benchmark, result)
            for benchmark, plan in self.plans.items()
            for (experiment, line), result in zip(self._lines, plan.run(jobs, scheduler), strict=True)
        ]

    @property
    def _lines(self) -> list[tuple[Experiment, Line]]:
        return [(experiment, line) for experiment in self.experiments for line in experiment.rows]

    def _trials(self, benchmark: Benchmark) -> list[Trial]:
        classes, preset = benchmark.dataset.classes, None if self.defaults else f"paper-{benchmark.key}"
        methods = {line.method for _, line in self._lines}
        changes = share_settings(methods, self.settings)
        common = QUICK if self.quick else {}
        changes = {name: known_to(create(name), common) | own for name, own in changes.items()}
        return [
            Trial(
                labelled(line.method, line.settings),
                create(line.method, classes, preset=preset, **changes[line.method] | line.settings),
                line.shots,
                self.paper.tasks.get(benchmark.key),
            )
            for _, line in self._lines
        ]


def _chosen(wanted: Sequence[str], known: Json, what: str) -> list[str]:
    for name in wanted:
        if name not in known:
            raise InputError(
                f"{with_suggestion(name, known)} is no {what}. There are: {', '.join(known)}."
            )
    return [name for name in known if name in wanted or not wanted]
