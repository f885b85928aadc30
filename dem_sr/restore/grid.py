"""A raster from points or contour lines."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, Concatenate, Protocol, cast, overload

import numpy as np
from rasterio.crs import CRS

from dem_sr.errors import DemError, notes
from dem_sr.geo.dem import Dem
from dem_sr.geo.grid import Bounds, Grid
from dem_sr.geo.inputs import Source
from dem_sr.geo.job import job
from dem_sr.geo.output import Output
from dem_sr.geo.point_files.read import take_points
from dem_sr.geo.points import Points
from dem_sr.geo.raster_file import Location
from dem_sr.geo.streaming import Progress
from dem_sr.interpolators.kriging.scattered import Uncertain
from dem_sr.report.preview import check_preview, draw_preview
from dem_sr.restore.extent import Extent, check_request
from dem_sr.restore.gridded import Gridded, points_to_fit
from dem_sr.restore.parameters import make_gridder
from dem_sr.restore.survey import Blunders

type _Given = Location | Points | np.ndarray


class _GridJob[**Options](Protocol):
    @overload
    def __call__(
        self, source: _Given, out: Location, *_: Options.args, **options: Options.kwargs
    ) -> Path: ...
    @overload
    def __call__(
        self, source: _Given, out: None = None, *_: Options.args, **options: Options.kwargs
    ) -> Dem: ...


def _typed[**Options](
    job: Callable[Concatenate[_Given, Location | None, Options], Dem | Path],
) -> _GridJob[Options]:
    return cast(_GridJob[Options], job)


@_typed
@job
def grid(
    source: _Given,
    out: Location | None = None,
    *,
    res: float | None = None,
    like: Source | Grid | None = None,
    dst_crs: CRS | str | None = None,
    bounds: Bounds | None = None,
    clip: Location | None = None,
    method: str | None = None,
    parameters: Mapping[str, object] | None = None,
    weights: Location | None = None,
    uncertainty: Location | None = None,
    variogram_plot: Location | None = None,
    drop_blunders: bool = False,
    keep_blunders: bool = False,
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
            One that is too large for degrees is taken as metres, in the ground's UTM zone.
        like: The grid to fill. The points are reprojected to its CRS.
        dst_crs: The CRS to reproject them to otherwise.
        bounds: Left, bottom, right and top, in the CRS of the output.
        clip: A vector file of polygons. Cells outside them are void.
        method: A name in `GRIDDERS`; by default "auto", or "kriging" if there are parameters.
        parameters: The method's own, such as {"variogram": "spherical"}.
        weights: Your own, for gisr-points or cedgan.
        uncertainty: A raster to write the standard errors to.
        variogram_plot: A picture to draw the fitted variogram in.
        drop_blunders: Also leave out the mild blunders, which could be real pits or peaks.
        keep_blunders: Keep even the gross ones, which no ground could reach.
        preview, driver, co, overwrite, scheduler, tile, progress: As for `upscale`.
        reading: How a file is read: the fields of `PointOptions`, such as `z` and `crs`.
    """
    if like is not None and (res is not None or dst_crs is not None):
        raise DemError("--like gives the cells and the CRS, so it takes no --res or --dst-crs")
    if drop_blunders and keep_blunders:
        raise DemError("give only one of --drop-blunders and --keep-blunders")
    blunders: Blunders = "all" if drop_blunders else "none" if keep_blunders else "gross"
    check_request(res, bounds)
    name, gridder = make_gridder(method, parameters, weights)
    if (uncertainty or variogram_plot) and not gridder.has_errors:
        raise DemError(
            "--uncertainty and --variogram-plot need --method auto, gisr-points or kriging"
        )
    output = Output(out, driver, co, progress, scheduler, tile)
    error_output = replace(output, path=uncertainty) if uncertainty else None
    check_preview(preview)
    if variogram_plot:
        from dem_sr.report import variogram

        variogram.check_suffix(Path(variogram_plot))

    extent = Extent.of(take_points(source, reading), res, like, bounds, clip, dst_crs)
    for planned in filter(None, [output, error_output]):
        planned.check_grid(extent.grid)
    extent.survey.note_doubts(blunders)

    tree = points_to_fit(extent, blunders, gridder.wants_cell_means)
    fitted = gridder.onto(extent.cells).fit(tree)
    name = fitted.name or name
    notes.info("%s", ": ".join(filter(None, [name, fitted.summary])))
    side = fitted.block or (256 if extent.grid.window.cells < 2**22 else 512)
    result = output.deliver(Gridded(extent, fitted), side, method=name, model=fitted.summary)
    if isinstance(fitted, Uncertain) and error_output:
        errors = Gridded(extent, fitted.standard_error)
        error_output.deliver(errors, side, method=f"{name} standard error", model=fitted.summary)
    if isinstance(fitted, Uncertain) and variogram_plot:
        variogram.draw_variogram(Path(variogram_plot), fitted.kriged)
    draw_preview(preview, extent.survey.points, output)
    return result
