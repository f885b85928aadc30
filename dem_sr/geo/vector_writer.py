"""Writing shapes with fields."""

import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from rasterio.crs import CRS

from dem_sr.errors import DemError
from dem_sr.geo.raster_file import Location
from dem_sr.geo.staging import CUT_SHORT, check_room_left, check_target, staged

SUFFIXES = (".gpkg", ".geojson", ".shp", ".fgb")


class Line(NamedTuple):
    places: np.ndarray
    """Rows of x and y."""
    fields: Mapping[str, float]


def write_shapes(
    path: Path, shapes: np.ndarray, kind: str, fields: Mapping[str, np.ndarray], crs: CRS | None
) -> None:
    import pyogrio
    import shapely

    table = shapely.to_wkb(shapes), list(fields.values()), list(fields)
    quiet = warnings.catch_warnings(action="ignore")  # that there is no CRS
    try:
        with staged(path) as draft, quiet:
            pyogrio.raw.write(draft, *table, geometry_type=kind, crs=crs and crs.to_wkt())
            check_room_left(draft)
            if pyogrio.read_info(draft, force_feature_count=True)["features"] < len(shapes):
                raise OSError(CUT_SHORT)
    except (RuntimeError, OSError) as error:
        raise DemError(f"cannot write {path}: {error}") from error


def check_lines_target(out: Location | None, overwrite: bool, source: object) -> None:
    if out is not None:
        if Path(out).suffix.lower() not in SUFFIXES:
            raise DemError(f"cannot write lines to {Path(out).name}. Use {', '.join(SUFFIXES)}.")
        check_target(Path(out), overwrite, source)


def write_lines(path: Path, lines: Sequence[Line], names: list[str], crs: CRS | None) -> Path:
    import shapely

    shapes = np.array([shapely.LineString(line.places) for line in lines], object)
    fields = {name: np.array([line.fields[name] for line in lines]) for name in names}
    write_shapes(path, shapes, "LineString", fields, crs)
    return path
