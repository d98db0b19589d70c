"""Results open again, whichever release wrote them."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from pytest import approx
from ridge import Ridge
from synthetic import make_dataset

import zslearn as zs

RELEASED = Path(__file__).parents[1] / "saved_results/format-1"
PRINTED = json.loads((RELEASED / "printed.json").read_text(encoding="utf-8"))
LABELS = ["eszsl (calibrate=True)", "eszsl (calibrate=False)", "meta-vgan [blended with gaussian]"]
RELEASED_DRAW = ([0, 1, 6, 7, 8, 9, 20, 21], [2, 5, 10, 12, 13, 14, 15, 16, 17, 18, 19, 23])


def released_data():
    """What the saved results were measured on: whole numbers, which hash alike on every machine."""
    data = make_dataset(seen=6, unseen=3, rows=4, width=4, attributes=3, noise=1.0)
    vectors, *rows = (np.round(4 * X) + 0.0 for X in (data.classes.vectors, data.train.X, data.test.X))
    table = zs.ClassTable(data.classes.names, vectors, data.classes.attributes)
    return zs.Dataset(table, *map(zs.Examples, rows, (data.train.y, data.test.y)), data.name)


def holds(new, old):
    if isinstance(old, dict):
        return all(holds(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return all(holds(*pair) for pair in zip(new, old, strict=True))
    return new == (approx(old) if isinstance(old, float) else old)


@pytest.mark.parametrize("name", ["runs", "printed.json"])
def test_released_results_open_whole_and_make_a_report(name, tmp_path):
    results = {result.label: result for result in zs.read_results(RELEASED / name)}
    assert results.keys() == set(LABELS)
    for label, printed in zip(LABELS, PRINTED, strict=True):
        kept = {key: value for key, value in printed.items() if key not in ("label", "notes", "versus")}
        assert holds(results[label].to_json(), kept)
        assert set(printed["notes"]) <= set(results[label].notes)
    difference = zs.compare(results[LABELS[1]], results[LABELS[0]])["h"]
    assert holds(vars(difference), PRINTED[1]["versus"]["h"])
    zs.write_report([results[label] for label in LABELS[::2]], tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    assert "Accuracy matrix" in page and ("Seen against unseen" in page) == (name == "runs")


def test_a_released_folder_takes_new_runs_on_the_same_draws(tmp_path):
    folder, data = shutil.copytree(RELEASED / "runs", tmp_path / "runs"), released_data()
    (standard,) = zs.sweep(Ridge(), data, shots=2, seeds=2, folder=folder)
    (continual,) = zs.sweep(Ridge(), data, shots=2, tasks=2, seeds=[1], folder=folder)
    for result, printed in ((standard, PRINTED[0]), (continual, PRINTED[2])):
        assert holds([run["draw"] for run in result.runs], [run["draw"] for run in printed["runs"]])
        assert result.data == printed["data"]
    assert len(zs.read_results(folder)) == 5
    with pytest.raises(zs.InputError, match="other data"):
        zs.sweep(Ridge(), replace(data, train=data.train.take(range(20))), folder=folder)


def test_the_draw_without_a_test_set_is_the_released_one():
    (run,) = zs.evaluate(Ridge(), replace(released_data(), test=None), shots=2, seeds=[3]).runs
    assert (run["draw"]["train_rows"], run["draw"]["test_rows"]) == RELEASED_DRAW


def test_unnamed_columns_are_recorded_with_their_file():
    data = released_data()
    bare = zs.ClassTable(data.classes.names, data.classes.vectors)
    data = replace(data, classes=bare, classes_file="sent_splits.mat")
    other = zs.ClassTable(bare.names, bare.vectors[:, :2])
    kinds = [result.described_by for result in zs.sweep([Ridge(), Ridge(other)], data)]
    assert kinds == ["3 numbers in sent_splits.mat", "2 numbers"]


def test_new_results_come_back_as_they_were(tmp_path):
    data, options = make_dataset(), {"tasks": 2, "shuffle_tasks": True, "tune": {"penalty": [1, 2]}}
    (result,) = zs.sweep({"ridge:Ridge": Ridge()}, data, seeds=2, folder=tmp_path / "runs", **options)
    (tmp_path / "one.json").write_text(json.dumps(result.to_json()))
    for name in ("runs", "one.json"):
        assert [each.to_json() for each in zs.read_results(tmp_path / name)] == [result.to_json()]
    assert result.described_by == "6 attributes"


@pytest.mark.parametrize("content", [None, "{", "[1]", '{"format": 1}', '[{"format": 2}]'])
def test_what_is_not_results_is_refused(tmp_path, content):
    if content:
        (tmp_path / "file").write_text(content)
    with pytest.raises(zs.InputError, match=r"Cannot read|format 2"):
        zs.read_results(tmp_path / "file" if content else tmp_path)
