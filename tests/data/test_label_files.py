import numpy as np
import pandas as pd
import pytest
from command_line import zslearn
from scratch_files import own_folder, pictures, saved  # noqa: F401
from stand_in_encoder import stand_in_encoder, vector_of  # noqa: F401

import zslearn as zs


@pytest.mark.parametrize(
    "content",
    [
        "filename,label\n10.png,c\n1.png,a\n2.png,b\n",
        ",photo,animal\n0,images\\10.png,c\n1,images\\1.png,a\n2,images\\2.png,b\n",
        "id,label\n10,c\n1,a\n2,b\n",
        "rank,file,label\n1,10.png,c\n2,1.png,a\n10,2.png,b\n",
        "10.png,c\n1.png,a\n2.png,b\n",
    ],
)
def test_images_are_joined_by_path_name_or_stem(content):
    pictures("images/1.png", "images/2.png", "images/10.png")
    assert zs.read_examples("images", labels=saved(content)).y.tolist() == ["a", "b", "c"]


@pytest.mark.parametrize("key", ["id", "specimen"])
@pytest.mark.parametrize("ids", [("s0", "s1", "s2"), (5, 9, 7)])
@pytest.mark.parametrize("inputs", [{"u": [0.5, 1.5, 2.5]}, {"text": ["a b", "c d", "e f"]}])
def test_rows_are_joined_by_a_column_that_both_tables_have(key, ids, inputs):
    pd.DataFrame(inputs | {key: ids}).to_csv("rows.csv", index=False)
    pd.DataFrame({key: ids, "label": list("abc")})[::-1].to_csv("labels.csv", index=False)
    examples = zs.read_examples("rows.csv", labels="labels.csv")
    assert examples.y.tolist() == ["a", "b", "c"] and examples.X.shape[1] in (1, 4)
    assert f"joined by {key!r}" in zslearn("check", "rows.csv", "--labels", "labels.csv")


def test_whatever_has_no_partner_is_named():
    pictures("images/a.png", "images/b.png")
    findings = zs.check_dataset("images", labels=saved("file,label\nb.png,x\nc.png,y\n"))
    assert findings.seen == {"x": 1}
    assert "'c.png'" in findings.warnings[0] and "a.png'" in findings.warnings[1]


@pytest.mark.parametrize(
    ("rows", "message"), [("c.png,x\nd.png,y\n", "names none"), ("a.png,x\na.png,y\n", "two labels")]
)
def test_keys_that_do_not_fit_never_fall_back_to_order(rows, message):
    pictures("images/a.png", "images/b.png")
    with pytest.raises(zs.InputError, match=message):
        zs.read_examples("images", labels=saved(f"file,label\n{rows}"))


def test_an_empty_row_among_labels_leaves_its_example_unlabelled():
    np.save("X.npy", np.eye(3))
    assert zs.read_examples("X.npy", labels=saved("label\na\n\nb\n")).y.tolist() == ["a", "", "b"]


def test_a_flat_folder_takes_its_labels_from_its_metadata():
    pictures("data/train/1.png", "data/train/2.png")
    name = "data/train/metadata.jsonl"
    saved('{"file_name": "2.png", "label": "b"}\n{"file_name": "1.png", "label": "a"}', name)
    assert zs.read_dataset("data").train.y.tolist() == ["a", "b"]
    saved('{"file_name": "2.png", "text": "b"}\n{"file_name": "1.png", "text": "a"}', name)
    assert zs.read_examples("data/train").y is None
