"""Horn's (1981) slope and the hillshade, for NumPy arrays and torch tensors alike.

Results lack the border cells. Cell sizes are in the unit of the heights.
"""

from __future__ import annotations

import math
from typing import Any

import numpy as np


def horn_gradient(heights: Any, width: Any, height: Any) -> tuple[Any, Any]:
    """The rise per unit of distance along a row and down a column."""
    across = heights[..., :, 2:] - heights[..., :, :-2]
    down = heights[..., 2:, :] - heights[..., :-2, :]
    return (
        (across[..., :-2, :] + 2 * across[..., 1:-1, :] + across[..., 2:, :]) / (8 * width),
        (down[..., :, :-2] + 2 * down[..., :, 1:-1] + down[..., :, 2:]) / (8 * height),
    )


def slope_degrees(heights: Any, width: Any, height: Any, xp: Any = np) -> Any:
    return xp.rad2deg(xp.atan(xp.hypot(*horn_gradient(heights, width, height))))


def hillshade(heights: np.ndarray, width: float, height: float) -> np.ndarray:
    """Brightness from 0 to 1, with the sun 45 degrees up over the first row and column."""
    across, down = horn_gradient(heights, width, height)
    lit = (1 + (across + down) * math.sqrt(0.5)) * math.sqrt(0.5)
    return np.clip(lit / np.sqrt(1 + across**2 + down**2), 0, 1)
