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
    by_names: bool = False
    """Whether it knows a class without examples only by a name in the rows' own space."""

    @property
    def module(self) -> str:
        return f"zslearn.methods.{self.name.replace('-', '_')}"

    def load(self) -> Any:
        """Import the estimator class."""
        return getattr(import_module(self.module), self.class_name)


DEFAULT_METHOD = "gaussian"

_METHODS = (
    Method("gaussian", "Gaussian", "Closed-form generative model that tunes itself", "zslearn"),
    Method("cosine", "Cosine", "The nearest class name", "Radford et al. 2021", by_names=True),
    Method("logistic", "Logistic", "Logistic regression on examples and names", "", by_names=True),
    Method("gda", "GDA", "Cosine plus a linear discriminant", "Wang et al. 2024", by_names=True),
    Method("meta-vgan", "MetaVGAN", "VAE-GAN meta-learned on disjoint classes", "Verma et al. 2021"),
    Method("a-czsl", "ACZSL", "Shared and private CVAEs with generative replay", "Ghosh 2021"),
    Method("meta-cvae", "MetaCVAE", "Meta-VGAN without its discriminator", "Verma et al. 2021"),
    Method("zsml", "ZSML", "Conditional GAN, meta-learned on disjoint classes", "Verma et al. 2020"),
    Method("cvae", "CVAE", "Conditional VAE", "Mishra et al. 2018"),
    Method("se-gzsl", "SEGZSL", "Conditional VAE with a regressor's feedback", "Verma et al. 2018"),
    Method("f-clswgan", "FCLSWGAN", "Wasserstein GAN guided by a classifier", "Xian et al. 2018"),
    Method("cycle-uwgan", "CycleUWGAN", "Wasserstein GAN guided by a regressor", "Felix et al. 2018"),
    Method(
        "tf-vaegan", "TFVAEGAN", "VAE-GAN with a description decoder's feedback", "Narayan et al. 2020"
    ),
    Method("zla", "ZLA", "Wasserstein GAN and logit-adjusted prototypes", "Chen et al. 2022"),
    Method(
        "eszsl", "ESZSL", "Bilinear ridge regression in closed form", "Romera-Paredes and Torr 2015"
    ),
    Method("sae", "SAE", "Linear semantic autoencoder in closed form", "Kodirov et al. 2017"),
    Method("ale", "ALE", "Bilinear score with a rank-weighted hinge", "Akata et al. 2016"),
    Method("devise", "DeViSE", "Bilinear score with a hinge", "Frome et al. 2013"),
    Method(
        "class-norm",
        "ClassNorm",
        "MLP prototypes, standardised across classes",
        "Skorokhodov and Elhoseiny 2021",
    ),
    Method(
        "seq-cvae",
        "SeqCVAE",
        "Conditional VAE trained in sequence, with no memory",
        "Gautam et al. 2020",
    ),
    Method(
        "czsl-cv", "CZSLCV", "Conditional VAE with stored rows and distillation", "Gautam et al. 2020"
    ),
    Method("agem", "AGEM", "Prototype network with projected gradients", "Chaudhry et al. 2019"),
)
METHODS = {method.name: method for method in _METHODS}


def unknown_method(name: str) -> str:
    """The message for a name that is not in the catalog."""
    close = difflib.get_close_matches(name, METHODS, n=1)
    hint = f"Did you mean {close[0]!r}? " if close else ""
    return (
        f"There is no method {name!r}. {hint}The methods are: {', '.join(METHODS)}. "
        "Name a class of your own as module:Class."
    )
