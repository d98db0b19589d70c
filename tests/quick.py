"""Every method, at a size that trains in a fraction of a second."""

import numpy as np

import zslearn as zs
from zslearn.catalog import METHODS
from zslearn.fitting.task import Task

LEARN_DESCRIPTIONS = [name for name, method in METHODS.items() if not method.by_names]
SMALL = {
    "steps": 120,
    "task_steps": 60,
    "earliest_stop": 0.7,
    "continuation": 0.4,
    "learning_rate": 0.01,
    "batch_size": 48,
    "hidden": 32,
    "latent": 4,
    "encoder_hidden": 16,
    "discriminator_hidden": 32,
    "critic_hidden": 32,
    "head_hidden": 16,
    "decoder_hidden": 16,
    "prototype_hidden": 32,
    "prototype_steps": 80,
    "classifier_rate": 0.01,
    "tasks_per_step": 1,
    "guide_epochs": 3,
    "memory_rows": 10,
}
TINY = SMALL | {
    "steps": 4,
    "earliest_stop": 1.0,
    "continuation": 0.0,
    "task_steps": 3,
    "guide_epochs": 1,
    "prototype_steps": 4,
}


def create(method, classes, sizes=TINY, **settings):
    known = METHODS[method].load()(classes).get_params()
    sizes = {name: value for name, value in sizes.items() if name in known}
    # The search has tests of its own. A preset's loss has another scale, and needs its own rates.
    if known.get("generator_inner_rate") == "auto" and sizes and "preset" not in settings:
        sizes |= {"generator_inner_rate": 0.1, "discriminator_inner_rate": 0.005}
    if method in ("f-clswgan", "cycle-uwgan", "zla") and sizes.get("steps") == SMALL["steps"]:
        sizes["steps"] *= 3  # a Wasserstein GAN learns its conditioning slowly
    return zs.create(method, classes, **{"random_state": 0} | sizes | settings)


def first_trainer(model, data):
    """The trainer of a neural method's first task, before any step."""
    y, counts = data.classes.rows(data.train.y), np.zeros(len(data.classes), int)
    return model._prepare(None, Task(data.train.X, y, data.classes, counts, 0, 0))[1]
