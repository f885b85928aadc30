"""LAS and LAZ."""

import struct
import warnings
from pathlib import Path

import laspy
import numpy as np
from lazrs import LazrsError
from rasterio import MemoryFile
from rasterio.crs import CRS

from dem_sr.errors import DemError
from dem_sr.geo.crs import parse_crs
from dem_sr.geo.point_files.options import NoPointsError, PointOptions, refuse_too_many
from dem_sr.geo.points import Points, Reading
from dem_sr.geo.raster_file import gdal_settings

_GROUND = 2, 8, 40  # with its key points, and the bed under water
_NOISE, _WATER, _CHUNK = (7, 18), 9, 2**20
_WKT, _KEYS, _DOUBLES, _TEXTS, _VERTICAL_UNIT = 2112, 34735, 34736, 34737, 4099
_UNITS = {9001: "m", 9002: "ft", 9003: "us-ft"}


def _classes(options: PointOptions) -> list[int]:
    asked = _GROUND if options.classes is None else options.classes
    if not isinstance(asked, str):
        return list(asked)
    try:
        return (
            [n for n in range(256) if n not in _NOISE]
            if asked.lower() == "all"
            else list(map(int, asked.split(",")))
        )
    except ValueError as error:
        raise DemError(f"--classes is numbers such as 2,9, or all; not {asked}") from error


def read_lidar(path: Path, options: PointOptions) -> Points:
    classes, counts = _classes(options), np.zeros(256, int)
    is_wanted = np.isin(np.arange(256), classes)
    columns: list[list[np.ndarray]] = [[], [], [], []]
    try:
        with laspy.open(path) as file:
            header = file.header
            for chunk in file.chunk_iterator(_CHUNK):
                kinds = np.asarray(chunk.classification)
                kept = np.flatnonzero(is_wanted[kinds] & (np.asarray(chunk.withheld) == 0))
                for column, values in zip(columns, (chunk.x, chunk.y, chunk.z), strict=False):
                    column.append(np.asarray(values)[kept])
                columns[3].append((kept + counts.sum() + 1).astype(np.uint32))
                counts += np.bincount(kinds, minlength=256)
                refuse_too_many(str(path), sum(map(len, columns[0])))
    except (laspy.LaspyException, LazrsError, ValueError, struct.error) as error:
        raise DemError(f"cannot read {path} as lidar; is it cut short? {error}") from error
    if counts.sum() < header.point_count:
        raise DemError(f"{path} is cut short: {counts.sum():,} of {header.point_count:,} points")
    if not sum(map(len, columns[0])):
        present = ", ".join(map(str, np.flatnonzero(counts))) or "none"
        raise NoPointsError(
            f"{path} has no point of class {', '.join(map(str, classes[:9]))}; its classes are "
            f"{present}. Find its ground with a filter such as PDAL's filters.smrf or CSF. Or give "
            "--classes, or --classes all, which keeps trees and buildings."
        )
    x, y, z, rows = (np.concatenate(columns.pop(0)) for _ in range(4))
    used = ", ".join(str(found) for found in np.flatnonzero(counts) if found in classes)
    taken = dict.fromkeys("xyz", f"class {used}: {len(z):,} of {counts.sum():,} returns")
    doubts = []
    if options.classes is None and counts[_WATER]:
        doubts.append(
            f"left out {counts[_WATER]:,} water return(s), so lakes may come out as hollows; "
            "--classes 2,8,9,40 keeps them"
        )
    return Points(
        x, y, z, *_crs_and_unit(header), Reading(str(path), taken, doubts, row_word="return"), rows
    )


def _crs_and_unit(header: laspy.LasHeader) -> tuple[CRS | None, str | None]:
    records = {
        record.record_id: record.record_data_bytes()
        for record in [*header.vlrs, *(header.evlrs or [])]
        if record.user_id == "LASF_Projection"
    }
    if wkt := records.get(_WKT, b"").strip(b"\0 '").decode(errors="replace"):
        try:
            return parse_crs(wkt), None
        except DemError:
            pass  # some writers leave rubbish here, beside sound GeoTIFF keys or none
    if _KEYS not in records:
        return None, None
    keys = np.frombuffer(records[_KEYS], "<u2", len(records[_KEYS]) // 8 * 4).reshape(-1, 4)
    keys = keys[keys[:, 0] > 0]
    if len(keys) < 2:
        return None, None
    keys[0, 3] = len(keys) - 1
    unit = _UNITS.get(dict(keys[:, [0, 3]].tolist()).get(_VERTICAL_UNIT, 0))
    return _crs_of_keys(records | {_KEYS: keys.tobytes()}), unit


def _crs_of_keys(records: dict[int, bytes]) -> CRS | None:
    """GDAL reads the keys from a one-cell TIFF. laspy's own reading ignores their units."""
    short, long, double, text = (3, 2), (4, 4), (12, 8), (2, 1)
    one, eight = struct.pack("<H", 1), struct.pack("<H", 8)
    tags = [(256, short, one), (257, short, one), (258, short, eight), (262, short, one)]
    tags += [(273, long, struct.pack("<I", 8)), (279, long, struct.pack("<I", 1))]
    kinds = {_KEYS: short, _DOUBLES: double, _TEXTS: text}
    tags += [(tag, kind, records[tag]) for tag, kind in kinds.items() if records.get(tag)]
    entries, payload, start = b"", b"", 8 + 2 + 12 * len(tags) + 4
    for tag, (kind, size), data in tags:
        data = data.replace(b"\0", b"|") + b"\0" if tag == _TEXTS else data
        place = data if len(data) <= 4 else struct.pack("<I", start + len(payload))
        entries += struct.pack("<HHI4s", tag, kind, len(data) // size, place)
        payload += data
    tiff = struct.pack("<2sHIH", b"II", 42, 8, len(tags)) + entries + bytes(4) + payload
    quiet = warnings.catch_warnings(action="ignore")
    with gdal_settings(), quiet, MemoryFile(tiff) as file, file.open() as raster:
        crs = raster.crs
    return crs if crs and (crs.is_projected or crs.is_geographic) else None
