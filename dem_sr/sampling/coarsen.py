"""The ways in which a coarse raster comes from the true ground."""

from typing import Literal

import numpy as np

from dem_sr.errors import DemError
from dem_sr.geo.dem import Surface
from dem_sr.geo.window import Window
from dem_sr.interpolators.bicubic import RADIUS, keys
from dem_sr.interpolators.filters import fine_positions

type Sampling = Literal["lattice", "centre", "mean", "cubic"]


def footprint(scale: int, how: Sampling) -> range:
    """Which of a coarse cell's fine rows, and columns, are averaged into its height."""
    if how == "lattice":
        return range(1)
    return range((scale - 1) // 2, scale // 2 + 1) if how == "centre" else range(scale)


def coarsen(fine: np.ndarray, scale: int, how: Sampling) -> np.ndarray:
    """A coarse cell is void if a fine cell that it needs is. Sides are multiples of `scale`."""
    if how == "cubic":
        return _cubic(fine, scale)
    part = footprint(scale, how)
    rows = np.add.reduce([fine[row::scale] for row in part], dtype=float)
    return np.add.reduce([rows[:, col::scale] for col in part]) / len(part) ** 2


class Coarsened(Surface):
    """Rows and columns of `source` that do not fill a coarse cell are left out."""

    def __init__(self, source: Surface, scale: int, how: Sampling = "mean") -> None:
        if not 2 <= scale <= min(source.grid.shape):
            raise DemError(f"--scale must be from 2 to {min(source.grid.shape)}")
        self.source, self.scale, self.how = source, scale, how
        self.covered = Window(0, 0, *(side - side % scale for side in source.grid.shape))
        self.grid, self.z_unit = source.grid.part(self.covered).finer(1 / scale), source.z_unit

    def read_inside(self, window: Window) -> np.ndarray:
        fine = self.source.read(window.finer(self.scale))
        return coarsen(fine, self.scale, self.how).astype(np.float32)


def _cubic(fine: np.ndarray, scale: int) -> np.ndarray:
    """As GDAL and image libraries shrink: the cubic kernel, widened by the scale."""
    padded = np.pad(fine.astype(float), RADIUS * scale, "reflect", reflect_type="odd")
    down, across = (
        keys(np.arange(side // scale)[:, None] + RADIUS - fine_positions(whole // scale, scale))
        for side, whole in zip(fine.shape, padded.shape, strict=True)
    )
    return down @ padded @ across.T / scale**2
