"""Tuning inside a run, shuffled tasks, and intervals over classes."""

from dataclasses import replace

import numpy as np
import pytest
from nearest_mean import NearestMean, named_dataset, row_set
from pytest import approx
from ridge import Ridge
from scipy import stats
from sklearn.metrics import recall_score
from synthetic import make_dataset

import zslearn as zs
from zslearn.evaluation.estimates import influences

DATA = make_dataset(noise=2.5)
PENALTIES = {"penalty": [1e5, 1.0]}


def test_tuning_finds_the_better_setting_and_refits_with_it():
    tuned = zs.evaluate(Ridge(), DATA, shots=5, seeds=2, tune=PENALTIES)
    assert [run["chosen"] for run in tuned.runs] == [{"penalty": 1.0}] * 2
    assert tuned.h == zs.evaluate(Ridge(penalty=1.0), DATA, shots=5, seeds=2).h
    assert (tuned.label, tuned.settings["penalty"]) == ("ridge [tuned penalty]", [1e5, 1.0])


@pytest.mark.parametrize("options", [{"shots": 1}, {"shots": 4}, {"tasks": 2}])
def test_the_test_rows_have_no_say(options):
    def scores(data):
        (run,) = zs.sweep(Ridge(), data, tune=PENALTIES, **options)[0].runs
        return run["tuning"]

    data = make_dataset(unseen=0)
    assert scores(data) == scores(replace(data, test=replace(data.test, X=-data.test.X)))


@pytest.mark.parametrize(("unseen", "classes_kept"), [(4, {5, 6}), (0, {8})])
def test_folds_hold_out_classes_where_some_are_unseen_and_use_only_drawn_rows(unseen, classes_kept):
    NearestMean.fits.clear()
    data = named_dataset(unseen=unseen)
    zs.evaluate(NearestMean(), data, shots=3, unlabelled="test", tune={"name_weight": [2.0]})
    *folds, final = (task for _, task in NearestMean.fits[:4])
    assert {len(set(fold.y)) for fold in folds} == classes_kept
    assert all(row_set(fold.X) < row_set(final.X) and fold.unlabelled is None for fold in folds)


def test_shuffling_reorders_the_same_tasks_on_the_same_rows():
    plain, shuffled = (
        zs.evaluate_continual(Ridge(), DATA, tasks=6, seeds=3, shuffle_tasks=flag)
        for flag in (False, True)
    )
    assert len({str(run["draw"]["tasks"]) for run in (plain.runs[0], *shuffled.runs)}) == 4
    for one, other in zip(plain.runs, shuffled.runs, strict=True):
        assert sorted(other["draw"]["tasks"]) == one["draw"]["tasks"]
        assert other["draw"]["test_rows"] == one["draw"]["test_rows"]
        assert other["per_task"]["overall"][-1] == approx(one["per_task"]["overall"][-1])
    assert shuffled.estimates["mh"].class_low < shuffled.estimates["mh"].low
    with pytest.raises(zs.InputError, match="same draws"):
        zs.compare(plain, shuffled)


def test_the_interval_over_classes_is_student_s_and_is_paired():
    unseen, results, recalls = DATA.classes.names[24:], [], []
    for penalty in (1.0, 300.0):
        model = Ridge(DATA.classes, penalty=penalty)
        results.append(zs.evaluate(model, DATA))
        answers = model.fit(DATA.train).predict(DATA.test, "unseen")
        recalls.append(100 * recall_score(DATA.test.y, answers, labels=unseen, average=None))
    for estimate, oracle in (
        (results[0].estimates["zsl"], stats.ttest_1samp(recalls[0], 0)),
        (zs.compare(*results)["zsl"], stats.ttest_rel(*recalls)),
    ):
        assert (estimate.class_low, estimate.class_high) == approx(
            oracle.confidence_interval(), abs=0.01
        )


def test_the_variance_of_h_over_classes_matches_a_simulation():
    rng, seen = np.random.default_rng(0), np.arange(60) < 40
    worlds = np.where(seen, rng.beta(6, 2, (2000, 60)), rng.beta(2, 3, (2000, 60)))
    h = stats.hmean([worlds[:, seen].mean(axis=1), worlds[:, ~seen].mean(axis=1)])
    stated = np.mean([(influences(world, seen)["h"] ** 2).sum() for world in worlds[:200]])
    assert stated == approx(h.var(), rel=0.12)


def test_one_unseen_class_has_no_interval_over_classes():
    estimates = zs.evaluate(Ridge(), make_dataset(unseen=1), seeds=2, shots=2).estimates
    assert np.isnan([estimates["h"].class_low, estimates["zsl"].class_high]).all()
    assert estimates["seen"].class_low < estimates["seen"].mean
