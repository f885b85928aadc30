"""How far apart points are."""

import numpy as np

from dem_sr.interpolators.quadtree import Tree, query

_PROBES = 2000
_PLASTIC_NUMBER = 1.324717957244746


def spread_indices(count: int, most: int) -> np.ndarray:
    """At most `most` of `count` indices, evenly spread, with no period to match a lattice's."""
    if count <= most:
        return np.arange(count)
    steps = np.arange(most)
    return np.unique(((steps + steps * _PLASTIC_NUMBER % 1) * count / most).astype(np.int64))


def near_spacing(tree: Tree) -> float:
    """The usual distance between neighbours: along a track, not between tracks."""
    probes = spread_indices(len(tree.x), _PROBES)
    distances, _ = query(tree, tree.x[probes], tree.y[probes], 9)
    neighbours = distances.shape[1] - 1
    return float(np.median(distances[:, -1]) * np.sqrt(np.pi / neighbours)) if neighbours else 1.0


def gaps(tree: Tree) -> tuple[np.ndarray, np.ndarray]:
    """For places spread among the points, the distance to the nearest point, and its index.

    Each place lies between three points from anywhere, so it is inside their hull.
    """
    steps = np.arange(1, _PROBES + 1)[:, None]
    corners = (steps * np.sqrt([2, 3, 5]) % 1 * len(tree.x)).astype(int)
    shares = (steps * np.sqrt([7, 11, 13]) % 1) ** 3
    x, y = ((axis[corners] * shares).sum(1) / shares.sum(1) for axis in (tree.x, tree.y))
    distances, nearest = query(tree, x, y, 1)
    return distances[:, 0], nearest[:, 0]


def typical_spacing(tree: Tree) -> float:
    """Between the spacing along tracks or in clusters, and that across the gaps between them."""
    near = near_spacing(tree)
    return float(np.sqrt(near * max(2.1 * np.median(gaps(tree)[0]), near)))
