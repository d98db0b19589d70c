import warnings

import numpy as np
import pytest
from command_line import zslearn
from scratch_files import own_folder, pictures, saved  # noqa: F401
from stand_in_encoder import stand_in_encoder, vector_of  # noqa: F401

import zslearn as zs

ANIMALS = ("zebra", "otter", "tiger")
SENTENCES = "zebra,a wild horse with stripes\notter,a sleek swimmer in rivers\ntiger,a big orange cat\n"


def test_a_plain_header_needs_no_warning():
    with warnings.catch_warnings(action="error"):
        zs.read_classes(saved(f"animal,what it looks like\n{SENTENCES}"))


@pytest.mark.parametrize(
    "content",
    [
        SENTENCES,
        "zebra\notter\ntiger",
        "user_name,user name\ngas,gas\ntimer,timer",
        "definition,definition\ngas,gas\ntimer,timer",
        "balance,how much is left\ndelivery,where the card is\nlost,report a card",
    ],
)
def test_a_first_row_like_the_others_is_a_class(content):
    assert len(zs.read_classes(saved(content))) == 3


@pytest.mark.parametrize("content", ["animal\ncar\n", "definition\ncar\n", "zebra,white\ncar,red\n"])
def test_a_first_row_with_examples_is_a_class(content):
    first = content.replace(",", "\n").split()[0]
    np.savez("rows.npz", X=np.eye(2), y=[first, "car"])
    assert zs.read_dataset("rows.npz", saved(content)).classes.names == (first, "car")


@pytest.mark.parametrize(
    "header",
    ["", "animal,what it looks like\n", "Beast of the sea,What it looks like\n", "name,looks\n"],
)
def test_one_more_sentence_is_used_under_any_header(header):
    table = zs.read_classes(saved(f"animal,what it looks like\n{SENTENCES}"))
    more = zs.read_classes(saved(f"{header}seal,a grey swimmer with flippers\n"), like=table)
    assert more.names == ("seal",)
    assert more.vectors.tolist() == [vector_of("a grey swimmer with flippers")]


@pytest.mark.parametrize(
    ("content", "options"),
    [
        ("Customer message\n{}\n{}\n", {}),
        ("What they said\n{}\n{}\n", {"input_columns": "what they said"}),
        ("What they wrote to us,Kind of problem\n{},a\n{},b\n", {"label_column": "Kind of problem"}),
        ("{},definition\n{},definition\n", {}),
    ],
)
def test_texts_gain_no_row_and_lose_none(content, options):
    texts = ["what does apt mean", "tell me what a pun is"]
    assert zs.read_examples(saved(content.format(*texts)), **options).ids.tolist() == texts


LONGER = "Vegetables,carrots and leeks and all else from the soil\nBread,loaves and rolls of any size\n"


@pytest.mark.parametrize(
    ("first", "rest"),
    [
        ("Fruit,apples and pears", LONGER),
        ("Ticket type,When to use it", SENTENCES),
        ("Tier,Aussehen", SENTENCES),
        ("cat,0,1,2", "hen,2,0,1\nowl,1,1,0\n"),
        ("beast,home", "zebra,plains\notter,river\n"),
        *(
            (first, "zebra\notter\n")
            for first in ("animal", "Product type", "beasts", "Tiere", "seen:")
        ),
    ],
)
def test_a_first_row_that_could_be_either_is_asked_about(first, rest):
    path, name = saved(f"{first}\n{rest}", "my_beasts.csv"), first.split(",")[0]
    with pytest.raises(zs.InputError, match="--header or --no-header"):
        zs.read_classes(path)
    below = zs.read_classes(path, header=True).names
    assert len(below) == rest.count("\n")
    assert zs.read_classes(path, header=False).names == (name, *below)


@pytest.mark.parametrize("first", ["Birds", "Product type", "seen:"])
def test_a_plain_list_is_asked_about_only_under_a_clear_heading(first):
    with pytest.raises(zs.InputError, match="--header"):
        zs.read_classes(saved(f"{first}\nowl\nhen\n", "birds.txt"))
    assert len(zs.read_classes(saved("Water birds\nowl\nhen\n", "birds.txt"))) == 3


def test_among_several_tables_the_option_settles_only_the_doubtful_one():
    saved("text,label\nleeks,Vegetables\nrolls,Bread\n", "train.csv")
    saved(f"Fruit,apples and pears\n{LONGER}")
    report = zslearn("check", "train.csv", "--classes", "table.csv", "--no-header")
    assert "2 texts" in report and "1: 'Fruit'" in report


TEXTS = ["my card has not come yet", "", "the app shuts when I pay, again"]


@pytest.mark.parametrize(
    "top", ["text\n", "sep=,\ntext\n", "Customer message\n", "\n\ntext\n", "Exported: today\ntext\n"]
)
@pytest.mark.parametrize("blank", ["", '""'])
def test_one_column_gives_one_input_a_row(top, blank):
    content = f'{top}{TEXTS[0]}\n{blank}\n"{TEXTS[2]}"\n\n'
    assert zs.read_examples(saved(content)).ids.tolist() == TEXTS


@pytest.mark.parametrize("first", ["Beschwerde", "what customers wrote", "hello"])
def test_a_short_first_row_above_texts_is_asked_about(first):
    path = saved(f"{first}\n{TEXTS[0]}\n{TEXTS[0]}\n")
    with pytest.raises(zs.InputError, match="--no-header"):
        zs.read_examples(path)
    assert [len(zs.read_examples(path, header=header)) for header in (True, False)] == [2, 3]
