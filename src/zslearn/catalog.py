"""The methods by name. Listing them imports none of them."""

import difflib
from dataclasses import dataclass
from importlib import import_module
from typing import Any


@dataclass(frozen=True)
class Method:
    name: str
    class_name: str
    summary: str
    paper: str

    @property
    def module(self) -> str:
        return f"zslearn.methods.{self.name.replace('-', '_')}"

    def load(self) -> Any:
        """Import the estimator class."""
        return getattr(import_module(self.module), self.class_name)


DEFAULT_METHOD = "gaussian"

_METHODS = (
    Method("gaussian", "Gaussian", "Closed-form generative model that tunes itself", "zslearn"),
    Method("meta-vgan", "MetaVGAN", "VAE-GAN meta-learned on disjoint classes", "Verma et al. 2021"),
)
METHODS = {method.name: method for method in _METHODS}


def unknown_method(name: str) -> str:
    """The message for a name that is not in the catalog."""
    close = difflib.get_close_matches(name, METHODS, n=1)
    hint = f"Did you mean {close[0]!r}? " if close else ""
    return f"There is no method {name!r}. {hint}The methods are: {', '.join(METHODS)}."
