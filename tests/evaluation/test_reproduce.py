"""`zslearn reproduce`, on made-up benchmarks and a loopback server."""

import csv
import json
import re
import shutil
import threading
import timeit
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import numpy as np
import pytest
from click.testing import CliRunner
from pytest import approx
from synthetic import make_dataset

import zslearn as zs
from zslearn.cli.main import main
from zslearn.data.xlsa17 import write_xlsa17
from zslearn.evaluation import benchmarks, duration
from zslearn.evaluation.cell import Cell
from zslearn.evaluation.pool import Pool
from zslearn.evaluation.reproduction import Reproduction, read_paper
from zslearn.evaluation.trial import Trial
from zslearn.presets import BENCHMARKS

DATA = make_dataset(seen=8, unseen=4, rows=12, width=8)
SMALL = {"hidden": 8, "encoder_hidden": 8, "steps": 2, "samples": 4}


@pytest.fixture
def root(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_xlsa17(DATA, tmp_path / "root/xlsa17/data/APY")
    return tmp_path / "root"


def reproduce(*arguments, **settings):
    changes = [f"--set={name}={value}" for name, value in (SMALL | settings).items()]
    return CliRunner().invoke(main, ["reproduce", *map(str, arguments), *changes])


@pytest.mark.parametrize("name", ["meta-vgan", "a-czsl"])
def test_every_published_line_names_real_settings_and_figures(name):
    for experiment in read_paper(name).experiments:
        for line in experiment.rows:
            for benchmark in BENCHMARKS:
                zs.create(line.method, DATA.classes, preset=f"paper-{benchmark}", **line.settings)
            for benchmark, figures in (line.published | line.published_lead).items():
                assert benchmark in BENCHMARKS and figures.keys() <= set(experiment.figures)


def test_tables_that_share_a_run_agree_on_its_published_figure_and_run_it_once(root):
    paper, printed = read_paper("meta-vgan"), {}
    for line in (line for experiment in paper.experiments for line in experiment.rows):
        for benchmark, figures in line.published.items():
            for name, value in figures.items():
                key = (line.method, line.shots, str(line.settings), benchmark, name)
                assert printed.setdefault(key, value) == value
    assert Reproduction(paper, root, only=["table-2", "table-3"]).runs_waiting == 12


def test_ablations_with_default_settings_are_not_hidden_by_the_blend(root):
    (plan,) = Reproduction(
        read_paper("meta-vgan"), root, only=["players"], defaults=True
    ).plans.values()
    assert [trial.model.network_share for trial in plan.trials] == [1, 1, 1]


def test_ours_stands_beside_the_published_figure(root, tmp_path):
    options = ("--only", "disjoint", "--quick", "--seeds", 2, "--results", "runs")
    done = reproduce("meta-vgan", root, *options, "--json", discriminator_hidden=8)
    assert done.exit_code == 0, done.output
    assert "not the paper's ResNet-101" in done.stderr
    disjoint, shared = json.loads(done.stdout, parse_constant=pytest.fail)
    assert (disjoint["settings"]["disjoint"], shared["settings"]["disjoint"]) == (True, False)
    assert (disjoint["settings"]["latent"], disjoint["shots"]) == (20, 10)
    assert shared["versus"]["zsl"]["mean"] == approx(shared["zsl"] - disjoint["zsl"])

    write_xlsa17(DATA, root / "cub")
    done = reproduce("meta-vgan", root, *options, "--report", "t.csv", discriminator_hidden=8)
    assert "Attributes are used instead" in done.stderr
    assert "no reproduction: CUB, aPY" in " ".join(done.stdout.split())
    assert "Claim:" not in done.stdout and "no verdict" in done.stderr
    rows = list(csv.DictReader((tmp_path / "t.csv").read_text().splitlines()))
    assert [row["Paper"] for row in rows] == ["68.8", "66.2", "", ""]
    assert float(rows[2]["Ours"]) == approx(disjoint["zsl"], abs=1e-3)
    assert {row["As the paper"] for row in rows} == {"no"}


def test_a_full_run_gives_a_verdict(root, tmp_path):
    options = ("--only", "disjoint", "--seeds", 2, "--yes", "--report", "t.md")
    done = reproduce("meta-vgan", root, *options, discriminator_hidden=8, epochs=None, head="gaussian")
    assert done.exit_code == 0, done.output
    for text in (done.stdout, (tmp_path / "t.md").read_text(encoding="utf-8")):
        assert "Claim:" in text and re.search(r"–[ |]+(holds|fails|unclear)", text)


def test_the_continual_paper_uses_each_benchmark_s_tasks(root):
    done = reproduce("a-czsl", root, "--only", "tables", "--quick", "--json", task_steps=1)
    assert done.exit_code == 0, done.output
    objects = json.loads(done.stdout)
    assert {fields["tasks"] for fields in objects} == {4} and len(objects) == 6
    assert objects[0]["published"] == {"mh": 23.05} and objects[0]["mh"] is not None


def test_an_estimate_runs_nothing(root, tmp_path):
    done = reproduce("a-czsl", root, "--only", "ablations", "--estimate", "--defaults")
    assert "12 runs to do" in done.stdout and not list(tmp_path.glob("zslearn-results/*/a-czsl*"))


def test_the_estimate_follows_a_known_cost(monkeypatch):
    clock = [0.0]

    def step(trainer):
        clock[0] += 0.1

    model = zs.create("cvae", DATA.classes, preset="paper", epochs=None, steps=5000, head="gaussian")
    monkeypatch.setattr("zslearn.nn.loop.Trainer.step", step)
    monkeypatch.setattr("timeit.repeat", partial(timeit.repeat, timer=lambda: clock[0]))
    monkeypatch.setattr(duration, "perf_counter", lambda: clock[0])
    cells = [Cell(Trial("cvae", model), seed) for seed in range(3)]
    assert duration.estimate_seconds(cells, Pool.of(DATA)) == approx(3 * 500, rel=0.01)


def test_both_layouts_are_found_and_folders_without_features_skipped(root):
    for folder in ("cub", "apy", "sun", "other"):
        features, _ = write_xlsa17(DATA, root / folder)
        features.rename(features.with_name("logits.mat"))
    (root / "sun/logits.mat").unlink()
    with pytest.warns(zs.ZslearnWarning, match="Skipping SUN"):
        found = benchmarks.find_benchmarks(root)
    assert found == {"cub": root / "cub/logits.mat", "apy": root / "xlsa17/data/APY/res101.mat"}
    assert benchmarks.find_benchmarks(root / "cub").keys() == {"cub"}


def test_only_features_like_the_paper_s_pass_without_a_notice(tmp_path, monkeypatch):
    wide = make_dataset(seen=2, unseen=1, rows=2, width=2048)
    monkeypatch.setitem(benchmarks._IMAGES, "sun", 64)
    assert benchmarks.read_benchmark("sun", write_xlsa17(wide, tmp_path)[0], False).departures
    for examples in (wide.train, wide.test):
        np.abs(examples.X, out=examples.X)
    assert not benchmarks.read_benchmark("sun", write_xlsa17(wide, tmp_path)[0], False).departures
    assert benchmarks.read_benchmark("apy", tmp_path / "res101.mat", False).departures


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("meta-vgan", "nowhere"), "There is no benchmark in nowhere"),
        (("meta-vgan", "root", "--only", "table-9"), "There are: table-2"),
        (("meta-vgan", "root", "--benchmark", "sun"), "There are: apy"),
        (("a-czsl", "root", "--set", "step=1"), "has no setting"),
    ],
)
def test_a_mistake_exits_with_status_2(root, arguments, message):
    done = reproduce(*arguments)
    assert done.exit_code == 2 and message in done.stderr


