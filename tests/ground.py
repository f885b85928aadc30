"""Small surfaces and files for the tests."""

from pathlib import Path

import numpy as np
import pyogrio
import rasterio
import shapely
from rasterio import Affine
from rasterio.crs import CRS
from scipy.ndimage import map_coordinates

from dem_sr import Dem, Grid, Points
from dem_sr.geo.embedded import jacksboro

UTM = CRS.from_epsg(32633)
PLACE = Affine(30, 0, 500_000, 0, -30, 5_000_000)


def real(rows=96, cols=120, top=40, left=60):
    """Part of the embedded DEM, which no shipped network was trained on."""
    return jacksboro().heights[top : top + rows, left : left + cols].copy()


def means(fine, scale):
    return fine.reshape(len(fine) // scale, scale, -1, scale).mean((1, 3), dtype=float)


def rough(rows=40, cols=50):
    """Real ground that is not rounded."""
    return means(real(rows * 3, cols * 3, 0, 0), 3) * 1.0371 + np.sin(np.arange(cols)) / 7


def dem(heights, transform=PLACE, crs=UTM):
    return Dem(heights, Grid(np.shape(heights), transform, crs))


def write(path, heights, transform=PLACE, crs=UTM, dtype="float32", driver="GTiff", **profile):
    bands = np.asarray(heights).reshape(-1, *np.shape(heights)[-2:]).astype(dtype)
    count, rows, cols = bands.shape
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    with rasterio.open(
        path, "w", driver, cols, rows, count, crs, transform, dtype, **profile
    ) as raster:
        raster.write(bands)
    return path


def read(path):
    with rasterio.open(path) as raster:
        return raster.read(1, masked=True).astype(float).filled(np.nan)


def rmse(errors):
    return float(np.sqrt(np.nanmean(np.square(errors))))


def plane(shape, transform=PLACE):
    rows, cols = np.indices(shape) + 0.5
    x = transform.a * cols + transform.b * rows + transform.c
    y = transform.d * cols + transform.e * rows + transform.f
    return 800 + 0.11 * (x - 500_000) + 0.07 * (y - 5_000_000)


def scatter(count=300, side=40, seed=0):
    """Points at random on real ground, and the grid that they lie on."""
    rows, cols = np.random.default_rng(seed).uniform(0, side, (2, count))
    z = map_coordinates(real(side, side).astype(float), [rows - 0.5, cols - 0.5], mode="nearest")
    points = Points(500_000 + 30 * cols, 5_000_000 - 30 * rows, z, UTM)
    return points, Grid((side, side), PLACE, UTM)


def centres(grid):
    rows, cols = np.indices(grid.shape) + 0.5
    return grid.on_map(cols, rows)


def write_table(path, *columns, header="x,y,z"):
    np.savetxt(path, np.column_stack(columns), "%.12g", ",", header=header, comments="")
    return path


def write_layer(path, shapes, kind, layer=None, crs="EPSG:32633", **fields):
    values = [np.asarray(column) for column in fields.values()]
    pyogrio.raw.write(
        path, shapely.to_wkb(shapes), values, list(fields), geometry_type=kind, crs=crs, layer=layer
    )
