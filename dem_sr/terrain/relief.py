"""Slope and hillshade rasters, streamed."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from dem_sr.errors import DemError
from dem_sr.geo.dem import Dem, Surface
from dem_sr.geo.inputs import Source, open_unscreened, raster_job
from dem_sr.geo.output import Output
from dem_sr.geo.raster_file import Location
from dem_sr.geo.streaming import Progress
from dem_sr.geo.window import Window
from dem_sr.terrain import horn

_STRIP = 32  # rows, so that the arithmetic stays in the cache


def read_edged(surface: Surface, window: Window) -> np.ndarray:
    """With a rim of one cell. Past the raster's edge, slopes are continued."""
    wider = window.grown(1)
    inside = wider & surface.grid.window
    if inside == wider:
        return surface.read(wider)
    top, left, bottom, right = np.abs(np.subtract(wider, inside))
    return np.pad(
        surface.read(inside), ((top, bottom), (left, right)), "reflect", reflect_type="odd"
    )


@dataclass
class _Derived(Surface):
    """A function of each cell's 3 x 3 window and its size. Beside a void it is void."""

    source: Surface
    measure: Callable[..., np.ndarray]
    z_unit: str | None
    dtype: type = np.float32

    def __post_init__(self) -> None:
        self.grid = self.source.grid

    def read_inside(self, window: Window) -> np.ndarray:
        edged, cells = read_edged(self.source, window), self.source.cells_in(window)
        result: np.ndarray = np.empty(window.shape, self.dtype)
        void = np.nan if self.dtype == np.float32 else 0
        for top in range(0, len(result), _STRIP):
            rows, heights = slice(top, top + _STRIP), edged[top : top + _STRIP + 2]
            values = self.measure(heights, *(part[rows] for part in cells))
            values[np.isnan(values + heights[1:-1, 1:-1])] = void
            result[rows] = values
        return result


def slope_surface(dem: Surface) -> Surface:
    return _Derived(dem, horn.slope_degrees, "degree")


@raster_job
def slope(
    source: Source,
    out: Location | None = None,
    *,
    driver: str | None = None,
    co: Mapping[str, str] | None = None,
    overwrite: bool = False,
    progress: Progress | None = None,
    **reading: Any,
) -> Dem | Path:
    """Horn's slope in degrees. The options are those of `upscale`."""
    output = Output(out, driver, co, progress)
    with open_unscreened(source, **reading) as dem:
        output.check_grid(dem.grid)
        dem.for_use().note_assumed_unit()
        return output.deliver(slope_surface(dem), 1024, method="slope")


@raster_job
def hillshade(
    source: Source,
    out: Location | None = None,
    *,
    azimuth: float = 315,
    altitude: float = 45,
    driver: str | None = None,
    co: Mapping[str, str] | None = None,
    overwrite: bool = False,
    progress: Progress | None = None,
    **reading: Any,
) -> Dem | Path:
    """Brightness from 1 to 255, in bytes. The sun's azimuth is in degrees clockwise from north."""
    if not (0 <= altitude <= 90 and math.isfinite(azimuth)):
        raise DemError("--altitude is from 0 to 90 degrees, and --azimuth a number")
    output = Output(out, driver, co, progress)
    with open_unscreened(source, **reading) as dem:
        output.check_grid(dem.grid)
        dem.for_use().note_assumed_unit()
        a, b, _, d, e, _ = dem.grid.transform[:6]
        east, north = math.sin(math.radians(azimuth)), math.cos(math.radians(azimuth))
        sun = (a * east + d * north) / dem.grid.res[0], (b * east + e * north) / dem.grid.res[1]
        shade = partial(horn.hillshade, towards=sun, altitude=altitude)
        kind = np.float32 if out is None else np.uint8  # in memory, voids are NaN
        shaded = _Derived(dem, lambda *cells: np.floor(1.5 + 254 * shade(*cells)), None, kind)
        return output.deliver(shaded, 1024, method="hillshade")
