"""`zslearn label` through the calls that its page makes. `zslearn fit` is the oracle of its files."""

import io
import shutil
import threading
from pathlib import Path

import numpy as np
import pytest
from command_line import zslearn
from PIL import Image
from piles import (  # noqa: F401
    COLOURS,
    TOPICS,
    give,
    labelling,
    post,
    save_photos,
    save_texts,
    saved_labels,
    settled,
    truth,
    word_encoders,
)
from servers import eventually
from tiny_encoders import save_photo

import zslearn as zs
from zslearn.server.labelling import learner, ledger, vectors
from zslearn.server.labelling.pile import id_of


@pytest.fixture(autouse=True)
def texts(word_encoders):  # noqa: F811
    save_texts()


def fitted(folder=Path()):
    files = (folder / "labels.csv", "--classes", folder / "labels.classes.csv")
    zslearn("fit", *files, "--out", "fitted.zsl")
    model = zs.load("fitted.zsl")
    return dict(zip(model.classes_.tolist(), model.counts_.tolist(), strict=True))


def classes(state, key="labelled"):
    return {each["name"]: each[key] for each in state["classes"]}


def refusal(*more, inputs="texts.csv", labels="labels.csv"):
    options = ("--classes", "names.txt", "--labels", labels, "--port", 0)
    return zslearn("label", inputs, *options, *more, status=2)


def test_the_model_starts_from_names_and_follows_the_labels():
    with labelling("texts.csv", "--out", "model.zsl") as client:
        state = settled(client)
        assert state["problem"] is None and state["accuracy"] is None and len(state["queue"]) == 24
        assert all(len(card["guesses"]) == 3 for card in state["queue"])
        assert sum(classes(state, "share").values()) == pytest.approx(1, abs=0.01)
        cards = sorted(state["queue"], key=lambda card: card["text"][-1])[:18]
        give(client, cards)
        state = settled(client)
        assert classes(state) == dict.fromkeys(TOPICS, 6) and len(state["queue"]) == 6
        assert all(card["guesses"][0]["name"] == truth(card) for card in state["queue"])
        assert state["accuracy"]["low"] <= state["accuracy"]["mean"] <= state["accuracy"]["high"]
        grid = client.get("/api/guessed", params={"name": "wifi"}).json()
        assert list(map(truth, grid["cards"])) == ["wifi"] * 2
        give(client, grid["cards"])
    assert zs.load("model.zsl").counts_.tolist() == [6, 6, 8]


def test_suggestions_cover_the_classes_and_stand_until_they_are_used_up():
    save_texts(each=20)
    with labelling("texts.csv") as client:
        batch = settled(client)["queue"]
        assert set(map(truth, batch[:3])) == set(TOPICS)
        give(client, batch[:1])
        assert [card["id"] for card in settled(client)["queue"][:23]] == [c["id"] for c in batch[1:]]
        give(client, batch[1:])
        assert set(map(truth, settled(client)["queue"][:3])) == set(TOPICS)


def test_one_more_label_updates_the_model_and_a_corrected_one_refits_it(monkeypatch):
    save_texts(each=20)
    guessers, find = [], learner.find

    def watched(*arguments):
        guessers.append((found := find(*arguments)).guesser)
        return found

    monkeypatch.setattr(learner, "find", watched)
    with labelling("texts.csv") as client:
        give(client, settled(client)["queue"])
        card = settled(client)["queue"][0]
        other = next(topic for topic in TOPICS if topic != truth(card))
        for label, tasks in ((other, 2), (truth(card), 1)):
            give(client, [card], label)
            counts, model = classes(settled(client)), guessers[-1].model
            assert model.n_tasks_ == tasks and model.counts_.tolist() == [
                counts[n] for n in model.classes_
            ]


def test_a_wrong_label_is_called_suspect_until_it_is_given_again():
    with labelling("texts.csv") as client:
        wrong, *others = settled(client)["queue"]
        label = next(topic for topic in TOPICS if topic != truth(wrong))
        give(client, others), give(client, [wrong], label)
        assert [card["id"] for card in settled(client)["suspects"]] == [wrong["id"]]
        assert give(client, [wrong], label)["suspects"] == []


def test_each_label_is_on_disk_when_it_is_acknowledged_and_waits_for_no_refit(monkeypatch):
    with labelling("texts.csv") as client:
        first, second, third, *_ = settled(client)["queue"]
        done, find = threading.Event(), learner.find
        monkeypatch.setattr(learner, "find", lambda *arguments: done.wait() and find(*arguments))
        try:
            assert give(client, [first, second], "wifi")["learning"]
            assert saved_labels() == {first["text"]: "wifi", second["text"]: "wifi"}
            give(client, [first], "parcel"), give(client, [second], None)
            state = post(client, "decisions", {third["id"]: {"skip": True}})
            assert saved_labels() == {first["text"]: "parcel"}
            queue = {card["id"] for card in state["queue"]}
            assert second["id"] in queue and not queue & {first["id"], third["id"]}
            assert len(post(client, "unskip", {})["queue"]) == 23
        finally:
            done.set()
    assert fitted() == {"invoice": 0, "parcel": 1, "wifi": 0}


