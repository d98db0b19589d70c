"""All that the Gaussian method knows."""

from dataclasses import asdict, dataclass, replace

from zslearn.core.types import Json
from zslearn.fitting.task import Learned
from zslearn.fitting.views import View
from zslearn.gaussian.baseline import Baseline
from zslearn.gaussian.finetuned import Finetuning
from zslearn.gaussian.settings import Hyperparameters
from zslearn.gaussian.statistics import Statistics, row_scaling
from zslearn.gaussian.unlabelled.correction import Correction
from zslearn.model.head import RowScaling

_SEQUENCES = ("part_weights", "view_weights")


@dataclass(frozen=True, eq=False)
class GaussianState:
    """There are no `statistics` before the first example. With no `baseline`, any change retunes."""

    statistics: Statistics | None
    settings: Hyperparameters
    views: tuple[View, ...]
    pile: Correction | None = None
    finetuning: Finetuning | None = None
    baseline: Baseline | None = None

    @property
    def frozen(self) -> "GaussianState":
        """Without the view of a fine-tuned encoder."""
        if not self.finetuning:
            return self
        statistics = self.statistics and self.statistics.narrowed(self.views[-1].start)
        settings = replace(self.settings, view_weights=self.settings.view_weights[:-1])
        return GaussianState(statistics, settings, self.views[:-1])

    @property
    def chosen(self) -> Json:
        """Under the names of the estimator's settings, which are also the keys in a model file."""
        return asdict(self.settings) | {name: list(getattr(self.settings, name)) for name in _SEQUENCES}

    @property
    def row_scaling(self) -> RowScaling:
        return row_scaling(self.settings.scaling, self.views)

    def pack(self) -> Learned:
        views = [[view.start, view.stop, list(view.parts), view.encoded] for view in self.views]
        arrays = self.statistics.pack() if self.statistics else {}
        learned = Learned(arrays, {"chosen": self.chosen, "views": views})
        learned = learned.updated(finetuning=self.finetuning and self.finetuning.to_json())
        learned = learned.holding("baseline", self.baseline.pack()) if self.baseline else learned
        return learned.holding("pile", self.pile.pack()) if self.pile else learned

    @classmethod
    def unpack(cls, learned: Learned) -> "GaussianState":
        statistics = Statistics.unpack(learned.arrays) if "keys" in learned.arrays else None
        pile = Correction.unpack(learned.inner("pile")) if "pile" in learned.notes else None
        chosen: Json = learned.chosen | {
            name: tuple(learned.chosen.get(name, [1.0])) for name in _SEQUENCES
        }
        stored = learned.notes.get("views", ())
        views = [View(start, stop, tuple(parts), encoded) for start, stop, parts, encoded in stored]
        if statistics and not views:  # format 1 had one, without names
            views = [View(0, statistics.moments[chosen["scaling"]].scatter.width)]
        return cls(
            statistics,
            Hyperparameters(**chosen),
            tuple(views),
            pile,
            Finetuning.from_json(learned.notes.get("finetuning")),
            Baseline.unpack(learned.inner("baseline")) if "baseline" in learned.notes else None,
        )
