"""Heights on a grid: the interface that all rasters share, and the one held in memory."""

from __future__ import annotations

from abc import ABC, abstractmethod
from functools import cached_property

import numpy as np

from dem_sr.errors import DemError
from dem_sr.geo.grid import Grid
from dem_sr.geo.rounding import rounding_step
from dem_sr.geo.window import Window


class Surface(ABC):
    """Heights that are read a window at a time, from memory, a file or a computation."""

    grid: Grid
    z_unit: str | None

    @abstractmethod
    def read_inside(self, window: Window) -> np.ndarray:
        """A new float32 array for a window that lies on the grid. Voids are NaN."""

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
    def patches(self) -> list[np.ndarray]:
        """Up to 25 small windows spread over the grid, for estimates that hold for all of it."""
        tops, lefts = (
            np.linspace(0, max(side - 64, 0), min(5, -(-side // 64))).astype(int).tolist()
            for side in self.grid.shape
        )
        return [self.read(Window.square(top, left, 64)) for top in tops for left in lefts]

    @cached_property
    def step(self) -> float:
        """What the heights were rounded to, such as 1 for whole metres; 0 if they were not."""
        return rounding_step(np.concatenate(self.patches))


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
