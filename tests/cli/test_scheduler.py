"""`--scheduler` on two worker processes, each against the same command without it."""

import shutil
import socket
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from clusters import two_workers
from command_line import csv_rows, zslearn
from synthetic import make_dataset
from tiny_encoders import assert_same_vectors, encoders, save_photo  # noqa: F401

import zslearn as zs
from zslearn.data import shards
from zslearn.encoders import encode
from zslearn.encoders.cache import cache_folder
from zslearn.encoders.remote import RemoteModel
from zslearn.gaussian import gathering
from zslearn.tables.spreadsheet import write_table

dask, distributed = map(pytest.importorskip, ("dask", "distributed"))
DATA = make_dataset(seen=8, unseen=0, rows=30)


@pytest.fixture(scope="module")
def workers(tmp_path_factory):
    """They have a working folder and a cache of their own."""
    home = tmp_path_factory.mktemp("workers")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ZSLEARN_CACHE", str(home / "cache"))
        patch.setenv("XDG_DATA_HOME", str(home / "user-data"))
        patch.chdir(home)
        cluster = two_workers(home)
    with cluster, distributed.Client(cluster, set_as_default=False) as client:
        yield client
        assert not list(home.glob("cache/vectors"))


@pytest.fixture
def there(workers, tmp_path, monkeypatch):
    """Runs a command on the cluster, and sees that both workers had a part, and no network ran here."""
    monkeypatch.chdir(tmp_path)

    def executed():
        return np.array([*workers.run(lambda dask_worker: dask_worker.state.executed_count).values()])

    def run(*arguments, busy=2, **options):
        if (prepared := cache_folder() / "encoders").exists():  # spares the workers importing torch
            shutil.copytree(prepared, home_of(workers) / "cache/encoders", dirs_exist_ok=True)
        before = executed()
        with monkeypatch.context() as patch:
            patch.setenv("ZSLEARN_CACHE", "client-cache")
            patch.setattr(encode._Run, "_model", only_remote)
            printed = zslearn(*arguments, "--scheduler", workers.scheduler.address, **options)
        assert busy is None or np.count_nonzero(executed() - before) == busy
        return printed

    def only_remote(*arguments, model_of=encode._Run._model):
        model = model_of(*arguments)
        assert isinstance(model, RemoteModel)
        return model

    return run


def home_of(workers):
    (home,) = set(workers.run(Path.cwd).values())
    return home


def save_texts(name, start):
    numbers = range(start, start + 90)
    write_table(
        Path(name), [["text", "label"], *([f"{'az'[n % 2] * 5} {n}", "az"[n % 2]] for n in numbers)]
    )


def test_texts_are_encoded_there_and_predict_keeps_nothing_unless_asked(there, encoders):  # noqa: F811
    save_texts("train.csv", 0), save_texts("new.csv", 100)
    fit = ("fit", "train.csv", "--encoder", encoders["text"], "--out")
    zslearn(*fit, "local.zsl"), there(*fit, "model.zsl")
    assert_same_vectors(*(zs.load(f).means_.astype(np.float32) for f in ("model.zsl", "local.zsl")))
    expected = [row["label"] for row in csv_rows(zslearn("predict", "local.zsl", "new.csv"))]
    for options, busy in (((), 2), (("--cache",), 2), ((), 0)):
        found = csv_rows(there("predict", "model.zsl", "new.csv", *options, busy=busy))
        assert [row["label"] for row in found] == expected


