"""A conditional VAE whose generated rows train the classifier.

Mishra, Reddy, Mittal and Murthy, "A Generative Model For Zero Shot Learning Using Conditional
Variational Autoencoders", CVPR Workshops 2018.
"""

from dataclasses import dataclass

from zslearn.estimators.variational import VariationalClassifier


@dataclass(eq=False, repr=False, kw_only=True)
class CVAE(VariationalClassifier):
    name = "cvae"
