"""The grid that a user asked for, and how much finer than the input it is."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np
from rasterio import Affine

from dem_sr.errors import DemError, notes
from dem_sr.geo.grid import Grid
from dem_sr.geo.inputs import Source, read_grid

_MOST_FACTOR = 1e6


def by_scale(source: Grid, scale: float) -> tuple[Grid, float]:
    if not 1 < scale < _MOST_FACTOR:
        raise DemError(f"--scale must be over 1 and under a million, not {scale:g}")
    return source.finer(scale), scale


def by_res(source: Grid, res: float) -> tuple[Grid, float]:
    if not max(source.res) / _MOST_FACTOR < res < max(source.res):
        unit = f" ({source.crs.units_factor[0]}s)" if source.crs else ""
        raise DemError(
            f"--res must be a cell size below the input's {max(source.res):g}, in the unit of its "
            f"CRS{unit}, not {res:g}. --scale gives a factor, and --like any other grid."
        )
    across, down = (side / res for side in source.res)
    grid = source.finer(across, down)
    a, b, c, d, e, f = grid.transform[:6]
    if b == d == 0:  # so that 0.1 is exactly 0.1
        grid = replace(
            grid, transform=Affine(math.copysign(res, a), 0, c, 0, math.copysign(res, e), f)
        )
    return grid, max(across, down)


def by_example(source: Grid, like: Source | Grid) -> tuple[Grid, float]:
    grid = read_grid(like)
    if bool(grid.crs) != bool(source.crs):
        notes.warning("only one of the input and --like has a CRS; taking it for both")
        grid = replace(grid, crs=grid.crs or source.crs)
    shared = source.covering(grid) & source.window
    if not shared.cells:
        raise DemError("the --like raster does not overlap the input. Check the CRS of each.")
    row, col = (shared.top + shared.bottom) / 2, (shared.left + shared.right) / 2
    cols, rows = grid.locate(source, np.array([col, col + 1, col]), np.array([row, row, row + 1]))
    factor = float(np.hypot(cols[1:] - cols[0], rows[1:] - rows[0]).max())
    if not factor > 1 + 1e-6:
        raise DemError("the --like raster is no finer than the input. To reproject, use gdalwarp.")
    return grid, factor
