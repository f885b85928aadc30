"""Structural similarity (Wang et al. 2004), over 11 x 11 Gaussian windows."""

import numpy as np
from scipy.ndimage import gaussian_filter

RADIUS = 5


def ssim_map(heights: np.ndarray, truth: np.ndarray, z_range: tuple[float, float]) -> np.ndarray:
    """Without a margin of RADIUS, and NaN near voids. `z_range` is the whole truth's."""
    low, high = z_range
    ours, true = (
        (surface.astype(float) - low) / (high - low + 1e-30) for surface in (heights, truth)
    )

    def mean(values: np.ndarray) -> np.ndarray:
        return gaussian_filter(values, 1.5, radius=RADIUS)[RADIUS:-RADIUS, RADIUS:-RADIUS]

    first, second = mean(ours), mean(true)
    product, squares = first * second, first**2 + second**2
    covariance, variances = mean(ours * true) - product, mean(ours**2 + true**2) - squares
    return (
        (2 * product + 0.01**2)
        * (2 * covariance + 0.03**2)
        / ((squares + 0.01**2) * (variances + 0.03**2))
    )
