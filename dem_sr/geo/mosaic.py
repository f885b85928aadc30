"""Adjoining tiles as one raster."""

import math
import re
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path

import numpy as np
from rasterio import Affine
from rasterio.crs import CRS

from dem_sr.errors import DemError, notes
from dem_sr.geo.dem import Surface
from dem_sr.geo.grid import Grid
from dem_sr.geo.raster_file import refuse_huge
from dem_sr.geo.stored import StoredRaster, screen_together
from dem_sr.geo.window import Window

_SLACK = 0.01  # of a cell
_HEIGHT_LAYER = re.compile(r"(.+[_-])(?:dem|dsm|dtm)", re.IGNORECASE)


def without_companions(names: Sequence[str]) -> list[str]:
    """Leave out the masks that come with a download, as X_WBM.tif does with X_DEM.tif."""
    layers = {name: _HEIGHT_LAYER.fullmatch(Path(name).stem) for name in names}
    prefixes = {found[1] for found in layers.values() if found}

    def is_companion(name: str) -> bool:
        stem = Path(name).stem
        return any(stem[: mark.end()] in prefixes for mark in re.finditer("[_-](?=[A-Za-z])", stem))

    return [name for name in names if layers[name] or not is_companion(name)]


class Mosaic(Surface):
    """Where tiles overlap, the first by name that has a height gives it. Gaps are void.

    It has the cells of the finest tile. Tiles with larger ones, as Copernicus has towards the
    poles, are resampled.
    """

    def __init__(self, root: str, tiles: Sequence[StoredRaster]) -> None:
        # A mask or a hillshade is bytes, and heights beside it are not.
        self.tiles = [tile for tile in tiles if tile.dtype != "uint8"] or list(tiles)
        if not self.tiles:
            raise DemError(f"there is no raster with heights in {root}")
        self.root, self.finest = (
            root,
            min(self.tiles, key=lambda t: round(math.log(math.prod(t.grid.res)), 3)),
        )
        places = np.array([self._place(tile) for tile in self.tiles])
        whole = Window(*places[:, :2].min(0).tolist(), *places[:, 2:].max(0).tolist())
        self.places = places - whole[:2] * 2
        self.grid, self.z_unit = self.finest.grid.part(whole), self.finest.z_unit
        refuse_huge(root, self.grid, "Give tiles that lie together.")

    def for_use(self) -> Mosaic:
        """Screen the tiles, refuse them if they have no heights, and note what was assumed."""
        ranges: list[float] = []

        def coding(tile: StoredRaster) -> tuple[float, float]:
            return tile.scale, tile.offset

        for _, alike in groupby(sorted(self.tiles, key=coding), coding):
            _, z_range, doubts = screen_together(list(alike))
            ranges += z_range or ()
            for doubt in doubts:
                notes.warning("%s: %s", self.root, doubt)
        if not ranges:
            raise DemError(f"there is no raster with heights in {self.root}")
        self.z_range = min(ranges), max(ranges)
        self._check_one_quantity()
        if doubtful := [tile for tile in self.tiles if tile.doubts]:
            notes.warning(
                "%d tile(s), such as %s: %s", len(doubtful), doubtful[0].path, doubtful[0].doubts[0]
            )
        return self

    def _check_one_quantity(self) -> None:
        """Rasters of the very same ground may patch each other, but not be a DEM and its slope."""
        firsts: dict[Grid, StoredRaster] = {}
        for tile in self.tiles:
            if (first := firsts.setdefault(tile.grid, tile)) is tile:
                continue
            both = np.array([each.sampled_heights(first.sample) for each in (first, tile)])
            ours, theirs = both[:, np.isfinite(both).all(0)]
            if len(ours) and np.abs(ours - theirs).mean() > max(ours.std(), theirs.std()):
                raise DemError(
                    f"{first.path} and {tile.path} cover the same ground with unlike values. "
                    'Name only the heights, with a glob in quotes such as "tiles/*_dem.tif".'
                )

    def _has_own_cells(self, tile: StoredRaster) -> bool:
        drift = np.abs(np.divide(tile.grid.res, self.finest.grid.res) - 1) * tile.grid.shape[::-1]
        return bool(drift.max() > _SLACK)

    def _place(self, tile: StoredRaster) -> Window:
        first, (rows, cols) = self.finest, tile.grid.shape
        if tile.grid.crs != first.grid.crs or tile.unit_metres != first.unit_metres:
            raise DemError(f"{tile.path} and {first.path} differ in their CRS or height unit")
        if self._has_own_cells(tile):
            return first.grid.covering(tile.grid)
        corners = np.array([[0, cols, 0], [0, 0, rows]])
        offsets = np.array(first.grid.locate(tile.grid, *corners)) - corners
        left, top = np.rint(offsets[:, 0]).astype(int).tolist()
        if np.abs(offsets - [[left], [top]]).max() > _SLACK:
            raise DemError(f"the cells of {tile.path} and {first.path} do not line up")
        return Window(top, left, top + rows, left + cols)

    def read_inside(self, window: Window) -> np.ndarray:
        return self.read_exact(window).astype(np.float32, copy=False)

    def read_exact(self, window: Window) -> np.ndarray:
        kind = np.result_type(np.float32, *{tile.dtype for tile in self.tiles})
        heights = np.full(window.shape, np.nan, kind)
        meets = (self.places[:, :2] < window[2:]) & (self.places[:, 2:] > window[:2])
        for index in np.flatnonzero(meets.all(1)):
            tile, place = self.tiles[index], Window(*self.places[index].tolist())
            part = heights[(shared := place & window).within(window)]
            if self._has_own_cells(tile):
                values = _resampled(tile, self.grid.part(shared))
            else:
                values = tile.read_exact(shared.moved(-place.top, -place.left))
            np.copyto(part, values, where=np.isnan(part))
        return heights


def _resampled(tile: StoredRaster, target: Grid) -> np.ndarray:
    from rasterio.warp import Resampling, reproject

    under = tile.grid.covering(target).grown(3)
    source = tile.grid.part(under)
    x, y = source.on_map(*source.locate(target, np.zeros(1), np.zeros(1)))  # across the date line
    a, b, _, d, e, _ = target.transform[:6]
    heights, flat = np.full(target.shape, np.nan, np.float32), CRS.from_epsg(3857)  # GDAL wants one
    reproject(
        tile.read(under), heights, source.transform, src_crs=flat, dst_crs=flat,
        dst_transform=Affine(a, b, x[0], d, e, y[0]), src_nodata=np.nan, dst_nodata=np.nan,
        resampling=Resampling.cubic, XSCALE=1, YSCALE=1,
    )  # fmt: skip
    return heights
