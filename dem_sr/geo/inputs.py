"""Whatever a job may be given as a raster: files, tiles, and arrays in memory."""

import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any, Concatenate, Protocol, overload

import numpy as np
from rasterio import Affine

from dem_sr.errors import DemError
from dem_sr.geo.dem import Dem, Surface
from dem_sr.geo.file_sets import is_set
from dem_sr.geo.grid import Grid
from dem_sr.geo.mosaic import Mosaic
from dem_sr.geo.raster_file import Location, Nodata, RasterFile, grid_of, open_dataset

if TYPE_CHECKING:
    from xarray import DataArray

type Source = Location | Dem | np.ndarray | DataArray


@contextmanager
def open_surface(
    source: Source,
    bidx: int | None = None,
    layer: str | None = None,
    nodata: Nodata = None,
    z_unit: str | None = None,
) -> Iterator[Surface]:
    """A job's input, provided that it has heights. The options are those of `RasterFile`."""
    if is_set(source):
        yield Mosaic(str(source), bidx, layer, nodata, z_unit)
    elif isinstance(source, str | os.PathLike):
        with ExitStack() as stack:
            yield RasterFile(source, bidx, layer, nodata, z_unit, keep=stack).for_use()
    else:
        dem = source if isinstance(source, Dem) else _from_array(source, nodata, z_unit)
        if np.isnan(dem.heights).all():
            raise DemError("the DEM has no valid cell: all of it is void")
        yield dem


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
    if is_set(like):
        return Mosaic(like).grid
    with open_dataset(like) as dataset:
        return grid_of(dataset)


def is_labelled(source: object) -> bool:
    """Whether it is a DataArray, without importing xarray."""
    return hasattr(source, "dims")


def _from_array(array: Any, nodata: Nodata, z_unit: str | None) -> Dem:
    """Through a file in memory, so that voids are found alike. A bare array has cells of 1."""
    from rasterio.io import MemoryFile

    place: dict[str, Any] = {"transform": Affine(1, 0, 0, 0, -1, len(np.atleast_1d(array)))}
    if is_labelled(array):
        array, place, z_unit = *_unlabelled(array), z_unit or array.attrs.get("units")
    values = np.ma.asarray(array)
    if values.ndim != 2 or not values.size or values.dtype.kind not in "fiu":
        raise DemError(f"heights are a 2-D array of numbers, not {values.shape} of {values.dtype}")
    scale, offset = place.pop("scale", 1), place.pop("offset", 0)
    heights = np.ma.filled(values.astype(np.result_type(values.dtype, np.float32)), np.nan)
    with MemoryFile(filename="array.tif") as file:
        with file.open("GTiff", *heights.T.shape, 1, dtype=heights.dtype, **place) as raster:
            raster.scales, raster.offsets = [scale], [offset]
            raster.write(heights, 1)
        return RasterFile(file.name, nodata=nodata, z_unit=z_unit).for_use().load()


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
    job: Callable[Concatenate[Source, Location | None, Options], Dem | Path],
) -> RasterJob[Options]:
    @wraps(job)
    def run(source: Any, out: Any = None, *rest: Any, **options: Any) -> Any:
        result = job(source, out, *rest, **options)
        if isinstance(result, Path) or isinstance(source, str | os.PathLike | Dem):
            return result
        return result.to_xarray() if is_labelled(source) else result.heights

    return run
