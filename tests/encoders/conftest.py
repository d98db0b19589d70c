import shutil

import numpy as np
import pytest
from PIL import Image
from tiny_encoders import encoders, save_photo  # noqa: F401

from zslearn.encoders import runtimes
from zslearn.encoders.texts import TextEncoder


@pytest.fixture
def text_encoder(encoders, tmp_path):  # noqa: F811
    return shutil.copytree(encoders["text"], tmp_path / "encoder")


@pytest.fixture
def image_encoder(encoders):  # noqa: F811
    return encoders["image"]


@pytest.fixture
def encoded(monkeypatch):
    """The texts that reach the model."""
    seen, batches = [], TextEncoder.batches
    monkeypatch.setattr(
        TextEncoder, "batches", lambda self, t, **k: seen.extend(t) or batches(self, t, **k)
    )
    return seen


@pytest.fixture
def photos(tmp_path):
    colours = np.random.default_rng(0).integers(0, 255, (11, 3))
    paths = [save_photo(tmp_path / f"{i}.png", colour, i) for i, colour in enumerate(colours)]
    Image.open(paths[0]).resize((9, 3)).save(paths[0])  # as high as it has channels
    return paths


@pytest.fixture(params=["8 bits", "float32", "torch"])
def every_runtime(request, monkeypatch):
    if request.param != "8 bits":
        monkeypatch.setenv("ZSLEARN_FLOAT32", "1")
    if request.param == "torch":
        monkeypatch.setattr(runtimes, "is_cpu", lambda device: False)
    runtimes.loaded.cache_clear()
    yield
    runtimes.loaded.cache_clear()
