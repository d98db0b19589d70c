"""Sweeps: resuming, failing, and running in other processes."""

import json
import os
import socket
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import pytest
from command_line import zslearn
from pytest import approx
from ridge import Ridge
from synthetic import make_dataset

import zslearn as zs

DATA = make_dataset(noise=1.2)


@pytest.fixture
def log(tmp_path):
    (tmp_path / "log").mkdir()
    return tmp_path / "log"


@pytest.fixture(autouse=True)
def children_can_import_the_test_modules(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[1]), prepend=os.pathsep)


def fits(log):
    """The seed and process id of each fit so far."""
    return sorted(tuple(map(int, path.name.split()[:2])) for path in log.glob("* *"))


def scores(results):
    return [run["h"] for result in results for run in result.runs]


def test_a_grid_varies_each_setting_on_the_same_draws():
    results = zs.sweep([Ridge(DATA.classes)], DATA, grid={"penalty": [1, 50]}, shots=[2, None], seeds=2)
    assert [(result.label, result.shots) for result in results] == [
        (f"ridge (penalty={penalty})", shots) for shots in (2, None) for penalty in (1, 50)
    ]
    assert [run["draw"] for run in results[0].runs] == [run["draw"] for run in results[1].runs]
    alone = zs.evaluate(Ridge(DATA.classes, penalty=50), DATA, shots=2, seeds=2)
    assert scores([results[1]]) == scores([alone]) != scores([results[0]])


def test_a_killed_sweep_resumes(tmp_path, log):
    folder = tmp_path / "results"
    script = (
        "import sys, ridge, synthetic, zslearn; data = synthetic.make_dataset(noise=1.2);"
        "model = ridge.Ridge(data.classes, log=sys.argv[1], fault='hang');"
        "zslearn.sweep([model], data, shots=2, seeds=3, folder=sys.argv[2])"
    )
    with subprocess.Popen([sys.executable, "-c", script, log, folder]) as child:
        deadline = time.monotonic() + 120
        while len(fits(log)) < 2 and child.poll() is None and time.monotonic() < deadline:
            time.sleep(0.05)
        child.kill()
    (log / "go").touch()
    model = Ridge(DATA.classes, log=str(log), fault="hang")
    results = zs.sweep([model], DATA, shots=2, seeds=3, folder=folder)
    assert [seed for seed, process in fits(log) if process == os.getpid()] == [1, 2]
    assert scores(results) == approx(scores(zs.sweep([Ridge(DATA.classes)], DATA, shots=2, seeds=3)))


def test_stored_runs_are_reused_only_for_the_same_cell(tmp_path, log):
    model = Ridge(DATA.classes, log=str(log))
    first = zs.sweep([model], DATA, folder=tmp_path)
    assert zs.sweep([model], DATA, folder=tmp_path)[0].runs == first[0].runs
    assert len(fits(log)) == 1
    shuffled = zs.ClassTable(DATA.classes.names, DATA.classes.vectors[::-1])
    changes = [
        (replace(model, penalty=9.0), {}),
        (replace(model, classes=shuffled), {}),
        (model, {"shots": 2}),
        (model, {"seeds": [5]}),
        (model, {"tasks": 2}),
    ]
    for changed, options in changes:
        before = len(fits(log))
        zs.sweep([changed], DATA, folder=tmp_path, **options)
        assert len(fits(log)) > before


@pytest.mark.parametrize("part", ["train", "test"])
@pytest.mark.parametrize("field", ["X", "y"])
def test_a_folder_refuses_changed_data(tmp_path, part, field):
    zs.sweep([Ridge(DATA.classes)], DATA, folder=tmp_path)
    examples = getattr(DATA, part)
    values = getattr(examples, field).copy()
    values[-1] = values[0]
    changed = replace(DATA, **{part: replace(examples, **{field: values})})
    with pytest.raises(zs.InputError, match=f"other data.*differs in: {part}"):
        zs.sweep([Ridge(DATA.classes)], changed, folder=tmp_path)


