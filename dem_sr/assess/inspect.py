"""How a file is read, and what is doubtful in it."""

from contextlib import ExitStack
from typing import Any

from dem_sr.assess.raster_facts import raster_facts
from dem_sr.assess.sources import given, is_raster
from dem_sr.errors import READING_FLAGS, DemError, reworded
from dem_sr.geo.file_sets import is_set
from dem_sr.geo.inputs import open_tile, tile_names
from dem_sr.geo.point_files.read import GUESSED_DEGREES, read_points
from dem_sr.geo.points import Points
from dem_sr.geo.raster_file import Location


def inspect(path: Location, **reading: Any) -> dict[str, Any]:
    """The facts that `dem-sr inspect --json` prints. `reading` is as for `upscale` or `grid`."""
    if is_raster(path, reading := given(reading)):
        if is_set(path) or len(names := tile_names(path)) > 1:
            raise DemError(f"{path} is several rasters. Inspect one of them.")
        with ExitStack() as stack:
            return raster_facts(open_tile(names[0], **reading, keep=stack).screen())
    return _point_facts(read_points(path, **reading))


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
    doubts += [*survey.doubts(), *filter(None, [survey.fault()])]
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
        "doubts": [
            reworded(doubt, lambda flag: flag if flag in READING_FLAGS else None)
            for doubt in doubts
        ],
    }
