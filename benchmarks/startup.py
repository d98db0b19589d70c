"""`zslearn predict` on one vector, as a whole process, against `python -c "import torch"`.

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
    reference = seconds(sys.executable, "-c", "import torch")
    ours = seconds(sys.executable, "-m", "zslearn", "predict", model, vector)
    print(f"import torch {reference:.3f} s, zslearn predict {ours:.3f} s ({reference / ours:.1f}x)")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
