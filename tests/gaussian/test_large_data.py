import tracemalloc

import numpy as np
import pytest
from synthetic import make_dataset

import zslearn as zs
from zslearn.core import threads
from zslearn.gaussian import gathering, regression
from zslearn.model import predictor

DATA = make_dataset(rows=50, noise=1)
ORDER = np.random.default_rng(0).permutation(len(DATA.train))
X, Y, NEW = DATA.train.X[ORDER], DATA.train.y[ORDER], DATA.test.X


@pytest.fixture(scope="module")
def local():
    return zs.Gaussian(DATA.classes).fit(X, Y)


@pytest.fixture
def da():
    return pytest.importorskip("dask.array")


def assert_same(model, other):
    np.testing.assert_allclose(model.predict_proba(NEW), other.predict_proba(NEW), atol=2e-3)


@pytest.mark.parametrize("count", [1, 3])
def test_blocks_give_the_fit_on_all_rows(local, monkeypatch, count):
    monkeypatch.setattr(gathering, "_BLOCK_VALUES", 3000)
    monkeypatch.setattr(threads, "blas_threads", lambda: count)
    assert_same(zs.Gaussian(DATA.classes).fit(X, Y), local)


@pytest.mark.parametrize("cores", [2, 3, 200])
def test_cores_that_share_the_rows_give_one_cores_answers_and_name_the_first_bad_row(
    local, monkeypatch, cores
):
    def answers():
        return local.predict(NEW, reject=0.1), local.predict_proba(NEW), *local.predict_top(NEW, 3)

    monkeypatch.setattr(predictor, "_CHUNK_VALUES", 1)
    monkeypatch.setattr(predictor, "_FEWEST_CHUNK_ROWS", 7)
    monkeypatch.setattr(predictor, "blas_threads", lambda: 1)
    expected = answers()
    for module in (predictor, threads):
        monkeypatch.setattr(module, "blas_threads", lambda: cores)
    np.testing.assert_equal(answers(), expected)
    spoilt = NEW.copy()
    spoilt[[len(NEW) // 2 + 3, -1], 2] = np.nan
    with pytest.raises(zs.InputError, match=f"row {len(NEW) // 2 + 3}, column 2"):
        local.predict(spoilt)


def test_mapped_rows_stream_in_bounded_memory_under_one_scaling(tmp_path, monkeypatch):
    monkeypatch.setattr(gathering, "_BLOCK_VALUES", 1 << 20)
    monkeypatch.setattr(threads, "blas_threads", lambda: 1)
    data = make_dataset(seen=20, rows=gathering.MANY_ROWS // 20 + 1, width=128, noise=3)
    np.save(tmp_path / "rows.npy", data.train.X)
    rows, y = np.load(tmp_path / "rows.npy", mmap_mode="r"), data.classes.rows(data.train.y)
    tracemalloc.start()
    model = zs.Gaussian(zs.ClassTable(range(26), data.classes.vectors)).fit(rows, y)
    accuracy = np.mean(model.predict(rows) == y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < rows.nbytes / 2 and accuracy > 0.6
    assert sum(name.endswith(".means") for name in model._fit.state.pack().arrays) == 1


def test_too_many_wide_classes_are_refused_before_any_work():
    table = zs.ClassTable(range(10_000), np.arange(10_000)[:, None])
    with pytest.raises(zs.InputError, match="past the limit"):
        zs.Gaussian(table).fit(np.zeros((2, 10_000)), [0, 1])


def test_landmarks_predict_unseen_classes_as_the_exact_regression_does(monkeypatch):
    data = make_dataset(seen=300, unseen=30, rows=3, attributes=4)
    exact = zs.Gaussian(data.classes).fit(data.train)
    monkeypatch.setattr(regression, "LANDMARKS", 100)
    approximate = zs.Gaussian(data.classes, **exact.chosen_).fit(data.train)
    assert (
        np.mean(approximate.predict(data.test, "unseen") == exact.predict(data.test, "unseen")) > 0.97
    )


@pytest.mark.parametrize("many_rows", [10**6, 100])
def test_a_dask_array_gives_the_local_fit_and_predictions(da, monkeypatch, many_rows):
    monkeypatch.setattr(gathering, "MANY_ROWS", many_rows)
    rows = da.from_array(X, chunks=((500, 0, 1, 699), (7, 13)))
    model = zs.Gaussian(DATA.classes).fit(rows[da.ones(len(X), dtype=bool, chunks=300)], Y)
    assert_same(model, zs.Gaussian(DATA.classes).fit(X, Y))
    np.testing.assert_array_equal(model.predict(rows), model.predict(X))


def test_a_method_that_does_not_stream_takes_a_dask_array_whole(da):
    lazy, eager = (
        zs.create("eszsl", DATA.classes, random_state=0).fit(x, Y) for x in (da.from_array(X), X)
    )
    assert_same(lazy, eager)


@pytest.mark.parametrize("many_rows", [10**6, 100])
def test_a_bad_value_in_a_later_chunk_is_named_by_its_own_row(da, local, monkeypatch, many_rows):
    monkeypatch.setattr(gathering, "MANY_ROWS", many_rows)
    monkeypatch.setattr(gathering, "_BLOCK_VALUES", 3000)
    bad = X.copy()
    bad[987, 3] = np.nan
    for rows in (bad, da.from_array(bad, chunks=(400, -1))):
        with pytest.raises(zs.InputError, match="row 987, column 3"):
            zs.Gaussian(DATA.classes).fit(rows, Y)
        with pytest.raises(zs.InputError, match="row 987, column 3"):
            local.predict(rows)


def test_shards_are_read_and_summed_by_a_clusters_workers(local, tmp_path, cluster):
    paths = [tmp_path / f"{number}.npy" for number in range(5)]
    for path, rows in zip(paths, np.array_split(X, 5), strict=True):
        np.save(path, rows)
    with cluster.get_client() as client:
        model = zs.Gaussian(DATA.classes).fit(zs.dask_shards(paths), Y)
        assert sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values()) >= 5
    assert_same(model, local)


def test_shards_that_do_not_fit_together_are_refused(da, tmp_path):
    np.save(tmp_path / "a.npy", X)
    np.save(tmp_path / "b.npy", X[:, :5])
    np.savetxt(tmp_path / "d.csv", X[:2], delimiter=",")
    for name, cause in (("b.npy", "width 5"), ("c.npy", "no such file"), ("d.csv", r"\.npy file")):
        with pytest.raises(zs.InputError, match=f"{name}.*{cause}"):
            zs.dask_shards([tmp_path / "a.npy", tmp_path / name])
