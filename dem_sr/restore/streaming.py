"""Computing a surface block by block, on every core, while the caller stores the results."""

from __future__ import annotations

import os
from collections import deque
from collections.abc import Callable, Generator
from concurrent.futures import ThreadPoolExecutor
from itertools import islice

import numpy as np

from dem_sr.geo.dem import Surface
from dem_sr.geo.raster_file import gdal_settings
from dem_sr.geo.window import Window

Progress = Callable[[int, int], None]
"""Told the cells done and the cells in all."""


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def stream(
    surface: Surface, side: int, progress: Progress | None = None
) -> Generator[tuple[Window, np.ndarray]]:
    """Blocks in order. Only a few are computed ahead, so memory does not grow with the raster."""

    def read(window: Window) -> tuple[Window, np.ndarray]:
        with gdal_settings():  # they are per thread
            return window, surface.read(window)

    whole, done = surface.grid.window, 0
    windows, pool = whole.blocks(side, side), ThreadPoolExecutor(usable_cores())
    try:
        ahead = deque(pool.submit(read, window) for window in islice(windows, usable_cores() + 2))
        while ahead:
            block = ahead.popleft().result()
            ahead.extend(pool.submit(read, window) for window in islice(windows, 1))
            yield block
            done += block[0].cells
            if progress:
                progress(done, whole.cells)
    finally:
        pool.shutdown(cancel_futures=True)
