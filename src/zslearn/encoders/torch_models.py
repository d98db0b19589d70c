"""Any encoder, run by transformers."""

from typing import Any

import torch
from transformers.pytorch_utils import Conv1D

from zslearn.core.encoder_id import EncoderId
from zslearn.core.types import Arrays
from zslearn.encoders.network import Network, loading
from zslearn.encoders.source import family_prefix, model_folder
from zslearn.encoders.torch_images import TorchImageEncoder
from zslearn.encoders.torch_texts import TorchTextEncoder


def load_with_torch(
    encoder: EncoderId, device: str, exact: bool = False
) -> TorchImageEncoder | TorchTextEncoder:
    """Unless `exact`, products run in bfloat16 where that is fast."""
    folder = model_folder(encoder.original)
    with loading(encoder.name):
        network = Network(folder, device, encoder.kind, encoder.recipe)
        _add_adapter(network.model, encoder.adapter or {})
        if not exact:
            network.use_bfloat16_if_fast()
        if encoder.kind == "image":
            return TorchImageEncoder(network, folder, encoder.recipe)
        return TorchTextEncoder(network, folder, family_prefix(encoder.name), encoder.recipe)


def _add_adapter(model: torch.nn.Module, adapter: Arrays) -> None:
    for name in {key.rpartition(".")[0] for key in adapter}:
        layer: Any = model.get_submodule(name)
        down, up = (torch.tensor(adapter[f"{name}.{part}"]).to(layer.weight) for part in ("down", "up"))
        change = down @ up if isinstance(layer, Conv1D) else (down @ up).T
        layer.weight = torch.nn.Parameter(layer.weight + change, requires_grad=False)
