"""Time every feature through the library and the command line, at a small size and a large one.

python benchmarks/every_feature.py [--method M] [--no-embed]

The large size has ten times the rows and classes of CUB. The command line's time is that of a whole
process, and its memory is that process's peak.
"""

import argparse
import csv
import os
import subprocess
import sys
import tempfile
import time
import warnings
from contextlib import chdir
from pathlib import Path

import numpy as np

import zslearn as zs

SIZES = {"small": (60, 1_200, 100), "large": (2_000, 120_000, 10_000)}  # classes, rows, texts
WIDTH, ATTRIBUTES, EXPLAINED = 640, 90, 1000
# A child inherits its parent's peak memory, so a small launcher stands between them.
LAUNCHER = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def write_inputs(classes, rows, texts):
    rng = np.random.default_rng(0)
    names = np.array([f"class {i}" for i in range(classes)])
    descriptions = rng.random((classes, ATTRIBUTES)).round(2)
    means = descriptions @ rng.normal(size=(ATTRIBUTES, WIDTH)) + 2 * rng.normal(size=(classes, WIDTH))
    with Path("classes.csv").open("w", newline="") as file:
        header = ["class", *(f"attribute {j}" for j in range(ATTRIBUTES))]
        csv.writer(file).writerows([header, *zip(names, *descriptions.T, strict=True)])
    parts = {
        "train": (0, 0.7, rows * 6 // 10),
        "next": (0.7, 0.8, rows // 10),
        "test": (0, 1, rows * 3 // 10),
    }
    for part, (first, last, count) in parts.items():
        y = rng.integers(round(first * classes), round(last * classes), count)
        X = means.astype(np.float32)[y] + 14 * rng.standard_normal((count, WIDTH), np.float32)
        np.savez(f"{part}.npz", X=X, y=names[y])
    np.save("few.npy", X[: min(EXPLAINED, rows // 100)])
    words = ["my", "card", "never", "came", "book", "a", "flight", "to", "what", "time", "is", "it"]
    lines = [" ".join(rng.choice(words, rng.integers(6, 16))) for _ in range(texts)]
    Path("texts.csv").write_text("\n".join(["text", *lines]))


def features(method):
    """Each feature's name, library call and command. Later calls use what earlier ones made."""
    made = {}
    data = "train.npz --classes classes.csv"
    evaluate = f"evaluate {data} --test test.npz --method {method} --seeds 1"

    def model():
        return zs.create(method, made["read"].classes, random_state=0)

    table = [
        (
            "read",
            lambda: zs.read_dataset("train.npz", "classes.csv", test="test.npz"),
            f"check {data} --test test.npz",
        ),
        ("embed", lambda: zs.read_examples("texts.csv"), "embed texts.csv --out texts.npz"),
        ("fit", lambda: model().fit(made["read"].train), f"fit {data} --method {method} --out m.zsl"),
        ("save", lambda: made["fit"].save("library.zsl"), None),
        ("load", lambda: zs.load("library.zsl"), "inspect m.zsl"),
        (
            "learn",
            lambda: made["load"].partial_fit(zs.read_examples("next.npz")),
            "learn m.zsl next.npz",
        ),
        ("sample", lambda: made["fit"].sample(20), None),
        ("predict", lambda: made["fit"].predict(made["read"].test), "predict m.zsl test.npz"),
        (
            "explain",
            lambda: zs.explain(made["fit"], np.load("few.npy")),
            "predict m.zsl few.npy --explain",
        ),
        ("evaluate", lambda: zs.evaluate(model(), made["read"], seeds=1), evaluate),
        ("report", lambda: zs.write_report(made["evaluate"], "r.html"), f"{evaluate} --report r.html"),
    ]
    return made, table


def measure(size, options):
    made, table = features(options.method)
    for name, call, command in table:
        if name == "embed" and options.no_embed:
            continue
        os.environ["ZSLEARN_CACHE"] = str(Path("library-cache").resolve())
        start = time.perf_counter()
        made[name] = call()
        line = f"{name:9} {size:6} {time.perf_counter() - start:10.3f}"
        if command:
            os.environ["ZSLEARN_CACHE"] = str(Path("command-cache").resolve())
            start = time.perf_counter()
            peak = subprocess.check_output(
                [sys.executable, "-c", LAUNCHER, sys.executable, "-m", "zslearn", *command.split()]
            )
            megabytes = int(peak) / (2**20 if sys.platform == "darwin" else 2**10)
            line += f" {time.perf_counter() - start:10.2f} {megabytes:11.0f}"
        print(line, flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--method", default="gaussian", help="a generative method")
    parser.add_argument("--no-embed", action="store_true", help="skip what needs the text encoder")
    options = parser.parse_args()
    warnings.simplefilter("ignore", zs.ZslearnWarning)
    for name in zs.__all__:
        getattr(zs, name)  # imports are not the library calls' cost
    print(f"{'feature':9} {'size':6} {'library s':>10} {'command s':>10} {'command MB':>11}")
    for size, shape in SIZES.items():
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            write_inputs(*shape)
            measure(size, options)
