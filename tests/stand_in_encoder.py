"""Replaces the encoders with a hash, for tests of what is handed to them."""

import zlib

import numpy as np
import pytest

import zslearn as zs
from zslearn.core.encoder_id import EncoderId
from zslearn.encoders import encode

TEXT_ENCODER = EncoderId("stand-in", "text", "text")


def vector_of(item):
    return [float(byte) for byte in zlib.crc32(str(item).encode()).to_bytes(4)]


@pytest.fixture(autouse=True)
def stand_in_encoder(monkeypatch):
    def replacement(kind):
        def run(items, encoder=None, **options):
            if not isinstance(encoder, EncoderId):
                encoder = EncoderId(encoder or "stand-in", encoder or kind, kind)
            X = np.array([vector_of(item) for item in items], np.float32).reshape(-1, 4)
            return zs.Examples(X, ids=np.array(items, dtype=object), encoder=encoder)

        return run

    monkeypatch.setattr(encode, "encode_texts", replacement("text"))
    monkeypatch.setattr(encode, "encode_images", replacement("image"))
