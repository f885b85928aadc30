"""Heights far off those of all their neighbours."""

import numpy as np

from dem_sr.cores import on_all_cores
from dem_sr.interpolators.quadtree import Tree, build, query
from dem_sr.interpolators.spacing import spread_indices

_NEIGHBOURS, _CHUNK = 8, 2**15
_LEAST_GROSS_M = 50  # walls, shafts and stacks of less than this are common
_MOST_ROUNDS = 40  # of spreading to neighbours; what is still spreading by then is ground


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


def gross_blunders(tree: Tree, z_metres: float, xy_metres: float) -> np.ndarray:
    """The indices of points, alone or in runs, that no ground could reach.

    Such a group is cut off from all other points by steps. It stands off the ground around it by
    over 50 m, by over twice that ground's relief, and more steeply than a real peak could: by three
    times the distance from its innermost point to that ground, or by that distance and 150 m. A
    cliff has a plateau behind it, and a real pit or peak is wider or has points on its sides.
    With these numbers, random samples of the training and validation DEMs have none.

    Args:
        z_metres, xy_metres: The metres in a unit of height and of position.
    """
    least, run = _LEAST_GROSS_M / z_metres, xy_metres / z_metres
    members, groups = _cut_off_groups(tree, least, run)
    if not len(members) or len(tree.x) - len(members) < max(_NEIGHBOURS, 2 * len(members)):
        return np.empty(0, int)
    while len(members):  # a group that is found to be ground may vouch for its neighbours
        ground = build(*(np.delete(column, members) for column in (tree.x, tree.y, tree.z)))
        # More than usual, so that a point at a cliff's very edge meets some of its own side.
        distances, found = query(ground, tree.x[members], tree.y[members], 4 * _NEIGHBOURS)
        low, high, own = ground.z[found].min(1), ground.z[found].max(1), tree.z[members]
        relief = np.ptp(ground.z[found[:, :_NEIGHBOURS]], axis=1)
        allowed = np.maximum(2 * relief, _steepest(run * distances[:, 0], least))
        is_ground = np.isin(groups, groups[np.maximum(low - own, own - high) <= allowed])
        if not is_ground.any():
            break
        members, groups = members[~is_ground], groups[~is_ground]
    return members


def _steepest(distances: np.ndarray, least: float) -> np.ndarray:
    """The most that a real peak rises over these distances, which are in the heights' unit."""
    return np.maximum(least, np.minimum(3 * distances, 3 * least + distances))


def _at_steps(tree: Tree, least: float, run: float) -> np.ndarray:
    """Points whose neighbours lie on two levels, with an impossible step between them."""
    # Points that are next in the tree are mostly neighbours, so this spares most searches.
    rises = np.abs(np.diff(tree.z))
    jumps = np.flatnonzero(rises > least)
    apart = np.hypot(tree.x[jumps + 1] - tree.x[jumps], tree.y[jumps + 1] - tree.y[jumps])
    jumps = jumps[rises[jumps] > run * apart]
    if not len(points := np.union1d(jumps, jumps + 1)):
        return points
    distances, found = query(tree, tree.x[points], tree.y[points], _NEIGHBOURS + 1)
    heights = tree.z[found]
    is_steep = np.abs(heights - tree.z[points, None]) > _steepest(run * distances, least)
    gaps = np.diff(np.sort(heights))
    return points[is_steep.any(1) & (gaps.max(1) > np.maximum(least, gaps.sum(1) / 2))]


def _cut_off_groups(tree: Tree, least: float, run: float) -> tuple[np.ndarray, np.ndarray]:
    """The points of small groups that no gentle link joins to the rest, and each one's group.

    A link between neighbours is gentle if it rises by under half of `least` or at under 45 degrees.
    """
    if len(tree.x) <= _NEIGHBOURS or not len(frontier := _at_steps(tree, least, run)):
        return np.empty(0, int), np.empty(0, int)
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    is_seen, edges = np.zeros(len(tree.x), bool), []
    for _ in range(_MOST_ROUNDS):
        is_seen[frontier] = True
        distances, found = query(tree, tree.x[frontier], tree.y[frontier], _NEIGHBOURS + 1)
        rises = np.abs(tree.z[found] - tree.z[frontier, None])
        is_gentle = rises <= np.maximum(least / 2, run * distances)
        edges.append([np.broadcast_to(frontier[:, None], found.shape)[is_gentle], found[is_gentle]])
        reached = np.unique(found[is_gentle])
        if not len(frontier := reached[~is_seen[reached]]):
            break
    points, ends = np.unique(np.concatenate(edges, axis=1), return_inverse=True)
    graph = coo_array(
        (np.ones(ends.size // 2, bool), tuple(ends.reshape(2, -1))), (len(points),) * 2
    )
    groups = connected_components(graph, directed=False)[1]
    is_small = np.bincount(groups) <= len(tree.x) / 5
    is_small[groups[~is_seen[points]]] = False
    return points[is_small[groups]], groups[is_small[groups]]
