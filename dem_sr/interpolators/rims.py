"""Filling voids from the valid cells around them, by any method for points."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from dem_sr.geo.dem import Surface
from dem_sr.geo.grid import Cell
from dem_sr.interpolators import quadtree
from dem_sr.interpolators.interface import Filler, Fitted
from dem_sr.terrain.windows import dilate

_RIM = 2  # cells; a wider rim doubles the time and gains under 1%


def _tree(cells: np.ndarray, heights: np.ndarray, cell: Cell) -> quadtree.Tree:
    """From the (row, col) of some cells."""
    x, y = cells[:, 1] * float(cell[0]), cells[:, 0] * float(cell[1])
    return quadtree.build(x, y, heights.astype(float))


def sample_tree(ground: Surface, cell: Cell) -> quadtree.Tree:
    if not ground.sample:  # dead flat ground, which any model fits
        return _tree(np.zeros((1, 2), int), np.zeros(1), cell)
    cells, heights = [], []
    for window in ground.sample:
        values = ground.read(window)
        cells.append(np.argwhere(np.isfinite(values)) + window[:2])
        heights.append(values[np.isfinite(values)])
    return _tree(np.concatenate(cells), np.concatenate(heights), cell)


@dataclass
class RimFiller(Filler):
    fit: Callable[[quadtree.Tree], Fitted]
    cell: Cell
    margin = _RIM

    def __call__(self, heights: np.ndarray, wanted: np.ndarray) -> np.ndarray:
        rim = dilate(wanted, _RIM) & np.isfinite(heights)
        if not rim.any():
            return heights
        xs, ys = (
            np.arange(n) * float(side) for n, side in zip(heights.T.shape, self.cell, strict=True)
        )
        fitted = self.fit(_tree(np.argwhere(rim), heights[rim], self.cell))
        return np.where(wanted, fitted(xs, ys, wanted), heights)
