"""Where a raster's cells lie on the ground."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from rasterio import Affine
from rasterio.crs import CRS

from dem_sr.geo.crs import parse_crs, reproject, turns_from
from dem_sr.geo.window import Window

type Bounds = Sequence[float]
"""Left, bottom, right, top."""

type Cell = tuple[float, float]
"""A width and a height."""


@dataclass(frozen=True)
class Grid:
    """`transform` takes (col, row) to (x, y), with (0, 0) the outer corner of the first cell."""

    shape: tuple[int, int]
    transform: Affine
    crs: CRS | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "crs", parse_crs(self.crs))

    @property
    def window(self) -> Window:
        return Window(0, 0, *self.shape)

    @property
    def res(self) -> tuple[float, float]:
        """A cell's width and height in CRS units, also when the grid is rotated."""
        a, b, _, d, e, _ = self.transform[:6]
        return math.hypot(a, d), math.hypot(b, e)

    @property
    def bounds(self) -> tuple[float, float, float, float]:
        """Left, bottom, right, top."""
        x, y = self.on_map(*_outline(self.window))
        return float(x.min()), float(y.min()), float(x.max()), float(y.max())

    @property
    def middle(self) -> tuple[float, float]:
        x, y = self.on_map(np.array(self.shape[1] / 2), np.array(self.shape[0] / 2))
        return float(x), float(y)

    def finer(self, across: float, down: float | None = None) -> Grid:
        """Cells smaller by these factors, from the same corner, over the same ground."""
        down = down or across
        a, b, c, d, e, f = self.transform[:6]
        shape = max(round(self.shape[0] * down), 1), max(round(self.shape[1] * across), 1)
        return Grid(shape, Affine(a / across, b / down, c, d / across, e / down, f), self.crs)

    def part(self, window: Window) -> Grid:
        a, b, _, d, e, _ = self.transform[:6]
        x, y = self.on_map(np.array(window.left), np.array(window.top))
        return replace(self, shape=window.shape, transform=Affine(a, b, float(x), d, e, float(y)))

    def on_map(self, cols: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return _apply(self.transform, cols, rows)

    def in_cells(self, x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return _apply(~self.transform, x, y)

    def locate(
        self, other: Grid, cols: np.ndarray, rows: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Positions in `other`'s cells, as (cols, rows) of this grid's; NaN where there is none."""
        x, y = other.on_map(cols, rows)
        if not (self.crs and other.crs):
            return self.in_cells(x, y)
        if self.crs != other.crs:
            x, y = reproject(other.crs, self.crs, x, y)
            if self.crs.is_geographic:  # a pole belongs to the row beside it
                y = y.clip(1e-6 - 90, 90 - 1e-6)
        if self.crs.is_geographic:  # some grids run from 0 to 360, or cross the date line
            # A grid in degrees moves as a whole, as its own edges may lie a full turn apart.
            its = other.middle[0] if other.crs == self.crs else x
            x = x - turns_from(self.middle[0], its)
        return self.in_cells(x, y)

    def covering(self, other: Grid) -> Window:
        """This grid's cells under `other`. The window may pass the edge, or be empty."""
        cols, rows = self.locate(other, *_outline(other.window))
        if self.crs and self.crs.is_geographic and (pole := other.pole(self.crs)):
            x, y = self.middle[0] + np.array([-180.0, 180]), np.full(2, pole)
            cols, rows = map(np.append, (cols, rows), self.in_cells(x, y), strict=True)
        return Window.around(cols, rows)

    def pole(self, degrees: CRS) -> float | None:
        """The latitude of the pole that lies on this projected grid, if one does."""
        if not (self.crs and self.crs.is_projected):
            return None
        poles = np.array([[0.0, 0, 90, 90], [-90.0, 90, -90, 90]])
        cols, rows = self.in_cells(*reproject(degrees, self.crs, *poles))
        is_point = np.hypot(cols[:2] - cols[2:], rows[:2] - rows[2:]) < 1
        inside = (np.abs(cols[:2] / self.shape[1] - 0.5) <= 0.5) & (
            np.abs(rows[:2] / self.shape[0] - 0.5) <= 0.5
        )
        return next(iter(poles[1, :2][inside & is_point].tolist()), None)


def _apply(transform: Affine, cols: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    a, b, c, d, e, f = transform[:6]
    return a * cols + b * rows + c, d * cols + e * rows + f


def _outline(window: Window) -> tuple[np.ndarray, np.ndarray]:
    cols, rows = np.meshgrid(
        np.linspace(window.left, window.right, 9), np.linspace(window.top, window.bottom, 9)
    )
    return cols, rows
