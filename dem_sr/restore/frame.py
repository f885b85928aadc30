"""The flat frame in which points are interpolated."""

from dataclasses import dataclass

import numpy as np
from rasterio import Affine
from rasterio.crs import CRS

from dem_sr.geo.grid import Grid
from dem_sr.geo.ground import middle_cell
from dem_sr.geo.points import Points
from dem_sr.geo.window import Window


def ground_cell(grid: Grid) -> tuple[float, float]:
    """A cell's width and height on the ground, in the CRS's unit or, for degrees, in metres."""
    width, height = (side / ground_unit(grid.crs) for side in middle_cell(grid))
    return grid.res if np.allclose((width, height), grid.res, 1e-12, 0) else (width, height)


def ground_unit(crs: CRS | None) -> float:
    """The metres in one unit of `ground_cell`."""
    return crs.units_factor[1] if crs and not crs.is_geographic else 1


@dataclass(frozen=True)
class Frame:
    """Ground distances from `origin`, along a grid's rows and down its columns."""

    origin: tuple[float, float]
    matrix: np.ndarray

    @classmethod
    def of(cls, points: Points, grid: Grid | None = None) -> Frame:
        """Without a grid the axes run east and south."""
        left, _, _, top = points.bounds
        latitude = float(np.median(points.y[:: len(points) // 10_000 + 1]))
        grid = grid or Grid((1, 1), Affine(1e-6, 0, left, 0, -1e-6, latitude), points.crs)
        inverse = ~grid.transform
        cells = np.array([[inverse.a, inverse.b], [inverse.d, inverse.e]])
        middle = Grid(
            (1, 1), Affine(*grid.transform[:2], left, *grid.transform[3:5], latitude), grid.crs
        )
        return cls((left, top), np.array(ground_cell(middle))[:, None] * cells)

    def place(self, x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        (a, b), (d, e) = self.matrix
        east, north = x - self.origin[0], y - self.origin[1]
        if b or d:
            return a * east + b * north, d * east + e * north
        east *= a
        north *= e
        return east, north

    def on_map(self, u: np.ndarray, v: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        east, north = np.linalg.solve(self.matrix, np.array([u, v], float))
        return east + self.origin[0], north + self.origin[1]

    def axes(self, grid: Grid, window: Window) -> tuple[np.ndarray, np.ndarray]:
        """The cell centres of a window, on a grid that runs as this frame does."""
        a, b, c, d, e, f = grid.transform[:6]
        left, top = self.place(np.array([c]), np.array([f]))
        width, height = np.diag(self.matrix @ [[a, b], [d, e]])
        cols, rows = np.arange(window.left, window.right), np.arange(window.top, window.bottom)
        return left + (cols + 0.5) * width, top + (rows + 0.5) * height
