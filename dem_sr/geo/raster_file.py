"""Reading heights from anything that GDAL opens."""

import os
import threading
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import numpy as np
import rasterio
from rasterio.enums import ColorInterp, MaskFlags
from rasterio.errors import NotGeoreferencedWarning, RasterioError

from dem_sr.cores import usable_cores
from dem_sr.errors import DemError
from dem_sr.geo.crs import WGS84, parse_crs
from dem_sr.geo.damage import check_whole
from dem_sr.geo.file_sets import anchored
from dem_sr.geo.grid import Grid
from dem_sr.geo.point_files.kinds import is_only_points, reader_for, refuse_foreign
from dem_sr.geo.sidecars import stated_beside
from dem_sr.geo.stored import Nodata, StoredRaster
from dem_sr.geo.window import Window

type Location = str | os.PathLike[str]

MOST_CELLS = 200_000_000_000
"""The largest raster read or written. A 10 m DEM of Europe has half as many."""

_FIRST_PROCESS = os.getpid()


def gdal_settings() -> rasterio.Env:
    """GDAL's default cache is a share of the machine's memory; streaming needs far less."""
    # A forked process inherits GDAL's pool without its threads, and would wait on it for ever.
    threads = usable_cores() if os.getpid() == _FIRST_PROCESS else 1
    return rasterio.Env(
        GDAL_CACHEMAX=128 * 2**20,
        GDAL_NUM_THREADS=threads,
        GTIFF_REPORT_COMPD_CS=True,
        GDAL_HTTP_MAX_RETRY=os.environ.get("GDAL_HTTP_MAX_RETRY", "4"),
        GDAL_HTTP_RETRY_DELAY=os.environ.get("GDAL_HTTP_RETRY_DELAY", "1"),
        CPL_VSIL_GZIP_WRITE_PROPERTIES=False,
    )


@contextmanager
def open_dataset(path: Location) -> Iterator[rasterio.DatasetReader]:
    with gdal_settings():
        try:
            with warnings.catch_warnings(action="ignore", category=NotGeoreferencedWarning):
                dataset = rasterio.open(os.fspath(path))
        except RasterioError as error:
            refuse_foreign(path)
            if reader_for(path) and os.path.exists(path):
                raise NoRasterError(_not_a_raster(path)) from error
            doubt = "; is it damaged or cut short?" if os.path.exists(path) else ":"
            raise NoRasterError(f"cannot open {path} as a raster{doubt} {error}") from error
        with dataset:
            # These take any file for a raster if a header of its stem lies beside it.
            if dataset.driver in ("EHdr", "ENVI", "GenBin") and is_only_points(path):
                raise NoRasterError(_not_a_raster(path))
            yield dataset


def _not_a_raster(path: Location) -> str:
    doubt = "" if is_only_points(path) else ", or is cut short"
    return f"{path} is no raster{doubt}. Points and lines go to: dem-sr grid"


def grid_of(dataset: rasterio.DatasetReader) -> Grid:
    if dataset.transform.is_identity and (dataset.gcps[0] or dataset.rpcs):
        raise DemError(f"{dataset.name} is placed by control points. Rectify it with gdalwarp.")
    if dataset.transform.is_degenerate:
        raise DemError(f"{dataset.name} has cells of size zero. Mend its georeferencing.")
    # Erdas files have no place for a vertical datum, and GDAL does not look beside them for one.
    beside = stated_beside(dataset.name)[0] if dataset.driver == "HFA" else None
    crs = parse_crs(beside or dataset.crs)
    # GMT and many ocean grids state only the unit of their axes. GDAL writes that unit for any.
    tags = dataset.tags() if dataset.driver == "netCDF" else {}
    if not crs and "degrees_east" in tags.values() and "NC_GLOBAL#GDAL" not in tags:
        crs = WGS84
    return Grid(dataset.shape, dataset.transform, crs)


def refuse_huge(name: Location, grid: Grid, way_out: str) -> None:
    if grid.window.cells > MOST_CELLS or max(grid.shape) >= 2**31:
        raise DemError(
            f"{name} is too large: {grid.shape[1]:,} x {grid.shape[0]:,} cells, "
            f"and the limit is {MOST_CELLS:,}. {way_out}"
        )


