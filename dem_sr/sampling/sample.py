"""A point set or a coarse raster from a DEM."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from dem_sr.errors import DemError
from dem_sr.geo.dem import Dem, Surface
from dem_sr.geo.inputs import Source, open_surface
from dem_sr.geo.point_files.write import check_suffix, write_points
from dem_sr.geo.points import Points
from dem_sr.geo.raster_file import Location, Nodata
from dem_sr.geo.raster_writer import write_raster
from dem_sr.geo.staging import check_target
from dem_sr.geo.window import Window
from dem_sr.sampling.coarsen import Sampling, coarsen
from dem_sr.sampling.patterns import PATTERNS

_COARSENINGS: dict[str, Sampling] = {"mean": "mean", "centre": "centre"}
_MOST_CELLS = 400_000_000  # the DEM is held in memory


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
    if pattern not in (*PATTERNS, *_COARSENINGS):
        raise DemError(f"--pattern is one of {', '.join([*PATTERNS, *_COARSENINGS])}")
    sizes = {"--share": share, "--count": count, "--scale": scale}
    given = [flag for flag, size in sizes.items() if size is not None]
    takes = ["--share", "--count"] if pattern in PATTERNS else ["--scale"]
    if len(given) > 1 or not set(given) <= set(takes) or seed < 0:
        raise DemError(f"--pattern {pattern} takes {' or '.join(takes)}, and a --seed from 0")
    if out is not None:
        check_target(Path(out), overwrite, source)
        if pattern in PATTERNS:
            check_suffix(Path(out))
    with open_surface(source, bidx, layer, nodata, z_unit) as surface:
        if surface.grid.window.cells > _MOST_CELLS:
            raise DemError(f"sample takes at most {_MOST_CELLS:,} cells. Cut out a part.")
        if pattern in PATTERNS:
            points = _points(surface.load(), pattern, 0.5 if share is None else share, count, seed)
            if out is None:
                return points
            write_points(Path(out), points)
            return Path(out)
        coarse = _coarse(surface, 4 if scale is None else scale, _COARSENINGS[pattern])
    if out is None:
        return coarse
    write_raster(Path(out), coarse.grid, [(coarse.grid.window, coarse.heights)], coarse.z_unit)
    return Path(out)


def _points(dem: Dem, pattern: str, share: float, count: int | None, seed: int) -> Points:
    valid = np.count_nonzero(np.isfinite(dem.heights))
    if count is None:
        count = round(share * valid) if 0 < share <= 1 else 0
    if not 1 <= count <= valid:
        raise DemError(f"ask for 1 to {valid:,} points: a --share above 0 and at most 1")
    picked = PATTERNS[pattern](dem.heights, dem.cell, count, np.random.default_rng(seed))
    rows, cols = np.divmod(np.sort(picked), dem.grid.shape[1])
    x, y = dem.grid.on_map(cols + 0.5, rows + 0.5)
    return Points(x, y, dem.heights[rows, cols], dem.grid.crs, dem.z_unit)


def _coarse(surface: Surface, scale: int, how: Sampling) -> Dem:
    """Rows and columns that do not fill a coarse cell are left out."""
    if not 2 <= scale <= min(surface.grid.shape):
        raise DemError(f"--scale must be from 2 to {min(surface.grid.shape)}")
    window = Window(0, 0, *(side - side % scale for side in surface.grid.shape))
    grid = surface.grid.part(window).finer(1 / scale)
    return Dem(coarsen(surface.read(window), scale, how), grid, surface.z_unit)
