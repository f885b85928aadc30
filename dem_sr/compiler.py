"""Numba, as this project uses it."""

import sys
import tempfile
from contextlib import suppress
from functools import partial
from importlib import import_module
from typing import Any

from numba import config, njit

compiled: Any = partial(njit, cache=True, nogil=True, error_model="numpy", fastmath=False)
"""`fastmath` is named because a function would otherwise inherit it from its first caller."""

FAST = {"contract", "reassoc", "nsz", "arcp"}
"""Liberties that let loops vectorise, and keep NaN and infinity meaningful."""

try:
    njit(cache=True)(lambda: None)
except RuntimeError:  # neither the package nor the home folder can be written
    _own_cache = tempfile.TemporaryDirectory(prefix="dem_sr-")
    config.CACHE_DIR = _own_cache.name  # type: ignore[attr-defined]

# Numba imports scipy.linalg, a third of its start-up, just to see if np.convolve can use BLAS.
if "scipy.linalg" not in sys.modules:
    sys.modules["scipy.linalg"] = None  # type: ignore[assignment]
    with suppress(ImportError):
        import_module("numba.np.arraymath")
    del sys.modules["scipy.linalg"]
