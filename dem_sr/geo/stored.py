"""Rasters whose stored values must be screened for voids and decoded to heights."""

from abc import abstractmethod
from collections.abc import Sequence
from functools import partial
from typing import Literal, Self

import numpy as np

from dem_sr.errors import DemError, notes
from dem_sr.geo.crs import with_height_unit
from dem_sr.geo.dem import Surface
from dem_sr.geo.grid import Grid
from dem_sr.geo.sentinels import BEYOND_ANY_HEIGHT, Census
from dem_sr.geo.units import height_unit, metres_per
from dem_sr.geo.window import Window

type Nodata = float | Literal["none"] | None


class StoredRaster(Surface):
    """Opening one reads no cell. `screen` reads them all once, to find undeclared voids."""

    driver, bidx, scale, offset = "memory", 1, 1.0, 0.0
    declared_nodata: float | None = None
    dtype: str
    block_shape = 1024, 1024

    def __init__(self, path: str, grid: Grid, nodata: Nodata, z_unit: str | None) -> None:
        self.path, self.z_unit = path, height_unit(z_unit, grid.crs)
        self.grid = Grid(grid.shape, grid.transform, with_height_unit(grid.crs, self.z_unit))
        self.sentinels: list[float] = [] if nodata is None or nodata == "none" else [nodata]
        self.seeks_markers, self.count = nodata is None, 0
        self.doubts: list[str] = []

    @abstractmethod
    def raw(self, window: Window) -> np.ndarray:
        """A new array of the stored values as floats, with NaN where a mask hides them."""

    def stored(self, window: Window) -> np.ndarray:
        """The same, with NaN for the declared marker and for those that were found."""
        values = self.raw(window)
        for marker in (self.declared_nodata, *self.sentinels):
            if marker is not None and abs(marker) < BEYOND_ANY_HEIGHT:
                values[values == marker] = np.nan
        return values

    def read_inside(self, window: Window) -> np.ndarray:
        return self.read_exact(window).astype(np.float32, copy=False)

    def read_exact(self, window: Window) -> np.ndarray:
        values = self.stored(window)
        values[np.abs(values) >= BEYOND_ANY_HEIGHT] = np.nan
        if (self.scale, self.offset) != (1, 0):
            values[:] = values.astype(float) * self.scale + self.offset
        return values

    def screen(self) -> Self:
        """Find `count`, `z_range` and the undeclared markers."""
        self.count, self.z_range, doubts = screen_together([self])
        self.doubts += doubts
        return self

    def for_use(self) -> Self:
        """Screen it, refuse it if it has no heights, and note what was assumed."""
        if not self.screen().count:
            raise DemError(f"{self.path} has no valid cell: all of it is nodata")
        for doubt in self.doubts:
            notes.warning("%s: %s", self.path, doubt)
        return self

    def zero_corners(self) -> int:
        rows, cols = self.grid.shape
        corners = (Window.square(row, col, 1) for row in (0, rows - 1) for col in (0, cols - 1))
        return sum(self.stored(corner).item() == 0 for corner in corners)


def screen_together(
    tiles: Sequence[StoredRaster],
) -> tuple[int, tuple[float, float] | None, list[str]]:
    """Judge the markers of tiles that are coded alike, as those of one raster.

    Gives the count of heights, their range, and what was assumed.
    """
    first = tiles[0]
    blocks = [partial(t.stored, w) for t in tiles for w in t.grid.window.blocks(*t.block_shape)]

    def zero_corners() -> int:
        return min(tile.zero_corners() for tile in tiles)

    census = Census(abs(first.scale or 1) * metres_per(first.assumed_unit))
    census.take(blocks, zero_corners if first.seeks_markers else None)
    for tile in tiles:
        tile.sentinels += census.markers
    doubts = [
        f"took {cells:,} cells of {value:.10g} as voids, being far from the heights around them; "
        "--nodata none keeps them"
        for value, cells in census.markers.items()
    ]
    if census.huge:
        doubts.append(f"took {census.huge:,} cells too large to be heights as voids")
    if census.lone_zeros and 0 not in census.markers:
        doubts.append(
            f"kept {census.lone_zeros:,} cells of 0 as heights, though no other is near; "
            "if they are voids, give --nodata 0"
        )
    low, high = sorted(value * first.scale + first.offset for value in (census.low, census.high))
    return census.count, (low, high) if census.count else None, doubts


class ArrayRaster(StoredRaster):
    """Values in memory, such as a user's array or the nodes of an XYZ lattice."""

    def __init__(
        self, path: str, values: np.ndarray, grid: Grid, nodata: Nodata, z_unit: str | None
    ) -> None:
        super().__init__(path, grid, nodata, z_unit)
        self.values, self.dtype = values, values.dtype.name

    def raw(self, window: Window) -> np.ndarray:
        return self.values[window.within(self.grid.window)].copy()
