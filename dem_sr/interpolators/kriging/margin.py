"""Heights kriged a short way into voids and past edges, so that filters need no special cases."""

from functools import cache

import numpy as np

from dem_sr.geo.dem import Surface
from dem_sr.geo.window import Window
from dem_sr.interpolators.kriging import system
from dem_sr.interpolators.kriging.variograms import power_law
from dem_sr.terrain.windows import dilate

RING_REACH = 2
"""How far from a void cell its sources may lie."""

_WINDOW = system.lattice(np.arange(-RING_REACH, RING_REACH + 1))
_BITS = 1 << np.arange(len(_WINDOW))
_BATCH = 4096


@cache
def _whole_window() -> tuple[np.ndarray, np.ndarray]:
    model = power_law(1.5)
    return system.matrix(model, _WINDOW), system.right_side(model, _WINDOW, system.POINT)


def _weights(known: np.ndarray) -> np.ndarray:
    """Weights for each row of `known`. Straight edges repeat one pattern, which is solved once."""
    _, first, which = np.unique(known @ _BITS, return_index=True, return_inverse=True)
    left, right = _whole_window()
    used = np.pad(known[first], ((0, 0), (0, len(left) - len(_WINDOW))), constant_values=True)
    lefts = np.where(used[:, :, None] & used[:, None], left, np.eye(len(left)))
    return np.linalg.solve(lefts, right * used[:, :, None])[which, : len(_WINDOW), 0]


def extend(heights: np.ndarray, rings: int) -> np.ndarray:
    """`heights` with its voids filled to `rings` cells from the data. Planes continue exactly."""
    if not np.isnan(heights).any():
        return heights
    padded = np.pad(np.ascontiguousarray(heights), RING_REACH, constant_values=np.nan)
    inner, flat = padded[RING_REACH:-RING_REACH, RING_REACH:-RING_REACH], padded.reshape(-1)
    steps = (_WINDOW @ (padded.shape[1], 1)).astype(int)
    for _ in range(rings):
        void = np.isnan(inner)
        rows, cols = np.nonzero(dilate(~void, 1) & void)
        if not len(rows):
            break
        cells = (rows + RING_REACH) * padded.shape[1] + cols + RING_REACH
        ring = np.empty(len(cells))
        for start in range(0, len(cells), _BATCH):
            around = flat[cells[start : start + _BATCH, None] + steps].astype(float)
            level = np.nanmax(around, axis=1, keepdims=True)
            rise = _weights(~np.isnan(around)) * np.nan_to_num(around - level)
            ring[start : start + _BATCH] = level[:, 0] + rise.sum(1)
        flat[cells] = ring
    return inner


def read_extended(surface: Surface, window: Window, rings: int) -> tuple[np.ndarray, np.ndarray]:
    """A window's heights as if the whole surface had been extended, and which were measured."""
    wider = window.grown(rings * RING_REACH)
    heights, own = surface.read(wider), window.within(wider)
    measured = np.isfinite(heights[own])
    return (heights if measured.all() else extend(heights, rings))[own], measured
