"""Loading a transformers model, and running it in the fastest precision that the device has."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from torch.nn.attention import SDPBackend, sdpa_kernel

from zslearn.core.device import has_fast_bfloat16, resolve_device
from zslearn.core.encoder_id import Kind
from zslearn.core.errors import InputError, listing
from zslearn.core.types import Array
from zslearn.encoders.settings import kept_width, require_supported

# Parts that a checkpoint may lack, because no vector is then taken from them.
_OPTIONAL_PARTS = ("pooler.", "decoder.", "mask_token")
_OTHER_TOWER = {"image": "text_model", "text": "vision_model"}
# A convolutional network's first layers subtract near-equal neighbours, which bfloat16 rounds away.
_EXACT_CONVOLUTIONS = 5
# Without cuDNN's attention, which takes longer to plan for each new shape than a batch takes to run.
_ATTENTION = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]


class Network:
    """The part of a model that reads one kind of input: one tower, if it reads both."""

    def __init__(self, folder: Path, device: str, kind: Kind, recipe: int) -> None:
        self.device = resolve_device(device)
        config = transformers.AutoConfig.from_pretrained(folder, trust_remote_code=False)
        model_class, self._width = transformers.AutoModel, None
        if config.model_type == "vit_mae":  # it would hide most of each picture, as in its training
            config.mask_ratio = 0.0
        if recipe > 1:
            require_supported(folder)
            self._width = kept_width(folder)
            if (saved_as := (config.architectures or [""])[0]).endswith("VisionModelWithProjection"):
                model_class = getattr(transformers, saved_as)
        model, report = model_class.from_pretrained(
            folder,
            config=config,
            dtype=torch.float32,
            output_loading_info=True,
            trust_remote_code=False,
        )
        missing = report["missing_keys"]
        if needed := [key for key in missing if not any(part in key for part in _OPTIONAL_PARTS)]:
            raise ValueError(f"its weights lack {listing(sorted(needed), 3)}")
        self.has_trained_pooler = not any("pooler." in key for key in missing)
        self.config = model.config
        self.model = model.get_encoder() if hasattr(model, "decoder") else model
        self.is_tower = hasattr(self.model, f"get_{kind}_features")
        self._forward = getattr(self.model, f"get_{kind}_features", self.model)
        if self.is_tower and hasattr(self.model, _OTHER_TOWER[kind]):
            delattr(self.model, _OTHER_TOWER[kind])  # its weights are only mapped, and stay on disk
        self.model.eval().requires_grad_(False).to(self.device)
        self._bfloat16 = False

    def __call__(self, **inputs: torch.Tensor | bool) -> Any:
        with (
            torch.autocast(self.device.type, torch.bfloat16, enabled=self._bfloat16),
            sdpa_kernel(_ATTENTION),
        ):
            placed = {k: v if isinstance(v, bool) else v.to(self.device) for k, v in inputs.items()}
            return self._forward(**placed)

    def finished(self, vectors: torch.Tensor, *other_views: torch.Tensor) -> Array:
        return np.asarray(torch.cat([vectors[:, : self._width].float(), *other_views], 1).cpu().numpy())

    def use_bfloat16_if_fast(self) -> None:
        """For products. Sums and normalisation stay in float32."""
        self._bfloat16 = has_fast_bfloat16(self.device)
        if not self._bfloat16:
            return
        layers = list(self.model.modules())
        for layer in layers:
            if isinstance(layer, torch.nn.Linear):  # once here, instead of in every batch by autocast
                layer.weight = torch.nn.Parameter(layer.weight.bfloat16(), requires_grad=False)
        convolutions = [layer for layer in layers if isinstance(layer, torch.nn.Conv2d)]
        if len(convolutions) > _EXACT_CONVOLUTIONS:
            exactly = torch.autocast(self.device.type, enabled=False)
            for layer in convolutions[:_EXACT_CONVOLUTIONS]:
                layer.register_forward_pre_hook(lambda _, inputs: inputs[0].float())
                layer.forward = exactly(layer.forward)  # type: ignore[method-assign]


@contextmanager
def loading(name: str) -> Iterator[None]:
    """Keep transformers' reports and bars off the terminal, and name the encoder in its errors."""
    logging = transformers.utils.logging
    verbosity, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # a bad folder fails in as many ways as there are file formats
        reason = " ".join(str(error).strip().partition("\n\n")[0].split()).rstrip(".")  # a paragraph
        raise InputError(f"Cannot load the encoder {name}: {reason}.") from error
    finally:
        logging.set_verbosity(verbosity)
        if bars:
            logging.enable_progress_bar()
