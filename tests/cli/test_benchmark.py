"""The benchmark of every feature, on tiny inputs and inside the test process."""

import runpy
from contextlib import contextmanager
from pathlib import Path

import pytest
from command_line import zslearn
from piles import word_encoders  # noqa: F401
from servers import running


@contextmanager
def serving(*command):
    with running(*command) as client:

        def ask(path, body=None):
            headers = {"content-type": "application/json"}
            response = client.request("POST" if body else "GET", path, content=body, headers=headers)
            return response.raise_for_status().json()

        yield ask


@pytest.fixture
def script():
    names = runpy.run_path(Path(__file__).parents[2] / "benchmarks/every_feature.py")[
        "main"
    ].__globals__
    names.update(SIZES={"small": names["Size"](10, 300, 5, 40)}, WIDTH=16, ATTRIBUTES=6, REQUESTS=1)
    return names


def printed_rows(capsys):
    lines = (line.split("|")[1:-1] for line in capsys.readouterr().out.splitlines() if line[:2] == "| ")
    return {name.strip(): [bool(cell.strip()) for cell in cells] for name, _, *cells in lines}


def test_every_feature_gets_a_row(script, capsys):
    pytest.importorskip("onnx")
    script.update(serving=serving, run=lambda command, _: (len(zslearn(*command)), 1))
    # Fine-tuning needs a real network, and reports are slow to draw.
    features = {*script["ON_VECTORS"], *script["ON_TEXTS"]} - {"finetune", "report"}
    script["main"](["--only", *features, "serve", "label"])
    rows = printed_rows(capsys)
    assert rows.keys() > features | {"serve-texts", "label-guesses"} and all(map(any, rows.values()))


def test_a_feature_is_timed_in_processes_of_its_own(script, capsys):
    script["main"](["--only", "predict-few"])
    assert printed_rows(capsys)["predict-few"] == [True] * 4
