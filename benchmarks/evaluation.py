"""What evaluating and reporting cost beside the fit and prediction that they cannot avoid.

python benchmarks/evaluation.py DATA_FOLDER
"""

import sys
import tempfile
import time
from pathlib import Path

import zslearn as zs
from zslearn.data.splits import draw_shots

SEEDS = 3


def seconds(work):
    start = time.process_time()
    outcome = work()
    return time.process_time() - start, outcome


def main(folder):
    dataset = zs.read_dataset(folder / "cub/resnet_logits.mat", folder / "cub/sent_splits.mat")
    model = zs.create("gaussian", dataset.classes)

    def plain_loop():
        for seed in range(SEEDS):
            examples = dataset.train.take(draw_shots(dataset.train.y, 5, seed))
            zs.create("gaussian", dataset.classes, random_state=seed).fit(examples).predict(
                dataset.test
            )

    with tempfile.TemporaryDirectory() as scratch:

        def sweep():
            return zs.sweep([model], dataset, shots=5, seeds=SEEDS, folder=scratch)

        reference, _ = seconds(plain_loop)
        first, results = seconds(sweep)
        resumed, _ = seconds(sweep)
        report, _ = seconds(lambda: zs.write_report(results, Path(scratch, "report.html")))
    print(f"fit and predict, CUB 5-shot, {SEEDS} seeds: {reference:.2f} s of CPU")
    for name, spent in (("sweep", first), ("resumed sweep", resumed), ("HTML report", report)):
        print(f"{name}: {spent:.2f} s, {spent / reference:.2f}x")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
