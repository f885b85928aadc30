"""Where a network runs."""

import shutil
import threading

from dem_sr.errors import DemError

TORCH_LOCK = threading.Lock()
"""Blocks take turns at torch, which uses every core itself."""


def choose_device(asked: str, is_worth_a_gpu: bool) -> str:
    """torch takes seconds to import, so it is asked only where there is an NVIDIA driver."""
    if asked == "cpu" or (asked == "auto" and not (is_worth_a_gpu and shutil.which("nvidia-smi"))):
        return "cpu"
    import torch

    if asked == "auto":
        return "cuda" if torch.cuda.is_available() else "cpu"
    try:
        torch.zeros(1, device=asked)
    except (RuntimeError, AssertionError) as error:
        raise DemError(f"torch cannot use the device {asked!r} here. Try --device cpu.") from error
    return asked
