"""Computing blocks on every core, while the caller stores the results."""

from collections.abc import Callable, Generator, Iterator
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from dem_sr.cores import usable_cores
from dem_sr.geo.raster_file import gdal_settings
from dem_sr.geo.window import Window

type Progress = Callable[[int, int], None]
"""Told the cells done and the cells in all."""

type Blocks = Generator[tuple[Window, np.ndarray]]


def in_order[Result](
    work: Callable[[Window], Result], windows: Iterator[Window]
) -> Generator[Result]:
    """Only a few results are computed ahead, so memory does not grow with the raster."""

    def run(window: Window) -> Result:
        with gdal_settings():  # they are per thread
            return work(window)

    pool = ThreadPoolExecutor(usable_cores())
    try:
        yield from pool.map(run, windows, buffersize=usable_cores() + 2)
    finally:
        pool.shutdown(cancel_futures=True)
