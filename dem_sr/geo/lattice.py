"""A table of x, y and z whose points lie on a lattice, in any order, as a raster."""

import numpy as np
from rasterio import Affine

from dem_sr.errors import DemError
from dem_sr.geo.grid import Grid
from dem_sr.geo.point_files.read import GUESSED_DEGREES, read_points
from dem_sr.geo.sidecars import stated_beside
from dem_sr.geo.stored import ArrayRaster, Nodata

_SLACK = 0.05  # of a cell, for coordinates that were rounded when written
_LEAST_COVER = 0.01
_OFF_LATTICE = "Scattered points are gridded by: dem-sr grid"


def read_lattice(path: str, layer: str | None, nodata: Nodata, z_unit: str | None) -> ArrayRaster:
    """The raster is north up, and nodes that the table lacks are void."""
    crs, stated_unit = stated_beside(path)
    points = read_points(path, layer=layer, crs=crs, nodata="none", z_unit=z_unit or stated_unit)
    (cols, left, width), (rows, top, height) = _axis(points.x), _axis(-points.y)
    shape = int(rows.max()) + 1, int(cols.max()) + 1
    if not (width and height) or len(points) < _LEAST_COVER * shape[0] * shape[1]:
        raise DemError(f"the points of {path} do not lie on a lattice. {_OFF_LATTICE}")
    values = np.full(shape, np.nan, np.float32)
    values[rows, cols] = heights = points.z.astype(np.float32)
    if (values[rows, cols] != heights).any():
        raise DemError(f"{path} gives one place different heights. {_OFF_LATTICE}")
    place = Affine(width, 0, left - width / 2, 0, -height, height / 2 - top)
    raster = ArrayRaster(path, values, Grid(shape, place, points.crs), nodata, points.z_unit)
    raster.driver = "XYZ"
    raster.doubts += [doubt for doubt in points.reading.doubts if not doubt.startswith("took col")]
    raster.doubts += [GUESSED_DEGREES] * points.reading.is_crs_guessed
    return raster


def _axis(places: np.ndarray) -> tuple[np.ndarray, float, float]:
    """Each point's number along the axis, the first node, and the step, which is 0 if uneven."""
    nodes, which = np.unique(places, return_inverse=True)
    gaps = np.diff(nodes)
    if not len(apart := gaps[gaps > 1e-4 * gaps.max(initial=0)]):
        return which, 0, 0
    usual = apart[apart < 1.5 * apart.min()].mean()
    numbers = np.append(0, np.rint(gaps / usual).cumsum())
    step = (nodes[-1] - nodes[0]) / numbers[-1]
    is_even = np.abs(nodes - nodes[0] - numbers * step).max() < _SLACK * step
    return numbers.astype(int)[which], float(nodes[0]), float(f"{step:.12g}") * bool(is_even)