def test_photos_are_sent_and_one_that_cannot_be_read_is_named(there, encoders):  # noqa: F811
    for n in range(12):
        save_photo(Path("photos", "rb"[n % 2], f"{n}.png"), (200 * (n % 2), 0, 100), n)
    embed = ("embed", "photos", "--encoder", encoders["image"], "--out")  # a path that workers lack
    zslearn(*embed, "local.npz"), there(*embed, "found.npz")
    found, expected = zs.read_examples("found.npz"), zs.read_examples("local.npz")
    assert_same_vectors(found.X, expected.X)
    assert found.ids.tolist() == expected.ids.tolist() and found.encoder == expected.encoder

    zs.Gaussian().fit(found).save("model.zsl")
    Path("cut.png").write_bytes(Path("photos/r/0.png").read_bytes()[:200])
    write_table(Path("list.csv"), [["path"], ["cut.png"], ["photos/r/0.png"], ["absent.png"]])
    assert "Cannot read the image cut.png" in there("predict", "model.zsl", "cut.png", status=2, busy=1)
    skipping = ("predict", "model.zsl", "list.csv", "--skip-unreadable")
    found, expected = (
        [(row["label"], row["problem"]) for row in csv_rows(printed)]
        for printed in (there(*skipping, busy=1), zslearn(*skipping))
    )
    assert found == expected and [bool(problem) for _, problem in found] == [True, False, True]


def test_a_worker_finds_an_encoder_in_its_working_folder_or_says_so(workers, encoders):  # noqa: F811
    elsewhere = replace(zs.encode_texts([], encoders["text"]).encoder, name="/only/here/copied")
    with zs.on_cluster(workers.scheduler.address):
        with pytest.raises(zs.InputError, match="lacks the encoder folder copied"):
            zs.encode_texts(["a b"], elsewhere)
        shutil.copytree(encoders["text"], home_of(workers) / "copied")
        found = zs.encode_texts(["a b"], elsewhere, cache=False)
    assert_same_vectors(found.X, zs.encode_texts(["a b"], encoders["text"]).X)


def test_workers_follow_the_clients_choice_of_float32(there, encoders, monkeypatch):  # noqa: F811
    save_texts("texts.csv", 0)
    monkeypatch.setenv("ZSLEARN_FLOAT32", "1")
    embed = ("embed", "texts.csv", "--encoder", encoders["text"], "--out")
    zslearn(*embed, "local.npz"), there(*embed, "found.npz")
    np.testing.assert_allclose(np.load("found.npz")["X"], np.load("local.npz")["X"], atol=1e-5)


@pytest.mark.parametrize("shared", [True, False], ids=["read by the workers", "sent to them"])
def test_shards_are_summed_there(there, shared, monkeypatch):
    paths = [f"{number}.npy" for number in range(6)]
    for path, rows in zip(paths, np.array_split(DATA.train.X, 6), strict=True):
        np.save(path, rows)
    np.save("labels.npy", DATA.train.y)
    fit = ("fit", *paths, "--labels", "labels.npy", *("--unlabelled", paths[0]) * 2, "--out")
    zslearn(*fit, "local.zsl")
    if shared:
        monkeypatch.delattr(shards, "_read_back")
    else:
        monkeypatch.setattr("zslearn.core.cluster.Cluster.on_each_worker", without_the_disk)
        monkeypatch.setattr(gathering, "_BLOCK_VALUES", 800)
    there(*fit, "model.zsl")
    found, expected = map(zs.load, ("model.zsl", "local.zsl"))
    assert found.chosen_ == expected.chosen_
    np.testing.assert_allclose(
        found.predict_proba(DATA.test), expected.predict_proba(DATA.test), atol=1e-3
    )
    np.save(paths[3], np.full((40, 20), np.nan))
    assert "row 120, column 0" in there(*fit, "model.zsl", status=2, busy=None)


def without_the_disk(cluster, task):
    return [FileNotFoundError() if task.func.__name__ == "_stamps" else task()]


def test_a_cluster_that_cannot_serve_says_why(there, monkeypatch):
    embed = ("embed", "a.csv", "--out", "a.npz")
    monkeypatch.setattr("zslearn.core.cluster.__version__", "9.9")
    assert "Install zslearn 9.9" in there(*embed, status=2, busy=0)
    with socket.socket() as deaf, dask.config.set({"distributed.comm.timeouts.connect": "200ms"}):
        deaf.bind(("127.0.0.1", 0))
        embed += ("--scheduler", f"tcp://127.0.0.1:{deaf.getsockname()[1]}")
        assert "Cannot reach a Dask scheduler" in zslearn(*embed, status=2)
        monkeypatch.setitem(sys.modules, "distributed", None)
        assert "needs the dask extra" in zslearn(*embed, status=2)
