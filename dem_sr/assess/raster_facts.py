"""How a raster is read, and what is doubtful in it."""

import math
from typing import Any

from dem_sr.geo.stored import StoredRaster
from dem_sr.geo.units import METRES, metres_per

_DEEPEST_M, _HIGHEST_M = -11_100, 8_900


def raster_facts(raster: StoredRaster) -> dict[str, Any]:
    """`count` is of valid cells."""
    grid, (low, high) = raster.grid, raster.z_range or (None, None)
    declared = [] if raster.declared_nodata is None else [raster.declared_nodata]
    return {
        "kind": "raster",
        "format": raster.driver,
        "band": raster.bidx,
        "dtype": raster.dtype,
        "width": grid.shape[1],
        "height": grid.shape[0],
        "res": list(grid.res),
        "bounds": list(grid.bounds),
        "crs": grid.crs.to_string() if grid.crs else None,
        "count": raster.count,
        "voids": grid.window.cells - raster.count,
        "nodata": [value for value in declared + raster.sentinels if math.isfinite(value)],
        "scale": raster.scale,
        "offset": raster.offset,
        "z_min": low,
        "z_max": high,
        "z_unit": raster.z_unit,
        "z_step": float(f"{raster.step:.4g}") or None,
        "doubts": raster.doubts + _doubts(raster),
    }


def _doubts(raster: StoredRaster) -> list[str]:
    grid, doubts = raster.grid, []
    left, bottom, right, top = grid.bounds
    if not raster.z_range:
        doubts.append("it has no valid cell")
    elif raster.z_unit in (None, *METRES):
        low, high = (height * metres_per(raster.z_unit) for height in raster.z_range)
        if low < _DEEPEST_M or high > _HIGHEST_M:
            doubts.append("some heights are beyond any on Earth; see --z-unit and --nodata")
    if grid.transform.is_identity:
        doubts.append("it is not georeferenced")
    elif not grid.crs:
        doubts.append("it has no CRS, so the output will have none")
    elif grid.crs.is_geographic and max(-bottom, top, -left / 4, right / 4) > 90 + max(grid.res):
        doubts.append("its CRS is in degrees, but its coordinates are too large for that")
    if grid.transform.b or grid.transform.d:
        doubts.append("its grid is rotated; the output's will be too")
    if raster.dtype == "uint8" and raster.scale == 1:
        doubts.append("its values are bytes, so it may be a picture and not heights")
    return doubts
