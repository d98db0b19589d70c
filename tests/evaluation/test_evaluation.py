"""The protocols, through the library and the command."""

import json
from dataclasses import replace

import numpy as np
import pytest
from click.testing import CliRunner
from pytest import approx
from ridge import Ridge
from sklearn.metrics import recall_score
from synthetic import make_dataset

import zslearn as zs
from zslearn.cli.main import main
from zslearn.data.xlsa17 import write_xlsa17
from zslearn.evaluation.draws import draw
from zslearn.evaluation.pool import Pool

DATA = make_dataset(noise=1.2)
NO_TEST = replace(DATA, test=None)


def accuracy(y, predicted, names):
    return 100 * recall_score(y, predicted, labels=names, average="macro")


def test_a_run_can_be_repeated_by_hand_from_its_record():
    model = Ridge(DATA.classes)
    result = zs.evaluate(model, DATA, shots=3, seeds=[4, 7])
    assert not hasattr(model, "predictor_") and model.random_state is None
    for run in result.runs:
        fitted = Ridge(DATA.classes).fit(DATA.train.take(run["draw"]["train_rows"]))
        seen, unseen = fitted.classes_[fitted.seen_], fitted.classes_[~fitted.seen_]
        assert set(fitted.counts_[fitted.seen_]) == {3}
        assert run["seen"] == approx(accuracy(DATA.test.y, fitted.predict(DATA.test), seen))
        assert run["unseen"] == approx(accuracy(DATA.test.y, fitted.predict(DATA.test), unseen))
        assert run["zsl"] == approx(accuracy(DATA.test.y, fitted.predict(DATA.test, "unseen"), unseen))
        assert run["h"] <= run["h_hindsight"] + 1e-9
    first, second = result.runs
    assert first["draw"]["train_rows"] != second["draw"]["train_rows"]
    assert result.h == result["h"] == approx((first["h"] + second["h"]) / 2)


def test_the_seed_reaches_the_model(tmp_path):
    zs.evaluate(Ridge(DATA.classes, log=str(tmp_path), random_state=99), DATA, seeds=3)
    assert sorted(path.name.split()[0] for path in tmp_path.iterdir()) == ["0", "1", "2"]


def test_a_reordered_class_table_changes_no_figure():
    reordered = replace(NO_TEST, classes=DATA.classes.take(np.arange(30)[::-1]))
    one, other = (zs.evaluate(Ridge(data.classes), data, shots=2) for data in (NO_TEST, reordered))
    assert (one.zsl, one.h, one.ausuc) == approx((other.zsl, other.h, other.ausuc))


def test_without_a_test_set_classes_and_rows_are_held_out():
    result = zs.evaluate(Ridge(DATA.classes), NO_TEST, seeds=2)
    assert "holds out 5 of the 24 classes" in result.notes[0]
    for run in result.runs:
        train, test = run["draw"]["train_rows"], run["draw"]["test_rows"]
        assert sorted(train + test) == list(range(240))
        assert len(set(DATA.train.y[train])) == 19 and len(train) == 19 * 8
        assert run["classes_without_test_rows"] == list(DATA.classes.names[24:])
    assert result.zsl > 2 * result.chance


def test_real_shot_counts_are_recorded():
    result = zs.evaluate(
        Ridge(DATA.classes), replace(DATA, train=DATA.train.take(range(8, 240))), shots=5
    )
    assert (result.runs[0]["draw"]["fewest_shots"], result.runs[0]["draw"]["most_shots"]) == (2, 5)
    assert "fewer than 5" in result.notes[0]


def test_one_example_a_class_leaves_h_undefined():
    result = zs.evaluate(Ridge(DATA.classes), replace(make_dataset(rows=1), test=None))
    fields = json.loads(json.dumps(result.to_json(), allow_nan=False))
    assert fields["seen"] is None and fields["h"] is None and fields["zsl"] > 0
    assert any("H is undefined" in note for note in result.notes)


