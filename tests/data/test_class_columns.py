import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scratch_files import own_folder, pictures, saved  # noqa: F401
from stand_in_encoder import stand_in_encoder, vector_of  # noqa: F401

import zslearn as zs


def test_more_classes_are_not_named_by_a_column_that_describes_them():
    content = "family,beast,legs\ncat,tiger,4\ncat,lion,4\nbird,hen,2\n"
    with pytest.raises(zs.InputError, match="If another column has the names"):
        zs.read_classes(saved(content))
    table = zs.read_classes("table.csv", name_column="beast")
    assert zs.read_classes(saved("family,beast,legs\nbird,owl,2\n"), like=table).names == ("owl",)


def test_phrases_that_no_classes_share_are_text():
    table = zs.read_classes(
        saved("class,looks,coat\na,striped horse,red\nb,sleek swimmer,tan\nc,big cat,red")
    )
    assert {part.name: part.kind for part in table.parts} == {"looks": "text", "coat": "categories"}


def test_a_range_counts_as_its_middle():
    table = zs.read_classes(saved("class;length\na;20-30 cm\nb;1,5 – 2,5 cm\nc;7 cm\nd;2 to 4 cm\n"))
    assert table.vectors.ravel().tolist() == [25, 2, 7, 3]
    assert zs.read_classes(saved("class;length\ne;4-6 cm\n"), like=table).vectors.tolist() == [[5]]


def test_slips_of_the_finger_are_pointed_out():
    with pytest.raises(zs.InputError, match=r"Row 4, column 'stripes' is 'yse'\. Did you mean 'yes'"):
        zs.read_classes(saved("class,stripes\na,yes\nb,no\nc,yse\n"))
    with pytest.warns(zs.ZslearnWarning, match="'forrest'. Did you mean 'forest'"):
        zs.read_classes(saved("class,home\na,forest\nb,forest\nc,forrest\n"))
    with pytest.warns(zs.ZslearnWarning, match="'zebra', 'Zebra' are spelt almost alike"):
        zs.read_classes(saved("class,legs\nzebra,4\nZebra,5\n"))


SENTENCES = {"cat": ["it purrs; softly", "it hunts"], "hen": ["it lays"]}


@pytest.mark.parametrize("form", ["dict", "a.json", "a.parquet"])
def test_a_list_of_sentences_is_averaged(form):
    saved(json.dumps(SENTENCES), "a.json")
    pd.DataFrame({"class": list(SENTENCES), "prompts": list(SENTENCES.values())}).to_parquet(
        "a.parquet"
    )
    table = zs.read_classes(SENTENCES if form == "dict" else form)
    means = [np.mean(list(map(vector_of, texts)), axis=0) for texts in SENTENCES.values()]
    np.testing.assert_allclose(table.vectors, means)


def test_words_that_no_classes_share_are_no_categories():
    table = zs.read_classes(saved("id,name\n0,cooking\n1,cycling\n"), name_column="id")
    assert table.vectors.tolist() == [vector_of("cooking"), vector_of("cycling")]


def test_names_taken_from_another_folder_are_announced():
    saved("cat\nhen\n", "classes.txt")
    Path("a/b").mkdir(parents=True)
    np.save("a/b/matrix.npy", np.eye(2))
    with pytest.warns(zs.ZslearnWarning, match=r"names come from .*classes\.txt"):
        zs.read_classes("a/b/matrix.npy")
