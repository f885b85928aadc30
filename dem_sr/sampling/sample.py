"""A point set or a coarse raster from a DEM."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from dem_sr.errors import DemError
from dem_sr.geo.dem import Dem, Surface
from dem_sr.geo.inputs import Source, open_unscreened
from dem_sr.geo.job import job
from dem_sr.geo.output import Output
from dem_sr.geo.point_files.write import check_suffix, write_points
from dem_sr.geo.points import Points
from dem_sr.geo.raster_file import Location
from dem_sr.geo.stored import Nodata
from dem_sr.geo.vector_writer import check_holds_crs
from dem_sr.sampling.coarsen import Coarsened, Sampling

_COARSENINGS: dict[str, Sampling] = {"mean": "mean", "centre": "centre"}
_MOST_CELLS = 400_000_000  # the DEM is held in memory
_BLOCK = 1024


@job
def sample(
    source: Source,
    out: Location | None = None,
    *,
    pattern: str = "random",
    share: float | None = None,
    count: int | None = None,
    scale: int | None = None,
    seed: int = 0,
    bidx: int | None = None,
    layer: str | None = None,
    nodata: Nodata = None,
    z_unit: str | None = None,
    overwrite: bool = False,
) -> Points | Dem | Path:
    """Thin a DEM. With `out`, write that file and return its path.

    Args:
        pattern: random, grid, curvature or uniform give points; mean or centre a coarse raster.
        share: The share of the valid cells that become points; by default half, as in the papers.
        count: Their number, instead.
        scale: How many times coarser the raster is; by default 4.
    """
    is_raster = pattern in _COARSENINGS
    if not is_raster:
        from dem_sr.sampling.patterns import PATTERNS  # Numba is slow to import

        if pattern not in PATTERNS:
            raise DemError(f"--pattern is one of {', '.join([*PATTERNS, *_COARSENINGS])}")
    sizes = {"--share": share, "--count": count, "--scale": scale}
    given = [flag for flag, size in sizes.items() if size is not None]
    takes = ["--scale"] if is_raster else ["--share", "--count"]
    if len(given) > 1 or not set(given) <= set(takes) or seed < 0:
        raise DemError(f"--pattern {pattern} takes {' or '.join(takes)}, and a --seed from 0")
    output = Output(out)
    if out is not None and not is_raster:
        check_suffix(Path(out))
    with open_unscreened(source, bidx, layer, nodata, z_unit) as raster:
        if not is_raster and raster.grid.window.cells > _MOST_CELLS:
            raise DemError(f"points are drawn from at most {_MOST_CELLS:,} cells. Cut out a part.")
        check_holds_crs(out, raster.grid.crs)
        surface = raster.for_use()
        if is_raster:
            coarse = Coarsened(surface, 4 if scale is None else scale, _COARSENINGS[pattern])
            output.check_grid(coarse.grid)
            return output.deliver(coarse, max(_BLOCK // coarse.scale, 1), method=pattern)
        points = _points(surface, PATTERNS[pattern], 0.5 if share is None else share, count, seed)
    if out is None:
        return points
    write_points(Path(out), points)
    return Path(out)


def _points(
    surface: Surface, pick: Callable[..., np.ndarray], share: float, count: int | None, seed: int
) -> Points:
    dem = surface.load()
    valid = np.count_nonzero(np.isfinite(dem.heights))
    if count is None:
        count = round(share * valid) if 0 < share <= 1 else 0
    if not 1 <= count <= valid:
        raise DemError(f"ask for 1 to {valid:,} points: a --share above 0 and at most 1")
    picked = pick(dem.heights, dem.cell, count, np.random.default_rng(seed))
    rows, cols = np.divmod(np.sort(picked), dem.grid.shape[1])
    x, y = dem.grid.on_map(cols + 0.5, rows + 0.5)
    return Points(x, y, dem.heights[rows, cols], dem.grid.crs, dem.z_unit)
