"""Flat, hilly or mountain ground, by the three measures of the MLP comparison paper."""

from typing import Any

import numpy as np

from dem_sr.geo.ground import ground_cells_in
from dem_sr.geo.inputs import Source, open_surface
from dem_sr.geo.units import metres_per
from dem_sr.geo.window import Window

CLASSES = {"flat": 13.0, "hilly": 90.0, "mountain": np.inf}
"""The greatest contour-length slope of each, in m/km: midway between the paper's three sites."""


def classify(source: Source, **reading: Any) -> dict[str, Any]:
    """`relief` in metres, `melton` ruggedness, `contour_slope` in m/km, and the `class`.

    The slope is the contours' length times their interval over the area. As the interval shrinks,
    that is the mean gradient, which is how it is found.
    """
    with open_surface(source, **reading) as dem:
        dem.note_assumed_unit()
        whole, unit = dem.grid.window, metres_per(dem.assumed_unit)
        area = measured = rise = 0.0
        for block in whole.blocks(1024, 1024):
            heights = dem.read(Window(block.top, block.left, block.bottom + 1, block.right + 1))
            width, height, skew = ground_cells_in(dem.grid, block)
            across, down = np.diff(heights) * unit, np.diff(heights, axis=0) * unit
            across = (across[1:] + across[:-1]) / (2 * width)
            down, sine = (down[:, 1:] + down[:, :-1]) / (2 * height), np.sqrt(1 - skew**2)
            gradient, cell = np.hypot(across, (down - skew * across) / sine), width * height * sine
            area += (np.isfinite(heights[:-1, :-1]) * cell).sum()
            measured += (np.isfinite(gradient) * cell).sum()
            rise += np.nansum(gradient * cell)
        low, high = dem.z_range or (0, 0)
    relief, slope = (high - low) * unit, 1000 * rise / measured if measured else 0.0
    return {
        "class": next(name for name, most in CLASSES.items() if slope <= most),
        "relief": float(relief),
        "melton": float(relief / area**0.5),
        "contour_slope": float(slope),
        "area_km2": float(area / 1e6),
    }
