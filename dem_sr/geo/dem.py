"""Heights on a grid: the interface that all rasters share, and the one held in memory."""

from abc import ABC, abstractmethod
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING

import numpy as np

from dem_sr.errors import DemError
from dem_sr.geo import units
from dem_sr.geo.grid import Cell, Grid
from dem_sr.geo.ground import GroundCells, ground_cells_in, middle_cell
from dem_sr.geo.rounding import rounding_step
from dem_sr.geo.window import Window

if TYPE_CHECKING:
    from xarray import DataArray

_SAMPLE_COUNT, _SAMPLE_SIDE, _SAMPLE_LATTICE = 25, 64, 32
_GOLDEN_RATIO = 1.618033988749895


class Surface(ABC):
    """Heights that are read a window at a time, from memory, a file or a computation."""

    grid: Grid
    z_unit: str | None

    @abstractmethod
    def read_inside(self, window: Window) -> np.ndarray:
        """A new float32 array for a window that lies on the grid. Voids are NaN."""

    def read_exact(self, window: Window) -> np.ndarray:
        """As `read_inside`, but float64 where float32 would round what is stored."""
        return self.read_inside(window)

    def read(self, window: Window) -> np.ndarray:
        """As `read_inside`, for any window: past the edge is void."""
        inside = window & self.grid.window
        if inside == window:
            return self.read_inside(window)
        heights = np.full(window.shape, np.nan, np.float32)
        if inside.cells:
            heights[inside.within(window)] = self.read_inside(inside)
        return heights

    def load(self) -> Dem:
        return Dem(self.read(self.grid.window), self.grid, self.z_unit, is_screened=True)

    @cached_property
    def sample(self) -> list[Window]:
        """A few small windows with relief in them, for estimates that hold for the whole grid."""
        if found := self._with_relief(self.grid.window):
            return found
        if max(self.grid.shape) > _SAMPLE_SIDE * _SAMPLE_LATTICE:  # an island may have been missed
            for block in self.grid.window.blocks(1024, 1024):
                if _has_relief(self.read(block)):
                    return self._with_relief(block)
        return []

    @property
    def cell(self) -> Cell:
        """A cell's width and height at the middle, in the unit of the heights."""
        width, height = (side / self.unit_metres for side in middle_cell(self.grid))
        return width, height

    def cells_in(self, window: Window) -> GroundCells:
        """The size of each cell of a window, as float32 and in the unit of the heights."""
        width, height, skew = ground_cells_in(self.grid, window)
        parts = width / self.unit_metres, height / self.unit_metres, skew
        return GroundCells(
            *(np.broadcast_to(a.astype("f4"), (window.shape[0], a.shape[1])) for a in parts)
        )

    @property
    def assumed_unit(self) -> str | None:
        return units.assumed_unit(self.z_unit, self.grid.crs)

    def note_assumed_unit(self) -> None:
        units.note_assumed_unit("the DEM", self.z_unit, self.grid.crs)

    @property
    def unit_metres(self) -> float:
        """The height unit, in that of `ground_cells`. A grid without a CRS has one unit."""
        return units.metres_per(self.assumed_unit) if self.grid.crs else 1

    @cached_property
    def z_range(self) -> tuple[float, float] | None:
        """The lowest and the highest height, if there is any."""
        low = high = np.nan
        for block in self.grid.window.blocks(1024, 1024):
            heights = self.read(block)
            low = np.fmin.reduce(heights, None, initial=low)
            high = np.fmax.reduce(heights, None, initial=high)
        return (float(low), float(high)) if low <= high else None

    def busiest(self, side: int) -> Window:
        """A window of up to `side` cells each way, around ground with relief, near the middle."""
        middle = np.array(self.grid.shape) / 2
        if not _has_relief(self.read(Window.square(int(middle[0]), int(middle[1]), 1).grown(16))):
            centres = [np.add(w[:2], w[2:]) / 2 for w in self.sample] or [middle]
            middle = min(centres, key=lambda centre: np.abs(centre - middle).sum())
        top, left = np.clip(middle - side / 2, 0, np.maximum(np.subtract(self.grid.shape, side), 0))
        return Window.square(int(top), int(left), side) & self.grid.window

    def part(self, window: Window) -> Dem:
        return Dem(self.read(window), self.grid.part(window), self.z_unit, is_screened=True)

    @cached_property
    def step(self) -> float:
        """What the heights were rounded to, such as 1 for whole metres; 0 if they were not."""
        return rounding_step(self.sampled_heights(self.sample))

    def sampled_heights(self, windows: list[Window]) -> np.ndarray:
        return np.concatenate([np.empty(0, np.float32), *(self.read(w).ravel() for w in windows)])

    def _with_relief(self, area: Window) -> list[Window]:
        tops, lefts = (
            np.linspace(
                0, max(side - _SAMPLE_SIDE, 0), min(-(-side // _SAMPLE_SIDE), _SAMPLE_LATTICE)
            )
            for side in area.shape
        )
        windows = [
            Window.square(area.top + round(top), area.left + round(left), _SAMPLE_SIDE) & area
            for top in tops
            for left in lefts
        ]
        order = np.argsort(np.arange(len(windows)) * _GOLDEN_RATIO % 1)  # any start is well spread
        found = (windows[index] for index in order if _has_relief(self.read(windows[index])))
        return list(islice(found, _SAMPLE_COUNT))


def _has_relief(heights: np.ndarray) -> bool:
    return bool(np.fmax.reduce(heights, None) > np.fmin.reduce(heights, None))


class Dem(Surface):
    """Heights in memory, as (row, col). NaN, infinite and masked cells are voids.

    Unless `is_screened`, a job that is given it looks for void markers such as -9999, as in a file.
    """

    def __init__(
        self,
        heights: np.ndarray,
        grid: Grid,
        z_unit: str | None = None,
        *,
        is_screened: bool = False,
    ) -> None:
        if np.shape(heights) != tuple(grid.shape):
            raise DemError(f"heights of shape {np.shape(heights)} do not fit a {grid.shape} grid")
        self.heights: np.ndarray = np.ma.filled(np.ma.asarray(heights, np.float32), np.nan)
        if np.isinf(self.heights).any():
            self.heights = np.where(np.isinf(self.heights), np.float32("nan"), self.heights)
        self.grid, self.z_unit, self.is_screened = grid, z_unit, is_screened

    def read_inside(self, window: Window) -> np.ndarray:
        return self.heights[window.within(self.grid.window)].copy()

    def for_use(self) -> Dem:
        if np.isnan(self.heights).all():
            raise DemError("the DEM has no valid cell: all of it is void")
        return self

    def to_xarray(self) -> DataArray:
        """With its CRS and transform, as rioxarray has them."""
        from rioxarray.rioxarray import affine_to_coords
        from xarray import DataArray

        array = DataArray(
            self.heights, dims=("y", "x"), attrs={"units": self.z_unit} if self.z_unit else {}
        )
        if self.grid.transform.is_rectilinear:
            array = array.assign_coords(
                affine_to_coords(self.grid.transform, *self.grid.shape[::-1])
            )
        array = array.rio.write_nodata(np.nan).rio.write_transform(self.grid.transform)
        return array.rio.write_crs(self.grid.crs) if self.grid.crs else array


class Rescaled(Surface):
    """A window of a surface, as `gain * heights + offset`."""

    def __init__(self, source: Surface, part: Window, gain: float = 1, offset: float = 0) -> None:
        self.source, self.corner, self.gain, self.offset = source, part[:2], gain, offset
        self.grid, self.z_unit = source.grid.part(part), source.z_unit if gain == 1 else None

    def read_inside(self, window: Window) -> np.ndarray:
        heights = self.source.read(window.moved(*self.corner))
        return heights * np.float32(self.gain) + np.float32(self.offset)


class _Turned(Surface):
    """A global surface whose columns start at another longitude, and repeat past both ends."""

    def __init__(self, source: Surface, turn: int, first: int, margin: int) -> None:
        self.source, self.turn, self.first, self.z_unit = (
            source,
            turn,
            first - margin,
            source.z_unit,
        )
        self.grid = source.grid.part(
            Window(0, self.first, source.grid.shape[0], first + turn + margin)
        )

    def read_inside(self, window: Window) -> np.ndarray:
        parts, (col, end) = [], (window.left + self.first, window.right + self.first)
        while col < end:
            width = min(end - col, self.turn - (left := col % self.turn))
            parts.append(self.source.read(window._replace(left=left, right=left + width)))
            col += width
        return np.hstack(parts)


def facing(surface: Surface, other: Grid) -> Surface:
    """The surface, with its seam moved to the far side from `other` if it circles the globe."""
    grid = surface.grid
    if not (grid.crs and grid.crs.is_geographic and other.crs and grid.transform.is_rectilinear):
        return surface
    turn = 360 / grid.res[0]
    if abs(turn - round(turn)) > 0.01 or grid.shape[1] < round(turn):
        return surface
    (col,), _ = grid.locate(other, np.array([other.shape[1] / 2]), np.array([other.shape[0] / 2]))
    return _Turned(surface, round(turn), round(np.nan_to_num(col) - turn / 2), margin=32)
