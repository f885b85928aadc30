"""How large a grid's cells are on the ground, in any CRS and on any body."""

import re
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from rasterio.crs import CRS

from dem_sr.geo.crs import in_proj, is_in_utm_zone, reproject
from dem_sr.geo.grid import Cell, Grid
from dem_sr.geo.window import Window

_TRUE_ENOUGH = 0.005
"""A projection whose scale errs by less than this is taken as true, as surveyors and GDAL do."""

_NODE_SPACING = 16  # cells; a projection's scale is exact at these and linear between


class GroundCells(NamedTuple):
    """Arrays that broadcast to the places asked for."""

    width: np.ndarray
    height: np.ndarray
    skew: np.ndarray
    """The cosine of the angle between a row and a column. It is 0 where they are square."""


def ground_cells(grid: Grid, cols: np.ndarray, rows: np.ndarray) -> GroundCells:
    """The cells at these positions, in metres. Without a CRS they are in the grid's own unit."""
    a, b, _, d, e, _ = grid.transform[:6]
    unit = grid.crs.units_factor[1] if grid.crs else 1
    if grid.crs and grid.crs.is_geographic:
        latitude = grid.on_map(np.asarray(cols if d else 0), np.asarray(rows))[1] * unit
        east, north = (unit * radius for radius in _radii(grid.crs, latitude))
        return _measured(np.array([a * east, d * north]), np.array([b * east, e * north]))
    if _is_true_to_scale(grid):
        return _measured(np.array([a, d]) * unit, np.array([b, e]) * unit)
    return _projected_cells(grid, *np.broadcast_arrays(cols, rows))


def ground_cells_in(grid: Grid, window: Window) -> GroundCells:
    """The same for each cell of a window. An axis along which nothing changes has length 1."""
    cols = np.arange(window.left, window.right)[None] + 0.5
    rows = np.arange(window.top, window.bottom)[:, None] + 0.5
    if not grid.crs or grid.crs.is_geographic or _is_true_to_scale(grid):
        return GroundCells(*map(np.atleast_2d, ground_cells(grid, cols, rows)))
    spacing = _NODE_SPACING if max(grid.res) * grid.crs.units_factor[1] < 2000 else 1
    nodes = window.coarser(spacing)
    node_cols = np.arange(nodes.left, nodes.right + 1)[None] * spacing + 0.5
    node_rows = np.arange(nodes.top, nodes.bottom + 1)[:, None] * spacing + 0.5
    j, right = np.divmod((cols[0] - node_cols[0, 0]) / spacing, 1)
    i, down = np.divmod((rows[:, 0] - node_rows[0, 0]) / spacing, 1)

    def between(values: np.ndarray) -> np.ndarray:
        values = values[:, j.astype(int)] * (1 - right) + values[:, j.astype(int) + 1] * right
        upper, lower = values[i.astype(int)], values[i.astype(int) + 1]
        return upper + down[:, None] * (lower - upper)

    return GroundCells(*map(between, ground_cells(grid, node_cols, node_rows)))


def middle_cell(grid: Grid) -> Cell:
    """The width and height of the cell at the grid's middle, as `ground_cells` gives them."""
    width, height, _ = ground_cells(grid, np.array(grid.shape[1] / 2), np.array(grid.shape[0] / 2))
    return float(width), float(height)


def _measured(along_row: np.ndarray, down_column: np.ndarray) -> GroundCells:
    """From the vectors of one step each way, whose first axis holds their components."""
    width, height = (np.linalg.norm(step, axis=0) for step in (along_row, down_column))
    return GroundCells(
        width, height, ((along_row * down_column).sum(0) / (width * height)).round(9)
    )


def _radii(crs: CRS, latitude: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The metres in a radian of longitude and of latitude, on the CRS's own ellipsoid."""
    found = re.search(r'(?:SPHEROID|ELLIPSOID)\["[^"]*",([^,]+),([^,\]]+)', crs.to_wkt())
    assert found, "a geographic CRS has an ellipsoid"
    radius, flattening = float(found[1]), 1 / (float(found[2]) or np.inf)
    eccentricity_squared = flattening * (2 - flattening)
    flattened = 1 - eccentricity_squared * np.sin(latitude) ** 2
    return (
        radius / flattened**0.5 * np.maximum(np.cos(latitude), 1e-6),
        radius * (1 - eccentricity_squared) / flattened**1.5,
    )


def _projected_cells(grid: Grid, cols: np.ndarray, rows: np.ndarray) -> GroundCells:
    """By chords between places a metre apart, which the poles and the date line do not upset."""
    assert grid.crs
    crs, full = grid.crs, in_proj(grid.crs)
    assert full.geodetic_crs
    assert full.ellipsoid
    geodetic, unit = CRS.from_wkt(full.geodetic_crs.to_2d().to_wkt()), crs.units_factor[1]
    major, minor = full.ellipsoid.semi_major_metre, full.ellipsoid.semi_minor_metre

    def in_space(cols: np.ndarray, rows: np.ndarray) -> np.ndarray:
        angles = reproject(crs, geodetic, *grid.on_map(cols, rows))
        longitude, latitude = np.multiply(angles, geodetic.units_factor[1])
        out, up = major**2 * np.cos(latitude), minor**2 * np.sin(latitude)
        return np.array([out * np.cos(longitude), out * np.sin(longitude), up]) / np.hypot(
            out / major, up / minor
        )

    across, down = (1 / (side * unit) for side in grid.res)
    here = in_space(cols, rows)
    cells = _measured(
        (in_space(cols + across, rows) - here) / across, (in_space(cols, rows + down) - here) / down
    )
    is_off_the_map = ~(cells.width * cells.height > 0)
    nominal = grid.res[0] * unit, grid.res[1] * unit, 0
    skew = np.where(np.abs(cells.skew) < 1e-5, 0, cells.skew)  # which is rounding
    parts = zip(nominal, cells._replace(skew=skew), strict=True)
    return GroundCells(*(np.where(is_off_the_map, usual, part) for usual, part in parts))


@lru_cache(256)
def _is_true_to_scale(grid: Grid) -> bool:
    if not (grid.crs and grid.crs.is_projected):
        return True
    cols, rows = np.meshgrid(*(np.linspace(0, side, 3) for side in grid.shape[::-1]))
    if is_in_utm_zone(grid.crs, grid.on_map(cols, rows)[0]):
        return True
    width, height, skew = _projected_cells(grid, cols, rows)
    across, down = np.multiply(grid.res, grid.crs.units_factor[1])
    return bool(np.abs([width / across - 1, height / down - 1, skew]).max() < _TRUE_ENOUGH)
