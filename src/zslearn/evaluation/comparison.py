"""Paired comparisons between results."""

from collections.abc import Sequence
from dataclasses import asdict

import numpy as np

from zslearn.core.errors import InputError, warn
from zslearn.core.types import Json
from zslearn.evaluation.estimates import Estimate
from zslearn.evaluation.provenance import plain
from zslearn.evaluation.results import Result


def compare(result: Result, baseline: Result) -> dict[str, Estimate]:
    """Subtract one result from another, paired on the seeds that both finished.

    Parameters
    ----------
    result : Result
        The one to subtract from.
    baseline : Result
        One from the same draws. A warning says so if it had other unlabelled rows, or none.

    Returns
    -------
    dict
        Each figure's mean difference, with its spread and 95% intervals.
    """
    if not _same_draws(result, baseline):
        raise InputError(
            f"{result.label} and {baseline.label} were not run on the same draws, so they cannot be "
            "paired. Evaluate both on the same data, with the same shots and tasks."
        )
    if result.unlabelled != baseline.unlabelled:
        warn(
            f"{result.label} and {baseline.label} did not learn from the same unlabelled rows. "
            "Say so wherever you quote their difference."
        )
    return differences(result, baseline)


def differences(result: Result, baseline: Result) -> dict[str, Estimate]:
    """`compare` unchecked, for what shows both labels beside the figures."""
    ours, theirs = _paired(result, baseline), _paired(baseline, result)
    estimates = {}
    for name in result.headings:
        values = np.array([[run.get(name) for run in runs] for runs in (ours, theirs)], float)
        estimates[name] = Estimate.of(values[0] - values[1]).over_classes(name, ours, theirs)
    return estimates


def with_baselines(results: Sequence[Result]) -> list[tuple[Result, Result | None]]:
    """Each result with the one to set it against, if there is one.

    That is the same model without unlabelled rows, or else the first with the same such rows.
    """

    def baseline(result: Result) -> Result | None:
        paired = [other for other in results if _same_draws(other, result)]
        twins = [o for o in paired if result.unlabelled and not o.unlabelled and o.name == result.name]
        first = next(iter(twins or (o for o in paired if o.unlabelled == result.unlabelled)))
        return None if first is result else first

    return [(result, baseline(result)) for result in results]


def results_to_json(results: Sequence[Result]) -> list[Json]:
    """One object a result. Under "versus" is its paired difference from its baseline."""
    objects = []
    for result, baseline in with_baselines(results):
        versus = None
        if baseline is not None:
            figures = {name: asdict(value) for name, value in differences(result, baseline).items()}
            versus = plain({"label": baseline.label, **figures})
        objects.append(result.to_json() | {"versus": versus})
    return objects


def _paired(result: Result, other: Result) -> list[Json]:
    seeds = {run["seed"] for run in other.runs}
    return sorted((run for run in result.runs if run["seed"] in seeds), key=lambda run: run["seed"])


def _same_draws(one: Result, other: Result) -> bool:
    # Class descriptions may differ: comparing two kinds on the same rows is a fair pairing.
    def draws(result: Result, partner: Result) -> object:
        data, runs = result.data["hashes"], [run["draw"]["hash"] for run in _paired(result, partner)]
        return result.shots, result.tasks, result.shuffled, data["train"], data["test"], runs

    return draws(one, other) == draws(other, one)