def test_a_damaged_file_is_made_again_and_a_newer_one_refused(tmp_path):
    expected = scores(zs.sweep([Ridge(DATA.classes)], DATA, folder=tmp_path))
    (path,) = tmp_path.glob("ridge*.json")
    path.write_text(path.read_text()[:100])
    with pytest.warns(zs.ZslearnWarning, match="damaged"):
        assert scores(zs.sweep([Ridge(DATA.classes)], DATA, folder=tmp_path)) == expected
    path.write_text(json.dumps(json.loads(path.read_text()) | {"format": 99}))
    with pytest.raises(zs.InputError, match="format 99"):
        zs.sweep([Ridge(DATA.classes)], DATA, folder=tmp_path)


def test_a_failed_cell_is_reported_and_tried_again(tmp_path, log):
    models = {"sound": Ridge(DATA.classes), "faulty": Ridge(DATA.classes, fault="raise", log=str(log))}
    for _ in range(2):
        with pytest.warns(zs.ZslearnWarning, match="faulty, shots all, seed 1 failed: RuntimeError"):
            sound, faulty = zs.sweep(models, DATA, seeds=3, folder=tmp_path)
    assert [seed for seed, _ in fits(log)] == [0, 1, 1, 2]
    assert (len(sound.runs), len(faulty.runs), zs.compare(faulty, sound)["h"].n) == (3, 2, 2)
    assert "_learn" in faulty.failures[0]["traceback"]
    with pytest.raises(RuntimeError, match="broken"):
        zs.evaluate(models["faulty"], DATA, seeds=2)


def test_processes_give_the_serial_figures_and_survive_a_dead_worker(log):
    model = Ridge(DATA.classes, log=str(log), fault="die")
    results = zs.sweep([model], DATA, shots=2, seeds=3, jobs=2)
    assert [failure["seed"] for failure in results[0].failures] == [1]
    assert scores(results) == approx(
        scores(zs.sweep([Ridge(DATA.classes)], DATA, shots=2, seeds=[0, 2]))
    )
    assert os.getpid() not in {process for _, process in fits(log)}


def test_a_dask_cluster_gives_the_serial_figures(tmp_path, log, cluster):
    model, options = Ridge(DATA.classes, log=str(log), fault="raise"), {"shots": 2, "seeds": 6}
    results = zs.sweep([model], DATA, scheduler=cluster.scheduler_address, folder=tmp_path, **options)
    processes = {process for _, process in fits(log)}
    assert len(processes) == 2 and os.getpid() not in processes
    assert [failure["seed"] for failure in results[0].failures] == [1]
    assert scores(results) == approx(scores(zs.sweep([model], DATA, **options)))
    assert len(list(tmp_path.glob("ridge*.json"))) == 6


@pytest.mark.filterwarnings("error::pytest.PytestUnraisableExceptionWarning")
@pytest.mark.parametrize("scheme", ["tcp", "nonsense"])
def test_a_scheduler_that_cannot_be_reached_is_named(scheme):
    dask = pytest.importorskip("dask")
    with socket.socket() as deaf, dask.config.set({"distributed.comm.timeouts.connect": "200ms"}):
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(zs.InputError, match="Cannot reach a Dask scheduler"):
            zs.sweep(
                [Ridge(DATA.classes)], DATA, scheduler=f"{scheme}://127.0.0.1:{deaf.getsockname()[1]}"
            )


OWN_METHOD = """
from ridge import Ridge

class Backwards(Ridge):
    def _means(self, learned, table):
        return -super()._means(learned, table)
"""


def test_a_method_in_the_working_directory_runs_in_workers_started_before_it(tmp_path, monkeypatch):
    zs.sweep([Ridge()], DATA, seeds=2, jobs=2)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    (tmp_path / "own_method.py").write_text(OWN_METHOD)
    zs.write_xlsa17(DATA, "data")
    options = ("--method", "ridge:Ridge,own_method:Backwards", "--jobs", 2, "--results", "runs")
    ridge, backwards = json.loads(zslearn("evaluate", "data", *options, "--json"))
    assert backwards["label"] == "own_method:Backwards" and backwards["zsl"] < 10 < ridge["zsl"]


def test_a_subclass_that_inherits_its_name_has_runs_of_its_own():
    class Backwards(Ridge):
        def _means(self, learned, table):
            return -super()._means(learned, table)

    ridge, backwards = zs.sweep([Ridge(), Backwards()], DATA)
    assert backwards.zsl < 10 < ridge.zsl