def test_labelling_starts_before_the_pile_is_encoded(monkeypatch):
    go_on, encoded, calls = threading.Event(), vectors.encoded, []

    def slowly(*arguments, **options):
        calls.append(arguments)
        return (len(calls) == 1 or go_on.wait()) and encoded(*arguments, **options)

    monkeypatch.setattr(vectors, "encoded", slowly)
    with labelling("texts.csv") as client:
        try:
            eventually(lambda: len(calls) == 2)
            state = client.get("/api/state").json()
            assert 0 < state["waiting"] < 24 and state["queue"][0]["guesses"]
            assert give(client, state["queue"][:1])["labelled"] == 1
        finally:
            go_on.set()
        assert len(settled(client)["queue"]) == 23


def test_odd_texts_and_names_stay_text_and_read_back():
    odd = ["=SUM(A1)", "- a list", "@bob hi", 'say "no",\nplease', "<b>x</b>", "007", "NA", "é; a\rb"]
    save_texts(0, [*odd, *odd])
    with labelling("texts.csv") as client:
        for name in ("=1+1", '<i>, "x"', "None"):
            post(client, "classes", {"name": name, "description": f"@{name}"})
        cards = settled(client)["queue"]
        assert len(cards) == len(odd)
        give(client, cards, "=1+1"), give(client, cards[:1], "None")
        before = settled(client)
    for file in ("labels.csv", "labels.classes.csv"):
        assert not any(f"{start}{sign}" in Path(file).read_text() for start in ",\n" for sign in "=@-")
    with labelling("texts.csv") as client:
        after = settled(client)
    assert (after["queue"], after["inputs"], classes(after)) == ([], len(odd), classes(before))
    assert classes(after, "description") == classes(before, "description")
    assert fitted() == classes(before)


def test_classes_are_added_renamed_merged_described_and_removed_for_good():
    with labelling("texts.csv") as client:
        give(client, settled(client)["queue"])
        post(client, "classes", {"name": " other ", "description": "anything\nelse"})
        post(client, "classes", {"name": "slip"}), post(client, "classes/remove", {"name": "slip"})
        post(client, "classes", {"was": "wifi", "name": "network", "description": "no signal"})
        assert post(client, "classes", {"was": "invoice", "name": "Parcel"})["name"] == "parcel"
        for path, body in [
            ("classes", {"name": "Network"}),
            ("classes", {"name": " "}),
            ("classes", {"name": "a" * 201}),
            ("classes", {"name": "a\0"}),
            ("classes", {"name": "new", "was": "wifi"}),
            ("classes/remove", {"name": "parcel"}),
            ("decisions", {id_of("wifi wifi wifi 0"): {"label": "wifi"}}),
        ]:
            assert client.post(f"/api/{path}", json=body).status_code == 422
    assert fitted() == {"network": 8, "other": 0, "parcel": 16}
    assert Path("names.txt").read_text().split() == list(TOPICS)

    Path("names.txt").write_text("\n".join([*TOPICS, "login"]))
    with labelling("texts.csv") as client:
        described = classes(settled(client), "description")
    assert described == {"parcel": "", "network": "no signal", "other": "anything else", "login": ""}


def test_a_kill_at_any_write_leaves_files_that_fit_reads_and_the_page_resumes(monkeypatch):
    moments, write = [], ledger.write_table

    def copying(path, rows):
        write(path, rows)
        moments.append(
            shutil.copytree(Path(), tmp / str(len(moments)), ignore=lambda *_: ["moments", "cache"])
        )

    with labelling("texts.csv") as client:
        give(client, settled(client)["queue"])
        tmp = Path("moments").resolve()
        with monkeypatch.context() as patch:
            patch.setattr(ledger, "write_table", copying)
            post(client, "classes", {"was": "wifi", "name": "network"})
    assert len(moments) > 1
    for moment in moments:
        counts = fitted(moment)
        with ledger.open_ledger(moment / "labels.csv", "text", dict.fromkeys(TOPICS, "")) as resumed:
            assert len(resumed.entries.labels) == sum(counts.values()) == 24
            assert resumed.entries.classes.keys() == counts.keys()


def test_earlier_labels_are_kept_as_a_spreadsheet_saved_them():
    rows = "text;label\r\nwifi wifi wifi 0;WiFi\r\nfrom elsewhere;login\r\nnot yet;\r\n"
    Path("labels.csv").write_text(rows, "utf-8-sig", newline="")
    with labelling("texts.csv", "--out", "model.zsl") as client:
        card = settled(client)["queue"][0]
        give(client, [card], "parcel")
    earlier = {"wifi wifi wifi 0": "wifi", "from elsewhere": "login", "not yet": ""}
    assert saved_labels() == earlier | {card["text"]: "parcel"}
    assert zs.load("model.zsl").counts_.tolist() == [0, 1, 1, 1]


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("text,label,author\nhello,wifi,me\n", "just the columns"),
        ("path,label\na.jpg,wifi\n", "just the columns"),
        ("text,label\nhello,wifi\nhello,parcel\n", "two labels"),
    ],
)
def test_a_file_that_saving_would_damage_is_refused(rows, cause):
    Path("labels.csv").write_text(rows)
    assert cause in refusal() and Path("labels.csv").read_text() == rows


