import json
from pathlib import Path

import pandas as pd
import pytest
from command_line import csv_rows, zslearn
from scratch_files import own_folder, pictures, saved  # noqa: F401
from stand_in_encoder import stand_in_encoder, vector_of  # noqa: F401

import zslearn as zs

TICKETS = (
    "subject,body,team\nmy card is lost,see the subject line,a\npay this bill now,as I said above,b\n"
)


@pytest.mark.parametrize(
    "content",
    [
        "filename,label\np1.png,a\np2.png,b\n",
        "image_id,label\np1.png,a\np2.png,b\n",
        "image,label\np1,a\np2,b\n",
        "id_code,label\np1,a\np2,b\n",
        "file_name,text,label\np1.png,a scan,a\np2.png,a scan,b\n",
        "image,caption,label\np1,a scan of it,a\np2,a scan of that,b\n",
    ],
)
@pytest.mark.parametrize("folder", [".", "images"])
def test_images_are_found_by_name_beside_the_table(content, folder):
    paths = pictures(f"{folder}/p1.png", f"{folder}/p2.png")
    examples = zs.read_examples(saved(content))
    assert (examples.ids.tolist(), examples.y.tolist()) == (paths, ["a", "b"])


@pytest.mark.parametrize(
    "cells", [("shot_1", "shot_2"), ("a.wav", "b.wav"), ("http://x/a", "http://x/b")]
)
def test_names_of_absent_files_are_texts_only_on_request(cells):
    path = saved("clip,label\n{},a\n{},b\n".format(*cells))
    with pytest.raises(zs.InputError, match="--input-column"):
        zs.read_examples(path)
    assert zs.read_examples(path, input_columns="clip").encoder.kind == "text"


def test_missing_and_doubtful_images_make_one_problem():
    pictures("a/0.png", "b/0.png")
    (problem,) = zs.check_dataset(
        saved("file,label\n" + "".join(f"{i}.png,x\n" for i in range(500)))
    ).problems
    assert "'0.png'" in problem and "491 more" in problem


def test_images_inside_parquet():
    (path,) = pictures("a.png")
    image = {"bytes": Path(path).read_bytes(), "path": "gone.png"}
    pd.DataFrame({"image": [image, image], "label": ["a", "b"]}).to_parquet("hub.parquet")
    findings = zs.check_dataset("hub.parquet")
    assert (findings.seen, findings.problems, findings.warnings) == ({"a": 1, "b": 1}, [], [])
    assert zs.read_examples("hub.parquet").encoder.kind == "image"


def test_each_column_is_accounted_for():
    findings = zs.check_dataset(saved(TICKETS), label_column="team")
    assert findings.read["Columns"] == "input 'body'; label 'team'; unused 'subject'"
    assert "without 'subject'" in findings.warnings[0]


def test_a_model_reads_later_tables_by_its_own_columns():
    zslearn(
        "fit", saved(TICKETS), "--text-column", "subject", "--label-column", "team", "--out", "m.zsl"
    )
    assert csv_rows(zslearn("predict", "m.zsl", "table.csv"))[0]["input"] == "my card is lost"
    assert "input 'subject'; label 'team'" in zslearn("learn", "m.zsl", "table.csv")
    other = saved(TICKETS.replace("subject,", "title,"))
    assert "--input-column" in zslearn("predict", "m.zsl", other, status=2)


def test_a_column_that_is_all_different_is_no_label():
    rows = [f"{i % 3},Title {'abcdef'[i]},the whole body of number {i}\n" for i in range(6)]
    assert zs.read_examples(saved("".join(rows))).y.tolist() == list("012012")
    assert zs.read_examples(saved("".join(row[2:] for row in rows)), header=False).y is None


@pytest.mark.parametrize("names", ["ab", ["text", "b", "c", "d"]])
def test_lists_of_texts_are_examples_one_by_one(names):
    lists = {name: [f"{name} one", f"{name} two"] for name in names}
    examples = zs.read_examples(saved(json.dumps(lists), "a.json"))
    assert list(zip(examples.y, examples.ids, strict=True)) == [(n, t) for n in lists for t in lists[n]]


def test_two_columns_of_lists_are_asked_about():
    intents = [{"tag": "a", "patterns": ["hi you", "yo"], "responses": ["good day to you too"]}]
    path = saved(json.dumps({"intents": intents}), "a.json")
    with pytest.raises(zs.InputError, match="'patterns', 'responses'"):
        zs.read_examples(path)
    assert zs.read_examples(path, input_columns="patterns").ids.tolist() == ["hi you", "yo"]


def test_each_file_in_a_folder_is_one_text():
    paths = [saved("Hello,\n\nmy card\n", "docs/cards/1.txt"), saved("a bill", "docs/bills/1.txt")]
    examples = zs.read_examples("docs")
    assert examples.X.tolist() == [vector_of("a bill"), vector_of("Hello,\n\nmy card")]
    assert examples.y.tolist() == ["bills", "cards"]
    zslearn("fit", "docs/cards", "docs/bills", "--out", "m.zsl")
    assert [Path(row["input"]) for row in csv_rows(zslearn("predict", "m.zsl", "docs"))] == sorted(
        map(Path, paths)
    )


def test_no_table_and_empty_labels_are_no_problem_but_one_text_under_two_labels_is_reported():
    findings = zs.check_dataset(saved("text,label\nhello,greet\nwho knows,\nhello,leave\n"))
    assert (findings.seen, findings.problems) == ({"greet": 1, "leave": 1}, [])
    assert "two labels or more: 'hello'" in findings.warnings[0]
    data = zs.read_dataset("table.csv")
    assert data.classes.names == tuple(data.train.y) == ("greet", "leave")


@pytest.mark.parametrize("text", ["'- my card", "NA", "12"])
def test_one_row_that_zslearn_wrote_reads_back(text):
    assert zs.read_examples(saved(f"text,label\n{text},a\n")).ids.tolist() == [text.lstrip("'")]


def test_labels_that_differ_by_case_alone_are_pointed_out_where_no_table_joins_them():
    findings = zs.check_dataset(saved("text,label\nmy money,refund\npay me back,Refund\n"))
    assert "'Refund', 'refund' are spelt almost alike" in findings.warnings[0]
