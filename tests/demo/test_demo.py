import shlex
import unicodedata

import numpy as np
from command_line import csv_rows, zslearn
from PIL import Image

from zslearn.cli import demo
from zslearn.demo.letters import draw_letters


def test_every_unseen_letter_is_made_of_seen_parts():
    data = draw_letters(seed=1)
    seen, table = set(data.train.y), data.classes
    assert {"é", "ã"} <= seen and "ẽ" not in seen and len(seen) == round(0.8 * len(table))
    assert set(unicodedata.normalize("NFD", "".join(seen))) == set(
        unicodedata.normalize("NFD", "".join(table.names))
    )
    assert np.array(table.attributes)[table.select(["ẽ"]).vectors[0] == 1].tolist() == [
        "small e",
        "tilde",
    ]
    assert not {row.tobytes() for row in data.train.X} & {row.tobytes() for row in data.test.X}
    assert data.test.X.max(axis=1).min() > 0.5


def test_the_demo_and_the_commands_that_it_suggests(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(
        demo._METHODS,
        "meta-vgan",
        demo._METHODS["meta-vgan"] | {"steps": 4, "hidden": 16, "tune": False},
    )
    report = zslearn("demo", "--out", "my demo")
    scores = {line.split()[0]: line.split()[1:] for line in report.splitlines()[:8] if line}
    assert float(scores["gaussian"][0]) > 75 and "meta-vgan" in scores
    assert Image.open("my demo/letters.png").width > 500
    suggested = report.partition("Try next:\n")[2].partition("\n\n")[0].splitlines()
    predicted, inspected, evaluated = (zslearn(*shlex.split(line)[1:]) for line in suggested)
    assert any(row["label"] == "ẽ" for row in csv_rows(predicted))
    assert "gaussian" in inspected and "eszsl" in evaluated