def test_other_mistakes_at_the_start():
    np.save("vectors.npy", np.eye(3))
    assert "cannot be shown" in refusal(inputs="vectors.npy")
    assert "replace one of the inputs" in refusal(labels="texts.csv")
    assert "CSV" in refusal(labels="labels.xlsx")
    assert "is for the labels" in refusal("--out", "labels.csv")
    with labelling("texts.csv"):
        assert "Another `zslearn label`" in refusal()


def test_another_programs_edit_is_never_overwritten():
    with labelling("texts.csv") as client:
        card = settled(client)["queue"][0]
        Path("labels.csv").write_text("text,label\nby hand,wifi\n")
        response = client.post("/api/decisions", json={card["id"]: {"label": "wifi"}})
        assert response.status_code == 507 and "Another program" in response.json()["detail"]
        assert settled(client)["labelled"] == 0
    assert saved_labels() == {"by hand": "wifi"}


def test_one_class_and_one_input():
    save_texts(0, ["wifi is down"])
    Path("names.txt").write_text("wifi")
    with labelling("texts.csv", "--out", "model.zsl") as client:
        give(client, settled(client)["queue"])
        state = settled(client)
    assert (state["labelled"], state["queue"], state["problem"]) == (1, [], None)
    assert zs.load("model.zsl").counts_.tolist() == [1]


def test_photos_are_saved_by_paths_that_move_with_the_labels(monkeypatch):
    save_photos()
    Path("work").mkdir()
    with labelling("photos", "--labels", "work/labels.csv") as client:
        cards = settled(client)["queue"]
        give(client, cards)
        for card in cards[:3]:
            picture = Image.open(io.BytesIO(client.get(f"/pictures/{card['id']}?side=16").content))
            assert max(picture.size) == 16
            assert np.allclose(np.mean(picture, axis=(0, 1)), COLOURS[truth(card)], atol=10)
    assert saved_labels("work/labels.csv")["../photos/red 0.png"] == "red"
    Path("moved").mkdir()
    for name in ("work", "photos", "names.txt"):
        shutil.move(name, "moved")
    assert fitted(Path("moved/work")) == dict.fromkeys(COLOURS, 8)
    monkeypatch.chdir("moved")
    with labelling(Path("photos").resolve(), "--labels", "work/labels.csv") as client:
        assert settled(client)["queue"] == []


def test_a_broken_photo_is_named_and_stops_nothing():
    save_photos()
    Path("photos/broken.jpg").write_text("no picture")
    with labelling("photos") as client:
        state = settled(client)
    assert (
        len(state["queue"]) == 24 and state["unreadable"] == 1 and "broken.jpg" in state["reasons"][0]
    )


def test_an_encoder_that_reads_no_names_guesses_once_there_are_labels():
    save_photos()
    with labelling("photos", "--encoder", ".image") as client:
        state = settled(client)
        assert state["problem"] and len(state["queue"]) == 24 and not state["queue"][0]["guesses"]
        give(client, state["queue"][:18])
        state = settled(client)
    assert not state["problem"] and all(c["guesses"][0]["name"] == truth(c) for c in state["queue"])


def test_no_file_outside_the_inputs_is_served():
    save_photos()
    private = save_photo(Path("private/secret.png"), (9, 9, 9)).resolve()
    Path("photos/link.png").symlink_to(private)
    Path("photos/folder").symlink_to(private.parent)
    Path("photos/inner.png").symlink_to("red 0.png")
    Path("labels.csv").write_text("path,label\nprivate/secret.png,red\n")
    photos = Path("photos").resolve()
    with labelling("photos") as client:
        assert settled(client)["inputs"] == 24 + 2  # with the inner link and the labelled photo
        assert client.get("/api/labelled", params={"name": "red"}).json()["cards"] == []
        for path in (private, photos / "link.png", photos / "folder/secret.png"):
            assert client.get(f"/pictures/{id_of(str(path))}").status_code == 404
        for path in (
            "/labels.csv",
            "/%2e%2e/app.py",
            "/pictures/..%2fprivate%2fsecret.png",
            f"/{private}",
        ):
            assert client.get(f"{client.base_url}{path}").status_code == 404
        inner = f"/pictures/{id_of(str(photos / 'inner.png'))}"
        assert client.get(inner).status_code == 200
        (photos / "red 0.png").unlink(), (photos / "red 0.png").symlink_to(private)
        assert client.get(inner).status_code == 422


def test_the_page_and_its_calls_are_guarded():
    with labelling("texts.csv", "--token", "sesame") as client:
        assert {client.get(path).status_code for path in ("/", "/main.js", "/api/state")} == {401}
        assert "<title>" in client.get("/?token=sesame", follow_redirects=True).text
        body = {settled(client)["queue"][0]["id"]: {"label": "wifi"}}
        for headers in ({"origin": "https://other.example"}, {"host": "other.example"}):
            assert client.post("/api/decisions", json=body, headers=headers).status_code == 403
    assert saved_labels() == {}
