"""The grid for a set of points, and which of its cells get a height."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from rasterio import Affine
from rasterio.crs import CRS

from dem_sr.errors import DemError, notes
from dem_sr.geo.grid import Bounds, Grid
from dem_sr.geo.inputs import Source, read_grid
from dem_sr.geo.points import Points
from dem_sr.geo.projection import MOST_FINER_IN_METRES, destination, polar_crs, utm_for_metres
from dem_sr.geo.raster_file import Location
from dem_sr.geo.window import Window
from dem_sr.interpolators.interface import Cells
from dem_sr.restore.placement import check_holds_points, placed
from dem_sr.restore.survey import Survey

_LONGEST_SIDE = 1e15


@dataclass(frozen=True)
class Extent:
    survey: Survey
    grid: Grid
    covers: Callable[[Grid], np.ndarray] | None
    is_whole: bool
    """Whether cells far from the points get a height too."""

    @classmethod
    def of(
        cls,
        given: Points,
        res: float | None,
        like: Source | Grid | None,
        bounds: Bounds | None,
        clip: Location | None,
        dst_crs: CRS | str | None,
    ) -> Extent:
        """The arguments are those of `grid`."""
        example = None if like is None else read_grid(like)
        points = placed(given, example, None if dst_crs else bounds)
        if dst_crs is not None:
            points = _projected(points, dst_crs, bounds)
        elif like is None and bounds is None and _surround_a_pole(points) and (res or 1) >= 1:
            notes.warning("the points surround a pole, so the DEM is in %s", polar_crs(points.y[0]))
            points = _projected(points, polar_crs(points.y[0]), None)
        example = example and replace(example, crs=points.crs)
        survey, site = Survey(points, example), None
        survey.refuse_if_faulty()
        if res and not dst_crs and bounds is None and points.crs and points.crs.is_geographic:
            ground = _north_up(survey, None, None, None)
            if res >= max(ground.shape) * ground.res[0]:
                if survey.usual_cell() / res > MOST_FINER_IN_METRES:
                    raise _too_wide(res)
                survey = Survey(points := _projected(points, utm_for_metres(res, ground), None))
        if clip:
            from dem_sr.geo.areas import Polygons  # shapely and pyogrio are slow to import

            site = Polygons(clip, points.crs, float(points.x.mean()))
            check_holds_points(site.bounds, points, "the --clip polygons hold")
        if example is None:
            grid = _north_up(survey, res, bounds, site.bounds if site else None)
        else:
            grid = example if bounds is None else _within(example, bounds)
        if is_whole := like is not None or bounds is not None:
            check_holds_points(grid.bounds, points, "the grid asked for holds")
        return cls(survey, grid, site.covers if site else None, is_whole)

    @cached_property
    def cells(self) -> Cells:
        xs, ys = self.axes(Window(0, 0, 2, 2))
        return Cells(xs[0], ys[0], xs[1] - xs[0], ys[1] - ys[0])

    def axes(self, window: Window) -> tuple[np.ndarray, np.ndarray]:
        return self.survey.frame.axes(self.grid, window)

    def wanted(self, window: Window) -> np.ndarray:
        if self.covers:
            return self.covers(self.grid.part(window))
        if self.is_whole:
            return np.ones(window.shape, bool)
        return self.survey.is_near(*self.axes(window), max(self.cells[2:]))


def _surround_a_pole(points: Points) -> bool:
    """No flat frame of longitude and latitude suits such points."""
    is_degrees = points.crs and points.crs.is_geographic
    return bool(
        is_degrees and np.ptp(points.x) > 90 and (points.y * np.sign(points.y[0])).min() > 60
    )


def _projected(points: Points, crs: CRS | str, bounds: Bounds | None) -> Points:
    moved = points.to_crs(destination(crs, points.crs))
    if not len(moved):
        raise DemError("no point has a place in --dst-crs. Check --crs.")
    moved.reading = replace(moved.reading, is_crs_guessed=False)  # or that is noted twice
    return placed(moved, None, bounds)


def _too_wide(res: float) -> DemError:
    return DemError(
        f"--res {res:g} is in degrees, and wider than the grid. For metres, name a projected "
        "CRS with --dst-crs, and give any --bounds in that."
    )


def _within(like: Grid, bounds: Bounds) -> Grid:
    cols, rows = like.in_cells(np.array(bounds)[[0, 0, 2, 2]], np.array(bounds)[[1, 3, 1, 3]])
    return like.part(Window.around(cols, rows))


def round_size(size: float) -> float:
    """The nearest of 1, 2, 2.5 and 5 times a power of ten."""
    power = math.floor(math.log10(size))
    choices = (float(f"{step}e{power}") for step in (1, 2, 2.5, 5, 10))
    return min(choices, key=lambda choice: abs(math.log(choice / size)))


def check_request(res: float | None, bounds: Bounds | None) -> None:
    if res is not None and not 0 < res < math.inf:
        raise DemError(f"--res must be a cell size above 0, not {res:g}")
    if bounds is not None:
        is_box = len(bounds) == 4 and bounds[0] < bounds[2] and bounds[1] < bounds[3]
        if not (is_box and np.isfinite(bounds).all()):
            raise DemError("--bounds is LEFT BOTTOM RIGHT TOP, with left < right and bottom < top")


def _north_up(
    survey: Survey, res: float | None, bounds: Bounds | None, site: Bounds | None
) -> Grid:
    """Exactly `bounds`, from its top left; else the points or the `site`, on multiples of `res`."""
    res = res or round_size(survey.usual_cell() / -survey.frame.matrix[1, 1])
    if bounds is None:
        u, v = survey.core
        x, y = survey.frame.on_map(np.array([u.min(), u.max()]), np.array([v.max(), v.min()]))
        box = np.array([x[0], y[0], x[1], y[1]])
        if site is not None:
            box += max(np.ptp(x), np.ptp(y)) * np.array([-1, -1, 1, 1])
            box = np.concatenate([np.maximum(box, site)[:2], np.minimum(box, site)[2:]])
        if np.abs(box).max() < _LONGEST_SIDE * res:  # or it is refused for its size anyway
            cells = (box / res).round(6)
            box = res * np.concatenate([np.floor(cells[:2]), np.ceil(cells[2:])])
        bounds = [float(f"{edge:.15g}") for edge in box]
    left, bottom, right, top = bounds
    crs = survey.points.crs
    if crs and crs.is_geographic and res > 2 * max(right - left, top - bottom):
        raise _too_wide(res)
    rows, cols = (
        max(math.ceil(min(side / res, _LONGEST_SIDE) - 1e-6), 1)
        for side in (top - bottom, right - left)
    )
    return Grid((rows, cols), Affine(res, 0, left, 0, -res, top), crs)
