"""Where torch runs, and in which precision. Importing this module does not load torch."""

import ctypes
import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from zslearn.core.errors import InputError

if TYPE_CHECKING:
    import torch


def resolve_device(name: str = "auto") -> "torch.device":
    """The named device; "auto" is a CUDA GPU where there is one."""
    import torch

    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    kind, _, index = name.partition(":")
    if name == "cpu":
        return torch.device(name)
    if kind != "cuda" or (index and not index.isdigit()):
        raise InputError(f"The device must be 'auto', 'cpu', 'cuda' or 'cuda:N', not {name!r}.")
    if int(index or 0) >= torch.cuda.device_count():
        raise InputError(f"This machine has no device {name!r}. Use device='auto'.")
    return torch.device("cuda", int(index) if index else torch.cuda.current_device())


def is_cpu(name: str) -> bool:
    """Whether this device is the processor. torch is asked only where a GPU's driver is installed."""
    if name == "cpu" or (name == "auto" and not _may_have_gpu()):
        return True
    return resolve_device(name).type == "cpu"


def _may_have_gpu() -> bool:
    if os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1"):
        return False
    try:
        ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return Path("/dev/kfd").exists()  # AMD's
    return True


def has_fast_bfloat16(device: "torch.device") -> bool:
    """Whether the hardware multiplies in bfloat16. Emulating it is slower than float32."""
    import torch

    if device.type == "cuda":
        return torch.cuda.get_device_capability(device)[0] >= 8
    return bool(torch.cpu._is_avx512_bf16_supported() and torch.backends.mkldnn.is_available())
