import gzip
from datetime import date
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scratch_files import own_folder, pictures, saved  # noqa: F401
from stand_in_encoder import stand_in_encoder, vector_of  # noqa: F401

import zslearn as zs
from zslearn.tables import delimited
from zslearn.tables.grid import as_columns

LINE_ENDS = st.sampled_from(["\n", "\r\n", "\r"])


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv.gz", "text,label\nmy card,a\n"),
        ("a.jsonl.gz", '{"subject": "my card", "label": "a"}\n'),
        ("a.txt.gz", "__label__a my card\n"),
    ],
)
def test_compressed_tables(name, content):
    Path(name).write_bytes(gzip.compress(content.encode()))
    examples = zs.read_examples(name)
    assert (examples.ids.tolist(), examples.y.tolist()) == (["my card"], ["a"])
    Path(name).write_bytes(Path(name).read_bytes()[:20])
    with pytest.raises(zs.InputError, match="damaged"):
        zs.read_examples(name)


def test_tensors_are_read_and_other_objects_refused():
    import torch
    from safetensors.torch import save_file

    X, y = torch.eye(2, dtype=torch.bfloat16), torch.tensor([4, 7])
    save_file({"features": X, "labels": y}, "a.safetensors")
    torch.save({"embeddings": X, "y": y}, "a.pt")
    torch.save((X, y), "b.pt")
    for name in ("a.safetensors", "a.pt", "b.pt"):
        examples = zs.read_examples(name)
        assert (examples.X.tolist(), examples.y.tolist()) == (X.tolist(), [4, 7])
    torch.save({"X": X, "day": date(2020, 1, 1)}, "c.pt")
    with pytest.raises(zs.InputError, match="plain tensors"):
        zs.read_examples("c.pt")


@pytest.mark.parametrize(
    ("name", "content", "advice"),
    [
        ("a.yml", "nlu:\n- intent: a\n", "Rasa"),
        ("a.json", '[{"annotations": [{"result": []}], "data": {"text": "hi"}}]', "Label Studio"),
        ("a.csv", "text,a,b\nmy card,1,0\na bill,0,1\n", "One-hot"),
    ],
)
def test_rarer_formats_are_named_with_a_way_out(name, content, advice):
    assert advice in zs.check_dataset(saved(content, name)).problems[0]


@given(
    st.lists(st.lists(st.text("a1 é\t\0#\\", max_size=3), min_size=2, max_size=2) | st.just([])),
    LINE_ENDS,
)
def test_arrow_cuts_a_plain_table_as_the_csv_module_does(rows, end):
    content = end.join(map(",".join, [["NA", "null"], *rows])).encode()
    found, expected = (
        delimited._plain_columns(content, ","),
        as_columns(delimited._rows(content, ",", '"')),
    )
    assert found == expected
