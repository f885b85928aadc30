"""Moving-window extremes, by slices: importing scipy.ndimage takes longer than most jobs."""

import numpy as np


def extreme(values: np.ndarray, radius: int, pick: np.ufunc) -> np.ndarray:
    """`pick` (such as np.fmax) over each cell's square window, cut off at the array's edges."""
    result = values.copy()
    for lines in (result, result.T):
        for _ in range(radius):
            pairs = pick(lines[:-1], lines[1:])
            lines[:-1] = pairs
            lines[1:] = pick(lines[1:], pairs)
    return result


def dilate(mask: np.ndarray, radius: int) -> np.ndarray:
    return extreme(mask, radius, np.logical_or)
