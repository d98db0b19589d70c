"""Pictures to vectors, with the model's own preprocessing and pooling."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import torch
from PIL import Image

from zslearn.core.types import Array
from zslearn.encoders.network import Network
from zslearn.encoders.pictures import read_picture
from zslearn.encoders.pixels import Pixels

_BATCH = {"cpu": 8, "cuda": 64}  # on a processor, small batches stay in its cache
_DECODING_HEADROOM = 2  # a JPEG is decoded at no less than this many times the model's input


class ImageEncoder:
    def __init__(self, folder: Path, device: str) -> None:
        self._network = Network(folder, device)
        self._pixels = Pixels(folder, self._network.device)
        blank = self._pixels.of(Image.new("RGB", (224, 224)))
        self._side = max(blank.shape)
        self.width = int(self._vectors([blank]).shape[1])  # also shows that the model runs

    def batches(self, paths: Sequence[Path]) -> Iterator[tuple[Sequence[int], Array]]:
        """Positions in `paths` with their vectors. The next batch is decoded while one runs."""
        size = _BATCH[self._network.device.type]
        with ThreadPoolExecutor(torch.get_num_threads()) as pool:
            coming = pool.map(self._prepare, paths[:size])
            for start in range(0, len(paths), size):
                pixels = list(coming)
                coming = pool.map(self._prepare, paths[start + size : start + 2 * size])
                for shape in {picture.shape for picture in pixels}:  # some models keep the aspect
                    alike = [i for i, picture in enumerate(pixels) if picture.shape == shape]
                    yield [start + i for i in alike], self._vectors([pixels[i] for i in alike])

    def _prepare(self, path: Path) -> Array:
        return self._pixels.of(read_picture(path, _DECODING_HEADROOM * self._side))

    @torch.inference_mode()
    def _vectors(self, pixels: list[Array]) -> Array:
        output = self._network("get_image_features", pixel_values=self._pixels.batch(pixels))
        pooled = output.get("pooler_output") if self._network.has_trained_pooler else None
        if pooled is None:
            states = output.last_hidden_state
            pooled = states[:, 0] if states.ndim == 3 else states.mean((2, 3))
        return np.asarray(pooled.flatten(1).float().cpu().numpy())
