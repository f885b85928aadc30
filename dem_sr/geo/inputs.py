"""Whatever a job may be given as a raster: files, tiles, and arrays in memory."""

import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any, Concatenate, Protocol, overload

import numpy as np
from rasterio import Affine

from dem_sr.cores import on_all_cores
from dem_sr.errors import DemError, reading_flags
from dem_sr.geo.dem import Dem, Surface
from dem_sr.geo.file_sets import in_archive, is_set, members, on_disk, suffix_of
from dem_sr.geo.grid import Grid
from dem_sr.geo.job import job
from dem_sr.geo.mosaic import Mosaic, without_companions
from dem_sr.geo.point_files.kinds import reader_for
from dem_sr.geo.raster_file import (
    ColourPictureError,
    Location,
    NoRasterError,
    RasterFile,
    grid_of,
    open_dataset,
)
from dem_sr.geo.stored import ArrayRaster, Nodata, StoredRaster

if TYPE_CHECKING:
    from xarray import DataArray

type Source = Location | Dem | np.ndarray | DataArray


TILE_SUFFIXES = {".tif", ".tiff", ".hgt", ".asc", ".bil", ".flt", ".img", ".nc", ".dem", ".grd"}
TILE_SUFFIXES |= {".sdat", ".dt0", ".dt1", ".dt2", ".xyz"}


def tile_names(root: Location) -> list[str]:
    """GDAL's names for the rasters in a folder, a glob or a zip archive, or else the one given."""
    if not (is_set(root) or _is_zip(os.fspath(root))):
        return [os.fspath(root)]
    names = []
    for name in members(root, {*TILE_SUFFIXES, ".zip"}):
        names += in_archive(name, TILE_SUFFIXES) if _is_zip(name) else [name]
    return without_companions(names) or ([] if is_set(root) else [os.fspath(root)])


def _is_zip(name: str) -> bool:
    return name.lower().endswith(".zip") and os.path.isfile(name)


def open_tile(
    name: str,
    bidx: int | None = None,
    layer: str | None = None,
    nodata: Nodata = None,
    z_unit: str | None = None,
    keep: ExitStack | None = None,
) -> StoredRaster:
    """One raster, or one table of a lattice. The options are those of `RasterFile`."""
    is_table = reader_for(name) in ("text", "workbook") and on_disk(name)
    if not is_table or suffix_of(name) not in (".xyz", ".csv", ".tsv"):
        is_gzipped = name.lower().endswith(".gz") and os.path.isfile(name)
        try:
            raster = RasterFile(
                f"/vsigzip/{name}" if is_gzipped else name, bidx, layer, nodata, z_unit, keep
            )
        except NoRasterError:
            if not is_table or suffix_of(name) in TILE_SUFFIXES:
                raise
        else:
            if raster.driver != "XYZ":
                return raster
    from dem_sr.geo.lattice import read_lattice

    return read_lattice(name, layer, nodata, z_unit)


def _open_files(source: Location, stack: ExitStack, *reading: Any) -> StoredRaster | Mosaic:
    names = tile_names(source)
    if len(names) == 1 and not is_set(source):
        return open_tile(names[0], *reading, keep=stack)  # type: ignore[misc]

    def open_unless_picture(name: str) -> StoredRaster | None:
        try:
            return open_tile(name, *reading)
        except ColourPictureError:
            return None

    return Mosaic(os.fspath(source), list(filter(None, on_all_cores(open_unless_picture, names))))


@contextmanager
def open_unscreened(
    source: Source,
    bidx: int | None = None,
    layer: str | None = None,
    nodata: Nodata = None,
    z_unit: str | None = None,
) -> Iterator[StoredRaster | Mosaic | Dem]:
    """A job's input before its cells are read, so that the job can be refused from its grid alone.

    Call its `for_use` before reading heights. The options are those of `RasterFile`.
    """
    with ExitStack() as stack:
        if isinstance(source, str | os.PathLike):
            yield _open_files(source, stack, bidx, layer, nodata, z_unit)
        elif isinstance(source, Dem) and source.is_screened and nodata is None and not z_unit:
            yield source
        else:
            yield _from_array(source, nodata, z_unit)


@contextmanager
def open_surface(source: Source, *reading: Any, **named: Any) -> Iterator[Surface]:
    """A job's input, provided that it has heights. The options are those of `open_unscreened`."""
    with open_unscreened(source, *reading, **named) as raster:
        yield raster.for_use()


