"""Input past a stated limit is refused before it is held in memory."""

import os
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image
from tiny_encoders import encoders  # noqa: F401

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs an address-space limit")

CAPPED = """
import resource, sys
resource.setrlimit(resource.RLIMIT_DATA, (1 << 30, 1 << 30))
from zslearn.cli.main import main
main(sys.argv[1:])
"""


def refusal(folder, *arguments):
    one_thread = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    command = [sys.executable, "-c", CAPPED, *map(str, arguments)]
    result = subprocess.run(command, cwd=folder, env=one_thread, capture_output=True, text=True)
    assert result.returncode == 2 and "Traceback" not in result.stderr, result.stderr
    return result.stderr


@pytest.mark.parametrize(
    ("classes", "width", "limit"),
    [(100_001, 8, "100,000"), (50, 20_000, "16,384"), (20_000, 16_000, "60,000,000")],
)
def test_too_many_classes_or_columns(tmp_path, classes, width, limit):
    rows = 40_000  # up to 3 GB, in a sparse file
    np.lib.format.open_memmap(tmp_path / "X.npy", "w+", np.float32, (rows, width))
    np.save(tmp_path / "y.npy", np.arange(rows) % classes)
    (tmp_path / "classes.csv").write_text(
        "class,size\n" + "".join(f"{i},{i / 7}\n" for i in range(classes))
    )
    message = refusal(
        tmp_path, "fit", "X.npy", "--labels", "y.npy", "--classes", "classes.csv", "--out", "m.zsl"
    )
    assert f"limit of {limit}" in message


def test_too_large_an_image(tmp_path, encoders):  # noqa: F811
    Image.new("1", (20_000, 20_000)).save(tmp_path / "huge.png")
    message = refusal(tmp_path, "embed", "huge.png", "--encoder", encoders["image"], "--out", "x.npz")
    assert "huge.png" in message and "pixels" in message
