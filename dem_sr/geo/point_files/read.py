"""Any file of points: the reader for its kind, then the checks that all kinds need."""

import os
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
from rasterio.crs import CRS

from dem_sr.errors import DemError
from dem_sr.geo.file_sets import is_set, members
from dem_sr.geo.grid import parse_crs
from dem_sr.geo.point_files.options import NoPointsError, PointOptions, refuse_too_many
from dem_sr.geo.points import Points
from dem_sr.geo.raster_file import Location, Nodata
from dem_sr.geo.sentinels import BEYOND_ANY_HEIGHT, Census
from dem_sr.geo.units import height_unit

READERS = {
    "text": ".csv .tsv .txt .xyz .pts .dat .gz .xz .bz2 .zst",
    "workbook": ".xlsx .xlsm .xlsb .xls .ods",
    "vector": ".shp .gpkg .geojson .json .geojsonl .fgb .gml .kml .kmz .dxf .gdb .sqlite .zip",
    "lidar": ".las .laz",
}
"""Each reader's module, and the suffixes that are surely its own. Any other is tried as text."""

GUESSED_DEGREES = "x and y look like degrees, so took EPSG:4326; --crs gives another, or none"


def reader_for(path: Location) -> str | None:
    suffix = Path(path).suffix.lower()
    return next((name for name, suffixes in READERS.items() if suffix in suffixes.split()), None)


def read_points(path: Location, **options: Any) -> Points:
    """The usable points of a file, folder or glob. The options are the fields of `PointOptions`."""
    if is_set(path):
        return _read_all(path, options)
    answers, name = PointOptions(**options), reader_for(path) or "text"
    if not os.path.exists(path):
        raise DemError(f"there is no file {path}")
    if answers.decimal not in (None, ".", ","):
        raise DemError("--decimal is . or ,")
    points = getattr(import_module(f"{__package__}.{name}"), f"read_{name}")(Path(path), answers)
    points = _without_markers(points, answers.nodata)
    if not len(points):
        raise NoPointsError(f"{path} has no point with both a position and a height")
    if answers.crs is not None:
        points.crs = parse_crs(answers.crs)
    elif points.crs is None and _look_like_degrees(points):
        points.crs = CRS.from_epsg(4326)
        points.reading = replace(points.reading, is_crs_guessed=True)
    points.z_unit = height_unit(answers.z_unit or points.z_unit, points.crs)
    return points


def _read_all(root: Location, options: dict[str, Any]) -> Points:
    """A folder's files must be of one kind, as any other may be something else, such as a list."""
    paths = members(root, " ".join(READERS.values()).split())
    kinds = sorted({Path(path).suffix.lower().replace(".laz", ".las") for path in paths})
    if len(kinds) != 1:
        found = f"{' and '.join(kinds)} files" if kinds else "no file of points"
        raise DemError(f'{root} holds {found}. Give a glob in quotes, such as "tiles/*.laz".')
    parts: dict[str, Points] = {}
    empty, count = [], 0
    for path in paths:
        try:
            parts[path] = read_points(path, **options)
        except NoPointsError as error:
            empty.append(error)
            continue
        refuse_too_many(os.fspath(root), count := count + len(parts[path]))
    if not parts:
        raise empty[0]
    first_path, first = next(iter(parts.items()))
    doubts = [f"skipped {len(empty)} file(s), such as: {empty[0]}"] if empty else []
    for path, part in parts.items():
        if (part.crs, part.z_unit) != (first.crs, first.z_unit):
            raise DemError(f"{path} and {first_path} differ in their CRS or height unit")
        doubts += [f"{Path(path).name}: {doubt}" for doubt in part.reading.doubts]
    reading = replace(first.reading, source=os.fspath(root), doubts=doubts)
    x, y, z = (np.concatenate([getattr(part, axis) for part in parts.values()]) for axis in "xyz")
    return Points(x, y, z, first.crs, first.z_unit, reading)


def take_points(source: Location | Points | np.ndarray, reading: dict[str, Any]) -> Points:
    """A job's input, provided that it has points."""
    if isinstance(source, str | os.PathLike):
        return read_points(source, **reading)
    if not isinstance(source, Points):
        if np.ndim(source) != 2 or np.shape(source)[1] != 3:
            raise DemError(f"points are rows of x, y and z, not an array of {np.shape(source)}")
        source = Points(*np.ma.asarray(source).T)
    if set(reading) - {"crs"}:
        raise DemError(f"{', '.join(reading)}: options for reading apply only to files")
    if not len(source):
        raise DemError("there is no point with both a position and a height")
    return source.moved(source.x, source.y, parse_crs(reading.get("crs", source.crs)))


def _look_like_degrees(points: Points) -> bool:
    """A local survey starts near its origin; one in degrees is tiny beside its coordinates."""
    left, bottom, right, top = points.bounds
    span = max(right - left, top - bottom)
    return points.could_be_degrees and span < min(2, max(abs(left), abs(bottom)) / 10)


def _without_markers(points: Points, nodata: Nodata) -> Points:
    """Drop heights such as -9999 that mark a missing one. A height of 0 is always kept."""
    if nodata == "none" or not len(points):
        return points
    markers = [nodata]
    if nodata is None:
        census = Census()
        census.add(points.z[:, None])
        markers = [value for value in census.sentinels(0, 1) if value]
    is_marker = np.isin(points.z, np.array(markers, float)) | (np.abs(points.z) > BEYOND_ANY_HEIGHT)
    if not is_marker.any():
        return points
    values = ", ".join(f"{value:g}" for value in np.unique(points.z[is_marker])[:3])
    points.reading.doubts.append(
        f"dropped {np.count_nonzero(is_marker):,} point(s) of height {values}, which marks a "
        "missing one; --nodata none keeps them"
    )
    x, y, z = (column[~is_marker] for column in (points.x, points.y, points.z))
    return Points(x, y, z, points.crs, points.z_unit, points.reading)
