import numpy as np
import pandas as pd
import pytest

import zslearn as zs
from zslearn.core.classes import Part


def test_names_match_exactly_before_they_match_by_key():
    table = zs.ClassTable(["a", "A", "grizzly+bear", "C", "C++", "007"], np.eye(6))
    assert table.rows(["A", "a", "002.Grizzly_bear", "Grizzly Bear", "c++", "007"]).tolist() == [
        1,
        0,
        2,
        2,
        4,
        5,
    ]
    for ambiguous_or_loose in (" a", "7", "grizly bear"):
        with pytest.raises(zs.InputError, match="No description"):
            table.rows([ambiguous_or_loose])


def test_integer_names_stay_integers():
    table = zs.ClassTable([10, 2], np.eye(2))
    assert table.rows([2.0, 10.0]).tolist() == table.rows(["2", "10"]).tolist() == [1, 0]
    assert zs.ClassTable.from_json(table.to_json(), table.vectors).labels.tolist() == [10, 2]


@pytest.mark.parametrize(
    ("names", "vectors", "message"),
    [
        (["a", "a"], np.eye(2), "lists 'a' twice"),
        (["a", "b"], np.eye(3), r"2 class names.*\(3, 3\)"),
        (["a", "b"], [[0, 1], [np.nan, 0]], "'b' is nan in column 0"),
        (["a"], [["red"]], "matrix of numbers"),
        (range(100_001), None, "past the limit"),
    ],
)
def test_bad_tables_are_refused(names, vectors, message):
    with pytest.raises(zs.InputError, match=message):
        zs.ClassTable(names, vectors)


def test_a_table_cannot_be_changed():
    source = np.eye(2)
    table = zs.ClassTable("ab", source)
    source[0, 0] = 5
    assert table.vectors[0, 0] == 1
    with pytest.raises(ValueError, match="read-only"):
        table.vectors[0, 0] = 2
    with pytest.raises(AttributeError):
        table.names = ("c", "d")


def test_merging_joins_columns_by_name_and_takes_newer_descriptions():
    table = zs.ClassTable(["cat", "dog"], [[1, 2], [3, 4]], ["size", "fur"])
    merged = table.merged(zs.ClassTable(["eel", "Dog"], [[0, 5], [7, 6]], ["Fur", "size"]))
    assert merged.names == ("cat", "dog", "eel")
    assert merged.vectors.tolist() == [[1, 2], [6, 7], [5, 0]]
    with pytest.raises(zs.InputError, match="'wings', 'fur'"):
        table.merged(zs.ClassTable(["owl"], [[1, 1]], ["size", "wings"]))


def test_merging_allows_for_categories_that_one_table_lacks():
    def table(names, colours):
        columns = [f"colour={colour}" for colour in colours]
        return zs.ClassTable(names, np.eye(2), columns, parts=[Part("colour", "categories", 2)])

    merged = table("ab", ["red", "blue"]).merged(table("cd", ["blue", "green"]))
    assert merged.vectors[2:].tolist() == [[0, 1], [0, 0]]


def test_classes_with_one_description_are_named():
    table = zs.ClassTable("abcde", [[0, 1], [1, 0], [1, 1], [2, 0], [-0.0, 1]])
    with pytest.warns(zs.ZslearnWarning, match="cannot be told apart: 'a', 'e'"):
        zs.ESZSL(table).fit(np.eye(4), list("abcd"))


def test_data_frames_are_joined_by_their_column_names():
    frame = pd.DataFrame({"size": [1, 3], "fur": [2, 4]}, index=["cat", "dog"])
    first, second = frame[:1], frame.iloc[1:, ::-1]
    merged = zs.ClassTable(first.index, first).merged(zs.ClassTable(second.index, second))
    assert merged.vectors.tolist() == [[1, 2], [3, 4]]


def test_vectors_without_names_are_refused():
    with pytest.raises(zs.InputError, match=r"zs.ClassTable\(names, vectors\)"):
        zs.Gaussian(np.eye(3)).fit(np.eye(3), [0, 1, 2])


@pytest.mark.parametrize(
    ("old", "new"), [("A", "A-"), ("10", "-10"), ("1. Notice", "2. Notice"), ("x 1", "x -1")]
)
def test_a_sign_or_another_number_makes_another_class(old, new):
    merged = zs.ClassTable([old], [[1]]).merged(zs.ClassTable([new], [[2]]))
    assert (merged.names, merged.vectors.tolist()) == ((old, new), [[1], [2]])


def test_codes_follow_their_classes_and_one_that_two_classes_claim_matches_neither():
    table = zs.ClassTable(["refund", "late"], np.eye(2), codes=[0, 1]).take([1, 0])
    table = zs.ClassTable.from_json(table.to_json(), table.vectors)
    assert table.labels[table.rows([0, 1, 0])].tolist() == ["refund", "late", "refund"]
    merged = table.merged(zs.ClassTable(["lost", "new"], np.eye(2), codes=[1, 2]))
    assert [merged.find(code) for code in (0, 1, 2)] == [1, None, 3]
