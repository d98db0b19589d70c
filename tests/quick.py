"""Every method, at a size that trains in a fraction of a second."""

import zslearn as zs
from zslearn.catalog import METHODS

LEARN_DESCRIPTIONS = [name for name, method in METHODS.items() if not method.by_names]
SMALL = {
    "steps": 120,
    "task_steps": 60,
    "learning_rate": 0.01,
    "batch_size": 48,
    "hidden": 32,
    "latent": 4,
    "encoder_hidden": 16,
    "discriminator_hidden": 32,
    "critic_hidden": 32,
    "head_hidden": 16,
    "tasks_per_step": 1,
    "guide_epochs": 3,
    "memory_rows": 10,
}
TINY = SMALL | {"steps": 4, "task_steps": 3, "guide_epochs": 1}


def create(method, classes, sizes=TINY, **settings):
    known = METHODS[method].load()(classes).get_params()
    sizes = {name: value for name, value in sizes.items() if name in known}
    if "critic_steps" in known and sizes.get("steps") == SMALL["steps"]:
        sizes["steps"] *= 3  # a Wasserstein GAN learns its conditioning slowly
    return zs.create(method, classes, **{"random_state": 0} | sizes | settings)
