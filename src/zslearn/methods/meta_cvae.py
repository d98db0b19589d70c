"""Meta-VGAN without its discriminator: the ablation in section 5.5 of that paper."""

from dataclasses import dataclass

from zslearn.estimators.meta import MetaLearner
from zslearn.estimators.settings import Count, Share
from zslearn.estimators.variational import VariationalClassifier


@dataclass(eq=False, repr=False, kw_only=True)
class MetaCVAE(MetaLearner, VariationalClassifier):
    name = "meta-cvae"

    steps: Count = 400
    continuation: Share = 0.3
