"""Adjoining tiles as one raster."""

from typing import Any

import numpy as np

from dem_sr.cores import on_all_cores
from dem_sr.errors import DemError, notes
from dem_sr.geo.dem import Surface
from dem_sr.geo.file_sets import members
from dem_sr.geo.raster_file import Location, RasterFile, refuse_huge
from dem_sr.geo.window import Window

SUFFIXES = {".tif", ".tiff", ".hgt", ".asc", ".bil", ".flt", ".img", ".nc", ".dem", ".grd", ".sdat"}
SUFFIXES |= {".dt0", ".dt1", ".dt2"}
_SLACK = 0.01  # of a cell


class Mosaic(Surface):
    """Where tiles overlap, the first by name that has a height gives it. Gaps are void."""

    def __init__(self, root: Location, *reading: Any) -> None:
        self.tiles = on_all_cores(lambda path: RasterFile(path, *reading), members(root, SUFFIXES))
        ranges = [tile.z_range for tile in self.tiles if tile.z_range]
        if not ranges:
            raise DemError(f"there is no raster with heights in {root}")
        self.z_range = min(low for low, _ in ranges), max(high for _, high in ranges)
        places = np.array([self._place(tile) for tile in self.tiles])
        whole = Window(*places[:, :2].min(0).tolist(), *places[:, 2:].max(0).tolist())
        self.places = places - whole[:2] * 2
        self.grid, self.z_unit = self.tiles[0].grid.part(whole), self.tiles[0].z_unit
        refuse_huge(root, self.grid, "Give tiles that lie together.")
        if doubtful := [tile for tile in self.tiles if tile.doubts]:
            notes.warning(
                "%d tile(s), such as %s: %s", len(doubtful), doubtful[0].path, doubtful[0].doubts[0]
            )

    def _place(self, tile: RasterFile) -> Window:
        first, (rows, cols) = self.tiles[0], tile.grid.shape
        if tile.grid.crs != first.grid.crs or tile.unit_metres != first.unit_metres:
            raise DemError(f"{tile.path} and {first.path} differ in their CRS or height unit")
        corners = np.array([[0, cols, 0], [0, 0, rows]])
        offsets = np.array(first.grid.locate(tile.grid, *corners)) - corners
        left, top = np.rint(offsets[:, 0]).astype(int).tolist()
        if np.abs(offsets - [[left], [top]]).max() > _SLACK:
            raise DemError(
                f"the cells of {tile.path} and {first.path} differ in size, or do not line up"
            )
        return Window(top, left, top + rows, left + cols)

    def read_inside(self, window: Window) -> np.ndarray:
        return self.read_exact(window).astype(np.float32, copy=False)

    def read_exact(self, window: Window) -> np.ndarray:
        kind = np.result_type(np.float32, *{tile.dtype for tile in self.tiles})
        heights = np.full(window.shape, np.nan, kind)
        meets = (self.places[:, :2] < window[2:]) & (self.places[:, 2:] > window[:2])
        for index in np.flatnonzero(meets.all(1)):
            place = Window(*self.places[index].tolist())
            part = heights[(shared := place & window).within(window)]
            own = shared.moved(-place.top, -place.left)
            np.copyto(part, self.tiles[index].read_exact(own), where=np.isnan(part))
        return heights
