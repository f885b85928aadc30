"""Where a raster's cells lie on the ground."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np
from rasterio import Affine
from rasterio.crs import CRS
from rasterio.errors import CRSError

from dem_sr.errors import DemError
from dem_sr.geo.window import Window

if TYPE_CHECKING:
    from pyproj import Transformer

type Bounds = Sequence[float]
"""Left, bottom, right, top."""

type Cell = tuple[float, float]
"""A width and a height."""

_EQUATOR_M, _ECCENTRICITY_SQUARED = 6_378_137.0, 0.00669438  # WGS 84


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

    def cell_metres(self) -> tuple[float, float]:
        """A cell's width and height on the ground, at the grid's middle. Without a CRS: `res`."""
        width, height = self.row_metres(np.array(self.shape[0] / 2))
        return float(width), float(height)

    def row_metres(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The same at these rows, as cells in degrees narrow towards the poles."""
        unit = self.crs.units_factor[1] if self.crs else 1
        width, height = (np.full(rows.shape, side * unit) for side in self.res)
        if not (self.crs and self.crs.is_geographic):
            return width, height
        latitude = self.on_map(np.array(self.shape[1] / 2), rows)[1] * unit
        flattened = 1 - _ECCENTRICITY_SQUARED * np.sin(latitude) ** 2
        return (
            width * _EQUATOR_M / flattened**0.5 * np.maximum(np.cos(latitude), 1e-6),
            height * _EQUATOR_M * (1 - _ECCENTRICITY_SQUARED) / flattened**1.5,
        )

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
        if self.crs and other.crs and self.crs != other.crs:
            x, y = reproject(other.crs, self.crs, x, y)
        if self.crs and self.crs.is_geographic and self.crs != other.crs and other.crs:
            middle = (self.bounds[0] + self.bounds[2]) / 2  # some grids run from 0 to 360
            x = x - 360 * np.round((x - middle) / 360)
        return self.in_cells(x, y)

    def covering(self, other: Grid) -> Window:
        """This grid's cells under `other`. The window may pass the edge, or be empty."""
        return Window.around(*self.locate(other, *_outline(other.window)))


def parse_crs(crs: CRS | str | None) -> CRS | None:
    if crs is None or isinstance(crs, CRS):
        return crs or None
    if str(crs).lower() == "none":
        return None
    try:
        return CRS.from_user_input(f"EPSG:{crs}" if str(crs).isdigit() else crs) or None
    except (CRSError, ValueError) as error:
        raise DemError(f"{crs} is not a CRS. Give one such as EPSG:32633, or none.") from error


def _apply(transform: Affine, cols: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    a, b, c, d, e, f = transform[:6]
    return a * cols + b * rows + c, d * cols + e * rows + f


def reproject(
    source: CRS, target: CRS, x: np.ndarray, y: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Positions in the target CRS; NaN for those outside its domain."""
    from pyproj.exceptions import ProjError

    try:
        moved = _transformer(source.to_wkt(), target.to_wkt()).transform(x, y)
    except ProjError as error:
        raise DemError(f"there is no way from the CRS {source} to {target}") from error
    is_lost = ~(np.isfinite(moved[0]) & np.isfinite(moved[1]))
    return np.where(is_lost, np.nan, moved[0]), np.where(is_lost, np.nan, moved[1])


@lru_cache(64)
def _transformer(source: str, target: str) -> Transformer:
    from pyproj import Transformer

    return Transformer.from_crs(source, target, always_xy=True)


def _outline(window: Window) -> tuple[np.ndarray, np.ndarray]:
    cols, rows = np.meshgrid(
        np.linspace(window.left, window.right, 9), np.linspace(window.top, window.bottom, 9)
    )
    return cols, rows
