"""A raster from points or contour lines."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Concatenate, Protocol, cast, overload

import numpy as np

from dem_sr.errors import DemError, notes
from dem_sr.geo.dem import Dem, Surface
from dem_sr.geo.grid import Grid
from dem_sr.geo.inputs import Options, Source, read_grid
from dem_sr.geo.output import Output
from dem_sr.geo.point_files.read import take_points
from dem_sr.geo.points import Points
from dem_sr.geo.raster_file import Location
from dem_sr.geo.streaming import Progress
from dem_sr.geo.window import Window
from dem_sr.interpolators import quadtree
from dem_sr.interpolators.interface import Cells
from dem_sr.interpolators.kriging.scattered import Uncertain
from dem_sr.report.preview import check_preview, draw_preview
from dem_sr.restore import extent
from dem_sr.restore.extent import Bounds
from dem_sr.restore.parameters import make_gridder
from dem_sr.restore.placement import check_holds_points, placed
from dem_sr.restore.survey import Survey

_Given = Location | Points | np.ndarray
_CROWD = 4  # this many points in a cell are averaged: it cannot show their detail


class _GridJob(Protocol[Options]):
    @overload
    def __call__(
        self, source: _Given, out: Location, *_: Options.args, **options: Options.kwargs
    ) -> Path: ...
    @overload
    def __call__(
        self, source: _Given, out: None = None, *_: Options.args, **options: Options.kwargs
    ) -> Dem: ...


def _typed(
    job: Callable[Concatenate[_Given, Location | None, Options], Dem | Path],
) -> _GridJob[Options]:
    return cast(_GridJob[Options], job)


@_typed
def grid(
    source: _Given,
    out: Location | None = None,
    *,
    res: float | None = None,
    like: Source | Grid | None = None,
    bounds: Bounds | None = None,
    clip: Location | None = None,
    method: str | None = None,
    parameters: Mapping[str, object] | None = None,
    weights: Location | None = None,
    uncertainty: Location | None = None,
    variogram_plot: Location | None = None,
    drop_blunders: bool = False,
    preview: Location | None = None,
    driver: str | None = None,
    co: Mapping[str, str] | None = None,
    overwrite: bool = False,
    scheduler: str | None = None,
    tile: int = 4096,
    progress: Progress | None = None,
    **reading: Any,
) -> Dem | Path:
    """Interpolate `source`. With `out`, stream to that file and return its path; else a Dem.

    Args:
        source: A file, folder or glob, Points, or an array with rows of x, y and z.
        res: The cell size, in the unit of the CRS. By default a round size that suits the points.
        like: The grid to fill. The points are reprojected to its CRS.
        bounds: Left, bottom, right and top, in the CRS of the output.
        clip: A vector file of polygons. Cells outside them are void.
        method: A name in `GRIDDERS`; by default "auto", or "kriging" if there are parameters.
        parameters: The method's own, such as {"variogram": "spherical"}.
        weights: Your own, for gisr-points or cedgan.
        uncertainty: A raster to write the standard errors to.
        variogram_plot: A picture to draw the fitted variogram in.
        drop_blunders: Leave out the heights that are far off all their neighbours'.
        preview, driver, co, overwrite, scheduler, tile, progress: As for `upscale`.
        reading: How a file is read: the fields of `PointOptions`, such as `z` and `crs`.
    """
    if like is not None and res is not None:
        raise DemError("give only one of --res and --like")
    extent.check_request(res, bounds)
    name, gridder = make_gridder(method, parameters, weights)
    if (uncertainty or variogram_plot) and not gridder.has_errors:
        raise DemError(
            "--uncertainty and --variogram-plot need --method auto, gisr-points or kriging"
        )
    settings = {
        "source": source,
        "reading": reading,
        "parameters": parameters,
        "clip": clip,
        "extent": (like is None, bounds, drop_blunders),
    }
    output = Output(out, driver, co, overwrite, progress, scheduler, tile, settings)
    error_output = replace(output, path=uncertainty)
    paths = [Path(path).resolve() for path in (out, uncertainty, variogram_plot, preview) if path]
    if len(set(paths)) < len(paths):
        raise DemError("the output, --uncertainty and the pictures must be different files")
    check_preview(preview, overwrite)
    for path in paths:
        replace(output, path=path).check_path(source, like, clip, weights)
    if variogram_plot:
        from dem_sr.report import variogram

        variogram.check_suffix(Path(variogram_plot))

    target = None if like is None else read_grid(like)
    points = placed(take_points(source, reading), target, bounds)
    target = target and replace(target, crs=points.crs)
    survey = Survey(points, target)
    if fault := survey.fault():
        raise DemError(f"{points.reading.source}: {fault}")
    site = None
    if clip:
        from dem_sr.geo.areas import Polygons  # shapely and pyogrio are slow to import

        site = Polygons(clip, points.crs)
        check_holds_points(site.bounds, points, "the --clip polygons hold")
    if target is None:
        target = extent.north_up(survey, res, bounds, site.bounds if site else None)
    elif bounds is not None:
        target = _within(target, bounds)
    for planned in (output, error_output):
        planned.check_grid(target)
    is_whole = like is not None or bounds is not None
    if is_whole:
        check_holds_points(target.bounds, points, "the grid asked for holds")
    for doubt in points.reading.doubts + survey.doubts():
        notes.warning("%s: %s", points.reading.source, doubt)

    tree = _thinned(survey, target, drop_blunders, gridder.wants_cell_means)
    fitted = gridder.onto(_cell(survey, target)).fit(tree)
    name = fitted.name or name
    notes.info("%s", ": ".join(filter(None, [name, fitted.summary])))
    surface = _Gridded(
        target, points.z_unit, survey, fitted, site.covers if site else None, is_whole
    )
    side = fitted.block or (256 if target.window.cells < 2**22 else 512)
    result = output.deliver(surface, side, method=name, model=fitted.summary)
    if isinstance(fitted, Uncertain) and uncertainty:
        errors = replace(surface, compute=fitted.standard_error)
        error_output.deliver(errors, side, method=f"{name} standard error", model=fitted.summary)
    if isinstance(fitted, Uncertain) and variogram_plot:
        variogram.draw_variogram(Path(variogram_plot), fitted.kriged)
    draw_preview(preview, points, result)
    return result


@dataclass
class _Gridded(Surface):
    grid: Grid
    z_unit: str | None
    survey: Survey
    compute: Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]
    covers: Callable[[Grid], np.ndarray] | None
    is_whole: bool

    def read_inside(self, window: Window) -> np.ndarray:
        xs, ys = self.survey.frame.axes(self.grid, window)
        if self.covers:
            wanted = self.covers(self.grid.part(window))
        elif self.is_whole:
            wanted = np.ones(window.shape, bool)
        else:
            wanted = self.survey.is_near(xs, ys, max(_cell(self.survey, self.grid)[2:]))
        heights = self.compute(xs, ys, wanted) if wanted.any() else np.nan
        return np.where(wanted, heights, np.nan).astype(np.float32)


def _cell(survey: Survey, target: Grid) -> Cells:
    xs, ys = survey.frame.axes(target, Window(0, 0, 2, 2))
    return Cells(xs[0], ys[0], xs[1] - xs[0], ys[1] - ys[0])


def _within(like: Grid, bounds: Bounds) -> Grid:
    cols, rows = like.in_cells(np.array(bounds)[[0, 0, 2, 2]], np.array(bounds)[[1, 3, 1, 3]])
    return like.part(Window.around(cols, rows))


def _thinned(survey: Survey, target: Grid, drop_blunders: bool, by_cell: bool) -> quadtree.Tree:
    x, y, z = survey.tree[:3]
    if drop_blunders and len(survey.blunders):
        x, y, z = (np.delete(column, survey.blunders) for column in (x, y, z))
    if by_cell:
        left, top, width, height = _cell(survey, target)
        cells = np.rint((y - top) / height).astype(np.int64) << 32
        cells += np.rint((x - left) / width).astype(np.int64)
        _, *means = quadtree.merged(cells, x, y, z, fewest=_CROWD)
        x, y, z = means if len(means[0]) >= 30 else (x, y, z)
    return survey.tree if len(x) == len(survey.tree.x) else quadtree.build(x, y, z)
