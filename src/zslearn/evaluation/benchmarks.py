"""Finding the standard benchmarks on disk, and fetching their publishers' archive."""

import sys
import tempfile
import zipfile
from dataclasses import dataclass, replace
from pathlib import Path

from zslearn.core.dataset import Dataset
from zslearn.core.errors import InputError, warn
from zslearn.data import xlsa17

ARCHIVE_URL = "https://datasets.d2.mpi-inf.mpg.de/xian/xlsa17.zip"

_TITLES = {"cub": "CUB", "awa1": "AwA1", "awa2": "AwA2", "sun": "SUN", "apy": "aPY"}
_IMAGES = {"cub": 11_788, "awa1": 30_475, "awa2": 37_322, "sun": 14_340, "apy": 15_339}
_RESNET_WIDTH = 2048
_ARCHIVE = "xlsa17"
_SENTENCES_FILE = "sent_splits.mat"


@dataclass(frozen=True, eq=False)
class Benchmark:
    """`departures` says how its files differ from those that the paper used."""

    key: str
    dataset: Dataset
    departures: list[str]


def find_benchmarks(root: Path) -> dict[str, Path]:
    """The features file of each benchmark in `root`. The papers' own wins over any other."""
    folders = [root.resolve()]
    for parent in (root, root / "data", root / _ARCHIVE / "data"):
        folders += sorted(parent.glob("*/"))
    found: dict[str, Path] = {}
    for folder in sorted(folders, key=lambda path: not (path / xlsa17.FEATURES_FILE).exists()):
        key = folder.name.lower()
        if key in _TITLES and key not in found:
            try:
                if features := xlsa17.features_file(folder):
                    found[key] = features
            except InputError as error:
                warn(f"Skipping {_TITLES[key]}. {error}")
    return {key: found[key] for key in _TITLES if key in found}


def read_benchmark(key: str, features: Path, sentences: bool) -> Benchmark:
    """`sentences` asks for sentence vectors in place of attributes, where they are to be had."""
    title, splits = (
        _TITLES[key],
        features.with_name(_SENTENCES_FILE if sentences else xlsa17.SPLITS_FILE),
    )
    departures = []
    if sentences and not splits.exists():
        departures.append(
            f"{title}: the paper describes its classes by sentence vectors, but there is no {splits}. "
            "Attributes are used instead, so these figures do not reproduce the paper's."
        )
        splits = features.with_name(xlsa17.SPLITS_FILE)
    dataset = xlsa17.read_xlsa17(features, splits)
    train = dataset.train
    shape = (len(train) + len(dataset.test or ()), train.X.shape[1])
    if (
        features.name != xlsa17.FEATURES_FILE
        or shape != (_IMAGES[key], _RESNET_WIDTH)
        or train.encoder
        or train.X.min() < 0
    ):
        departures.append(
            f"{title}: the features in {features.name} ({shape[0]:,} rows of width {shape[1]}) are not "
            "the paper's ResNet-101 features, so these figures do not reproduce the paper's."
        )
    return Benchmark(key, replace(dataset, name=title), departures)


def download_archive(root: Path, url: str = ARCHIVE_URL) -> None:
    """Unpack the archive as `root/xlsa17`, unless that exists. A failure leaves nothing behind."""
    import pooch

    if (root / _ARCHIVE).exists():
        return
    pooch.get_logger().setLevel("WARNING")  # it would give advice meant for programmers
    root.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".download-", dir=root) as scratch:
        try:
            pooch.retrieve(
                url,
                known_hash=None,
                fname="archive.zip",
                path=scratch,
                processor=pooch.Unzip(extract_dir="."),
                progressbar=sys.stderr.isatty(),
            )
            if not find_benchmarks(Path(scratch)):
                raise ValueError("it holds no benchmark")
            Path(scratch, _ARCHIVE).rename(root / _ARCHIVE)
        except (OSError, ValueError, zipfile.BadZipFile) as error:
            raise InputError(
                f"Cannot get the xlsa17 archive from {url} ({error}). "
                f"Download it yourself and unpack it in {root}."
            ) from None
