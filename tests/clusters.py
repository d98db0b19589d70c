"""Dask clusters for tests."""

import pytest


def two_workers(folder):
    """A Dask cluster, on loopback only."""
    return pytest.importorskip("distributed").LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        local_directory=folder / "dask",
    )
