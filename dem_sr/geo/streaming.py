"""Computing blocks on every core, while the caller stores the results."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import islice

import numpy as np

from dem_sr.cores import Result, usable_cores
from dem_sr.geo.raster_file import gdal_settings
from dem_sr.geo.window import Window

Progress = Callable[[int, int], None]
"""Told the cells done and the cells in all."""

Blocks = Generator[tuple[Window, np.ndarray], None, None]


def in_order(
    work: Callable[[Window], Result], windows: Iterator[Window]
) -> Generator[Result, None, None]:
    """Only a few results are computed ahead, so memory does not grow with the raster."""

    def run(window: Window) -> Result:
        with gdal_settings():  # they are per thread
            return work(window)

    pool = ThreadPoolExecutor(usable_cores())
    try:
        ahead = deque(pool.submit(run, window) for window in islice(windows, usable_cores() + 2))
        while ahead:
            result = ahead.popleft().result()
            ahead.extend(pool.submit(run, window) for window in islice(windows, 1))
            yield result
    finally:
        pool.shutdown(cancel_futures=True)
