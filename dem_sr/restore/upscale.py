"""A finer raster from a coarse one."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import get_args

from rasterio.crs import CRS

from dem_sr.errors import DemError, notes
from dem_sr.geo.dem import Dem, Surface, facing
from dem_sr.geo.grid import Grid
from dem_sr.geo.inputs import Source, open_unscreened, raster_job, read_grid
from dem_sr.geo.output import Output
from dem_sr.geo.raster_file import Location
from dem_sr.geo.stored import Nodata
from dem_sr.geo.streaming import Progress
from dem_sr.report.preview import check_preview, draw_preview
from dem_sr.restore.methods import UPSCALERS, Settings, Support, Upscaler, find
from dem_sr.restore.refined import Refined
from dem_sr.restore.target import asked_grid

DEFAULT_SCALE = 4
_LARGEST_WHOLE_SCALE = 32  # past this, one coarse cell's margins would outgrow a block


@raster_job
def upscale(
    source: Source,
    out: Location | None = None,
    *,
    scale: float | None = None,
    res: float | None = None,
    like: Source | Grid | None = None,
    dst_crs: CRS | str | None = None,
    method: str | None = None,
    weights: Location | None = None,
    support: Support = "auto",
    bidx: int | None = None,
    layer: str | None = None,
    nodata: Nodata = None,
    z_unit: str | None = None,
    preview: Location | None = None,
    driver: str | None = None,
    co: Mapping[str, str] | None = None,
    overwrite: bool = False,
    device: str = "auto",
    block: int = 256,
    scheduler: str | None = None,
    tile: int = 4096,
    progress: Progress | None = None,
) -> Dem | Path:
    """Upscale `source`. With `out`, stream to that file and return its path.

    Without, return a Dem, or an array or a DataArray if given one.

    Args:
        scale: How many times finer. Give at most one of `scale`, `res` and `like`.
        res: The cell size, in the unit of the CRS. One that is too large for degrees is taken as
            metres, in the ground's UTM zone.
        like: The grid to fill, in any CRS.
        dst_crs: The output's CRS, if it is not to be the input's.
        method: "gisr-fast" (the default), "kriging" or "bicubic".
        weights: A .safetensors or .ckpt file to use instead of the shipped network.
        support: "area" makes the result average back to the input; "point" makes it pass through
            the input at cell centres.
        bidx, layer, nodata, z_unit: How a file is read; see `RasterFile`.
        preview: A PNG file to draw the input and the output in.
        driver, co: GDAL's format and creation options, if the extension's are not wanted.
        device: "auto", "cpu", or a torch device such as "cuda:1".
        block: The side of the pieces computed at once, in input cells. It changes no height.
        scheduler: The address of a Dask scheduler, whose workers then do the work.
        tile: The side of the tiles that workers write, and that a .vrt output joins.
        progress: Called with the cells done and the cells in all.
    """
    default = next(iter(UPSCALERS))
    if sum(choice is not None for choice in (scale, res, like)) > 1:
        raise DemError("give only one of --scale, --res and --like")
    if like is not None and dst_crs is not None:
        raise DemError("--like gives the CRS, so it takes no --dst-crs")
    if weights and method not in (None, default):
        raise DemError(f"--method {method} takes no --weights. Give one or the other.")
    if support not in get_args(Support.__value__) or block < 1:
        raise DemError("--support is auto, area or point, and --block is at least 1")
    output = Output(out, driver, co, progress, scheduler, tile)
    check_preview(preview)

    with open_unscreened(source, bidx, layer, nodata, z_unit) as raster:
        coarse: Surface = raster
        upscaler = find(UPSCALERS, method or default)(Settings(weights or default, support, device))
        if scale is None:
            scale = min(upscaler.scales, key=lambda direct: abs(direct - DEFAULT_SCALE))
        if example := None if like is None else read_grid(like):
            coarse = facing(coarse, example)
        grid, factor = asked_grid(coarse.grid, scale, res, example, dst_crs)
        output.check_grid(grid)
        raster.for_use()
        if not example and grid.crs != coarse.grid.crs:
            coarse = facing(coarse, grid)
        fine = _onto(grid, factor, coarse, upscaler, support)
        side = block * min(math.ceil(factor - 1e-6), 8)
        result = output.deliver(fine, side, method=upscaler.name, support=support)
        draw_preview(preview, coarse, output)
    return result


def _onto(
    grid: Grid, factor: float, coarse: Surface, upscaler: Upscaler, support: Support
) -> Surface:
    """Upscale by the next factor that the method makes directly, then resample if need be."""
    direct = next((s for s in upscaler.scales if s >= factor - 1e-6), upscaler.scales[-1])
    whole, restore = round(factor), upscaler.bind(coarse, direct)
    is_whole = abs(factor - whole) < 1e-6 and whole <= _LARGEST_WHOLE_SCALE
    if is_whole and whole != direct:
        between = _resampled(Refined(coarse, direct, restore), coarse.grid.finer(whole))
        fine = Refined(coarse, whole, lambda cells: between.read(cells.finer(whole)), support)
    else:
        fine = Refined(coarse, direct, restore, support)
    if support != "auto" and not is_whole:
        notes.warning("--support is exact only for whole factors up to %d", _LARGEST_WHOLE_SCALE)
    return fine if fine.grid == grid else _resampled(fine, grid)


def _resampled(surface: Surface, grid: Grid) -> Surface:
    from dem_sr.restore.resampled import Resampled  # Numba is slow to import

    return Resampled(surface, grid)
