"""Time whole fits against the papers' schedules, on CUB.

python benchmarks/fit_time.py DATA [a-czsl] [gaussian]

DATA holds cub/resnet_logits.mat, cub/sent_splits.mat and cub/att_splits.mat.
"""

import argparse
import time
from pathlib import Path

import zslearn as zs
from zslearn.nn.loop import abridged


def read(root, splits):
    return zs.read_dataset(root / "cub" / "resnet_logits.mat", root / "cub" / f"{splits}_splits.mat")


def race(dataset, shots, ours, references):
    """Print each fit's time and accuracy, and its time over ours."""
    first = None
    for method, settings in [ours, *references]:
        result = zs.evaluate(
            zs.create(method, dataset.classes, **settings), dataset, shots=shots, seeds=1
        )
        first = first or result.fit_seconds
        print(
            f"{method} {settings}: {result.fit_seconds:.1f} s, {result.fit_seconds / first:.1f}x, "
            f"ZSL {result.zsl:.1f}, H {result.h:.1f}",
            flush=True,
        )


def gaussian(root):
    references = [("class-norm", {"preset": "paper", "tuned": tuned}) for tuned in (True, False)]
    race(read(root, "sent"), None, ("gaussian", {}), references)


def a_czsl(root, tasks=20):
    """The paper's schedule takes too long to run, so it is extrapolated from timed steps."""
    dataset = read(root, "att")
    ours = zs.evaluate_continual(zs.ACZSL(dataset.classes), dataset, tasks=tasks, seeds=1)

    paper = zs.create("a-czsl", dataset.classes, preset="paper-cub", tuned=False, random_state=0)
    start = time.perf_counter()
    with abridged() as skipped:
        zs.evaluate_continual(paper, dataset, tasks=tasks, seeds=1)
    total = time.perf_counter() - start + sum(skipped)
    print(f"a-czsl: {ours.fit_seconds:.0f} s, mH {ours.mh:.1f}")
    print(f"paper preset, eager: {total:.0f} s, {total / ours.fit_seconds:.1f}x")


if __name__ == "__main__":
    parts = {"gaussian": gaussian, "a-czsl": a_czsl}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", default=list(parts))
    options = parser.parse_args()
    for part in options.parts:
        parts[part](options.data)
