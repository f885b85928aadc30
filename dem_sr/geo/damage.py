"""Noticing files that are cut short, in the formats whose readers take the loss for data."""

import json
import os
import struct
import warnings
import zipfile
from collections import deque
from contextlib import suppress
from pathlib import Path
from typing import IO

import numpy as np
import rasterio
from rasterio.errors import RasterioError

from dem_sr.errors import DemError
from dem_sr.geo.file_sets import on_disk
from dem_sr.geo.sidecars import sidecars_of


def _refuse_if_under(name: object, size: int, wanted: int) -> None:
    if size < wanted:
        raise DemError(f"{name} is cut short: it has {size:,} of {wanted:,} bytes")


def check_whole(dataset: rasterio.DatasetReader) -> None:
    """GDAL reads the missing end of an ENVI or classic netCDF file as zeros."""
    if dataset.driver == "VRT":
        for name in dataset.files[1:]:
            if Path(name).suffix.lower() not in (".tif", ".tiff") and on_disk(name):
                with (
                    warnings.catch_warnings(action="ignore"),
                    suppress(RasterioError),
                    rasterio.open(name) as member,
                ):
                    check_whole(member)
    elif not (dataset.files and os.path.isfile(path := Path(dataset.files[0]))):
        return
    elif dataset.driver == "ENVI":
        header, cells = dataset.tags(ns="ENVI"), dataset.count * dataset.width * dataset.height
        if header.get("file_compression", "0") == "0":
            size = np.dtype(dataset.dtypes[0]).itemsize
            _refuse_if_under(
                path, path.stat().st_size, int(header.get("header_offset", 0)) + cells * size
            )
    elif dataset.driver == "netCDF":
        _check_netcdf(path)


def _check_netcdf(path: Path) -> None:
    with path.open("rb") as file:
        if file.read(4) not in (b"CDF\x01", b"CDF\x02"):  # HDF5 checks its own length
            return
    from scipy.io import netcdf_file

    try:
        with warnings.catch_warnings(action="ignore"), netcdf_file(path, mmap=True):
            pass  # opening maps every variable, which fails if the file is too short for one
    except (ValueError, IndexError, TypeError) as error:
        raise DemError(f"{path} is cut short: it ends before its last variable does") from error


def check_whole_vector(path: Path) -> None:
    """OGR reads what is left of a shapefile, also in an archive, or of a GeoJSON sequence."""
    suffix = path.suffix.lower() if path.is_file() else ""
    if suffix == ".shp":
        for part in (path, *sidecars_of(path)):
            with part.open("rb") as file:
                _check_shapefile_part(str(part), file, part.stat().st_size)
    elif suffix == ".zip":
        with suppress(zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
            for member in archive.infolist():
                if not Path(member.filename).name.startswith("."):
                    with archive.open(member) as zipped:
                        _check_shapefile_part(member.filename, zipped, member.file_size)
    elif suffix == ".geojsonl":
        with path.open("rb") as file:
            last = deque(filter(bytes.strip, file), maxlen=1)
        try:
            json.loads(b"".join(last).lstrip(b"\x1e"))
        except ValueError as error:
            raise DemError(f"{path} is cut short: its last feature is not whole") from error


def _check_shapefile_part(name: str, file: IO[bytes], size: int) -> None:
    """Each part states its own length."""
    header = file.read(28).ljust(28, b"\xff")
    if name.lower().endswith((".shp", ".shx")):
        _refuse_if_under(name, size, 2 * struct.unpack_from(">I", header, 24)[0])
    elif name.lower().endswith(".dbf"):
        records, start, length = struct.unpack_from("<IHH", header, 4)
        _refuse_if_under(name, size, start + records * length)
