"""Bringing the content of an earlier model file up to the current format."""

import numpy as np

from zslearn.core.types import Arrays, Json


def upgrade_format_1(fields: Json, arrays: Arrays) -> None:
    """Its classes were in the order of the user's table. `arrays` may lack any of the file's."""
    predictor = fields["predictor"]
    order, last = np.argsort(predictor["classes"]["names"]), predictor["head"]["depth"] - 1
    for holder, key in ((predictor["classes"], "names"), (fields, "counts")):
        holder[key] = [holder[key][row] for row in order]
    class_axes = {
        "ids": 0,
        "predictor.descriptions": 0,
        "predictor.seen": 0,
        "predictor.head.squares": 1,
    }
    class_axes |= {f"predictor.head.weight{last}": 1, f"predictor.head.bias{last}": 0}
    arrays |= {key: arrays[key].take(order, axis) for key, axis in class_axes.items() if key in arrays}
    predictor["roles"], fields["open_set"] = {}, False
    if "patience" in fields["settings"]:  # a network, perhaps from before it could carry a trial on
        fields["settings"].setdefault("continuation", 0.0)
    if "kl_weight" in fields["settings"]:  # a VAE, which had plain ReLUs and exact descriptions
        fields["settings"] |= {"leak": 0.0, "description_noise": 0.0}
    if "real_means" in fields["settings"]:
        fields["settings"]["prior_rows"] = 8.0
