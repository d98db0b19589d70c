"""Recognise classes that have a description but no examples.

Names are imported on first use, so that `import zslearn` loads neither torch nor scikit-learn.
"""

from importlib import import_module
from typing import Any

from zslearn.catalog import METHODS

__version__ = "0.2.0"

_MODULES = {
    "ClassTable": "zslearn.core.classes",
    "Dataset": "zslearn.core.dataset",
    "Examples": "zslearn.core.dataset",
    "InputError": "zslearn.core.errors",
    "ZslearnWarning": "zslearn.core.errors",
    "NONE_OF_THESE": "zslearn.core.predictor",
    "Predictor": "zslearn.core.predictor",
    "load_predictor": "zslearn.core.model_file",
    "explain": "zslearn.core.explain",
    "export_onnx": "zslearn.core.onnx_export",
    "encode_images": "zslearn.encoders.encode",
    "encode_texts": "zslearn.encoders.encode",
    "read_classes": "zslearn.data.classes",
    "read_examples": "zslearn.data.examples",
    "read_dataset": "zslearn.data.datasets",
    "dask_shards": "zslearn.data.cluster",
    "check_dataset": "zslearn.data.checks",
    "write_examples": "zslearn.data.vectors",
    "write_xlsa17": "zslearn.data.xlsa17",
    "draw_shots": "zslearn.data.splits",
    "ZeroShotClassifier": "zslearn.estimators.base",
    "ClassKFold": "zslearn.estimators.selection",
    "unseen_scorer": "zslearn.estimators.selection",
    "evaluate": "zslearn.evaluation.runner",
    "evaluate_continual": "zslearn.evaluation.runner",
    "sweep": "zslearn.evaluation.runner",
    "Result": "zslearn.evaluation.results",
    "compare": "zslearn.evaluation.results",
    "write_report": "zslearn.report.files",
    "create": "zslearn.methods.factory",
    "load": "zslearn.methods.factory",
} | {method.class_name: method.module for method in METHODS.values()}

__all__ = sorted(_MODULES)  # noqa: PLE0605


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'zslearn' has no attribute {name!r}")
    return getattr(import_module(_MODULES[name]), name)


def __dir__() -> list[str]:
    return __all__
