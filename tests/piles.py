"""Small piles for `zslearn label`, and the calls that its page makes."""

import re
import zlib
from pathlib import Path

import numpy as np
import pytest
from command_line import csv_rows
from PIL import Image
from servers import eventually, running
from tiny_encoders import save_photo, write_json

from zslearn.encoders import encode, source
from zslearn.encoders.cache import Encoding
from zslearn.tables.spreadsheet import write_table

COLOURS = {"red": (220, 30, 30), "green": (30, 220, 30), "blue": (30, 30, 220)}
FRUIT = {"apple": (150, 0, 60), "pear": (140, 190, 90), "lemon": (240, 230, 40)}
TOPICS = ("parcel", "invoice", "wifi")


class WordEncoder:
    """Unlike a tiny network, it knows what names mean.

    A text is the sum of its words' random vectors, and a picture is the name of its colour.
    """

    width = 48

    def batches(self, inputs):
        for row, item in enumerate(inputs):
            try:
                yield {row: Encoding(self.vector(self.words(item)))}
            except OSError:
                yield {row: Encoding(np.zeros(self.width, np.float32), "it is damaged")}

    def words(self, item):
        if isinstance(item, str):
            return re.findall(r"\w+", item.removeprefix("a photo of a "))
        colour, named = (
            np.mean(item if isinstance(item, Image.Image) else Image.open(item), axis=(0, 1)),
            COLOURS | FRUIT,
        )
        return [min(named, key=lambda name: np.abs(colour - named[name]).sum())] * 3 + [str(colour)]

    def vector(self, words):
        seeds = (zlib.crc32(word.encode()) for word in words)
        total = sum(np.random.default_rng(seed).normal(size=self.width) for seed in seeds)
        return (total / np.linalg.norm(total)).astype(np.float32)


@pytest.fixture(autouse=True)
def word_encoders(tmp_path, monkeypatch):
    """An empty working folder, with `WordEncoder` as every default encoder."""
    monkeypatch.chdir(tmp_path)
    readers = {"text": ["tokenizer_config"], "image": ["preprocessor_config"]}
    folders = {kind: tmp_path / f".{kind}" for kind in (*readers, "joint")}
    for kind, folder in folders.items():
        for name in ("config", *readers.get(kind, readers["text"] + readers["image"])):
            write_json(folder / f"{name}.json", {})
    monkeypatch.setattr(source, "DEFAULT_ENCODERS", folders)
    monkeypatch.setattr(source, "JOINT_ENCODER", folders["joint"])
    monkeypatch.setattr(encode, "load", lambda *_: WordEncoder())


def save_photos(each=8):
    """Into the working folder, with their class names. A photo's name starts with its colour."""
    Path("names.txt").write_text("\n".join(COLOURS))
    for number, (name, colour) in enumerate(list(COLOURS.items()) * each):
        save_photo(Path("photos", f"{name} {number}.png"), colour, number)


def save_texts(each=8, more=()):
    """Into the working folder, with their class names. A text starts with its topic."""
    Path("names.txt").write_text("\n".join(TOPICS))
    texts = [f"{topic} {topic} {topic} {number}" for number in range(each) for topic in TOPICS]
    write_table("texts.csv", [("text",), *((text,) for text in [*texts, *more])])


def labelling(inputs, *more):
    options = ("--classes", "names.txt", "--labels", "labels.csv")
    return running("label", inputs, *options, *more)


def settled(client):
    """The state once every input is read and the model has followed every label."""

    def state():
        now = client.get("/api/state").json()
        return not (now["waiting"] or now["learning"] or now["reviewing"]) and now

    return eventually(state)


def post(client, path, body):
    response = client.post(f"/api/{path}", json=body)
    assert response.status_code == 200, response.text
    return response.json()


def truth(card):
    return card["text"].split()[0]


def give(client, cards, label=truth):
    name = label if callable(label) else lambda card: label
    return post(client, "decisions", {card["id"]: {"label": name(card)} for card in cards})


def saved_labels(path="labels.csv"):
    return {next(iter(row.values())): row["label"] for row in csv_rows(Path(path).read_text("utf-8"))}
