"""Any file of points: the reader for its kind, then the checks that all kinds need."""

import os
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from dem_sr.errors import DemError
from dem_sr.geo.crs import WGS84, fits_only_swapped, parse_crs, with_height_unit
from dem_sr.geo.file_sets import in_archive, is_set, members, on_disk, suffix_of
from dem_sr.geo.point_files.kinds import READERS, reader_for, refuse_foreign
from dem_sr.geo.point_files.options import NoPointsError, PointOptions, refuse_too_many
from dem_sr.geo.points import Points, joined
from dem_sr.geo.raster_file import Location
from dem_sr.geo.sentinels import BEYOND_ANY_HEIGHT, markers_among
from dem_sr.geo.stored import Nodata
from dem_sr.geo.units import height_unit, metres_per

_FOLDER_SUFFIXES = set(" ".join(READERS.values()).split()) - {".xml"}  # which is mostly metadata
GUESSED_DEGREES = "x and y look like degrees, so took EPSG:4326; --crs gives another, or none"


def read_points(path: Location, **options: Any) -> Points:
    """The usable points of a file, folder or glob. The options are the fields of `PointOptions`."""
    name = os.fspath(path)
    if is_set(name):
        return _read_all(name, members(name, _FOLDER_SUFFIXES), options)
    answers, reader = PointOptions(**options), reader_for(name) or "text"
    if not on_disk(name):
        raise DemError(f"there is no file {path}")
    refuse_foreign(name)
    if tables := _zipped_tables(name):
        return _read_all(name, tables, options)
    read = getattr(import_module(f"{__package__}.{reader}"), f"read_{reader}")
    points = read(name if reader == "text" else Path(name), answers)
    if answers.crs is not None:
        points.crs = parse_crs(answers.crs)
    points.z_unit = height_unit(answers.z_unit or points.z_unit, points.crs)
    points = _without_markers(_without_null_island(points), answers.nodata)
    if not len(points):
        raise NoPointsError(f"{path} has no point with both a position and a height")
    if answers.crs is None and points.crs is None and _look_like_degrees(points):
        points.crs = WGS84
        points.reading = replace(points.reading, is_crs_guessed=True)
    points.crs = with_height_unit(points.crs, points.z_unit)
    return _right_way_round(points, answers)


def _zipped_tables(name: str) -> list[str]:
    """An archive's tables, unless it holds a vector file, which OGR finds by itself."""
    if not name.lower().endswith(".zip") or in_archive(name, READERS["vector"].split()):
        return []
    return in_archive(name, (".csv", ".tsv", ".xyz")) or in_archive(name, [".txt"])


def _read_all(root: str, paths: list[str], options: dict[str, Any]) -> Points:
    """A folder's files must be of one kind, as any other may be something else, such as a list."""
    kinds = sorted({suffix_of(path).replace(".laz", ".las") for path in paths})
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
    folder = os.path.commonpath(map(os.path.dirname, parts))
    return joined(
        root, {os.path.relpath(path, folder or "."): parts[path] for path in parts}, doubts
    )


def take_points(source: Location | Points | np.ndarray, reading: dict[str, Any]) -> Points:
    """A job's input, provided that it has points."""
    if isinstance(source, str | os.PathLike):
        return read_points(source, **reading)
    if not isinstance(source, Points):
        if np.ndim(source) != 2 or np.shape(source)[1] != 3:
            raise DemError(f"points are rows of x, y and z, not an array of {np.shape(source)}")
        source = Points(*np.ma.asarray(source).T)
    if for_files := set(reading) - {"crs", "nodata", "z_unit"}:
        raise DemError(f"{', '.join(sorted(for_files))}: these options apply only to files")
    points = source.moved(source.x, source.y, parse_crs(reading.get("crs", source.crs)))
    points.z_unit = height_unit(reading.get("z_unit") or points.z_unit, points.crs)
    points.crs = with_height_unit(points.crs, points.z_unit)
    if not len(points := _without_markers(points, reading.get("nodata"))):
        raise DemError("there is no point with both a position and a height")
    return _right_way_round(points, PointOptions())


def _right_way_round(points: Points, answers: PointOptions) -> Points:
    """Many national grids call north X, and many tables put latitude first."""
    some = slice(None, None, len(points) // 1000 + 1)
    x, y = float(np.median(points.x[some])), float(np.median(points.y[some]))
    if not (points.crs and fits_only_swapped(points.crs, x, y)):
        return points
    fault = f"({x:.8g}, {y:.8g}) is far outside the area of the CRS, and fits it when swapped"
    if answers.x or answers.y:
        raise DemError(f"in {points.reading.source}, {fault}. Exchange --x and --y.")
    taken = dict(points.reading.taken)
    taken |= {"x": taken["y"], "y": taken["x"]} if taken else {}
    doubts = [*points.reading.doubts, f"took x as north and y as east, since {fault}"]
    points = points.moved(points.y, points.x, points.crs)
    points.reading = replace(points.reading, taken=taken, doubts=doubts)
    return points


def _without_null_island(points: Points) -> Points:
    """A logger writes 0, 0 while it has no fix. A survey's own origin lies among its points."""
    if not (is_null := (points.x == 0) & (points.y == 0)).any() or is_null.all():
        return points
    rest = points.without(is_null, "row(s) at 0, 0, which marks a missing position")
    left, bottom, right, top = rest.bounds
    distance = max(left, -right, bottom, -top)
    return rest if distance > 3 * max(right - left, top - bottom) > 0 else points


def _look_like_degrees(points: Points) -> bool:
    """A local survey starts near its origin; one in degrees is tiny beside its coordinates."""
    left, bottom, right, top = points.bounds
    span = max(right - left, top - bottom)
    return points.could_be_degrees and span < min(2, max(abs(left), abs(bottom)) / 10)


def _without_markers(points: Points, nodata: Nodata) -> Points:
    """Drop heights such as -9999 that mark a missing one. A height of 0 is always kept."""
    if nodata == "none" or not len(points):
        return points
    unit = metres_per(points.z_unit)
    is_marker = np.abs(points.z) > BEYOND_ANY_HEIGHT
    if nodata is not None:
        is_marker |= points.z == nodata
    elif not is_marker.all():
        is_marker |= np.isin(
            points.z, markers_among(points.z[~is_marker] if is_marker.any() else points.z, unit)
        )
    values = ", ".join(f"{value:g}" for value in np.unique(points.z[is_marker])[:3])
    return points.without(
        is_marker,
        f"point(s) of height {values}, which marks a missing one; --nodata none keeps them",
    )
