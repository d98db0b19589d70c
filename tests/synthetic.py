"""Data drawn from known Gaussians whose means are linear in the descriptions."""

import numpy as np

import zslearn as zs


def make_dataset(seen=24, unseen=6, rows=10, width=20, attributes=6, noise=0.6, seed=0):
    rng = np.random.default_rng(seed)
    count = seen + unseen
    names = np.array([f"class {i:03}" for i in range(count)])
    descriptions = rng.normal(size=(count, attributes))
    means = descriptions @ rng.normal(size=(attributes, width)) / np.sqrt(attributes)

    def draw(classes, each):
        y = np.repeat(np.arange(classes), each)
        X = means[y] + noise * rng.normal(size=(len(y), width))
        return zs.Examples(X.astype(np.float32), names[y])

    table = zs.ClassTable(names, descriptions, [f"attribute {j}" for j in range(attributes)])
    return zs.Dataset(table, draw(seen, rows), draw(count, 20), "synthetic")
