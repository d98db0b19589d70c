"""A conditional VAE trained task after task with no memory: the lower bound of continual learning.

Gautam, Parameswaran, Mishra and Sundaram, "Generalized Continual Zero-Shot Learning", 2020.
"""

from dataclasses import dataclass

from zslearn.estimators.memory import Memory
from zslearn.estimators.variational import VariationalClassifier


@dataclass(eq=False, repr=False, kw_only=True)
class SeqCVAE(VariationalClassifier):
    name = "seq-cvae"

    memory: Memory = "none"
    real_means: bool = False