@pytest.mark.parametrize("shots", [None, 2])
def test_continual_figures_equal_a_plain_loop(shots):
    (run,) = zs.evaluate_continual(Ridge(DATA.classes), DATA, tasks=4, shots=shots).runs
    X, y = np.vstack([DATA.train.X, DATA.test.X]), np.concatenate([DATA.train.y, DATA.test.y])
    train, test = (np.array(run["draw"][side]) for side in ("train_rows", "test_rows"))
    tasks, names = run["draw"]["tasks"], list(DATA.classes.names)
    assert [name for task in tasks for name in task] == names and list(map(len, tasks)) == [8, 8, 7, 7]
    assert not set(train) & set(test) and len(test) == len(y) / 5
    assert len(train) == (30 * shots if shots else len(y) - len(test))
    model, S, U, overall = Ridge(DATA.classes), [], [], []
    for t, task in enumerate(tasks):
        rows = train[np.isin(y[train], task)]
        predicted = model.partial_fit(X[rows], y[rows]).predict(X[test])
        learned = names.index(task[-1]) + 1
        S.append(accuracy(y[test], predicted, names[:learned]))
        U += [accuracy(y[test], predicted, names[learned:])] if t < 3 else []
        overall.append(accuracy(y[test], predicted, names))
        assert run["accuracy_matrix"][t] == approx([accuracy(y[test], predicted, own) for own in tasks])
    assert (run["msa"], run["mua"], run["moa"]) == approx((np.mean(S), np.mean(U), np.mean(overall)))
    assert run["mh"] == approx(np.mean([2 * s * u / (s + u) for s, u in zip(S[:3], U, strict=True)]))
    assert run["per_task"]["stored_bytes"][-1] == model.stored_bytes_


def test_tasks_keep_a_test_set_whose_classes_all_have_training_rows():
    rows = draw(Pool.of(make_dataset(unseen=0)), None, 3, seed=0)
    assert rows.train.tolist() == list(range(240)) and rows.note is None


def test_comparisons_are_paired_and_refuse_other_draws():
    weak, strong = (
        zs.evaluate(Ridge(DATA.classes, penalty=p), DATA, shots=2, seeds=4) for p in (900, 1)
    )
    gaps = [ours["h"] - theirs["h"] for ours, theirs in zip(strong.runs, weak.runs, strict=True)]
    difference = zs.compare(strong, weak)["h"]
    assert (difference.mean, difference.spread) == approx((np.mean(gaps), np.std(gaps, ddof=1)))
    assert difference.low > 0
    for data, shots in ((DATA, 3), (make_dataset(seed=1), 2)):
        with pytest.raises(zs.InputError, match="same draws"):
            zs.compare(strong, zs.evaluate(Ridge(data.classes), data, shots=shots))


@pytest.mark.parametrize(
    ("changes", "options", "message"),
    [
        ({}, {"shots": -1}, "shots must be"),
        ({}, {"shots": 0}, "ridge with 0 shots: cannot start from names"),
        ({}, {"shuffle_tasks": True}, "no tasks to shuffle"),
        ({}, {"tune": {"penalti": [1]}}, "'penalti' to tune"),
        ({}, {"tune": {"penalty": [1, "high"]}}, "penalty must be"),
        ({}, {"tune": {"penalty": []}}, "no values"),
        ({}, {"tune": {"penalty": [1]}, "grid": {"penalty": [2]}}, "not both"),
        ({}, {"tune": {"penalty": [1]}, "tasks": 10}, "4 classes in the first task"),
        ({}, {"unlabelled": "test"}, "No method here learns"),
        ({}, {"budget": 5}, "needs shots"),
        ({}, {"budget": 25, "shots": 9}, "only 24 training rows"),
        ({}, {"shots": 2.5}, "shots must be"),
        ({}, {"seeds": 0}, "seeds must be"),
        ({}, {"seeds": [-1]}, "seeds must be"),
        ({}, {"tasks": 31}, "Cannot cut 30 classes"),
        ({}, {"grid": {"penalti": [1]}}, "no setting|a setting 'penalti'"),
        ({"test": zs.Examples(DATA.test.X[:, :5], DATA.test.y)}, {}, "width 5"),
        ({"test": zs.Examples(DATA.test.X * np.nan, DATA.test.y)}, {}, "finite"),
        ({"test": zs.Examples(DATA.test.X[:1], ["okapi"])}, {}, "No description for 'okapi'"),
        ({"test": zs.Examples(DATA.test.X)}, {}, "no labels"),
    ],
)
def test_bad_input_is_refused_before_any_training(tmp_path, changes, options, message):
    with pytest.raises(zs.InputError, match=message):
        zs.sweep([Ridge(DATA.classes, log=str(tmp_path))], replace(DATA, **changes), **options)
    assert not list(tmp_path.iterdir())


