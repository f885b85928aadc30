"""Pieces of ground that tiles are cut from."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from dem_sr.errors import DemError
from dem_sr.geo.collection import open_collection
from dem_sr.geo.dem import Surface
from dem_sr.geo.embedded import jacksboro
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

    def random_square(self, side: int, rng: np.random.Generator, snap: int = 1) -> Window | None:
        """One whose corner is on a multiple of `snap`, if any fits."""
        first = -(-np.array(self.window[:2]) // snap)
        last = (np.array(self.window[2:]) - side) // snap
        if (last < first).any():
            return None
        top, left = (rng.integers(first, last + 1) * snap).tolist()
        return Window.square(top, left, side)

    def read(self, window: Window) -> np.ndarray:
        """Heights of the surface, void wherever the ground is not this region's."""
        heights, own = np.full(window.shape, np.nan, np.float32), window & self.window
        if own.cells:
            heights[own.within(window)] = self.surface.read(own)
        for taken in self.keep_out:
            if (shared := taken & window).cells:
                heights[shared.within(window)] = np.nan
        return heights


def open_regions(
    root: str | None, side: int, prepare: Callable[[list[Region]], list[Region]] = list
) -> list[Region]:
    """The rasters of a file, folder or glob, or else the embedded DEM, that can hold a tile."""
    surfaces = {"jacksboro": jacksboro()} if root is None else open_collection(root)
    whole = prepare([Region(name, dem, dem.grid.window) for name, dem in surfaces.items()])
    if not (large := [region for region in whole if min(region.window.shape) >= side]):
        raise DemError(
            f"every raster in {root or 'the embedded DEM'} is smaller than a tile of "
            f"{side} x {side} cells. Give larger rasters, or a smaller --data.tile."
        )
    return large
