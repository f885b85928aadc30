"""The grid for a set of points."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np
from rasterio import Affine

from dem_sr.errors import DemError
from dem_sr.geo.grid import Grid
from dem_sr.restore.survey import Survey

Bounds = Sequence[float]
"""Left, bottom, right, top."""

_LONGEST_SIDE = 1e15


def round_size(size: float) -> float:
    """The nearest of 1, 2, 2.5 and 5 times a power of ten."""
    power = math.floor(math.log10(size))
    choices = (float(f"{step}e{power}") for step in (1, 2, 2.5, 5, 10))
    return min(choices, key=lambda choice: abs(math.log(choice / size)))


def check_request(res: float | None, bounds: Bounds | None) -> None:
    if res is not None and not 0 < res < math.inf:
        raise DemError(f"--res must be a cell size above 0, not {res:g}")
    if bounds is not None:
        is_box = len(bounds) == 4 and bounds[0] < bounds[2] and bounds[1] < bounds[3]
        if not (is_box and np.isfinite(bounds).all()):
            raise DemError("--bounds is LEFT BOTTOM RIGHT TOP, with left < right and bottom < top")


def north_up(survey: Survey, res: float | None, bounds: Bounds | None, site: Bounds | None) -> Grid:
    """Exactly `bounds`, from its top left; else the points or the `site`, on multiples of `res`."""
    res = res or round_size(survey.usual_cell() / -survey.frame.matrix[1, 1])
    if bounds is None:
        u, v = survey.core
        x, y = survey.frame.on_map(np.array([u.min(), u.max()]), np.array([v.max(), v.min()]))
        box = np.array([x[0], y[0], x[1], y[1]])
        if site is not None:
            box += max(np.ptp(x), np.ptp(y)) * np.array([-1, -1, 1, 1])
            box = np.concatenate([np.maximum(box, site)[:2], np.minimum(box, site)[2:]])
        if np.abs(box).max() < _LONGEST_SIDE * res:  # or it is refused for its size anyway
            cells = (box / res).round(6)
            box = res * np.concatenate([np.floor(cells[:2]), np.ceil(cells[2:])])
        bounds = [float(f"{edge:.15g}") for edge in box]
    left, bottom, right, top = bounds
    rows, cols = (
        max(math.ceil(min(side / res, _LONGEST_SIDE) - 1e-6), 1)
        for side in (top - bottom, right - left)
    )
    return Grid((rows, cols), Affine(res, 0, left, 0, -res, top), survey.points.crs)
