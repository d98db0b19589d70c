"""`zslearn predict` on one vector and on one new text, as a whole process, against importing torch.

python benchmarks/startup.py
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import zslearn as zs

CLASSES, SEEN, ATTRIBUTES, WIDTH, REPEATS = 200, 150, 312, 2048, 5


def seconds(*command):
    """The fastest run, which is the one least disturbed by other programs."""
    times = []
    for _ in range(REPEATS):
        start = time.perf_counter()
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        times.append(time.perf_counter() - start)
    return min(times)


def main(folder):
    rng = np.random.default_rng(0)
    table = zs.ClassTable(range(CLASSES), rng.normal(size=(CLASSES, ATTRIBUTES)))
    y = np.repeat(np.arange(SEEN), 3)
    X = table.vectors[y] @ rng.normal(size=(ATTRIBUTES, WIDTH)) + rng.normal(size=(len(y), WIDTH))
    model, vector = folder / "model.zsl", folder / "vector.npy"
    zs.Gaussian(table, random_state=0).fit(X, y).save(model)
    np.save(vector, X[0])
    names = [f"topic {number}" for number in range(CLASSES)]
    zs.Gaussian(names).fit([f"a text about {name}" for name in names], names).save(folder / "texts.zsl")
    reference = seconds(sys.executable, "-c", "import torch")
    print(f"import torch {reference:.3f} s")
    text = (
        folder / "texts.zsl",
        "--text",
        "where has my new card got to",
    )  # a prediction keeps no vector
    for name, arguments in (("a vector", (model, vector)), ("a text", text)):
        ours = seconds(sys.executable, "-m", "zslearn", "predict", *arguments)
        print(f"zslearn predict on {name} {ours:.3f} s ({reference / ours:.1f}x)")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
