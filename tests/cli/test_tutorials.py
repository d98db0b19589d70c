"""Runs the tutorials' own commands and code, on generated files and with tiny encoders."""

import itertools
import re
import shlex
from pathlib import Path

import numpy as np
import pytest
from command_line import csv_rows, zslearn
from synthetic import make_dataset
from tiny_encoders import encoders, save_joint_encoder, save_photo  # noqa: F401

import zslearn as zs
from zslearn.cli.main import COMMANDS, main
from zslearn.encoders import source
from zslearn.tables.spreadsheet import write_table

DOCS = Path(__file__).parents[2] / "docs"


@pytest.fixture(autouse=True)
def empty_folder(encoders, tmp_path, monkeypatch):  # noqa: F811
    monkeypatch.setattr(source, "DEFAULT_ENCODERS", encoders)
    monkeypatch.chdir(tmp_path)


def follow(tutorial):
    """Each command's output, by the command."""
    page, outputs = (DOCS / "tutorials" / f"{tutorial}.md").read_text(encoding="utf-8"), {}
    for language, code in re.findall(r"```(bash|python)\n(.*?)```", page, re.DOTALL):
        if language == "python":
            exec(code, {})
            continue
        for line in code.splitlines():
            outputs[line] = zslearn(*shlex.split(line)[1:])
    return outputs


def answers(outputs, option):
    return csv_rows(next(text for command, text in outputs.items() if option in command))


def test_photos(tmp_path, monkeypatch):
    monkeypatch.setattr(source, "JOINT_ENCODER", save_joint_encoder(tmp_path / "joint"))
    levels = itertools.product((40, 210), (40, 125, 210), (40, 210))
    colours = {f"bird {number}": colour for number, colour in enumerate(levels)}
    write_table(
        "birds.xlsx", [("class", "red", "green", "blue"), *((n, *c) for n, c in colours.items())]
    )
    for number, (name, colour) in enumerate(colours.items()):
        for shot in range(4):
            folder = "more-photos" if number > 9 else "photos"
            save_photo(Path(folder, name, f"{shot}.jpg"), colour, 4 * number + shot)
    Path("birds.txt").write_text("\n".join(colours))
    save_photo(Path("new.jpg"), colours["bird 3"], seed=99)
    (answer,) = answers(follow("photos"), "--explain")
    assert (answer["input"], answer["label"]) == ("new.jpg", "bird 3") and " vs " in answer[
        "explanation"
    ]
    inputs = {row["input"] for row in csv_rows(Path("answers.csv").read_text())}
    assert inputs == set(map(str, Path("more-photos").glob("*/*")))
    assert zs.load("birds.zsl").seen_.all() and len(csv_rows(Path("sorted.csv").read_text())) == 8

    zslearn("embed", "photos", "--out", "photos.npz")
    embedded, read = zs.read_examples("photos.npz"), zs.read_examples("photos")
    assert (
        embedded.encoder == read.encoder
        and (embedded.X == read.X).all()
        and (embedded.y == read.y).all()
    )


def test_texts():
    topics = ["my card never arrived", "show the balance", "pay a bill", "book a hotel", "fix the wifi"]
    tickets = [(f"{topic} {n}", topic.split()[-1]) for topic in topics for n in range(6)]
    write_table("tickets.csv", [("text", "label"), *tickets])
    write_table("inbox.csv", [("text",), *((topic,) for topic in topics)])
    tables = {"intents.csv": [*topics, "order a pizza"], "more_intents.csv": ["close my account"]}
    for name, sentences in tables.items():
        write_table(name, [("class", "description"), *((s.split()[-1], s) for s in sentences)])
    (answer,) = answers(follow("texts"), "never arrived")
    assert answer["label"] == "arrived" and len(csv_rows(Path("answers.csv").read_text())) == len(
        topics
    )
    assert {"pizza", "account"} < set(zs.load("intents.zsl").classes_)


def test_vectors():
    data = make_dataset(seen=12, unseen=3, attributes=3, noise=0.2)
    rows = zip(data.classes.names, *data.classes.vectors.T.tolist(), strict=True)
    write_table("classes.csv", [("class", "vibration", "heat", "noise"), *rows])
    np.savez("train.npz", X=data.train.X, y=data.train.y)
    np.savez("test.npz", X=data.test.X, y=data.test.y)
    np.save("new.npy", data.test.X[-1])
    (answer,) = answers(follow("vectors"), "--among")
    assert answer["label"] == data.test.y[-1]
    assert len(zs.read_dataset("xlsa17").train) == len(data.train) and Path("model.onnx").stat().st_size


@pytest.mark.parametrize("name", COMMANDS)
def test_the_manual_names_every_command_and_option(name):
    manual = "".join(page.read_text(encoding="utf-8") for page in DOCS.rglob("*.md"))
    flags = [p.secondary_opts or p.opts for p in main.get_command(None, name).params]
    options = [text for texts in flags for text in texts if text[:2] == "--"]
    assert [option for option in options if option not in manual] == []
    assert f"`{name}`" in (DOCS / "cli.md").read_text(encoding="utf-8")
