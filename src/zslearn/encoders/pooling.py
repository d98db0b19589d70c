"""Token states to one vector a text, as a model's sentence-transformers files prescribe."""

from collections.abc import Callable, Sequence
from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import Tensor
from torch.nn.functional import normalize

from zslearn.encoders.settings import modules, read_json


def _total(states: Tensor, weights: Tensor) -> Tensor:
    return (weights[:, None] @ states)[:, 0]


def _mean(states: Tensor, weights: Tensor) -> Tensor:
    return _total(states, weights) / weights.sum(1, keepdim=True).clamp(min=1)


def _places(mask: Tensor) -> Tensor:
    return mask * torch.arange(1, mask.shape[1] + 1, device=mask.device)


# In the order in which several modes are joined. `mask` is 1 at the tokens that count.
_MODES: dict[str, Callable[[Tensor, Tensor], Tensor]] = {
    "cls": lambda states, mask: states[:, 0],
    "max": lambda states, mask: states.masked_fill(mask[..., None] == 0, -1e9).amax(1),
    "mean": _mean,
    "mean_sqrt_len_tokens": lambda states, mask: _total(states, mask) / mask.sum(1, True).sqrt(),
    "weightedmean": lambda states, mask: _mean(states, _places(mask)),
    "lasttoken": lambda states, mask: states[torch.arange(len(mask)), _places(mask).argmax(1)],
}
OPENING_TOKENS = 2
WORDS_LENGTH, OPENING_LENGTH = 0.8, 0.5
_FLAG_ENDINGS = ("", "_token", "_tokens")


def other_views(layers: Sequence[Tensor], body: Tensor, own: Tensor) -> list[Tensor]:
    """The mean of a text's tokens before the first layer, and of its first few after the last.

    `body` is 1 at the text's own tokens. Both are shorter than the `own` vector, so that they count
    for less with a method that does not weigh views.
    """
    words = _mean(layers[0].float(), body)
    opening = _mean(layers[-1].float(), body * (body.cumsum(1) <= OPENING_TOKENS))
    length = own.norm(dim=1, keepdim=True)
    return [normalize(words) * length * WORDS_LENGTH, normalize(opening) * length * OPENING_LENGTH]


class Pooling:
    """A model without such files gets the mean of its tokens."""

    def __init__(self, folder: Path, device: torch.device) -> None:
        self.modes, self.includes_prompt = ["mean"], True
        self._steps: list[Callable[[Tensor], Tensor]] = []
        for kind, place in modules(folder):
            if kind == "Pooling":
                self._read_modes(read_json(place / "config.json"))
            elif kind == "Dense":
                self._steps.append(_dense(place).to(device))
            elif kind == "Normalize":
                self._steps.append(normalize)
            else:
                raise ValueError(f"its module {kind} is not supported")

    @property
    def has_dense(self) -> bool:
        return any(step is not normalize for step in self._steps)

    @property
    def normalises(self) -> bool:
        return normalize in self._steps

    def __call__(self, states: Tensor, mask: Tensor) -> Tensor:
        vectors = torch.cat([_MODES[mode](states, mask) for mode in self.modes], dim=1)
        for step in self._steps:
            vectors = step(vectors)
        return vectors

    def _read_modes(self, settings: dict) -> None:
        flagged = [
            mode
            for mode in _MODES
            if any(settings.get(f"pooling_mode_{mode}{e}") for e in _FLAG_ENDINGS)
        ]
        modes = settings.get("pooling_mode") or flagged
        self.modes = [modes] if isinstance(modes, str) else modes
        self.includes_prompt = settings.get("include_prompt", True)
        if not self.modes or not _MODES.keys() >= set(self.modes):
            raise ValueError(f"its pooling {settings} is not supported")


def _dense(folder: Path) -> torch.nn.Module:
    settings, file = read_json(folder / "config.json"), folder / "model.safetensors"
    weights = load_file(file) if file.exists() else torch.load(folder / "pytorch_model.bin", "cpu")
    linear = torch.nn.Linear(
        settings["in_features"], settings["out_features"], settings["bias"], "meta"
    )
    linear.load_state_dict(
        {k.removeprefix("linear."): w.float() for k, w in weights.items()}, assign=True
    )
    activation = getattr(torch.nn, settings["activation_function"].rpartition(".")[2])
    return torch.nn.Sequential(linear, activation())
