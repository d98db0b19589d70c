import json
import shutil
import subprocess
import sys

import numpy as np
import pytest
from tiny_encoders import assert_same_vectors

import zslearn as zs
from zslearn.core.encoder_id import EncoderId
from zslearn.encoders import encode
from zslearn.encoders.cache import Encoding, VectorCache, cache_folder
from zslearn.encoders.graphs.running import GraphTextEncoder

TEXTS = ["a", "my card never came", "hello there", "a"]


def test_nothing_is_encoded_twice(text_encoder, encoded):
    first = zs.encode_texts(TEXTS, text_encoder).X
    second = zs.encode_texts(["new", *TEXTS], text_encoder).X
    assert sorted(encoded) == sorted({"new", *TEXTS})
    np.testing.assert_array_equal(second[1:], first)


def test_images_are_cached_by_content_rather_than_by_name(image_encoder, photos, monkeypatch):
    before = zs.encode_images(photos[:2], image_encoder).X
    shutil.copy(photos[0], photos[1])
    monkeypatch.setattr(encode, "load", None)
    np.testing.assert_array_equal(zs.encode_images(photos[1:2], image_encoder).X, before[:1])


def test_an_interrupted_run_keeps_its_finished_batches(text_encoder, encoded, monkeypatch):
    texts, in_batches, sizes = (
        [f"text number {i}" for i in range(200)],
        GraphTextEncoder._in_batches,
        [],
    )

    def interrupted_once(*arguments):
        for vectors in in_batches(*arguments):
            sizes.append(len(vectors))
            if len(sizes) == 2:
                raise KeyboardInterrupt
            yield vectors

    monkeypatch.setattr(GraphTextEncoder, "_in_batches", interrupted_once)
    with pytest.raises(KeyboardInterrupt):
        zs.encode_texts(texts, text_encoder, device="cpu")
    encoded.clear()
    zs.encode_texts(texts, text_encoder)
    assert len(encoded) == 200 - sizes[0]


def test_a_cached_run_loads_no_torch(text_encoder):
    expected = zs.encode_texts(TEXTS, text_encoder).X
    code = (
        f"import sys, zslearn as zs; X = zs.encode_texts({TEXTS}, sys.argv[1]).X\n"
        "assert not {'torch', 'transformers', 'huggingface_hub'} & set(sys.modules); print(X.tolist())"
    )
    assert (
        json.loads(subprocess.check_output([sys.executable, "-c", code, text_encoder]))
        == expected.tolist()
    )


WRITER = """
import itertools, sys, warnings, numpy as np
from zslearn.core.encoder_id import EncoderId
from zslearn.encoders.cache import Encoding, VectorCache
warnings.simplefilter("error")
cache = VectorCache(EncoderId("name", "revision", "text"))
for batch in itertools.count(int(sys.argv[1]), 2):
    cache.put({b"%d" % n: Encoding(np.full(64, n)) for n in range(50 * batch, 50 * batch + 50)})
    print(batch, flush=True)
"""


def test_the_cache_survives_writers_that_overlap_and_are_killed():
    writers = [
        subprocess.Popen([sys.executable, "-c", WRITER, n], stdout=subprocess.PIPE) for n in "01"
    ]
    finished = []
    for writer in writers:
        with writer:
            try:
                finished += [int(writer.stdout.readline()) for _ in range(10)]
            finally:
                writer.kill()
    cache = VectorCache(EncoderId("name", "revision", "text"))
    found = cache.get([b"%d" % n for n in range(5000)])
    assert {int(key) // 50 for key in found} >= set(finished) and len(found) % 50 == 0
    assert all((vector == int(key)).all() for key, (vector, _) in found.items())


def test_a_damaged_cache_costs_only_a_warning(text_encoder):
    first = zs.encode_texts(TEXTS, text_encoder)
    VectorCache(first.encoder).path.write_bytes(b"damage" * 1000)
    with pytest.warns(zs.ZslearnWarning, match="without the cache"):
        assert_same_vectors(zs.encode_texts(TEXTS, text_encoder).X, first.X)


def test_the_cache_may_be_only_read_or_left_alone(text_encoder, encoded, monkeypatch):
    zs.encode_texts(["secret"], text_encoder, cache="read")
    zs.encode_texts(["secret"], text_encoder, cache=False)
    with monkeypatch.context() as without:
        without.setenv("ZSLEARN_CACHE_MB", "0")
        zs.encode_texts(["secret"], text_encoder)
    assert not (cache_folder() / "vectors").exists()
    zs.encode_texts(["known"], text_encoder)
    encoded.clear()
    for _ in range(2):
        zs.encode_texts(["known", "secret"], text_encoder, cache="read")
    assert encoded == ["secret", "secret"]


def test_the_oldest_vectors_of_any_encoder_make_room(monkeypatch):
    caches = []
    for batch, megabytes in enumerate("22222221"):
        monkeypatch.setenv("ZSLEARN_CACHE_MB", megabytes)
        caches.append(VectorCache(EncoderId("name", str(batch), "text")))
        caches[-1].put({b"%d" % n: Encoding(np.ones(384)) for n in range(300)})
        assert caches[-1].path.stat().st_size <= int(megabytes) * 1_000_000
    held = [len(cache.get([b"%d" % n for n in range(300)])) for cache in caches]
    assert held[:6] == [0] * 6 and held[-1] == 300
