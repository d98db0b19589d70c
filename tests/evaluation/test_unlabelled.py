"""Piles, the transductive protocol, names alone and the label budget."""

import json
from dataclasses import replace

import numpy as np
import pytest
from command_line import zslearn
from nearest_mean import NearestMean, named_dataset, row_set
from pytest import approx
from ridge import Ridge

import zslearn as zs
from zslearn.report.tables import tables_of

DATA = named_dataset()
UNSEEN = DATA.classes.names[8:]
PILE = np.random.default_rng(2).normal(size=(30, 20)).astype(np.float32)
MARKS = ["", " [pile of undrawn rows]", " [transductive]", " [separate pile]"]


@pytest.fixture
def fits():
    NearestMean.fits.clear()
    return NearestMean.fits


def test_the_undrawn_rows_are_the_pile(fits):
    result = zs.evaluate(NearestMean(), DATA, shots=2, unlabelled="rest")
    ((_, task),) = fits
    assert len(task.X) == 16 and row_set(task.unlabelled) == row_set(DATA.train.X) - row_set(task.X)
    assert result.label == "nearest [pile of undrawn rows]"
    assert "no row of 4 of the classes" in " ".join(result.notes)


def test_a_given_pile_loses_its_test_rows(fits):
    result = zs.evaluate(NearestMean(), DATA, unlabelled=np.r_[PILE, DATA.test.X[:5]])
    assert row_set(fits[0][1].unlabelled) == row_set(PILE)
    assert "5 rows of the pile equal a test row" in " ".join(result.notes)


def test_the_transductive_protocol_fits_once_for_h_and_once_for_zsl(fits):
    result = zs.evaluate(NearestMean(), DATA, unlabelled="test")
    (general, every), (balanced, only_unseen) = fits
    unseen = DATA.test.take(np.isin(DATA.test.y, UNSEEN))
    assert row_set(every.unlabelled) == row_set(DATA.test.X) and general.class_shares is None
    assert row_set(only_unseen.unlabelled) == row_set(unseen.X)
    assert balanced.class_shares == dict.fromkeys(UNSEEN, 1)
    by_hand = [NearestMean(DATA.classes).fit(DATA.train, unlabelled=p.X) for p in (DATA.test, unseen)]
    assert result.unseen == approx(100 * by_hand[0].score(unseen))
    assert result.zsl == approx(100 * by_hand[1].score(unseen, among="unseen"))
    assert result.zsl != approx(100 * by_hand[0].score(unseen, among="unseen"))


@pytest.fixture(scope="module")
def results():
    uses = [None, "rest", "test", zs.Examples(PILE)]
    return zs.sweep([NearestMean(), Ridge()], DATA, shots=2, seeds=2, unlabelled=uses)


def test_each_use_is_set_against_the_same_model_and_only_like_rows_are_ranked(results):
    assert [r.label for r in results] == ["nearest", "ridge", *(f"nearest{m}" for m in MARKS[1:])]
    accuracy, _, differences, _ = tables_of(results)
    assert [row["Minus"] for row in differences.rows] == ["nearest"] * 4
    assert [row["H"].bold for row in accuracy.rows] == [True, False, False, False, False]
    without_twin = tables_of([results[3], results[1]])
    assert "Paired differences" not in [table.title for table in without_twin]
    with pytest.warns(zs.ZslearnWarning, match=r"\[transductive\] and ridge did not"):
        zs.compare(results[3], results[1])


@pytest.mark.parametrize("suffix", [".csv", ".md", ".tex", ".html"])
def test_no_row_of_any_format_loses_its_mark(results, suffix, tmp_path):
    zs.write_report(results[3], tmp_path / f"report{suffix}")
    text = (tmp_path / f"report{suffix}").read_text(encoding="utf-8")
    rows = [line for line in text.splitlines() if "nearest" in line]
    assert rows and all("transductive" in row for row in rows)


@pytest.mark.parametrize(
    ("share", "tune", "marked"),
    [(1.0, None, False), (0.5, None, True), ("auto", None, True), (1, {"network_share": [1, 0]}, True)],
)
def test_a_blend_is_marked_whatever_it_is_called(share, tune, marked):
    (result,) = zs.sweep({"mine": NearestMean(network_share=share)}, DATA, tune=tune)
    assert ("blended with gaussian" in result.to_json()["label"]) == marked


def test_stored_runs_tell_the_uses_and_the_piles_apart(fits, tmp_path):
    for unlabelled in (None, "rest", PILE, PILE[1:], PILE):
        zs.sweep(NearestMean(), DATA, shots=2, unlabelled=unlabelled, folder=tmp_path)
    assert len(fits) == 4
    assert {r.marks for r in zs.read_results(tmp_path)} == set(MARKS) - {" [transductive]"}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"unlabelled": "rest"}, "none is left for the pile"),
        ({"unlabelled": "pile.npy"}, "takes 'rest', 'test' or one pile"),
        ({"unlabelled": DATA.test}, "transductive"),
        ({"unlabelled": PILE[:, :3]}, "The unlabelled rows.*3 features"),
        ({"unlabelled": PILE * np.nan}, "The unlabelled rows.*finite"),
        ({"unlabelled": "test", "tasks": 2}, "cannot be combined"),
        ({"shots": 0, "tune": {"name_weight": [1, 2]}}, "no examples to tune on"),
    ],
)
def test_what_cannot_be_measured_is_refused_before_any_fit(fits, options, message):
    with pytest.raises(zs.InputError, match=message):
        zs.sweep(NearestMean(), DATA, **options)
    assert not fits


