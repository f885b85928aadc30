"""Closing a raster's voids."""

from collections.abc import Mapping
from pathlib import Path

from dem_sr.errors import notes
from dem_sr.geo.dem import Dem
from dem_sr.geo.inputs import Source, open_unscreened, raster_job
from dem_sr.geo.output import Output
from dem_sr.geo.raster_file import Location
from dem_sr.geo.stored import Nodata
from dem_sr.geo.streaming import Progress
from dem_sr.report.preview import check_preview, draw_preview
from dem_sr.restore.filled import Filled
from dem_sr.restore.parameters import make_gridder
from dem_sr.restore.voids import WIDEST


@raster_job
def fill(
    source: Source,
    out: Location | None = None,
    *,
    method: str | None = None,
    parameters: Mapping[str, object] | None = None,
    weights: Location | None = None,
    mask: Location | None = None,
    bidx: int | None = None,
    layer: str | None = None,
    nodata: Nodata = None,
    z_unit: str | None = None,
    preview: Location | None = None,
    driver: str | None = None,
    co: Mapping[str, str] | None = None,
    overwrite: bool = False,
    scheduler: str | None = None,
    tile: int = 4096,
    progress: Progress | None = None,
) -> Dem | Path:
    """Fill the voids that do not reach the edge. Valid cells stay bit for bit.

    Args:
        method, parameters, weights: As for `grid`.
        mask: Polygons, or a raster's non-zero cells. Voids inside are filled, enclosed or not,
            and no others.
        out, bidx, layer, nodata, z_unit, preview, driver, co, overwrite, scheduler, tile, progress:
            As for `upscale`.
    """
    name, gridder = make_gridder(method, parameters, weights)
    output = Output(out, driver, co, progress, scheduler, tile)
    check_preview(preview)
    with open_unscreened(source, bidx, layer, nodata, z_unit) as holed:
        output.check_grid(holed.grid)
        holed.for_use()
        covers = None
        if mask:
            from dem_sr.geo.areas import open_area  # shapely and pyogrio are slow to import

            covers = open_area(mask, holed.grid).covers
        job = Filled(holed, gridder, covers)
        name = job.filler.name or name
        if output.is_tiled:
            result = output.deliver(job, tile, method=f"fill by {name}")
            job.count(output.written())
        else:
            result = output.store(holed.grid, holed.z_unit, job.blocks(), method=f"fill by {name}")
        draw_preview(preview, holed, output)
    summary = filter(None, [f"filled {job.filled:,} cell(s)", job.filler.summary])
    notes.info("%s: %s", name, "; ".join(summary))
    if job.left:
        why = "outside --mask" if mask else "open to the edge (--mask fills those)"
        notes.warning("left %s void cell(s), %s or over %d across", f"{job.left:,}", why, WIDEST)
    return result