@pytest.fixture(scope="module")
def evaluate_command(tmp_path_factory):
    folder = tmp_path_factory.mktemp("data")
    write_xlsa17(DATA, folder)
    return lambda *options: CliRunner().invoke(main, ["evaluate", str(folder), *map(str, options)])


def test_the_command_prints_the_library_s_figures_as_strict_json(evaluate_command):
    done = evaluate_command("--shots", 3, "--seeds", 2, "--json")
    (fields,) = json.loads(done.stdout, parse_constant=pytest.fail)
    assert list(fields)[:5] == ["method", "zsl", "unseen", "seen", "h"]
    expected = zs.evaluate(zs.create("gaussian", DATA.classes), DATA, shots=3, seeds=2)
    assert (fields["method"], fields["h"]) == ("gaussian", approx(expected.h, abs=1))
    assert len(fields["runs"]) == 2 and fields["settings"] == expected.settings
    assert fields["versions"]["zslearn"] == zs.__version__ and fields["data"]["hashes"]["train"]
    (fields,) = json.loads(evaluate_command("--tasks", 3, "--json").stdout, parse_constant=pytest.fail)
    assert list(fields)[:6] == ["method", "msa", "mua", "mh", "moa", "forgetting"]


def test_the_command_sweeps_and_writes_tables(evaluate_command, tmp_path):
    options = ("--shots", "2,all", "--vary", "calibrate=true,false", "--results", tmp_path / "runs")
    done = evaluate_command(*options, "--report", tmp_path / "table.csv")
    assert done.exit_code == 0, done.output
    assert "Paired differences" in done.stdout and "gaussian (calibrate=False)" in done.stdout
    assert len(list(tmp_path.glob("runs/gaussian_*.json"))) == 4
    assert len((tmp_path / "table.csv").read_text().splitlines()) == 5


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--method", "gausian"), "Did you mean 'gaussian'"),
        (("--shots", "five"), "--shots takes"),
        (("--set", "calibrat=false"), "has no setting"),
        (("--vary", "calibrate=1,2"), "true or false"),
        (("--vary", "calibrate"), "--vary takes"),
        (("--report", "report.pdf"), "End it in .html"),
        (("--report", "missing/report.html"), "does not exist"),
    ],
)
def test_a_mistake_exits_with_status_2(evaluate_command, options, message):
    done = evaluate_command(*options)
    assert done.exit_code == 2 and message in done.stderr


def test_test_rows_that_repeat_training_rows_are_pointed_out():
    assert not zs.evaluate(Ridge(DATA.classes), DATA).notes
    X = np.vstack([DATA.train.X[:7], DATA.test.X[7:]], dtype=np.float64)
    result = zs.evaluate(Ridge(DATA.classes), replace(DATA, test=replace(DATA.test, X=X)))
    assert "equal a training row" in result.notes[0] and "7 of 600" in result.notes[0]


def test_an_unreadable_test_row_does_not_stop_a_run():
    test = replace(DATA.test, unreadable=np.array(["unknown script"] + [""] * 599, dtype=object))
    assert zs.evaluate(Ridge(), replace(DATA, test=test)).h == approx(
        zs.evaluate(Ridge(), DATA).h, abs=1
    )


def test_each_cell_gets_a_checkpoint_of_its_own(tmp_path):
    settings = {"steps": 3, "hidden": 8, "checkpoint": str(tmp_path / "run"), "checkpoint_seconds": 0}
    (tmp_path / "run.trial").write_text("another run's")
    model = zs.create("cvae", DATA.classes, **settings)
    assert len(zs.evaluate(model, DATA, shots=2, seeds=2).runs) == 2
    assert (tmp_path / "run.trial").read_text() == "another run's"
