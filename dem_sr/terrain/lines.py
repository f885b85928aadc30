"""Contours and profiles."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from dem_sr.errors import DemError, notes
from dem_sr.geo.crs import turns_from
from dem_sr.geo.dem import Surface
from dem_sr.geo.grid import Grid
from dem_sr.geo.ground import ground_cells
from dem_sr.geo.inputs import Source, open_surface
from dem_sr.geo.job import job, staged
from dem_sr.geo.lookup import bilinear
from dem_sr.geo.raster_file import Location
from dem_sr.geo.vector_writer import Line, check_holds_crs, check_lines_target, write_lines
from dem_sr.geo.window import Window

_BLOCK, _MOST_LEVELS, _MOST_STEPS = 1024, 20_000, 10_000_000
_STEPS_PER_LEG = 64


def round_interval(relief: float, levels: int = 20) -> float:
    """1, 2 or 5 times a power of ten, giving at most about `levels` contours."""
    power = 10.0 ** math.floor(math.log10(max(relief, 1e-6) / levels))
    return next(step * power for step in (1, 2, 5, 10) if step * power * levels >= relief)


def traced(surface: Surface, interval: float) -> Iterator[tuple[float, list[np.ndarray]]]:
    """Each block's lines at each level, as (col, row) positions, by marching squares."""
    from contourpy import contour_generator

    whole = surface.grid.window
    for block in whole.blocks(_BLOCK, _BLOCK):
        window = Window(block.top, block.left, block.bottom + 1, block.right + 1) & whole
        heights = surface.read(window).astype(float)
        if min(window.shape) < 2 or np.isnan(heights).all():
            continue
        first = math.ceil(np.nanmin(heights) / interval)
        last = math.floor(np.nanmax(heights) / interval)
        if last - first > _MOST_LEVELS:
            raise DemError(f"that is over {_MOST_LEVELS:,} levels. Give a larger --interval.")
        tracer: Any = contour_generator(z=heights, line_type="Separate")
        corner = np.array([window.left, window.top]) + 0.5
        for level in (float(f"{step * interval:.12g}") for step in range(first, last + 1)):
            yield level, [line + corner for line in tracer.lines(level)]


@job
def contours(
    source: Source,
    out: Location | None = None,
    *,
    interval: float | None = None,
    overwrite: bool = False,
    **reading: Any,
) -> list[Line] | Path:
    """Lines at the multiples of `interval`, each with its `elevation`. By default about twenty."""
    import shapely

    if interval is not None and not 0 < interval < math.inf:
        raise DemError("--interval must be above 0")
    check_lines_target(out)
    with open_surface(source, **reading) as dem:
        check_holds_crs(out, dem.grid.crs)
        if interval is None:
            low, high = dem.z_range or (0, 0)
            notes.info("contours every %g", interval := round_interval(high - low))
        pieces: dict[float, list[Any]] = defaultdict(list)
        for level, found in traced(dem, interval):
            pieces[level] += [shapely.LineString(line.round(7)) for line in found]
    lines = []
    for level in sorted(pieces):  # blocks cut the lines, and this joins them again
        joined = shapely.line_merge(shapely.MultiLineString(pieces[level]), directed=True)
        for part in shapely.get_parts(joined):
            places = dem.grid.on_map(*shapely.get_coordinates(part).T)
            lines.append(Line(np.column_stack(places), {"elevation": level}))
    return lines if out is None else write_lines(Path(out), lines, ["elevation"], dem.grid.crs)


def _measured_line(grid: Grid, cols: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, ...]:
    """A line in short steps, over which the scale is even, and the ground distance to each."""
    steps = np.linspace(0, len(cols) - 1, _STEPS_PER_LEG * (len(cols) - 1) + 1)
    cols, rows = (np.interp(steps, np.arange(len(axis)), axis) for axis in (cols, rows))
    width, height, skew = ground_cells(grid, (cols[1:] + cols[:-1]) / 2, (rows[1:] + rows[:-1]) / 2)
    across, down = np.diff(cols) * width, np.diff(rows) * height
    return (
        cols,
        rows,
        np.append(0, np.sqrt(across**2 + down**2 + 2 * skew * across * down).cumsum()),
    )


@job
def profile(
    source: Source,
    out: Location | None = None,
    *,
    line: Sequence[float],
    count: int | None = None,
    overwrite: bool = False,
    **reading: Any,
) -> np.ndarray | Path:
    """Rows of distance in metres, x, y and height, at even steps. `out` is a CSV file.

    Args:
        line: x and y of each of two or more corners, in the DEM's CRS.
        count: The number of rows; by default one for each cell crossed.
    """
    corners = np.ravel(np.asarray(line, float))
    if len(corners) < 4 or len(corners) % 2 or not np.isfinite(corners).all():
        raise DemError("--line takes x and y for two or more corners")
    with open_surface(source, **reading) as dem:
        x, y = corners[::2], corners[1::2]
        if dem.grid.crs and dem.grid.crs.is_geographic:
            x = x - turns_from(dem.grid.middle[0], x)
        cols, rows = dem.grid.in_cells(x, y)
        cols, rows, ends = _measured_line(dem.grid, cols, rows)
        if count is None:
            count = min(
                math.ceil(np.hypot(np.diff(cols), np.diff(rows)).sum() - 1e-9) + 1, _MOST_STEPS
            )
        if not (2 <= count <= _MOST_STEPS and ends[-1] > 0):
            raise DemError(
                f"a profile needs a line of some length, and a --count of 2 to {_MOST_STEPS:,}"
            )
        distances = np.linspace(0, ends[-1], count)
        cols, rows = (np.interp(distances, ends, axis) for axis in (cols, rows))
        table = np.column_stack(
            [distances, *dem.grid.on_map(cols, rows), bilinear(dem, cols, rows)]
        )
    if np.isnan(table[:, 3]).all():
        raise DemError(f"the line crosses no height. The DEM's bounds are {dem.grid.bounds}.")
    if out is None:
        return table
    with staged(Path(out)) as draft:
        digits = ["%.9g", "%.14g", "%.14g", "%.7g"]
        np.savetxt(draft, table, digits, ",", header="distance,x,y,z", comments="")
    return Path(out)
