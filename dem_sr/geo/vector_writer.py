"""Writing shapes with fields."""

import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from rasterio.crs import CRS

from dem_sr.errors import DemError, notes
from dem_sr.geo.crs import WGS84, horizontal, reproject
from dem_sr.geo.job import CUT_SHORT, check_room_left, staged
from dem_sr.geo.raster_file import Location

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

    if path.suffix.lower() == ".geojson":
        shapes, crs = _for_geojson(path, shapes, crs)
    table = shapely.to_wkb(shapes), list(fields.values()), list(fields)
    quiet = warnings.catch_warnings(action="ignore")  # that there is no CRS
    with staged(path) as draft, quiet:
        try:
            pyogrio.raw.write(draft, *table, geometry_type=kind, crs=crs and crs.to_wkt())
            check_room_left(draft)
            if pyogrio.read_info(draft, force_feature_count=True)["features"] < len(shapes):
                raise OSError(CUT_SHORT)
        except RuntimeError as error:
            raise OSError(error) from None


def _for_geojson(path: Path, shapes: np.ndarray, crs: CRS | None) -> tuple[np.ndarray, CRS]:
    """GeoJSON can name a CRS only by its code. Without one it means longitude and latitude."""
    import shapely

    check_holds_crs(path, crs)
    assert crs
    if code := crs.to_authority(100) or horizontal(crs).to_authority(100):
        return shapes, CRS.from_authority(*code)
    notes.warning("GeoJSON cannot name this CRS, so %s is in WGS 84 degrees", path.name)

    def moved(places: np.ndarray) -> np.ndarray:
        return np.column_stack([*reproject(crs, WGS84, *places.T[:2]), *places.T[2:]])

    return shapely.transform(shapes, moved, include_z=None), WGS84


def check_holds_crs(out: Location | None, crs: CRS | None) -> None:
    if out is not None and Path(out).suffix.lower() == ".geojson" and not crs:
        raise DemError(
            "the input has no CRS, and a GeoJSON without one is read as degrees. Write a .gpkg."
        )


def check_lines_target(out: Location | None) -> None:
    if out is not None and Path(out).suffix.lower() not in SUFFIXES:
        raise DemError(f"cannot write lines to {Path(out).name}. Use {', '.join(SUFFIXES)}.")


def write_lines(path: Path, lines: Sequence[Line], names: list[str], crs: CRS | None) -> Path:
    import shapely

    shapes = np.array([shapely.LineString(line.places) for line in lines], object)
    fields = {name: np.array([line.fields[name] for line in lines]) for name in names}
    write_shapes(path, shapes, "LineString", fields, crs)
    return path
