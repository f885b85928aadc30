"""A surface's heights at scattered places, read a block at a time."""

import numpy as np

from dem_sr.geo.dem import Surface
from dem_sr.geo.window import Window

_BLOCK = 512


def bilinear(surface: Surface, cols: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """NaN off the grid and on voids. Beside a void or an edge, the valid neighbours are used."""
    heights, (height, width) = np.full(len(cols), np.nan), surface.grid.shape
    inside = np.flatnonzero((cols >= 0) & (cols <= width) & (rows >= 0) & (rows <= height))
    blocks = rows[inside] // _BLOCK * (width // _BLOCK + 1) + cols[inside] // _BLOCK
    order = np.argsort(blocks, kind="stable")
    for part in np.split(inside[order], np.flatnonzero(np.diff(blocks[order])) + 1):
        if not len(part):
            continue
        x, y = cols[part].clip(0.5, width - 0.5) - 0.5, rows[part].clip(0.5, height - 0.5) - 0.5
        left, top = x.astype(int), y.astype(int)
        window = Window(int(top.min()), int(left.min()), int(top.max()) + 2, int(left.max()) + 2)
        cells = surface.read(window)
        total, weights = np.zeros((2, len(part)))
        for row, col in ((top, left), (top, left + 1), (top + 1, left), (top + 1, left + 1)):
            value = cells[row - window.top, col - window.left]
            weight = (1 - np.abs(y - row)) * (1 - np.abs(x - col)) * np.isfinite(value)
            total, weights = total + weight * np.nan_to_num(value), weights + weight
        own = cells[np.rint(y).astype(int) - window.top, np.rint(x).astype(int) - window.left]
        heights[part] = np.where(np.isfinite(own), total / np.maximum(weights, 1e-9), np.nan)
    return heights
