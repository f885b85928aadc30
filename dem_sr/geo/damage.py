"""Noticing files that are cut short, in the formats whose readers take the loss for data."""

import os
import struct
import warnings
from contextlib import suppress
from pathlib import Path

import numpy as np
import rasterio
from rasterio.errors import RasterioError

from dem_sr.errors import DemError
from dem_sr.geo.file_sets import on_disk
from dem_sr.geo.sidecars import sidecars_of


def _refuse_if_under(path: Path, wanted: int) -> None:
    if (size := path.stat().st_size) < wanted:
        raise DemError(f"{path} is cut short: it has {size:,} of {wanted:,} bytes")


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
            _refuse_if_under(path, int(header.get("header_offset", 0)) + cells * size)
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


def check_whole_shapefile(path: Path) -> None:
    """OGR reads what is left of one. Each of its parts states its own length."""
    for part in (path, *sidecars_of(path)):
        with part.open("rb") as file:
            header = file.read(28).ljust(28, b"\xff")
        if part.suffix.lower() in (".shp", ".shx"):
            _refuse_if_under(part, 2 * struct.unpack_from(">I", header, 24)[0])
        elif part.suffix.lower() == ".dbf":
            records, start, length = struct.unpack_from("<IHH", header, 4)
            _refuse_if_under(part, start + records * length)
