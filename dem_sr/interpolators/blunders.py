"""Heights far off those of all their neighbours."""

import numpy as np

from dem_sr.cores import on_all_cores
from dem_sr.interpolators.quadtree import Tree, query
from dem_sr.interpolators.spacing import spread_indices

_NEIGHBOURS, _CHUNK = 8, 2**15


def _beyond_and_range(tree: Tree, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    _, found = query(tree, tree.x[points], tree.y[points], _NEIGHBOURS + 1)
    own, *around = tree.z[found.T]
    low, high = np.minimum.reduce(around), np.maximum.reduce(around)
    return np.maximum(low - own, own - high), high - low


def are_blunders(tree: Tree, points: np.ndarray) -> np.ndarray:
    """Which lie outside their neighbours' range by several times that range, and the usual one."""
    if len(tree.x) <= _NEIGHBOURS or not len(points):
        return np.zeros(len(points), bool)
    usual = _beyond_and_range(tree, spread_indices(len(tree.x), 1000))[1].mean()

    def judge(start: int) -> np.ndarray:
        part = points[start : start + _CHUNK]
        before, after = (tree.z.take(part + step, mode="wrap") for step in (-1, 1))
        # The points beside it in the tree are mostly neighbours, so this spares most searches.
        stands_out = (
            np.maximum(np.abs(tree.z[part] - before), np.abs(tree.z[part] - after)) > 2 * usual
        )
        beyond, ranges = _beyond_and_range(tree, part[stands_out])
        stands_out[stands_out] = beyond > 3 * np.maximum(ranges, usual) + 1e-6
        return stands_out

    return np.concatenate(on_all_cores(judge, range(0, len(points), _CHUNK)))
