"""Writing heights a block at a time."""

import os
import warnings
from collections.abc import Iterable, Mapping
from itertools import chain
from pathlib import Path

import numpy as np
import rasterio
import rasterio.shutil
from rasterio._err import CPLE_BaseError
from rasterio.drivers import raster_driver_extensions
from rasterio.errors import NotGeoreferencedWarning, RasterioError

from dem_sr import __version__
from dem_sr.errors import DemError
from dem_sr.geo.grid import Grid
from dem_sr.geo.raster_file import RasterFile, gdal_settings
from dem_sr.geo.staging import CUT_SHORT, check_room_left, staged
from dem_sr.geo.window import Window

_GEOTIFF = {
    "TILED": "YES",
    "COMPRESS": "DEFLATE",
    "PREDICTOR": "3",
    "ZLEVEL": "1",
    "BIGTIFF": "IF_SAFER",
}
# GDAL can write more, but those would round the heights or point at a file that is gone.
_DRIVERS = {
    ".tif": "GTiff",
    ".tiff": "GTiff",
    ".asc": "AAIGrid",
    ".bil": "EHdr",
    ".flt": "EHdr",
    ".gpkg": "GPKG",
    ".grd": "GS7BG",
    ".img": "HFA",
    ".nc": "netCDF",
    ".sdat": "SAGA",
    ".xyz": "XYZ",
}
_SURFER_BLANK = 1.701410009187828e38
_STALE_SIDECARS = (".aux.xml", ".ovr", ".msk")


def driver_for(path: Path, grid: Grid, driver: str | None = None) -> str:
    """The format of the output, provided that it can hold this grid."""
    suffix = path.suffix.lower()
    if driver not in (None, "COG", *_DRIVERS.values()):
        names = ", ".join(dict.fromkeys(["COG", *_DRIVERS.values()]))
        raise DemError(f"cannot write the format {driver}. --driver is one of {names}.")
    if not driver and suffix not in _DRIVERS and suffix[1:] in raster_driver_extensions():
        raise DemError(f"cannot write heights to {suffix}. Use {', '.join(_DRIVERS)}.")
    driver = driver or _DRIVERS.get(suffix, "GTiff")
    is_north_up = grid.transform.b == grid.transform.d == 0 and grid.transform.e < 0
    if not is_north_up and driver not in ("GTiff", "COG"):
        raise DemError(f"{driver} cannot hold a rotated or south-up grid. Write a .tif.")
    return driver


def write_raster(
    path: Path,
    grid: Grid,
    blocks: Iterable[tuple[Window, np.ndarray]],
    z_unit: str | None = None,
    tags: Mapping[str, str] | None = None,
    driver: str | None = None,
    options: Mapping[str, str] | None = None,
) -> None:
    """Write heights, replacing `path` only when all of them are on disk.

    `options` are GDAL's creation options.
    """
    driver = driver_for(path, grid, driver)
    options = {name.upper(): value for name, value in (options or {}).items()}
    tags = {"DEM_SR_VERSION": __version__, **(tags or {})}
    quiet = warnings.catch_warnings(action="ignore", category=NotGeoreferencedWarning)
    try:
        with gdal_settings(), quiet, staged(path) as draft:
            if driver == "GTiff":
                _write_geotiff(draft, grid, blocks, z_unit, tags, options, np.nan)
            else:  # most other formats can only be made as a copy, and have no word for NaN
                first = draft.with_name(f"{draft.name}.first.tif")
                void = np.nan if driver in ("COG", "netCDF") else float(np.finfo("float32").min)
                _write_geotiff(first, grid, blocks, z_unit, tags, {}, void)
                defaults = {"COMPRESS": "DEFLATE", "PREDICTOR": "YES"} if driver == "COG" else {}
                _convert(first, draft, driver, defaults | options)
                _check_copy(draft, first, driver)
                first.unlink()
            for suffix in _STALE_SIDECARS:
                path.with_name(path.name + suffix).unlink(missing_ok=True)
    except (RasterioError, CPLE_BaseError, OSError, SystemError) as error:
        raise DemError(f"cannot write {path}: {error.__cause__ or error}") from error


def _write_geotiff(
    path: Path,
    grid: Grid,
    blocks: Iterable[tuple[Window, np.ndarray]],
    z_unit: str | None,
    tags: Mapping[str, str],
    options: Mapping[str, str],
    void: float,
) -> None:
    settings = {**_GEOTIFF, **options}
    if settings["COMPRESS"].upper() not in ("DEFLATE", "LZW", "ZSTD"):
        settings["PREDICTOR"] = options.get("PREDICTOR", "1")
    first = next(rest := iter(blocks))
    if first[1].dtype == np.uint8:
        void, settings["PREDICTOR"] = 0, options.get("PREDICTOR", "1")
    with rasterio.open(
        path, "w", "GTiff", grid.shape[1], grid.shape[0], 1, grid.crs, grid.transform,
        first[1].dtype, void, **settings,
    ) as target:  # fmt: skip
        target.update_tags(**tags)
        if z_unit:
            target.set_band_unit(1, z_unit)
        for window, heights in chain([first], rest):
            span = (window.top, window.bottom), (window.left, window.right)
            values = heights if np.isnan(void) else np.nan_to_num(heights, nan=void)
            target.write(values[None], [1], window=span)
    if settings.get("SPARSE_OK", "NO").upper() in ("NO", "FALSE"):
        _check_complete(path)


def _convert(source: Path, target: Path, driver: str, options: Mapping[str, str]) -> None:
    if driver != "GS7BG":
        rasterio.shutil.copy(source, target, driver=driver, **options)
        return
    # GDAL's own copy to Surfer 7 loses rows unless the raster is square.
    with rasterio.open(source) as first:
        place = first.width, first.height, 1, first.crs, first.transform
        with rasterio.open(target, "w", driver, *place, "float64", _SURFER_BLANK) as copy:
            for _, window in first.block_windows(1):
                heights = first.read(window=window, masked=True, out_dtype="float64")
                copy.write(heights.filled(_SURFER_BLANK), window=window)


def _check_copy(copy: Path, original: Path, driver: str) -> None:
    check_room_left(copy)
    if driver in ("GPKG", "SAGA"):  # these give up without using all the room that there is
        stored, wanted = (RasterFile(path, nodata="none").count for path in (copy, original))
        if stored < wanted:
            raise OSError(CUT_SHORT)


def _check_complete(path: Path) -> None:
    """GDAL does not raise when a compressing thread, or the closing flush, meets a full disk."""
    size, last = os.path.getsize(path), (0, None)
    with rasterio.open(path) as written:
        try:
            for (row, col), window in written.block_windows(1):
                start, length = (
                    int(written.get_tag_item(f"BLOCK_{item}_{col}_{row}", "TIFF", 1) or 0)
                    for item in ("OFFSET", "SIZE")
                )
                if not length or start + length > size:
                    raise EOFError
                last = (start, window) if start > last[0] else last
            written.read(1, window=last[1])  # a block cut short is listed as if it were whole
        except EOFError, RasterioError:
            raise OSError(CUT_SHORT) from None
