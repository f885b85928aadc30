"""Limits on fine heights: lakes and seas stay level, and neither shores nor cliffs ring."""

import numpy as np

from dem_sr.terrain.windows import extreme

_WIDE, _BANK_REACH, _TERRACE_REACH, _ARM_LENGTH, _SHORE_WIDTH = 4, 3, 14, 8, 2
_CLIFF_REACH, _OVERSHOOT = 3, 0.24
REACH = _TERRACE_REACH + 1 + _ARM_LENGTH + _SHORE_WIDTH
"""How far away a coarse cell can bear on the limits of another."""


def _relief(heights: np.ndarray, radius: int) -> np.ndarray:
    return extreme(heights, radius, np.fmax) - extreme(heights, radius, np.fmin)


def _level_cells(heights: np.ndarray, step: float) -> np.ndarray:
    """Cells of level patches at least 3 x 3, with their narrow arms.

    Rounding makes such patches out of any gentle slope, so in rounded data a patch counts only
    if it is 5 x 5 beside a bank of several steps, or 9 x 9 and no mere terrace on a slope.
    """
    seeds = (_relief(heights, 1) == 0) & np.isfinite(heights)
    if not seeds.any():
        return seeds
    if step:
        is_banked = (_relief(heights, 2) == 0) & (_relief(heights, _BANK_REACH) > 3.5 * step)
        low, high = (extreme(heights, _TERRACE_REACH, pick) for pick in (np.fmin, np.fmax))
        is_terrace = (low < heights) & (heights < high)
        seeds &= is_banked | ((_relief(heights, _WIDE) == 0) & ~is_terrace)
    level = seeds
    for _ in range(1 + _ARM_LENGTH):
        known = np.where(level, heights, np.nan)
        level = (extreme(known, 1, np.fmin) == heights) | (extreme(known, 1, np.fmax) == heights)
    return level


def limits(heights: np.ndarray, step: float) -> tuple[np.ndarray, np.ndarray]:
    """The least and greatest fine height allowed in each coarse cell.

    No height passes those around it by more than a share of their range. A level cell has one
    height, and its shore may not dip below it unless other ground there does.
    """
    low, high = (extreme(heights, _CLIFF_REACH, pick) for pick in (np.fmin, np.fmax))
    bounds = [low - _OVERSHOOT * (high - low), high + _OVERSHOOT * (high - low)]
    level = _level_cells(heights, step)
    for bound, pick in zip(bounds, (np.fmin, np.fmax) if level.any() else (), strict=False):
        nearby = extreme(np.where(level, heights, np.nan), _SHORE_WIDTH, pick)
        np.copyto(bound, nearby, where=nearby == extreme(heights, _SHORE_WIDTH, pick))
        np.copyto(bound, heights, where=level)
    return bounds[0], bounds[1]
