"""Horn's (1981) slope and the hillshade, for NumPy arrays and torch tensors alike.

Results lack the border cells. Cell sizes are in the unit of the heights.
"""

import math
from typing import Any

import numpy as np


def horn_gradient(heights: Any, width: Any, height: Any, skew: Any = 0) -> tuple[Any, Any]:
    """The rise per unit of distance along a row, and at right angles to that, down the raster.

    `skew` is the cosine of the angle on the ground between a row and a column.
    """
    across = heights[..., :, 2:] - heights[..., :, :-2]
    down = heights[..., 2:, :] - heights[..., :-2, :]
    across = (across[..., :-2, :] + 2 * across[..., 1:-1, :] + across[..., 2:, :]) / (8 * width)
    down = (down[..., :, :-2] + 2 * down[..., :, 1:-1] + down[..., :, 2:]) / (8 * height)
    return across, (down - skew * across) / np.sqrt(1 - skew**2) if np.any(skew) else down


def slope_degrees(heights: Any, width: Any, height: Any, skew: Any = 0, *, xp: Any = np) -> Any:
    across, down = horn_gradient(heights, width, height, skew)
    return xp.atan(xp.sqrt(across * across + down * down)) * (180 / math.pi)


def hillshade(
    heights: np.ndarray,
    width: Any,
    height: Any,
    skew: Any = 0,
    *,
    towards: tuple[float, float] = (-math.sqrt(0.5), -math.sqrt(0.5)),
    altitude: float = 45,
) -> np.ndarray:
    """Brightness from 0 to 1. The sun lies `towards` a unit step along a row and down a column."""
    across, down = horn_gradient(heights, width, height, skew)
    level, up = math.cos(math.radians(altitude)), math.sin(math.radians(altitude))
    lit = up - across * (level * towards[0]) - down * (level * towards[1])
    return np.maximum(lit / np.sqrt(1 + across * across + down * down), 0)
