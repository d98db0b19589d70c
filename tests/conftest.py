import os
from pathlib import Path

import pytest
from clusters import two_workers
from hypothesis import settings

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def real_data():
    """The folder of benchmark data named by ZSLEARN_DATA."""
    if not os.environ.get("ZSLEARN_DATA"):
        pytest.skip("ZSLEARN_DATA is not set")
    return Path(os.environ["ZSLEARN_DATA"])


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("ZSLEARN_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "user-data"))


@pytest.fixture
def cluster(tmp_path):
    with two_workers(tmp_path) as running:
        yield running
