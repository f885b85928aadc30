"""Heights on a grid: the interface that all rasters share, and the one held in memory."""

from __future__ import annotations

from abc import ABC, abstractmethod
from functools import cached_property
from itertools import islice

import numpy as np

from dem_sr.errors import DemError
from dem_sr.geo.grid import Grid
from dem_sr.geo.rounding import rounding_step
from dem_sr.geo.window import Window

_SAMPLE_COUNT, _SAMPLE_SIDE, _SAMPLE_LATTICE = 25, 64, 32
_GOLDEN_RATIO = 1.618033988749895


class Surface(ABC):
    """Heights that are read a window at a time, from memory, a file or a computation."""

    grid: Grid
    z_unit: str | None

    @abstractmethod
    def read_inside(self, window: Window) -> np.ndarray:
        """A new float32 array for a window that lies on the grid. Voids are NaN."""

    def read_exact(self, window: Window) -> np.ndarray:
        """As `read_inside`, but float64 where float32 would round what is stored."""
        return self.read_inside(window)

    def read(self, window: Window) -> np.ndarray:
        """As `read_inside`, for any window: past the edge is void."""
        inside = window & self.grid.window
        if inside == window:
            return self.read_inside(window)
        heights = np.full(window.shape, np.nan, np.float32)
        if inside.cells:
            heights[inside.within(window)] = self.read_inside(inside)
        return heights

    def load(self) -> Dem:
        return Dem(self.read(self.grid.window), self.grid, self.z_unit)

    @cached_property
    def sample(self) -> list[Window]:
        """A few small windows with relief in them, for estimates that hold for the whole grid."""
        if found := self._with_relief(self.grid.window):
            return found
        if max(self.grid.shape) > _SAMPLE_SIDE * _SAMPLE_LATTICE:  # an island may have been missed
            for block in self.grid.window.blocks(1024, 1024):
                if _has_relief(self.read(block)):
                    return self._with_relief(block)
        return []

    @cached_property
    def step(self) -> float:
        """What the heights were rounded to, such as 1 for whole metres; 0 if they were not."""
        return rounding_step(self.sampled_heights(self.sample))

    def sampled_heights(self, windows: list[Window]) -> np.ndarray:
        return np.concatenate([np.empty(0, np.float32), *(self.read(w).ravel() for w in windows)])

    def _with_relief(self, area: Window) -> list[Window]:
        tops, lefts = (
            np.linspace(
                0, max(side - _SAMPLE_SIDE, 0), min(-(-side // _SAMPLE_SIDE), _SAMPLE_LATTICE)
            )
            for side in area.shape
        )
        windows = [
            Window.square(area.top + round(top), area.left + round(left), _SAMPLE_SIDE) & area
            for top in tops
            for left in lefts
        ]
        order = np.argsort(np.arange(len(windows)) * _GOLDEN_RATIO % 1)  # any start is well spread
        found = (windows[index] for index in order if _has_relief(self.read(windows[index])))
        return list(islice(found, _SAMPLE_COUNT))


def _has_relief(heights: np.ndarray) -> bool:
    return bool(np.fmax.reduce(heights, None) > np.fmin.reduce(heights, None))


class Dem(Surface):
    """Heights in memory, as (row, col). NaN, infinite and masked cells are voids."""

    def __init__(self, heights: np.ndarray, grid: Grid, z_unit: str | None = None) -> None:
        if np.shape(heights) != tuple(grid.shape):
            raise DemError(f"heights of shape {np.shape(heights)} do not fit a {grid.shape} grid")
        self.heights: np.ndarray = np.ma.filled(np.ma.asarray(heights, np.float32), np.nan)
        if np.isinf(self.heights).any():
            self.heights = np.where(np.isinf(self.heights), np.float32("nan"), self.heights)
        self.grid, self.z_unit = grid, z_unit

    def read_inside(self, window: Window) -> np.ndarray:
        return self.heights[window.within(self.grid.window)].copy()
