"""The tools for sinks and drainage. The DEM is held in memory."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from dem_sr.errors import DemError, notes
from dem_sr.geo.dem import Dem
from dem_sr.geo.ground import ground_cells
from dem_sr.geo.inputs import Source, open_unscreened, raster_job
from dem_sr.geo.job import job
from dem_sr.geo.output import Output
from dem_sr.geo.raster_file import Location
from dem_sr.geo.vector_writer import Line, check_holds_crs, check_lines_target, write_lines
from dem_sr.terrain import flow

_MOST_CELLS = 400_000_000


def _loaded(source: Source, reading: dict[str, Any]) -> Dem:
    with open_unscreened(source, **reading) as raster:
        if not 4 <= raster.grid.window.cells <= _MOST_CELLS:
            raise DemError(f"flow is traced on 4 to {_MOST_CELLS:,} cells. Cut out a catchment.")
        return raster.for_use().load()


def _network(dem: Dem) -> flow.pyflwdir.FlwdirRaster:
    sea, holes = flow.sea_and_holes(dem.heights)
    if sea.any():
        notes.info("took %s level cell(s) at 0 as sea, where flow ends", f"{sea.sum():,}")
    if holes.any():
        notes.warning("flow ends in %s void cell(s); run fill first", f"{holes.sum():,}")
    rows, cols = dem.grid.shape
    width, height, _ = ground_cells(dem.grid, np.array(cols / 2), np.arange(rows) + 0.5)
    return flow.network(dem.heights, sea, width / height)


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
    output = Output(out, driver, co)
    dem = _loaded(source, reading)
    output.check_grid(dem.grid)
    depths, count = flow.sink_depths(dem.heights, z_limit)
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
    output = Output(out, driver, co)
    dem = _loaded(source, reading)
    output.check_grid(dem.grid)
    cells = _network(dem).upstream_area().astype(np.float32)
    cells[cells < 0] = np.nan
    return output.deliver(Dem(cells, dem.grid, "cells"), 1024, method="flow accumulation")


@job
def drainage(
    source: Source,
    out: Location | None = None,
    *,
    threshold: int = flow.CELLS_PER_STREAM,
    overwrite: bool = False,
    **reading: Any,
) -> list[Line] | Path:
    """Streams from junction to junction, where `threshold` cells or more drain.

    Each runs downhill, and has its Strahler `order` and the `cells` that drain to its end.
    """
    if threshold < 1:
        raise DemError("--threshold must be at least 1 cell")
    check_lines_target(out)
    dem = _loaded(source, reading)
    check_holds_crs(out, dem.grid.crs)
    network = _network(dem)
    cells = network.upstream_area().ravel()
    is_stream = cells >= threshold
    orders = network.stream_order(mask=is_stream.reshape(dem.grid.shape)).ravel()
    lines = []
    for path in flow.streams(network.idxs_ds, network.idxs_seq, is_stream):
        if path[0] != path[-1]:
            rows, cols = np.divmod(path, dem.grid.shape[1])
            fields = {"order": int(orders[path[0]]), "cells": int(cells[path[-2]])}
            lines.append(Line(np.column_stack(dem.grid.on_map(cols + 0.5, rows + 0.5)), fields))
    return lines if out is None else write_lines(Path(out), lines, ["order", "cells"], dem.grid.crs)