def read(
    source: Source,
    *,
    bidx: int | None = None,
    layer: str | None = None,
    nodata: Nodata = None,
    z_unit: str | None = None,
) -> Dem:
    """A whole raster in memory. The options are those of `RasterFile`."""
    with open_surface(source, bidx, layer, nodata, z_unit) as surface:
        return surface.load()


def read_grid(like: Source | Grid) -> Grid:
    if isinstance(like, Surface | Grid):
        return like if isinstance(like, Grid) else like.grid
    if not isinstance(like, str | os.PathLike):
        return _from_array(like, "none", None).grid
    with ExitStack() as stack, reading_flags({}):
        names = tile_names(like)
        if len(names) != 1 or reader_for(names[0]) == "text":
            return _open_files(like, stack).grid
        dataset = stack.enter_context(open_dataset(names[0]))
        layers = [] if dataset.count else dataset.subdatasets
        grids = {grid_of(stack.enter_context(open_dataset(name))) for name in layers}
        # Variables such as the bounds of an axis have no place on the map.
        placed = {grid for grid in grids if not grid.transform.is_identity} or grids
        if len(placed) > 1:
            raise DemError(
                f"the layers of {like} have different grids. Name one, as in {layers[0]}"
            )
        return placed.pop() if placed else grid_of(dataset)


def is_labelled(source: object) -> bool:
    """Whether it is a DataArray, without importing xarray."""
    return hasattr(source, "dims")


def _from_array(array: Any, nodata: Nodata, z_unit: str | None) -> ArrayRaster:
    """So that voids are found as in a file. A bare array has cells of 1."""
    if isinstance(array, Dem):
        return ArrayRaster("the DEM", array.heights, array.grid, nodata, z_unit or array.z_unit)
    place: dict[str, Any] = {"transform": Affine(1, 0, 0, 0, -1, len(np.atleast_1d(array)))}
    if is_labelled(array):
        array, place, z_unit = *_unlabelled(array), z_unit or array.attrs.get("units")
    values = np.ma.asarray(array)
    if values.ndim != 2 or not values.size or values.dtype.kind not in "fiu":
        raise DemError(f"heights are a 2-D array of numbers, not {values.shape} of {values.dtype}")
    heights = np.ma.filled(values.astype(np.result_type(values.dtype, np.float32)), np.nan)
    grid = Grid(heights.shape, place["transform"], place.get("crs"))
    raster = ArrayRaster("the array", heights, grid, nodata, z_unit)
    raster.scale, raster.offset = place.get("scale", 1), place.get("offset", 0)
    raster.declared_nodata = place.get("nodata")
    return raster


def _unlabelled(array: Any) -> tuple[np.ndarray, dict[str, Any]]:
    try:
        import rioxarray

        rio = array.rio
        place = {"transform": rio.transform(recalc=True), "crs": rio.crs, "nodata": rio.nodata}
        bands = [name for name in array.dims if name not in (rio.y_dim, rio.x_dim)]
        flat = array.squeeze(bands).transpose(rio.y_dim, rio.x_dim)
    except ImportError as error:
        raise DemError("a DataArray needs rioxarray: pip install rioxarray") from error
    except (rioxarray.exceptions.RioXarrayError, ValueError) as error:
        raise DemError(f"the DataArray is not one band on x and y: {error}") from error
    coding = {
        "scale": array.attrs.get("scale_factor", 1),
        "offset": array.attrs.get("add_offset", 0),
    }
    return flat.values, place | coding


class RasterJob[**Options](Protocol):
    """With `out` it returns that path. Without, it returns the kind of thing that it was given."""

    @overload
    def __call__(
        self, source: Source, out: Location, *_: Options.args, **options: Options.kwargs
    ) -> Path: ...
    @overload
    def __call__(
        self, source: Location | Dem, out: None = None, *_: Options.args, **options: Options.kwargs
    ) -> Dem: ...
    @overload
    def __call__(
        self, source: np.ndarray, out: None = None, *_: Options.args, **options: Options.kwargs
    ) -> np.ndarray: ...
    @overload
    def __call__(
        self, source: DataArray, out: None = None, *_: Options.args, **options: Options.kwargs
    ) -> DataArray: ...


def raster_job[**Options](
    function: Callable[Concatenate[Source, Location | None, Options], Dem | Path],
) -> RasterJob[Options]:
    as_job = job(function)

    @wraps(function)
    def run(source: Any, out: Any = None, *rest: Any, **options: Any) -> Any:
        result = as_job(source, out, *rest, **options)
        if isinstance(result, Path) or isinstance(source, str | os.PathLike | Dem):
            return result
        return result.to_xarray() if is_labelled(source) else result.heights

    return run