@pytest.fixture
def server(root, tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    site = tmp_path / "site"
    shutil.make_archive(site / "xlsa17", "zip", root)
    (site / "page.zip").write_text("<html>Please log in</html>")
    (site / "cut.zip").write_bytes((site / "xlsa17.zip").read_bytes()[:2000])
    shutil.make_archive(site / "other", "zip", root / "xlsa17/data/APY")
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=site)) as http:
        threading.Thread(target=http.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{http.server_port}"
        http.shutdown()


def test_the_archive_is_downloaded_once(server, tmp_path):
    options = ("--only", "figure-2", "--estimate", "--quick", "--download", "--url")
    for name in ("xlsa17.zip", "not-asked-for.zip"):
        done = reproduce("meta-vgan", "fresh", *options, f"{server}/{name}", discriminator_hidden=8)
        assert done.exit_code == 0 and "2 runs to do" in done.stdout, done.output
    assert [path.name for path in (tmp_path / "fresh").iterdir()] == ["xlsa17"]


@pytest.mark.parametrize("name", ["missing.zip", "page.zip", "cut.zip", "other.zip"])
def test_a_bad_download_is_named_and_leaves_nothing(server, tmp_path, name):
    done = reproduce("meta-vgan", "fresh", "--url", f"{server}/{name}")
    assert done.exit_code == 2 and "Cannot get the xlsa17 archive" in done.stderr
    assert not list((tmp_path / "fresh").iterdir())
