"""Cubic convolution (Keys 1981), the kernel of `gdalwarp -r cubic`."""

from typing import Any

import numpy as np

from dem_sr.interpolators.filters import Phase, fine_positions

RADIUS = 2


def keys(offset: Any) -> Any:
    """The weight of a sample `offset` cells away."""
    t = abs(offset)
    near, far = (1.5 * t - 2.5) * t * t + 1, ((2.5 - 0.5 * t) * t - 4) * t + 2
    return near * (t <= 1) + far * ((t > 1) & (t < 2))


def bicubic_filter(scale: int, phase: Phase = "centre") -> np.ndarray:
    along = keys(np.arange(-RADIUS, RADIUS + 1)[:, None] - fine_positions(1, scale, phase))
    return np.kron(along, along)
