"""Sinks and the flow of water, by pyflwdir's priority flood. The DEM is held in memory."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from dem_sr.errors import DemError, notes
from dem_sr.geo.dem import Dem
from dem_sr.geo.inputs import Source, open_surface, raster_job
from dem_sr.geo.output import Output
from dem_sr.geo.raster_file import Location
from dem_sr.geo.vector_writer import Line, check_lines_target, write_lines
from dem_sr.terrain.windows import dilate

_MOST_CELLS = 400_000_000
_CELLS_PER_STREAM = 500  # by default, a stream begins where this many cells drain


def _flooded(heights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The heights with every sink raised to its spill, and D8 directions. Voids are outlets."""
    from pyflwdir.dem import fill_depressions

    if not np.isfinite(heights).any():
        raise DemError("there is no ground for water to flow over: all of it is void")
    return fill_depressions(heights.astype(float), nodata=np.nan)


def sink_depths(heights: np.ndarray, z_limit: float | None = None) -> tuple[np.ndarray, int]:
    """How far each cell is raised, and in how many sinks. One deeper than `z_limit` is left."""
    from scipy import ndimage

    depths = np.nan_to_num(_flooded(heights)[0] - heights)
    labels, count = ndimage.label(depths > 0, np.ones((3, 3)))
    if z_limit is not None:
        deep = np.unique(labels[depths > z_limit])
        depths[np.isin(labels, deep)], count = 0, count - len(deep)
    return depths, count


def _network(heights: np.ndarray) -> Any:
    import pyflwdir

    return pyflwdir.from_array(_flooded(heights)[1], "d8", check_ftype=False)


def drainage_agreement(heights: np.ndarray, truth: np.ndarray) -> float:
    """The F-score of stream cells that lie within a cell of the other surface's, from 0 to 1."""
    known = np.isfinite(heights + truth)
    if known.sum() < 4 * _CELLS_PER_STREAM:
        return np.nan
    ours, true = (
        _network(np.where(known, surface, np.nan)).upstream_area() >= _CELLS_PER_STREAM
        for surface in (heights, truth)
    )
    if not (ours.any() and true.any()):
        return 0.0 if ours.any() or true.any() else np.nan
    precision, recall = dilate(true, 1)[ours].mean(), dilate(ours, 1)[true].mean()
    return float(2 * precision * recall / (precision + recall + 1e-300))


def _loaded(source: Source, reading: dict[str, Any]) -> Dem:
    with open_surface(source, **reading) as surface:
        if not 4 <= surface.grid.window.cells <= _MOST_CELLS:
            raise DemError(f"flow is traced on 4 to {_MOST_CELLS:,} cells. Cut out a catchment.")
        return surface.load()


@raster_job
def sinks(
    source: Source,
    out: Location | None = None,
    *,
    z_limit: float | None = None,
    driver: str | None = None,
    co: Mapping[str, str] | None = None,
    overwrite: bool = False,
    **reading: Any,
) -> Dem | Path:
    """Raise each sink to its spill height. One deeper than `z_limit` is left as it is."""
    if z_limit is not None and not z_limit > 0:
        raise DemError("--z-limit must be above 0")
    output = Output(out, driver, co, overwrite)
    output.check_path(source)
    dem = _loaded(source, reading)
    depths, count = sink_depths(dem.heights, z_limit)
    notes.info("filled %s sink(s), by %.3g at most", f"{count:,}", depths.max())
    return output.deliver(Dem(dem.heights + depths, dem.grid, dem.z_unit), 1024, method="sink fill")


@raster_job
def accumulation(
    source: Source,
    out: Location | None = None,
    *,
    driver: str | None = None,
    co: Mapping[str, str] | None = None,
    overwrite: bool = False,
    **reading: Any,
) -> Dem | Path:
    """How many cells drain through each cell, itself included, once sinks are filled."""
    output = Output(out, driver, co, overwrite)
    output.check_path(source)
    dem = _loaded(source, reading)
    cells = np.where(np.isnan(dem.heights), np.nan, _network(dem.heights).upstream_area())
    return output.deliver(Dem(cells, dem.grid, "cells"), 1024, method="flow accumulation")


def drainage(
    source: Source,
    out: Location | None = None,
    *,
    threshold: int = _CELLS_PER_STREAM,
    overwrite: bool = False,
    **reading: Any,
) -> list[Line] | Path:
    """Streams from junction to junction, where `threshold` cells or more drain.

    Each runs downhill, and has its Strahler `order` and the `cells` that drain to its end.
    """
    from pyflwdir.streams import streams

    if threshold < 1:
        raise DemError("--threshold must be at least 1 cell")
    check_lines_target(out, overwrite, source)
    dem = _loaded(source, reading)
    network = _network(dem.heights)
    cells = network.upstream_area().ravel()
    is_stream = cells >= threshold
    orders = network.stream_order(mask=is_stream.reshape(dem.grid.shape)).ravel()
    lines = []
    for path in streams(network.idxs_ds, network.idxs_seq, is_stream):
        if path[0] != path[-1]:
            rows, cols = np.divmod(path, dem.grid.shape[1])
            fields = {"order": int(orders[path[0]]), "cells": int(cells[path[-2]])}
            lines.append(Line(np.column_stack(dem.grid.on_map(cols + 0.5, rows + 0.5)), fields))
    return lines if out is None else write_lines(Path(out), lines, ["order", "cells"], dem.grid.crs)
