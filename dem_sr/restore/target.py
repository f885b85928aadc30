"""The grid that a user asked for, and how much finer than the input it is."""

import math
from dataclasses import replace

import numpy as np
from rasterio import Affine
from rasterio.crs import CRS

from dem_sr.errors import DemError, notes
from dem_sr.geo.crs import note_unknown_shift, reproject, with_heights_of
from dem_sr.geo.grid import Grid
from dem_sr.geo.ground import middle_cell
from dem_sr.geo.projection import MOST_FINER_IN_METRES, destination, utm_for_metres
from dem_sr.geo.window import Window

_MOST_FACTOR = 1e6


def asked_grid(
    source: Grid,
    scale: float,
    res: float | None,
    like: Grid | None,
    dst_crs: CRS | str | None,
) -> tuple[Grid, float]:
    """`scale` counts if there is neither `res` nor `like`."""
    if not 1 < scale < _MOST_FACTOR:
        raise DemError(f"--scale must be over 1 and under a million, not {scale:g}")
    if like is not None:
        return _by_example(source, like)
    if res is not None and dst_crs is None and _is_in_metres(res, source):
        dst_crs = utm_for_metres(res, source)
    if dst_crs is not None:
        return _projected(source, destination(dst_crs, source.crs), scale, res)
    return (source.finer(scale), scale) if res is None else _by_res(source, res)


def _is_in_metres(res: float, source: Grid) -> bool:
    is_coarser = bool(source.crs and source.crs.is_geographic) and res >= max(source.res)
    return is_coarser and 1 < max(middle_cell(source)) / res <= MOST_FINER_IN_METRES


def _projected(source: Grid, crs: CRS, scale: float, res: float | None) -> tuple[Grid, float]:
    """North up, with its edges on multiples of the cell size."""
    cell = finest = _cell_in(Grid((1, 1), Affine.identity(), crs), source, source.window)
    if not cell > 0:
        raise DemError("the input has no place in --dst-crs")
    assert source.crs
    note_unknown_shift(source.crs, crs, *source.middle)
    (x,), (y,) = reproject(source.crs, crs, *np.array([source.middle]).T)
    if crs.is_geographic and not source.crs.is_geographic:
        # Degrees of longitude shrink to nothing at a pole, so those of latitude keep the detail.
        degree = middle_cell(Grid((1, 1), Affine(1, 0, x, 0, -1, y + 0.5), crs))[1]
        finest = min(cell, max(middle_cell(source)) / degree)
    res = float(f"{finest / scale:.3g}") if res is None else res
    if not cell / _MOST_FACTOR < res < cell:
        raise DemError(
            f"--res must be a cell size below the input's {cell:.4g}, in the unit of --dst-crs"
        )
    # From the input's own longitude, so that ground across the date line stays in one piece.
    left = round(x / res) * res if crs.is_geographic and not source.pole(crs) else 0
    lattice = Grid((1, 1), Affine(res, 0, left, 0, -res, 0), crs)
    return lattice.part(lattice.covering(source)), (finest if res < finest else cell) / res


def _cell_in(grid: Grid, source: Grid, part: Window) -> float:
    """The longer side of the cell in the middle of `part` of `source`, in the cells of `grid`."""
    row, col = (part.top + part.bottom) / 2, (part.left + part.right) / 2
    cols, rows = grid.locate(source, np.array([col, col + 1, col]), np.array([row, row, row + 1]))
    return float(np.hypot(cols[1:] - cols[0], rows[1:] - rows[0]).max())


def _by_res(source: Grid, res: float) -> tuple[Grid, float]:
    if not max(source.res) / _MOST_FACTOR < res < max(source.res):
        size = f"{max(source.res):g}" + (f" ({source.crs.units_factor[0]}s)" if source.crs else "")
        if source.crs and source.crs.is_geographic:
            size += f" or {max(middle_cell(source)):.3g} m"
        raise DemError(
            f"--res must be a cell size below the input's {size}, not {res:g}. "
            "--scale gives a factor, and --like any other grid."
        )
    across, down = (side / res for side in source.res)
    grid = source.finer(across, down)
    a, b, c, d, e, f = grid.transform[:6]
    if b == d == 0:  # so that 0.1 is exactly 0.1
        grid = replace(
            grid, transform=Affine(math.copysign(res, a), 0, c, 0, math.copysign(res, e), f)
        )
    return grid, max(across, down)


def _by_example(source: Grid, grid: Grid) -> tuple[Grid, float]:
    if bool(grid.crs) != bool(source.crs):
        notes.warning("only one of the input and --like has a CRS; taking it for both")
    note_unknown_shift(source.crs, grid.crs, *source.middle)
    grid = replace(grid, crs=with_heights_of(source.crs, grid.crs) if grid.crs else source.crs)
    shared = source.covering(grid) & source.window
    if not shared.cells:
        raise DemError("the --like raster does not overlap the input. Check the CRS of each.")
    factor = _cell_in(grid, source, shared)
    if not factor > 1 + 1e-6:
        raise DemError("the --like raster is no finer than the input. To reproject, use gdalwarp.")
    return grid, factor
