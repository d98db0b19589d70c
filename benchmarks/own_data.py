"""Accuracy from raw photos and texts, through the command line with its defaults.

    python benchmarks/own_data.py DATA_FOLDER

DATA_FOLDER holds birds/ and clinc150/.
"""

import csv
import json
import subprocess
import sys
import tempfile
from pathlib import Path

from zslearn import NONE_OF_THESE

SHOTS, SEEDS = 5, 5


def zslearn(*arguments):
    return subprocess.check_output([sys.executable, "-m", "zslearn", *map(str, arguments)], text=True)


def evaluate(folder, train, test):
    data = (folder / train, "--classes", folder / "classes.csv", "--test", folder / test)
    (result,) = json.loads(zslearn("evaluate", *data, "--shots", SHOTS, "--seeds", SEEDS, "--json"))
    figures = ", ".join(f"{name} {result[name]:.1f}" for name in ("zsl", "unseen", "seen", "h"))
    print(f"{folder.name}, {SHOTS} shots, mean of {SEEDS} seeds: {figures}")


def rejected(model, texts, rate):
    rows = list(csv.DictReader(zslearn("predict", model, texts, "--reject", rate).splitlines(True)))
    return sum(row["label"] == NONE_OF_THESE for row in rows) / len(rows)


def main(data, model):
    clinc = data / "clinc150"
    evaluate(data / "birds", "train", "test")
    evaluate(clinc, "train.csv", "test.csv")
    for name, shots in ((f"{SHOTS} shots", ("--shots", SHOTS)), ("all rows", ())):
        zslearn("fit", clinc / "train.csv", "--classes", clinc / "classes.csv", *shots, "--out", model)
        for rate in (0.05, 0.1):
            outside, inside = (
                rejected(model, clinc / f, rate) for f in ("out_of_scope.csv", "test.csv")
            )
            print(
                f"{name}, --reject {rate}: {outside:.1%} of out-of-scope texts, {inside:.1%} of others"
            )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1]), Path(scratch) / "intents.zsl")
