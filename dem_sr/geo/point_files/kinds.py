"""Which reader a file of points needs, and what to do with the formats that have none."""

import os
import re

from dem_sr.errors import DemError
from dem_sr.geo.file_sets import suffix_of

READERS = {
    "text": ".csv .tsv .txt .xyz .pts .dat .gz .xz .bz2 .zst",
    "workbook": ".xlsx .xlsm .xlsb .xls .ods",
    "vector": ".shp .gpkg .geojson .json .geojsonl .fgb .gml .kml .kmz .dxf .gdb .sqlite .zip .gpx "
    ".tab .mif .dgn",
    "lidar": ".las .laz",
    "landxml": ".xml .landxml",
    "ply": ".ply",
}
"""Each reader's module, and the suffixes that are surely its own. Any other is tried as text."""

_MAY_BE_RASTERS = (".gpkg", ".zip", ".gz", ".txt", ".dat", ".sqlite", ".gdb")
_GSI = "a Leica GSI file", "Total Open Station or Leica Infinity"
_RAW = "an instrument's raw file", "Total Open Station or the instrument's own software"
_FOREIGN = {
    ".gsi": _GSI,
    **dict.fromkeys((".rw5", ".sdr", ".job", ".jxl", ".fbk", ".gt7"), _RAW),
    ".dwg": ("an AutoCAD DWG drawing", "LibreDWG's dwg2dxf or the ODA File Converter"),
    ".e57": ("an E57 scan", "pdal translate"),
    ".pcd": ("a PCD cloud", "pdal translate"),
    **dict.fromkeys((".obj", ".stl"), ("a mesh", "CloudCompare or MeshLab, to PLY,")),
    ".zlas": ("Esri's compressed lidar", "Esri's LAS Optimizer"),
}
_GSI_WORDS = re.compile(rb"\s*\*?(?:\d\d[\d.]{4}[+-]\S{8,16} ){2}")


def reader_for(path: str | os.PathLike[str]) -> str | None:
    suffix = os.path.splitext(os.fspath(path).rstrip("/"))[1].lower()
    return next((name for name, suffixes in READERS.items() if suffix in suffixes.split()), None)


def is_only_points(path: str | os.PathLike[str]) -> bool:
    """Whether the name alone shows that the file is no raster of GDAL's."""
    return bool(reader_for(path)) and suffix_of(path) not in (*_MAY_BE_RASTERS, ".asc", ".hgt")


def refuse_foreign(path: str | os.PathLike[str], start: bytes = b"") -> None:
    """Name a format that is not read, by its suffix or its first bytes, and a tool for it."""
    if known := _GSI if _GSI_WORDS.match(start) else _FOREIGN.get(suffix_of(path)):
        raise DemError(
            f"{path} is {known[0]}, which is not read. Convert it with {known[1]} first."
        )
