"""Reading heights from anything that GDAL opens."""

import os
import threading
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Literal

import numpy as np
import rasterio
from rasterio.enums import ColorInterp, MaskFlags
from rasterio.errors import NotGeoreferencedWarning, RasterioError

from dem_sr.cores import usable_cores
from dem_sr.errors import DemError, notes
from dem_sr.geo.dem import Surface
from dem_sr.geo.grid import Grid
from dem_sr.geo.sentinels import BEYOND_ANY_HEIGHT, Census
from dem_sr.geo.units import height_unit, metres_per
from dem_sr.geo.window import Window

type Location = str | os.PathLike[str]
type Nodata = float | Literal["none"] | None

MOST_CELLS = 200_000_000_000
"""The largest raster read or written. A 10 m DEM of Europe has half as many."""

_FIRST_PROCESS = os.getpid()


def gdal_settings() -> rasterio.Env:
    """GDAL's default cache is a share of the machine's memory; streaming needs far less."""
    # A forked process inherits GDAL's pool without its threads, and would wait on it for ever.
    threads = usable_cores() if os.getpid() == _FIRST_PROCESS else 1
    return rasterio.Env(
        GDAL_CACHEMAX=128 * 2**20, GDAL_NUM_THREADS=threads, GTIFF_REPORT_COMPD_CS=True
    )


@contextmanager
def open_dataset(path: Location) -> Iterator[rasterio.DatasetReader]:
    with gdal_settings():
        try:
            with warnings.catch_warnings(action="ignore", category=NotGeoreferencedWarning):
                dataset = rasterio.open(os.fspath(path))
        except RasterioError as error:
            raise DemError(f"cannot open {path} as a raster: {error}") from error
        with dataset:
            yield dataset


def grid_of(dataset: rasterio.DatasetReader) -> Grid:
    if dataset.transform.is_identity and (dataset.gcps[0] or dataset.rpcs):
        raise DemError(f"{dataset.name} is placed by control points. Rectify it with gdalwarp.")
    if dataset.transform.is_degenerate:
        raise DemError(f"{dataset.name} has cells of size zero. Mend its georeferencing.")
    return Grid(dataset.shape, dataset.transform, dataset.crs or None)


def refuse_huge(name: Location, grid: Grid, way_out: str) -> None:
    if grid.window.cells > MOST_CELLS or max(grid.shape) >= 2**31:
        raise DemError(
            f"{name} is too large: {grid.shape[1]:,} x {grid.shape[0]:,} cells, "
            f"and the limit is {MOST_CELLS:,}. {way_out}"
        )