class RasterFile(StoredRaster):
    """One band of a raster, decoded to heights.

    Args:
        bidx: The band, counted from 1.
        layer: The variable, in a file that holds several.
        nodata: A stored value that is void, besides the declared one, or "none". Either turns
            off the search for undeclared markers.
        z_unit: The unit of the heights, if the file does not say or is wrong.
        keep: Until this closes, one handle and its cache serve all threads. Without it, each read
            opens the file, which suits collections of thousands of files and forked workers.
    """

    def __init__(
        self,
        path: Location,
        bidx: int | None = None,
        layer: str | None = None,
        nodata: Nodata = None,
        z_unit: str | None = None,
        keep: ExitStack | None = None,
    ) -> None:
        name, self.bidx = _choose_layer(os.fspath(path), layer), 1 if bidx is None else bidx
        self._kept: tuple[rasterio.DatasetReader, threading.Lock] | None = None
        with ExitStack() as briefly:
            dataset = (keep or briefly).enter_context(open_dataset(name))
            grid, band = grid_of(dataset), self.bidx - 1
            refuse_huge(path, grid, "Cut out a part with gdal_translate.")
            if not 0 <= band < dataset.count:
                raise DemError(f"{name} has no band {self.bidx}. --bidx is 1 to {dataset.count}.")
            super().__init__(name, grid, nodata, z_unit or dataset.units[band])
            self._check_band(dataset, is_chosen=bidx is not None)
            check_whole(dataset)
            self.driver, self.dtype = dataset.driver, dataset.dtypes[band]
            self.scale, self.offset = dataset.scales[band], dataset.offsets[band]
            self.declared_nodata = dataset.nodatavals[band]
            self._needs_mask = _needs_mask(dataset, band)
            # GDAL makes a mask of an alpha band only if it holds bytes or 16-bit numbers.
            self._alpha = dataset.count if _has_alpha(dataset) and band + 1 < dataset.count else 0
            if dataset.block_shapes[band][1] == grid.shape[1]:
                self.block_shape = max(2**20 // grid.shape[1], 1), grid.shape[1]
        if keep:
            self._kept = dataset, threading.Lock()
            keep.callback(setattr, self, "_kept", None)

    def __getstate__(self) -> dict[str, object]:
        """Another machine opens the file for itself, and works in another folder."""
        return vars(self) | {"path": anchored(self.path), "_kept": None}

    def raw(self, window: Window) -> np.ndarray:
        span = (window.top, window.bottom), (window.left, window.right)
        with ExitStack() as stack:
            if self._kept:
                stack.enter_context(self._kept[1])
            dataset = self._kept[0] if self._kept else stack.enter_context(open_dataset(self.path))
            try:
                values = dataset.read(self.bidx, window=span)
                values = values.astype(np.result_type(values.dtype, np.float32), copy=False)
                if self._needs_mask:
                    values[dataset.read_masks(self.bidx, window=span) == 0] = np.nan
                if self._alpha:
                    values[dataset.read(self._alpha, window=span) == 0] = np.nan
            except RasterioError as error:
                cause = error.__cause__ or error
                raise DemError(f"cannot read {self.path}; is it cut short? {cause}") from error
        return values

    def _check_band(self, dataset: rasterio.DatasetReader, is_chosen: bool) -> None:
        if "complex" in dataset.dtypes[self.bidx - 1]:
            raise DemError(f"{self.path} holds complex numbers, not heights")
        if is_chosen or dataset.count - _has_alpha(dataset) == 1:
            return
        if dataset.dtypes[0] == "uint8" and dataset.count - _has_alpha(dataset) == 3:
            raise ColourPictureError(
                f"{self.path} is a colour picture. If it is Terrain-RGB or Terrarium, decode its "
                "three bands into heights with gdal_calc. If one band is heights, give --bidx."
            )
        self.doubts.append(f"took band 1 of {dataset.count} as heights; --bidx picks another")


class NoRasterError(DemError):
    """A file that GDAL does not open, which may still be a table of a lattice."""


class ColourPictureError(DemError):
    """A file that a folder of tiles may hold beside them, as a preview."""


def _has_alpha(dataset: rasterio.DatasetReader) -> bool:
    return dataset.count > 1 and dataset.colorinterp[-1] == ColorInterp.alpha


def _needs_mask(dataset: rasterio.DatasetReader, band: int) -> bool:
    """GDAL's mask also takes floats that are nearly the nodata value. Other matches are exact."""
    flags = dataset.mask_flag_enums[band]
    if flags == [MaskFlags.nodata]:
        return "float" in dataset.dtypes[band] and not np.isnan(dataset.nodatavals[band])
    return MaskFlags.all_valid not in flags


def _choose_layer(path: str, layer: str | None) -> str:
    with open_dataset(path) as dataset:
        if dataset.count and layer is None:
            return path
        layers = {name.rsplit(":", 1)[-1].strip("/"): name for name in dataset.subdatasets}
    if layer in layers:
        return layers[layer]
    if not layers:
        raise DemError(f"{path} has no layers to choose from")
    raise DemError(f"{path} has the layers {', '.join(layers)}. Name one with --layer.")
