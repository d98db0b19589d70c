"""A model's own preprocessing of pictures, with its arithmetic moved to whole batches."""

from pathlib import Path

import numpy as np
import torch
from PIL import Image
from transformers.models.auto.image_processing_auto import AutoImageProcessor

from zslearn.core.types import Array


class Pixels:
    """Processors rescale colours picture by picture, which holds up a GPU and the other threads.

    That is nearly always one line for each channel. It is measured here, and applied by `batch`.
    """

    def __init__(self, folder: Path, device: torch.device) -> None:
        self._processor = AutoImageProcessor.from_pretrained(
            folder, backend="pil", trust_remote_code=False
        )
        self._options: dict[str, bool] = {}
        noise = np.random.default_rng(0).integers(256, size=(13, 23, 3), dtype=np.uint8)
        probe = Image.fromarray(noise)  # of an odd shape, so that any padding shows
        finished = self.of(probe)
        self._options = {"do_rescale": False, "do_normalize": False}
        lines = _lines(self.of(probe), finished)
        if lines is None:
            self._options, lines = {}, np.array([[1], [0]])
        self._gain, self._offset = torch.tensor(lines, dtype=torch.float32, device=device)

    def of(self, picture: Image.Image) -> Array:
        """The picture at the model's size, with channels last."""
        # Left to guess, a processor takes a picture 3 pixels high for one with channels first.
        channels_first = np.asarray(picture).transpose(2, 0, 1)
        batch = self._processor(channels_first, input_data_format="channels_first", **self._options)
        return np.ascontiguousarray(np.moveaxis(batch["pixel_values"][0], 0, -1))

    def batch(self, pictures: list[Array]) -> torch.Tensor:
        """The model's input, from results of `of` that have one shape."""
        values = torch.from_numpy(np.stack(pictures)).to(self._gain.device).float()
        return torch.addcmul(self._offset, values, self._gain).permute(0, 3, 1, 2)


def _lines(before: Array, after: Array) -> Array | None:
    """Each channel's gain and offset, unless something else happens, such as padding with zeros."""
    x, y = (values.reshape(-1, values.shape[-1]).T.astype(np.float64) for values in (before, after))
    lines = np.array([np.polyfit(*channel, 1) for channel in zip(x, y, strict=True)]).T
    return lines if np.allclose(before * lines[0] + lines[1], after, atol=1e-4) else None
