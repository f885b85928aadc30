"""The ways in which a coarse raster comes from the true ground."""

from __future__ import annotations

from typing import Literal

import numpy as np

from dem_sr.interpolators.bicubic import RADIUS, keys
from dem_sr.interpolators.filters import fine_positions

Sampling = Literal["lattice", "centre", "mean", "cubic"]


def footprint(scale: int, how: Sampling) -> range:
    """Which of a coarse cell's fine rows, and columns, are averaged into its height."""
    if how == "lattice":
        return range(1)
    return range((scale - 1) // 2, scale // 2 + 1) if how == "centre" else range(scale)


def coarsen(fine: np.ndarray, scale: int, how: Sampling) -> np.ndarray:
    """A coarse cell is void if a fine cell that it needs is. Sides are multiples of `scale`."""
    if how == "cubic":
        return _cubic(fine, scale)
    part = footprint(scale, how)
    rows = np.add.reduce([fine[row::scale] for row in part], dtype=float)
    return np.add.reduce([rows[:, col::scale] for col in part]) / len(part) ** 2


def _cubic(fine: np.ndarray, scale: int) -> np.ndarray:
    """As GDAL and image libraries shrink: the cubic kernel, widened by the scale."""
    padded = np.pad(fine.astype(float), RADIUS * scale, "reflect", reflect_type="odd")
    down, across = (
        keys(np.arange(side // scale)[:, None] + RADIUS - fine_positions(whole // scale, scale))
        for side, whole in zip(fine.shape, padded.shape, strict=True)
    )
    return down @ padded @ across.T / scale**2
