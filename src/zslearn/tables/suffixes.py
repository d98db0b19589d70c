"""Which kind of file each extension means."""

from pathlib import Path

TENSORS = frozenset({".safetensors", ".pt", ".pth"})
ARRAYS = TENSORS | {".npy", ".npz", ".mat", ".h5", ".hdf5"}
DELIMITED = frozenset({".csv", ".tsv", ".tab", ".txt", ".dat", ".data"})
WORKBOOKS = frozenset({".xlsx", ".xlsm", ".xls", ".xlsb", ".ods"})
PARQUET = frozenset({".parquet", ".pq"})
JSON = frozenset({".json", ".jsonl", ".ndjson"})
TABLES = DELIMITED | WORKBOOKS | PARQUET | JSON
DOCUMENTS = frozenset({".txt", ".md"})

# Formats that Pillow may lack are listed too, so that such a photo is named and not passed over.
IMAGES = frozenset(
    {".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".gif", ".bmp", ".tif", ".tiff", ".webp", ".avif"}
    | {".jp2", ".ppm", ".pgm", ".pbm", ".heic", ".heif", ".dng", ".cr2", ".nef", ".arw"}
)


def of(path: Path) -> str:
    """Text tables may be compressed: `train.csv.gz` is a `.csv`."""
    inner = Path(path.name.lower().removesuffix(".gz")).suffix
    return inner if inner in DELIMITED | JSON else path.suffix.lower()
