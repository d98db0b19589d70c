import pytest
from command_line import zslearn
from scratch_files import own_folder, pictures, saved  # noqa: F401
from stand_in_encoder import stand_in_encoder, vector_of  # noqa: F401

import zslearn as zs

NAMES = ["refund", "late", "lost"]


def examples(*labels):
    return saved(
        "text,label\n" + "".join(f"ticket {i},{y}\n" for i, y in enumerate(labels)), "train.csv"
    )


@pytest.mark.parametrize(
    ("name", "content", "labels"),
    [
        ("a.json", '{"0": "refund", "1": "late", "2": "lost"}', (1, 0)),
        ("a.json", '{"0": "refund", "1": "late", "2": "lost"}', ("late", "refund")),
        ("a.json", '{"refund": 1, "late": 2, "lost": 3}', (2, 1)),
        ("a.json", '{"refund": 10, "late": 20, "lost": 40}', (20, 10)),
        ("a.json", '{"refund": 0, "late": 1, "lost": 2}', ("late", "refund")),
        ("a.json", '{"0": ["k1", "refund"], "1": ["k2", "late"], "2": ["k3", "lost"]}', ("k2", "k1")),
        ("a.json", '{"0": ["k1", "refund"], "1": ["k2", "late"], "2": ["k3", "lost"]}', (1, 0)),
        ("a.csv", "id,name\n7,refund\n3,late\n5,lost\n", (3, 7)),
        ("a.csv", "label,label_text\n0,refund\n1,late\n2,lost\n", (1, 0)),
        ("a.csv", "class,code\nrefund,R1\nlate,L1\nlost,L2\n", ("L1", "R1")),
        ("a.txt", "k1 refund\nk2 late\nk3 lost\n", ("k2", "k1")),
        ("a.txt", "1 refund\n2 late\n3 lost\n", (2, 1)),
        ("a.txt", "refund\nlate\nlost\n", (1, 0)),
    ],
)
def test_coded_labels_give_what_named_ones_do(name, content, labels):
    data = zs.read_dataset(examples(*labels), saved(content, name))
    assert (list(data.classes.names), data.train.y.tolist()) == (NAMES, ["late", "refund"])
    assert data.classes.vectors.tolist() == list(map(vector_of, NAMES))


def test_labels_count_a_list_only_from_a_sure_start():
    names = saved("\n".join(NAMES), "a.txt")
    assert zs.read_dataset(examples(3, 1), names).train.y.tolist() == ["lost", "refund"]
    with pytest.raises(zs.InputError, match="--first-label"):
        zs.read_dataset(examples(1, 2), names)
    assert zs.read_dataset("train.csv", names, first_label=0).train.y.tolist() == ["late", "lost"]
    assert "1 is 'refund'" in zslearn("check", "train.csv", "--classes", names, "--first-label", 1)
    with pytest.raises(zs.InputError, match="--first-label"):  # such rows may have been sorted since
        zs.read_dataset(examples(0, 1), saved(",class,size\n0,refund,4\n1,late,9\n"))


def test_numbers_with_sentences_stay_names():
    table = zs.read_classes({1: "money back for a broken thing", 2: "it has not come on time"})
    assert table.names == ("1", "2")


@pytest.mark.parametrize("classes", [{0: "refund", 1: "late"}, {"late": 1, "refund": 0}])
def test_a_model_answers_by_name_and_keeps_its_codes(classes):
    texts = ["money back", "pay me", "still waiting", "not here"]
    zs.Gaussian(classes, random_state=0).fit(texts, [0, 0, 1, 1]).save("m.zsl")
    zslearn("learn", "m.zsl", examples(1, 2), "--classes", saved('{"2": "lost"}', "more.json"))
    model = zs.load("m.zsl")
    assert dict(zip(model.classes_, model.counts_, strict=True)) == {"late": 3, "lost": 1, "refund": 2}
    assert set(model.predict(texts)) <= set(NAMES)


def test_a_model_that_answers_in_numbers_goes_on_doing_so():
    table = zs.read_classes(saved("class,description\n0,refund\n1,late\n"))
    more = zs.read_classes({2: "lost"}, like=table)
    assert (more.names, more.vectors.tolist()) == (("2",), [vector_of("lost")])
