"""Pictures to vectors through transformers, with the model's own preprocessing and pooling."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from transformers.models.auto.image_processing_auto import AutoImageProcessor

from zslearn.core.types import Array, Arrays
from zslearn.encoders.cache import Encoding
from zslearn.encoders.network import Network
from zslearn.encoders.pictures import read_for_encoder

_BATCH = {"cpu": 8, "cuda": 64}  # on a processor, small batches stay in its cache


class TorchImageEncoder:
    def __init__(self, network: Network, folder: Path, recipe: int) -> None:
        self.network, self.recipe = network, recipe
        self.processor = AutoImageProcessor.from_pretrained(
            folder, backend="pil", trust_remote_code=False
        )
        blank = self.inputs(Image.new("RGB", (224, 224)))
        self.side = max(blank["pixel_values"].shape)
        self.width = int(self.vectors([blank]).shape[1])  # also shows that the model runs

    def batches(self, pictures: Sequence[Path | Image.Image]) -> Iterator[dict[int, Encoding]]:
        """Encodings by position in `pictures`. The next batch is decoded while one runs."""
        size, nothing = _BATCH[self.network.device.type], np.zeros(self.width, np.float32)
        with ThreadPoolExecutor(torch.get_num_threads()) as pool:
            coming = pool.map(self._prepare, pictures[:size])
            for start in range(0, len(pictures), size):
                ready = list(enumerate(coming, start))
                coming = pool.map(self._prepare, pictures[start + size : start + 2 * size])
                by_shape: dict[tuple[int, ...], dict[int, Arrays]] = {}  # some models keep the aspect
                for i, inputs in ready:
                    if isinstance(inputs, str):
                        yield {i: Encoding(nothing, inputs)}
                    else:
                        by_shape.setdefault(inputs["pixel_values"].shape, {})[i] = inputs
                for alike in by_shape.values():
                    vectors = self.vectors(list(alike.values()))
                    yield dict(zip(alike, map(Encoding, vectors), strict=True))

    def _prepare(self, source: Path | Image.Image) -> Arrays | str:
        """The model's inputs, or why there are none."""
        picture = read_for_encoder(source, self.side, self.recipe)
        return picture if isinstance(picture, str) else self.inputs(picture)

    def inputs(self, picture: Image.Image) -> Arrays:
        # Left to guess, a processor takes a picture 3 pixels high for one with channels first.
        channels_first = np.asarray(picture).transpose(2, 0, 1)
        return dict(
            self.processor(channels_first, input_data_format="channels_first", return_tensors="np")
        )

    @torch.inference_mode()
    def vectors(self, pictures: list[Arrays]) -> Array:
        inputs = {
            name: torch.from_numpy(np.concatenate([picture[name] for picture in pictures]))
            for name in pictures[0]
        }
        inputs["pixel_values"] = inputs["pixel_values"].float()
        config = self.network.config
        if config.model_type == "vit_mae":  # it shuffles the patches by this noise, random if absent
            patches = (config.image_size // config.patch_size) ** 2
            inputs["noise"] = torch.arange(float(patches)).expand(len(pictures), -1)
        output = self.network(**inputs)
        pooled = output.get("pooler_output") if self.network.has_trained_pooler else None
        if (pooled := output.get("image_embeds", pooled)) is None:
            states = output.last_hidden_state
            pooled = states[:, 0] if states.ndim == 3 else states.mean((2, 3))
        return self.network.finished(pooled.flatten(1))
