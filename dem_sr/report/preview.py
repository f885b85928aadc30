"""A job's input beside its output: all of the ground, and a close view."""

from pathlib import Path
from typing import Any

import numpy as np

from dem_sr.errors import DemError
from dem_sr.geo.dem import Surface
from dem_sr.geo.job import staged
from dem_sr.geo.output import Output
from dem_sr.geo.points import Points
from dem_sr.geo.raster_file import Location
from dem_sr.geo.window import Window

_MOST_CELLS, _CLOSE_CELLS, _MOST_DOTS = 700, 240, 40_000


def check_preview(path: Location | None) -> None:
    if path is not None and Path(path).suffix.lower() != ".png":
        raise DemError(f"the preview is a picture. End the name {Path(path).name} in .png.")


def draw_preview(path: Location | None, before: Surface | Points, output: Output) -> None:
    if path is None:
        return
    from dem_sr.report.figures import sheet  # matplotlib is slow to import

    after = output.written()
    views = {"": after.grid.window}
    if max(after.grid.shape) > 1.5 * _CLOSE_CELLS:
        views[", close"] = after.busiest(_CLOSE_CELLS)
    with sheet(2 * len(views), across=2, size=(5.5, 5)) as drawn:
        for row, (label, window) in enumerate(views.items()):
            left, right = drawn.axes[2 * row : 2 * row + 2]
            stretch = _shade(right, after, window, None)
            if isinstance(before, Points):
                _dots(left, before, after, window)
                left.set_aspect(right.get_aspect())
            else:
                _shade(left, before, before.grid.covering(after.grid.part(window)), stretch)
            left.set(title=f"input{label}", xticks=[], yticks=[])
            right.set(title=f"output{label}", xticks=[], yticks=[])
    with staged(Path(path)) as draft:
        draft.write_bytes(drawn.png)


def _shade(axes: Any, surface: Surface, window: Window, stretch: float | None) -> float:
    from dem_sr.report.hillshades import DARKEST, exaggeration, shaded

    step = -(-max(window.shape) // _MOST_CELLS)
    side = step * max(1024 // step, 1)
    heights = np.empty([-(-length // step) for length in window.shape], np.float32)
    for block in window.blocks(side, side):
        thinned = surface.read(block)[::step, ::step]
        top, left = (block.top - window.top) // step, (block.left - window.left) // step
        heights[top : top + len(thinned), left : left + thinned.shape[1]] = thinned
    width, height = (step * length for length in surface.cell)
    stretch = stretch or exaggeration(heights, (width, height))
    axes.imshow(
        shaded(heights * stretch, (width, height)),
        "gray",
        vmin=DARKEST,
        vmax=1,
        aspect=height / width,
    )
    return stretch


def _dots(axes: Any, points: Points, after: Surface, window: Window) -> None:
    cols, rows = after.grid.part(window).in_cells(points.x, points.y)
    height, width = window.shape
    inside = np.flatnonzero((cols >= 0) & (cols <= width) & (rows >= 0) & (rows <= height))
    shown = inside[:: len(inside) // _MOST_DOTS + 1]
    size = float(np.clip(30_000 / max(len(shown), 1), 1, 25))
    axes.scatter(cols[shown], rows[shown], size, points.z[shown], linewidths=0)
    axes.set(xlim=(0, width), ylim=(height, 0))
