"""Finding whole voids without holding the whole raster."""

from collections.abc import Callable

import numpy as np
from scipy import ndimage

from dem_sr.geo.window import Window

WIDEST = 2048
"""A void is always filled if it spans at most this many cells, each way."""


def voids_starting_in(
    block: Window, raster: Window, read_voids: Callable[[Window], np.ndarray], open_too: bool
) -> tuple[Window, np.ndarray]:
    """A window, and in it all cells of the voids whose first cell lies in `block`.

    So each void belongs to one block, and is filled in one piece. Those that reach the raster's
    edge are left out, unless `open_too`.
    """
    for reach in (1, 32, 256, WIDEST):
        top, left, bottom, right = block
        window = Window(top - 1, left - reach, bottom + reach, right + reach) & raster
        labels, count = ndimage.label(read_voids(window))
        is_ours, is_cut = np.zeros(count + 1, bool), np.zeros(count + 1, bool)
        cells = np.flatnonzero(labels[: bottom - window.top])
        found, first = np.unique(labels.ravel()[cells], return_index=True)
        rows, cols = np.divmod(cells[first], window.shape[1]) + np.array(window[:2])[:, None]
        is_ours[found] = (rows >= top) & (cols >= left) & (cols < right)
        sides = labels[0], labels[:, 0], labels[-1], labels[:, -1]
        for side, edge, raster_edge in zip(sides, window, raster, strict=True):
            if edge != raster_edge:
                is_cut[side] = True
            elif not open_too:
                is_ours[side] = False
        if not (is_ours & is_cut).any():
            break
    return window, (is_ours & ~is_cut)[labels]
