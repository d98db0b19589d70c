"""Reading large files, against the plain library call that reads a clean one.

    python benchmarks/reading.py [--rows 100000] [--classes 20000] [--width 128]

The files are made up in a scratch folder. Times are processor seconds, after imports.
"""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

import zslearn as zs


def seconds(read, path, **options):
    start = time.process_time()
    read(path, **options)
    return time.process_time() - start


def compare(title, path, ours, plain, **options):
    taken, reference = seconds(ours, path), seconds(plain, path, **options)
    print(f"{title:<32} {taken:6.2f} s, plain {reference:6.2f} s, ratio {taken / reference:4.1f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in (("--rows", 100_000), ("--classes", 20_000), ("--width", 128)):
        parser.add_argument(name, type=int, default=default)
    size = parser.parse_args()
    rng = np.random.default_rng(0)
    X = rng.normal(size=(max(size.rows, size.classes), size.width)).round(5)
    numbers = pd.DataFrame(X).add_prefix("f")
    features = numbers[: size.rows].assign(label=[f"class {row % 100}" for row in range(size.rows)])
    classes = numbers[: size.classes].assign(
        name=[f"class {row}" for row in range(size.classes)],
        wings=rng.choice(["yes", "no"], size.classes),
        habitat=rng.choice(["sea", "land", "air"], size.classes),
    )
    with tempfile.TemporaryDirectory() as folder:
        text, parquet, book = (Path(folder, f"table.{suffix}") for suffix in ("csv", "parquet", "xlsx"))
        classes[:20].to_csv(text, index=False)
        zs.read_classes(text), zs.read_examples(text)

        features.to_csv(text, index=False)
        compare("features, CSV", text, zs.read_examples, pd.read_csv)
        text.write_text(text.read_text().replace(",", ";").replace(".", ","))
        compare(
            "features, CSV, decimal commas", text, zs.read_examples, pd.read_csv, sep=";", decimal=","
        )
        features.to_parquet(parquet)
        compare(
            "features, Parquet",
            parquet,
            zs.read_examples,
            lambda p: pd.read_parquet(p).iloc[:, :-1].to_numpy(),
        )
        classes.to_csv(text, index=False)
        compare("classes, CSV", text, zs.read_classes, pd.read_csv)
        classes[: size.classes // 20].to_excel(book, index=False)
        compare("a twentieth of them, XLSX", book, zs.read_classes, pd.read_excel, engine="calamine")


if __name__ == "__main__":
    main()
