"""Where water goes, by pyflwdir's priority flood. It leaves at voids and at the edge."""

import math

from dem_sr.compiler import compiled  # first, as pyflwdir needs the cache that it arranges

# isort: split
import numpy as np
import pyflwdir
from pyflwdir.streams import streams as streams
from scipy import ndimage

from dem_sr.errors import DemError
from dem_sr.terrain.windows import dilate

CELLS_PER_STREAM = 500
"""By default, a stream begins where this many cells drain."""

_D8 = np.array([[32, 64, 128], [16, 0, 1], [8, 4, 2]], np.uint8)
_EIGHT_WAYS = np.ones((3, 3), bool)
_OPEN_WATER = 4  # a sea has somewhere this many level cells on every side


def _flooded(heights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The heights with sinks raised to their spill, and the way to each lowest neighbour."""
    if not np.isfinite(heights).any():
        raise DemError("there is no ground for water to flow over: all of it is void or sea")
    return pyflwdir.fill_depressions(heights.astype(float), nodata=np.nan)


def sink_depths(heights: np.ndarray, z_limit: float | None = None) -> tuple[np.ndarray, int]:
    """How far each cell is raised, and in how many sinks. One deeper than `z_limit` is left."""
    depths = np.nan_to_num(_flooded(heights)[0] - heights)
    labels, count = ndimage.label(depths > 0, _EIGHT_WAYS)
    if z_limit is not None:
        deep = np.unique(labels[depths > z_limit])
        depths[np.isin(labels, deep)], count = 0, count - len(deep)
    return depths, count


def sea_and_holes(heights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Wide ground at exactly 0 that is open to the raster's edge, and the voids that are not."""
    voids, zeros = np.isnan(heights), heights == 0
    labels, count = ndimage.label(voids | zeros, _EIGHT_WAYS)
    is_open, is_wide = np.zeros((2, count + 1), bool)
    is_open[np.concatenate([labels[0], labels[-1], labels[:, 0], labels[:, -1]])] = True
    is_wide[labels[~dilate(~zeros, _OPEN_WATER)]] = True
    return zeros & (is_open & is_wide)[labels], voids & ~is_open[labels]


def network(
    heights: np.ndarray, sea: np.ndarray, widths: np.ndarray | float = 1.0
) -> pyflwdir.FlwdirRaster:
    """D8 directions, once sinks are filled. `widths` is each row's cell width over its height."""
    shore = sea & dilate(~sea, 1)  # the rest of the sea would only take time
    filled, directions = _flooded(np.where(sea & ~shore, np.float32("nan"), heights))
    _steepen(filled, np.full(len(heights), widths, float), directions)
    directions[shore] = _D8[1, 1]
    del filled
    return pyflwdir.from_array(directions, "d8", check_ftype=False)


@compiled
def _steepen(filled: np.ndarray, widths: np.ndarray, directions: np.ndarray) -> None:
    """The lowest neighbour is nearly always a corner, and water would run 45 degrees off course."""
    rows, cols = filled.shape
    runs = np.ones((3, 3))
    for row in range(rows):
        runs[1, ::2], runs[::2, ::2] = widths[row], math.hypot(widths[row], 1)
        for col in range(cols):
            steepest = 0.0
            for i in range(max(row - 1, 0), min(row + 2, rows)):
                for j in range(max(col - 1, 0), min(col + 2, cols)):
                    fall = (filled[row, col] - filled[i, j]) / runs[i - row + 1, j - col + 1]
                    if fall > steepest:
                        steepest, directions[row, col] = fall, _D8[i - row + 1, j - col + 1]


def drainage_agreement(heights: np.ndarray, truth: np.ndarray) -> float:
    """The F-score of stream cells that lie within a cell of the other surface's, from 0 to 1."""
    known, sea = np.isfinite(heights + truth), sea_and_holes(truth)[0]
    if (known & ~sea).sum() < 4 * CELLS_PER_STREAM:
        return np.nan
    ours, true = (
        network(np.where(known, surface, np.nan), sea & known).upstream_area() >= CELLS_PER_STREAM
        for surface in (heights, truth)
    )
    if not (ours.any() and true.any()):
        return 0.0 if ours.any() or true.any() else np.nan
    precision, recall = dilate(true, 1)[ours].mean(), dilate(ours, 1)[true].mean()
    return float(2 * precision * recall / (precision + recall + 1e-300))
