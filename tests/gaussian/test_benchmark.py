"""The benchmark of the start from names, on made-up vectors."""

import runpy
from argparse import Namespace
from pathlib import Path

import numpy as np

import zslearn as zs


def test_every_part_that_needs_only_vectors_prints_its_table(capsys):
    script = runpy.run_path(Path(__file__).parents[2] / "benchmarks" / "from_names.py")
    rng, y = np.random.default_rng(0), np.arange(120) % 4
    table = zs.ClassTable(range(4), rng.normal(size=(4, 16)))
    rows = zs.Examples(table.vectors[y] + 0.1 * rng.normal(size=(120, 16)), y)
    problem = script["Problem"].of(
        "made up", table, rows.take(np.arange(80)), rows.take(np.arange(80, 120))
    )
    script["sizes"].__globals__.update(
        ARGUMENTS=Namespace(draws=1, validation=False), problems=lambda: {"Vectors": [problem]}
    )
    for part in ("sizes", "first_labels", "one_more_row"):
        script[part]()
    printed = capsys.readouterr().out
    assert "| Vectors: nothing | 100.0 |" in printed and "| All x 1, every row twice | 0.0 |" in printed