class RasterFile(Surface):
    """One band of a raster, decoded to heights. Opening it reads it once, to find its voids.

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
        self.path, self.bidx = _choose_layer(os.fspath(path), layer), 1 if bidx is None else bidx
        self.doubts: list[str] = []
        self.sentinels: list[float] = [] if nodata is None or nodata == "none" else [nodata]
        self._kept: tuple[rasterio.DatasetReader, threading.Lock] | None = None
        with ExitStack() as briefly:
            dataset = (keep or briefly).enter_context(open_dataset(self.path))
            self.grid = grid_of(dataset)
            refuse_huge(path, self.grid, "Cut out a part with gdal_translate.")
            self._check_band(dataset, is_chosen=bidx is not None)
            band = self.bidx - 1
            self.driver, self.dtype = dataset.driver, dataset.dtypes[band]
            self.scale, self.offset = dataset.scales[band], dataset.offsets[band]
            self.declared_nodata = dataset.nodatavals[band]
            self._needs_mask = _needs_mask(dataset, band)
            self.z_unit = height_unit(z_unit or dataset.units[band], self.grid.crs)
            self._take_census(dataset, find_sentinels=nodata is None)
        if keep:
            self._kept = dataset, threading.Lock()
            keep.callback(setattr, self, "_kept", None)

    def __getstate__(self) -> dict[str, object]:
        """Another machine opens the file for itself, and works in another folder."""
        path = os.path.abspath(self.path) if os.path.exists(self.path) else self.path
        return vars(self) | {"path": path, "_kept": None}

    def read_inside(self, window: Window) -> np.ndarray:
        return self.read_exact(window).astype(np.float32, copy=False)

    def read_exact(self, window: Window) -> np.ndarray:
        with ExitStack() as stack:
            if self._kept:
                stack.enter_context(self._kept[1])
            dataset = self._kept[0] if self._kept else stack.enter_context(open_dataset(self.path))
            values = self._stored(dataset, window)
        values[np.abs(values) >= BEYOND_ANY_HEIGHT] = np.nan
        if (self.scale, self.offset) != (1, 0):
            values[:] = values.astype(float) * self.scale + self.offset
        return values

    def for_use(self) -> RasterFile:
        """Refuse a file without heights, and note what was assumed about any other."""
        if not self.count:
            raise DemError(f"{self.path} has no valid cell: all of it is nodata")
        for doubt in self.doubts:
            notes.warning("%s: %s", self.path, doubt)
        return self

    def _stored(self, dataset: rasterio.DatasetReader, window: Window) -> np.ndarray:
        span = (window.top, window.bottom), (window.left, window.right)
        try:
            values = dataset.read(self.bidx, window=span)
            values = values.astype(np.result_type(values.dtype, np.float32), copy=False)
            if self._needs_mask:
                values[dataset.read_masks(self.bidx, window=span) == 0] = np.nan
        except RasterioError as error:
            cause = error.__cause__ or error
            raise DemError(f"cannot read {self.path}; is it cut short? {cause}") from error
        for marker in (self.declared_nodata, *self.sentinels):
            if marker is not None and abs(marker) < BEYOND_ANY_HEIGHT:
                values[values == marker] = np.nan
        return values

    def _check_band(self, dataset: rasterio.DatasetReader, is_chosen: bool) -> None:
        if not 1 <= self.bidx <= dataset.count:
            raise DemError(f"{self.path} has no band {self.bidx}. --bidx is 1 to {dataset.count}.")
        if "complex" in dataset.dtypes[self.bidx - 1]:
            raise DemError(f"{self.path} holds complex numbers, not heights")
        if is_chosen or dataset.count == 1:
            return
        if dataset.dtypes[0] == "uint8" and dataset.colorinterp[0] == ColorInterp.red:
            raise DemError(f"{self.path} is a colour picture. If a band is heights, give --bidx.")
        self.doubts.append(f"took band 1 of {dataset.count} as heights; --bidx picks another")

    def _take_census(self, dataset: rasterio.DatasetReader, find_sentinels: bool) -> None:
        census, (rows, cols) = Census(), self.grid.shape
        is_striped = dataset.block_shapes[self.bidx - 1][1] == cols
        shape = (max(2**20 // cols, 1), cols) if is_striped else (1024, 1024)
        for window in self.grid.window.blocks(*shape):
            census.add(self._stored(dataset, window))
        if census.huge:
            self.doubts.append(f"took {census.huge:,} cells too large to be heights as voids")
        if find_sentinels and census.markers:
            corners = (Window.square(row, col, 1) for row in (0, rows - 1) for col in (0, cols - 1))
            zeros = sum(self._stored(dataset, corner).item() == 0 for corner in corners)
            self.sentinels += census.sentinels(zeros, abs(self.scale) * metres_per(self.z_unit))
        kept: list[float] = [census.low, census.high] if census.others else []
        self.count = census.others
        for value, marker in census.markers.items():
            if value in self.sentinels:
                self.doubts.append(
                    f"took {marker.cells:,} cells of {value} as voids, being far from all other "
                    "heights; --nodata none keeps them"
                )
                continue
            kept.append(value)
            self.count += marker.cells
            if value == 0 and find_sentinels and census.gap(0) * abs(self.scale) > 5:
                self.doubts.append(
                    f"kept {marker.cells:,} cells of 0 as heights, though no other is near; "
                    "if they are voids, give --nodata 0"
                )
        heights = [value * self.scale + self.offset for value in kept]
        self.z_range = (min(heights), max(heights)) if heights else None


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
