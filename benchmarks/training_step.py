"""Time each neural method's tuned training step against the plain eager float32 one.

python benchmarks/training_step.py [--device cuda] [--preset paper] [--method M]...
"""

import argparse
import time
from statistics import median

import numpy as np

import zslearn as zs
from zslearn.catalog import METHODS
from zslearn.estimators.neural import NeuralClassifier
from zslearn.fitting.task import Task


def trainer(method, tuned, options):
    rng = np.random.default_rng(0)
    table = zs.ClassTable(range(options.classes), rng.normal(size=(options.classes, options.described)))
    y = np.repeat(np.arange(options.classes * 3 // 4), 5)
    X = rng.normal(size=(len(y), options.width)).astype(np.float32)
    model = zs.create(method, table, preset=options.preset, tuned=tuned, device=options.device)
    return model._prepare(None, Task(X, y, table, np.zeros(len(table), int), 0, 0))[1]


def seconds(trainer, steps):
    start = time.perf_counter()
    for _ in range(steps):
        trainer.step()  # reads its losses back, so it waits for a GPU
    return (time.perf_counter() - start) / steps


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--method", action="append")
    parser.add_argument("--preset")
    parser.add_argument("--device", default="auto")
    parser.add_argument("--width", type=int, default=1000)
    parser.add_argument("--described", type=int, default=1024, help="width of the descriptions")
    parser.add_argument("--classes", type=int, default=200)
    options = parser.parse_args()
    neural = [name for name, method in METHODS.items() if issubclass(method.load(), NeuralClassifier)]
    print(f"{'method':12} {'eager ms':>9} {'tuned ms':>9} {'ratio':>6}")
    for method in options.method or neural:
        pair = [trainer(method, tuned, options) for tuned in (False, True)]
        steps = max(1, round(0.5 / max(seconds(each, 10) for each in pair)))
        # Alternating keeps a busy moment from landing on one side only.
        rounds = [[seconds(each, steps) for each in pair] for _ in range(5)]
        eager, tuned = map(median, zip(*rounds, strict=True))
        print(f"{method:12} {eager * 1e3:9.2f} {tuned * 1e3:9.2f} {eager / tuned:6.1f}", flush=True)


if __name__ == "__main__":
    main()
