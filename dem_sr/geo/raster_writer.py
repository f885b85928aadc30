"""Writing heights a block at a time."""

import os
import warnings
from collections.abc import Iterable, Mapping
from itertools import chain
from pathlib import Path
from typing import Any
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

import numpy as np
import rasterio
import rasterio.shutil
from rasterio._err import CPLE_BaseError
from rasterio.drivers import raster_driver_extensions
from rasterio.errors import NotGeoreferencedWarning, RasterioError

from dem_sr import __version__
from dem_sr.errors import DemError
from dem_sr.geo.grid import Grid
from dem_sr.geo.job import CUT_SHORT, check_room_left, staged
from dem_sr.geo.raster_file import RasterFile, gdal_settings, grid_of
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
_COG = {"COMPRESS": "DEFLATE", "PREDICTOR": "YES", "BIGTIFF": "IF_SAFER"}
_VOID = float(np.float32(-3.4e38))  # it survives the eight digits that some headers keep
_XYZ_OPTIONS = ("COLUMN_SEPARATOR", "ADD_HEADER_LINE", "SIGNIFICANT_DIGITS", "DECIMAL_PRECISION")
_WITHOUT_FLOAT64 = ("EHdr", "GPKG")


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
    driver, tags = driver_for(path, grid, driver), {"DEM_SR_VERSION": __version__, **(tags or {})}
    with staged(path) as draft:
        write_draft(draft, path, grid, blocks, z_unit, tags, driver, options)


def write_draft(
    draft: Path,
    shown: Path,
    grid: Grid,
    blocks: Iterable[tuple[Window, np.ndarray]],
    z_unit: str | None,
    tags: Mapping[str, str],
    driver: str,
    options: Mapping[str, str] | None,
) -> None:
    """Write to `draft`. Errors call it by the name `shown`."""
    options = {name.upper(): value for name, value in (options or {}).items()}
    quiet = warnings.catch_warnings(action="ignore", category=NotGeoreferencedWarning)
    if driver in _WITHOUT_FLOAT64:  # and a GeoPackage would keep bytes as a colour picture
        blocks = ((window, _as_float32(values)) for window, values in blocks)
    try:
        with gdal_settings(), quiet:
            if driver == "GTiff":
                _write_geotiff(draft, grid, blocks, z_unit, tags, options, np.nan)
                return
            # Most other formats can only be made as a copy, and have no word for NaN.
            first = draft.with_name(f"{draft.name}.first.tif")
            void = np.nan if driver in ("COG", "netCDF") else _VOID
            _write_geotiff(first, grid, blocks, z_unit, tags, {}, void)
            _convert(first, draft, driver, (_COG if driver == "COG" else {}) | options)
            _check_copy(draft, first, driver)
            first.unlink()
            if driver != "COG":
                _add_what_was_lost(draft, driver, grid, z_unit)
    except (RasterioError, CPLE_BaseError, OSError, SystemError) as error:
        raise DemError(f"cannot write {shown}: {error.__cause__ or error}") from error


def _as_float32(values: np.ndarray) -> np.ndarray:
    is_void = values == 0 if values.dtype == np.uint8 else False
    return np.where(is_void, np.nan, values).astype(np.float32)


def _add_what_was_lost(path: Path, driver: str, grid: Grid, z_unit: str | None) -> None:
    """Put the CRS and the unit in GDAL's .aux.xml, if the format has no place for them."""
    if driver == "netCDF":
        if z_unit:
            with rasterio.open(path, "r+") as raster:
                raster.set_band_unit(1, z_unit)
        return
    crs, unit = None, None
    if driver != "XYZ":  # GDAL would read all of that file to open it
        with rasterio.open(path) as raster:
            crs, unit = raster.crs, raster.units[0]
    if crs == grid.crs and (unit or None) == z_unit:
        return
    sidecar = path.with_name(f"{path.name}.aux.xml")
    root = ElementTree.parse(sidecar).getroot() if sidecar.exists() else Element("PAMDataset")

    def part(parent: Element, tag: str, **attributes: str) -> Element:
        found = parent.find(tag)
        return SubElement(parent, tag, attributes) if found is None else found

    if grid.crs:
        part(root, "SRS").text = grid.crs.to_wkt()
    if z_unit:
        part(part(root, "PAMRasterBand", band="1"), "UnitType").text = z_unit
    sidecar.write_bytes(ElementTree.tostring(root, "utf-8"))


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
    if driver not in ("GS7BG", "XYZ"):
        rasterio.shutil.copy(source, target, driver=driver, **options)
        return
    with rasterio.open(source) as first:
        rows = max(2**20 // first.width, 1)
        spans = [
            ((top, min(top + rows, first.height)), (0, first.width))
            for top in range(0, first.height, rows)
        ]
        strips = ((span, first.read(1, window=span, masked=True)) for span in spans)
        if driver == "XYZ":
            _write_xyz(target, grid_of(first), strips, options)
            return
        # GDAL's own copy to Surfer 7 loses rows unless the raster is square.
        place = first.width, first.height, 1, first.crs, first.transform
        with rasterio.open(
            target, "w", driver, *place, "float64", _SURFER_BLANK, **options
        ) as copy:
            for span, heights in strips:
                copy.write(heights.astype(float).filled(_SURFER_BLANK), 1, window=span)


def _write_xyz(
    path: Path, grid: Grid, strips: Iterable[tuple[Any, Any]], options: Mapping[str, str]
) -> None:
    """Voids are left out. GDAL would write them as heights, which other programs then plot."""
    gap, digits = options.get("COLUMN_SEPARATOR", " "), ["%.15g", "%.15g", "%.9g"]
    if unknown := set(options) - set(_XYZ_OPTIONS):
        raise DemError(f"XYZ has no --co {min(unknown)}. It has {', '.join(_XYZ_OPTIONS)}.")
    for name, kind in (("SIGNIFICANT_DIGITS", "g"), ("DECIMAL_PRECISION", "f")):
        if options.get(name, "").isdigit():
            digits = [f"%.{options[name]}{kind}"] * 3
    with path.open("w", encoding="utf-8") as file:
        if options.get("ADD_HEADER_LINE", "NO").upper() in ("YES", "TRUE"):
            print(*"XYZ", sep=gap, file=file)
        for ((top, _), _), heights in strips:
            rows, cols = np.nonzero(~np.ma.getmaskarray(heights))
            places = grid.on_map(cols + 0.5, rows + top + 0.5)
            np.savetxt(file, np.column_stack([*places, heights.compressed()]), digits, gap)


def _check_copy(copy: Path, original: Path, driver: str) -> None:
    check_room_left(copy)
    if driver in ("GPKG", "SAGA"):  # these give up without using all the room that there is
        stored, wanted = (
            RasterFile(path, nodata="none").screen().count for path in (copy, original)
        )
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