@pytest.mark.parametrize("data", [DATA, replace(DATA, test=None)])
def test_no_shots_is_the_names_alone(data):
    result = zs.evaluate(zs.Cosine(shared_space=True), data, shots=0)
    test = data.test or data.train.take(result.runs[0]["draw"]["test_rows"])
    names = data.classes.vectors / np.linalg.norm(data.classes.vectors, axis=1, keepdims=True)
    expected = 100 * np.mean(data.classes.labels[(test.X @ names.T).argmax(axis=1)] == test.y)
    assert (result.accuracy, result.zsl, result.unseen) == approx([expected] * 3)
    assert tables_of([result])[0].rows[0]["Shots"] == "0"


@pytest.mark.parametrize("shots", [0, 5])
def test_the_gaussian_s_forecasts_are_reported_as_what_they_are(shots):
    model = zs.Gaussian(DATA.classes, shared_space=True, random_state=0)
    result = zs.evaluate(model, DATA, shots=shots)
    if shots:
        outlook = model.fit(DATA.train.take(result.runs[0]["draw"]["train_rows"])).outlook_
        assert result.expected_accuracy == approx(100 * outlook.overall.accuracy)
        assert result.expected_zsl == approx(100 * outlook.accuracy)
    else:
        assert np.isnan([result.expected_zsl, result.expected_accuracy]).all() and result.zsl > 25


def test_seeds_that_all_agree_make_no_difference_look_certain():
    results = zs.sweep(NearestMean(), DATA, shots=0, seeds=2, unlabelled=[None, "test"])
    (row,) = tables_of(results)[2].rows
    assert row["All"].numbers[""] != 0 and not row["All"].bold and "ZSL" not in row


def test_methods_that_cannot_apply_are_left_out_and_named():
    with pytest.warns(zs.ZslearnWarning) as caught:
        results = zs.sweep([zs.Cosine(), zs.GDA(), Ridge(), NearestMean()], DATA, shots=[0, 1])
    assert [(r.label, r.shots) for r in results] == [("nearest", 0), ("ridge", 1), ("nearest", 1)]
    messages = " ".join(str(warning.message) for warning in caught)
    assert "cosine, gda: needs the class names" in messages and "ridge with 0 shots" in messages


def test_the_budget_curve_equals_a_plain_loop(fits, tmp_path):
    result = zs.evaluate(NearestMean(), DATA, shots=0, unlabelled="rest", budget=16)
    assert all(len(task.X) + len(task.unlabelled) == 80 for _, task in fits)
    curve, labelled, expected = result.runs[0]["budget"], np.zeros(80, bool), []
    for count in (2, 2, 4, 8, 0):
        rest = DATA.train.X[~labelled]
        model = NearestMean(DATA.classes).fit(DATA.train.take(labelled), unlabelled=rest)
        expected.append(100 * model.score(DATA.test))
        labelled[np.flatnonzero(~labelled)[model.suggest(rest, count)]] = True
    assert curve["labels"] == [0, 2, 4, 8, 16] and curve["suggested"] == approx(expected)
    assert curve["random"][0] == approx(result.accuracy) and curve["random"] != curve["suggested"]
    (table,) = (table for table in tables_of([result]) if table.title == "Label budget")
    assert str(table.rows[-1]["Suggested"]) == f"{expected[-1]:.1f}"
    zs.write_charts(result, tmp_path)
    chart = (tmp_path / "accuracy-against-labels-spent.svg").read_text(encoding="utf-8")
    assert "nearest [pile of undrawn rows]: suggested" in chart


def test_the_gaussian_gains_from_each_pile_and_from_labels():
    data = named_dataset(unseen=0, rows=30)
    alone, *piled = zs.sweep(
        zs.Gaussian(shared_space=True), data, shots=0, unlabelled=[None, "rest", "test"], budget=80
    )
    assert not any(result.failures for result in (alone, *piled))
    assert all(result.zsl > alone.zsl for result in piled)
    assert alone.runs[0]["budget"]["suggested"][-1] > alone.accuracy


def test_the_command_measures_every_use(tmp_path):
    zs.write_xlsa17(DATA, tmp_path / "data")
    np.save(tmp_path / "pile.npy", PILE)
    command = ("evaluate", tmp_path / "data", "--method", "nearest_mean:NearestMean", "--json")

    def marks(*options):
        printed = json.loads(zslearn(*command, *options))
        return [fields["label"].removeprefix("nearest_mean:NearestMean") for fields in printed]

    assert marks("--unlabelled", "--shots", 0, "--unlabelled", tmp_path / "pile.npy") == MARKS
    assert marks("--unlabelled") == marks("--unlabelled", "none,test") == MARKS[::2]
    assert "takes rest, test" in zslearn(*command, "--unlabelled", "rset", status=2)
