"""The modified quadratic Shepard method (Renka 1988)."""

import math
from dataclasses import dataclass

import numpy as np

from dem_sr.compiler import compiled
from dem_sr.cores import on_all_cores
from dem_sr.interpolators.interface import Fitted, Footprints, Method, require
from dem_sr.interpolators.patches import span
from dem_sr.interpolators.quadtree import Tree, query

_MOST_NODES, _CHUNK = 40, 4096


@dataclass(frozen=True)
class Shepard(Method):
    """Each point has a quadratic fitted to `quadratic` others, and reaches `weighting` others.

    A cell that no point reaches takes the nearest point's height.
    """

    quadratic: int = 13
    weighting: int = 19

    def __post_init__(self) -> None:
        require(5 <= self.quadratic <= _MOST_NODES, f"quadratic is 5 to {_MOST_NODES}")
        require(1 <= self.weighting <= _MOST_NODES, f"weighting is 1 to {_MOST_NODES}")

    def fit(self, tree: Tree) -> Fitted:
        require(len(tree.x) >= 6, "the Shepard method needs 6 points. Try --method tin.")
        return _Quadratics(tree, self)


def _radius(distances: np.ndarray, count: int) -> np.ndarray:
    """The distance to the first node beyond `count` others. Ties count as inside."""
    last = distances[:, min(count, distances.shape[1]) - 1, None]
    beyond = np.where(distances**2 > last**2 * (1 + 1e-5), distances, np.inf).min(1)
    return np.where(np.isfinite(beyond), beyond, math.sqrt(1.1) * distances[:, -1])


def _nodal_fits(tree: Tree, nodes: np.ndarray, shepard: Shepard) -> np.ndarray:
    """For each node: its reach, then the factors of dx, dy, dx^2, dx dy and dy^2."""
    distances, found = (
        a[:, 1:] for a in query(tree, tree.x[nodes], tree.y[nodes], _MOST_NODES + 9)
    )
    dx, dy, dz = (column[found] - column[nodes, None] for column in tree[:3])
    fits, unsettled = np.empty((len(nodes), 6)), np.arange(len(nodes))
    fits[:, 0] = _radius(distances, shepard.weighting)
    for count in (shepard.quadratic, (shepard.quadratic + _MOST_NODES) // 2, _MOST_NODES):
        radius = _radius(distances[unsettled], count)[:, None]
        u, v = dx[unsettled] / radius, dy[unsettled] / radius
        weights = np.maximum(radius / distances[unsettled] - 1, 0)
        terms = np.stack([u, v, u * u, u * v, v * v], 1) * weights[:, None]
        normal, right = terms @ terms.mT, terms @ (weights * dz[unsettled])[..., None]
        is_sound = np.linalg.eigvalsh(normal)[:, 0] > 1e-4
        normal[~is_sound] += np.diag([1e-6, 1e-6, 1, 1, 1])  # damped, unless more nodes will do
        fits[unsettled, 1:] = np.linalg.solve(normal, right)[..., 0] / radius ** [1, 1, 2, 2, 2]
        unsettled = unsettled[~is_sound]
    return fits


class _Quadratics(Fitted):
    def __init__(self, tree: Tree, shepard: Shepard) -> None:
        chunks = np.array_split(np.arange(len(tree.x)), len(tree.x) // _CHUNK + 1)
        self.fits = np.concatenate(on_all_cores(lambda c: _nodal_fits(tree, c, shepard), chunks))
        self.tree, reach = tree, self.fits[:, 0]
        self.footprints = Footprints(axis + sign * reach for sign in (-1, 1) for axis in tree[:2])

    def __call__(self, xs: np.ndarray, ys: np.ndarray, wanted: np.ndarray) -> np.ndarray:
        heights = _blend(self.tree, self.fits, self.footprints.near(xs, ys), xs, ys)
        rows, cols = np.nonzero(np.isnan(heights) & wanted)
        heights[rows, cols] = self.tree.z[query(self.tree, xs[cols], ys[rows], 1)[1][:, 0]]
        return heights


@compiled
def _blend(
    tree: Tree, fits: np.ndarray, nodes: np.ndarray, xs: np.ndarray, ys: np.ndarray
) -> np.ndarray:
    sums, weights = np.zeros((len(ys), len(xs))), np.zeros((len(ys), len(xs)))
    for node in nodes:
        x, y, z = tree.x[node], tree.y[node], tree.z[node]
        reach, a, b, aa, ab, bb = fits[node]
        left, right = span(xs, x, reach)
        top, bottom = span(ys, y, reach)
        for row in range(top, bottom):
            for col in range(left, right):
                dx, dy = xs[col] - x, ys[row] - y
                weight = max(1 / math.sqrt(dx * dx + dy * dy + 1e-100) - 1 / reach, 0.0) ** 2
                sums[row, col] += weight * (z + dx * (a + aa * dx + ab * dy) + dy * (b + bb * dy))
                weights[row, col] += weight
    return sums / weights
