"""How a file is read, and what is doubtful in it."""

from __future__ import annotations

import os
from typing import Any

from dem_sr.assess.raster_facts import raster_facts
from dem_sr.errors import DemError
from dem_sr.geo.point_files.read import GUESSED_DEGREES, read_points, reader_for
from dem_sr.geo.points import Points
from dem_sr.geo.raster_file import Location, RasterFile, open_dataset

_FOR_RASTERS = {"layer", "nodata", "z_unit"}
_EITHER_KIND = (".gpkg", ".zip", ".gz", ".txt", ".dat", ".sqlite", ".gdb")


def inspect(path: Location, *, bidx: int | None = None, **reading: Any) -> dict[str, Any]:
    """The facts that `dem-sr inspect --json` prints. `reading` is as for `upscale` or `grid`."""
    given = {name: value for name, value in reading.items() if value is not None}
    if bidx is not None or (set(given) <= _FOR_RASTERS and _is_raster(path)):
        kept = {name: given[name] for name in _FOR_RASTERS & set(given)}
        with RasterFile(path, bidx, **kept) as raster:
            return raster_facts(raster)
    return _point_facts(read_points(path, **given))


def _is_raster(path: Location) -> bool:
    if reader_for(path) and not os.fspath(path).lower().endswith(_EITHER_KIND):
        return False
    try:
        with open_dataset(path) as dataset:
            return dataset.driver != "XYZ"
    except DemError:
        return os.fspath(path).lower().endswith((".tif", ".tiff", ".vrt", ".nc", ".img"))


def _point_facts(points: Points) -> dict[str, Any]:
    # Not at the top: these import Numba, which is slow, and rasters do not need it.
    from dem_sr.restore.placement import check_crs
    from dem_sr.restore.survey import Survey

    doubts = list(points.reading.doubts)
    if points.reading.is_crs_guessed:
        doubts.append(GUESSED_DEGREES)
    elif not points.crs:
        doubts.append("it has no CRS; give --crs if the output should have one")
    try:
        check_crs(points)
        survey = Survey(points)
    except DemError as error:
        doubts.append(str(error))
        survey = Survey(points.moved(points.x, points.y, None))
    return {
        "kind": "points",
        **points.reading.taken,
        "count": len(points),
        "bounds": list(points.bounds),
        "crs": points.crs.to_string() if points.crs else None,
        "spacing": float(f"{survey.spacing:.3g}"),
        "z_min": float(points.z.min()),
        "z_max": float(points.z.max()),
        "z_unit": points.z_unit,
        "doubts": doubts + survey.doubts() + list(filter(None, [survey.fault()])),
    }
