"""Pieces of ground that tiles are cut from."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from dem_sr.geo.dem import Surface
from dem_sr.geo.grid import Grid
from dem_sr.geo.window import Window


@dataclass(frozen=True)
class Region:
    """A window of a true surface, less the ground that another split holds.

    `coarse` is a real coarse raster whose cells are whole blocks of the surface's.
    """

    name: str
    surface: Surface
    window: Window
    keep_out: tuple[Window, ...] = ()
    coarse: Surface | None = None

    @property
    def grid(self) -> Grid:
        return self.surface.grid.part(self.window)

    def read(self, window: Window) -> np.ndarray:
        """Heights of the surface, void wherever the ground is not this region's."""
        heights, own = np.full(window.shape, np.nan, np.float32), window & self.window
        if own.cells:
            heights[own.within(window)] = self.surface.read(own)
        for taken in self.keep_out:
            if (shared := taken & window).cells:
                heights[shared.within(window)] = np.nan
        return heights
