"""Inverse distance weighting, and nearest neighbour, which is its case of one point."""

import math
from dataclasses import dataclass

import numpy as np

from dem_sr.compiler import FAST, compiled
from dem_sr.interpolators.interface import Fitted, Method, require
from dem_sr.interpolators.quadtree import STACK, Tree, insert, nearest, within

_TILE, _MOST_CANDIDATES = 8, 256


@dataclass(frozen=True)
class Idw(Method):
    """Weights are (distance^2 + smoothing^2)^(-power/2). Beyond `radius` of all points is void."""

    power: float = 2.0
    smoothing: float = 0.0
    neighbours: int = 12
    radius: float = math.inf

    def __post_init__(self) -> None:
        require(self.power > 0 and self.radius > 0, "power and radius must be above 0")
        require(self.neighbours > 0, "neighbours must be at least 1")

    def fit(self, tree: Tree) -> Fitted:
        return _Weighted(tree, self)


@dataclass(frozen=True)
class Nearest(Method):
    radius: float = math.inf

    def fit(self, tree: Tree) -> Fitted:
        return Idw(neighbours=1, radius=self.radius).fit(tree)


@dataclass
class _Weighted(Fitted):
    tree: Tree
    idw: Idw

    def __call__(self, xs: np.ndarray, ys: np.ndarray, wanted: np.ndarray) -> np.ndarray:
        idw, count = self.idw, min(self.idw.neighbours, len(self.tree.x))
        terms = float(idw.power), float(idw.smoothing) ** 2, float(idw.radius) ** 2
        return _block(self.tree, xs, ys, wanted, count, *terms)


@compiled
def _block(
    tree: Tree,
    xs: np.ndarray,
    ys: np.ndarray,
    wanted: np.ndarray,
    count: int,
    power: float,
    lift: float,
    limit: float,
) -> np.ndarray:
    """One search finds every point that a small tile of cells can need."""
    heights = np.full(wanted.shape, np.nan)
    squares, found = np.empty(count), np.empty(count, np.int64)
    stack, candidates = np.empty(STACK, np.int64), np.empty(_MOST_CANDIDATES, np.int64)
    near, px, py, pz = np.empty(_MOST_CANDIDATES), tree.x, tree.y, tree.z
    for top in range(0, len(ys), _TILE):
        for left in range(0, len(xs), _TILE):
            bottom, right = min(top + _TILE, len(ys)), min(left + _TILE, len(xs))
            if not wanted[top:bottom, left:right].any():
                continue
            x, y = (xs[left] + xs[right - 1]) / 2, (ys[top] + ys[bottom - 1]) / 2
            nearest(tree, x, y, squares, found, stack)
            reach = math.sqrt(squares[-1]) + 2 * math.hypot(x - xs[left], y - ys[top])
            boxed, kept = within(tree, x, y, reach * (1 + 1e-9), candidates, stack), 0
            for slot in range(boxed):  # nearest first, so that few are inserted only to drop out
                i = candidates[slot]
                square = (px[i] - x) ** 2 + (py[i] - y) ** 2
                if square <= (reach * (1 + 1e-9)) ** 2:
                    kept += 1
                    insert(near, candidates, 0, kept, square, i)
            for row in range(top, bottom):
                for col in range(left, right):
                    if not wanted[row, col]:
                        continue
                    if boxed < 0:
                        nearest(tree, xs[col], ys[row], squares, found, stack)
                    for slot in range(kept):
                        i = candidates[slot]
                        square = (px[i] - xs[col]) ** 2 + (py[i] - ys[row]) ** 2
                        if slot < count or square < squares[count - 1]:
                            insert(squares, found, 0, min(slot + 1, count), square, i)
                    heights[row, col] = _mean(pz, squares, found, power, lift, limit)
    return heights


@compiled(inline="always", fastmath=FAST)
def _mean(
    z: np.ndarray, squares: np.ndarray, found: np.ndarray, power: float, lift: float, limit: float
) -> float:
    total, weights, least = z[found[0]], 1.0, squares[0] + lift
    for slot in range(1, len(found)):
        if squares[slot] <= limit:
            weight = least / (squares[slot] + lift)
            weight = weight if power == 2 else weight ** (power / 2)
            total, weights = total + weight * z[found[slot]], weights + weight
    return total / weights if squares[0] <= limit else np.nan
