"""A surface averaged onto another grid, in any CRS."""

import numpy as np
from rasterio.crs import CRS
from rasterio.warp import Resampling, reproject

from dem_sr.geo.dem import Surface
from dem_sr.geo.grid import Grid
from dem_sr.geo.window import Window


class Averaged(Surface):
    """Each cell is the mean of `source` under it. Cells that are not wholly covered are void."""

    def __init__(self, source: Surface, grid: Grid) -> None:
        self.source, self.grid, self.z_unit = source, grid, source.z_unit

    def read_inside(self, window: Window) -> np.ndarray:
        target = self.grid.part(window)
        under = self.source.grid.covering(target).grown(2)
        heights = self.source.read(under)
        means = np.zeros((2, *window.shape), np.float32)
        known_crs = self.source.grid.crs or target.crs or CRS.from_epsg(3857)  # GDAL wants one
        reproject(
            np.stack([np.nan_to_num(heights), np.isfinite(heights)]),
            means,
            src_transform=self.source.grid.part(under).transform,
            src_crs=known_crs,
            dst_transform=target.transform,
            dst_crs=target.crs or known_crs,
            resampling=Resampling.average,
        )
        return np.where(means[1] > 1 - 1e-6, means[0], np.float32("nan"))
