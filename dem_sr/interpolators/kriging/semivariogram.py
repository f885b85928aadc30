"""The semivariogram of the points themselves."""

import numpy as np

from dem_sr.interpolators.quadtree import Tree, query
from dem_sr.interpolators.spacing import spread_indices

_BINS, _CENTRES, _NEIGHBOURS = 15, 3000, 300


def semivariogram(tree: Tree, longest: float) -> tuple[np.ndarray, np.ndarray]:
    """For each bin of lags up to `longest`: the mean lag, and half the mean squared difference."""
    centres = spread_indices(len(tree.x), _CENTRES)
    lags, found = query(tree, tree.x[centres], tree.y[centres], _NEIGHBOURS)
    halves = (tree.z[found] - tree.z[centres, None]) ** 2 / 2
    near = (lags > 0) & (lags < longest)
    bins = (lags[near] * _BINS / longest).astype(int)
    pairs = np.bincount(bins)
    lag, gamma = (np.bincount(bins, values[near])[pairs > 0] for values in (lags, halves))
    return lag / pairs[pairs > 0], gamma / pairs[pairs > 0]
