"""The papers' point distributions.

Each picks exactly `count` valid cells, as flat indices. `cell` is in the unit of the heights.
"""

import heapq
import math
from collections.abc import Callable

import numpy as np

from dem_sr.compiler import compiled
from dem_sr.geo.grid import Cell


def random(heights: np.ndarray, cell: Cell, count: int, rng: np.random.Generator) -> np.ndarray:
    return rng.choice(np.flatnonzero(np.isfinite(heights)), count, replace=False)


def lattice(heights: np.ndarray, cell: Cell, count: int, rng: np.random.Generator) -> np.ndarray:
    """The cell under each node of a square lattice, turned by 45 degrees if that fits better."""
    valid = np.isfinite(heights)
    step = math.sqrt(valid.sum() / count)
    diagonal = step / math.sqrt(2)
    is_turned = abs(diagonal - max(round(diagonal), 1)) < abs(step - round(step))
    step, picked = diagonal if is_turned else step, np.empty(0, int)
    while len(picked) < count:
        rows, cols = (np.arange(step / 2, side, step).astype(int) for side in heights.shape)
        nodes = valid[rows[:, None], cols]
        if is_turned:
            nodes &= np.indices(nodes.shape).sum(0) % 2 == 0
        picked = np.unique((rows[:, None] * heights.shape[1] + cols)[nodes])
        step *= min(math.sqrt((len(picked) + 1) / (count + 1)), 0.999)
    return rng.choice(picked, count, replace=False)


def curvature(heights: np.ndarray, cell: Cell, count: int, rng: np.random.Generator) -> np.ndarray:
    """Drawn in proportion to the Laplacian's size, plus a tenth of its mean."""
    padded, valid = np.pad(heights, 1, constant_values=np.nan), np.isfinite(heights)
    across, down = np.diff(padded[1:-1], 2, axis=1), np.diff(padded[:, 1:-1], 2, axis=0)
    bend = np.abs(np.nan_to_num(across) / cell[0] ** 2 + np.nan_to_num(down) / cell[1] ** 2)[valid]
    arrivals = rng.exponential(size=len(bend)) / (bend + (0.1 * bend.mean() or 1))
    return np.flatnonzero(valid)[np.argpartition(arrivals, count - 1)[:count]]


def uniform(heights: np.ndarray, cell: Cell, count: int, rng: np.random.Generator) -> np.ndarray:
    """Each point is the cell farthest, in three dimensions, from all before it."""
    ties = 1 + 1e-9 * rng.random(heights.shape)
    first = int(random(heights, cell, 1, rng)[0])
    return _farthest(heights.astype(float), *cell, count, first, ties)


@compiled
def _farthest(
    heights: np.ndarray, width: float, height: float, count: int, first: int, ties: np.ndarray
) -> np.ndarray:
    rows, cols = heights.shape
    squares, picked = np.full(heights.shape, np.inf), np.empty(count, np.int64)
    queue = [(-np.inf, first)]  # distances only fall, so a stale entry is just put back
    queue += [(-1e300, i) for i in range(heights.size) if not np.isnan(heights.flat[i])]
    for slot in range(count):
        while True:
            listed, index = heapq.heappop(queue)
            row, col = divmod(index, cols)
            if -listed <= squares[row, col]:
                break
            heapq.heappush(queue, (-squares[row, col], index))
        picked[slot], reach = index, math.sqrt(-listed)
        down, across = int(min(reach / height, rows)), int(min(reach / width, cols))
        for i in range(max(row - down, 0), min(row + down + 1, rows)):
            for j in range(max(col - across, 0), min(col + across + 1, cols)):
                square = ((i - row) * height) ** 2 + ((j - col) * width) ** 2
                square = (square + (heights[i, j] - heights[row, col]) ** 2) * ties[i, j]
                if square < squares[i, j]:
                    squares[i, j] = square
    return picked


PATTERNS: dict[str, Callable[[np.ndarray, Cell, int, np.random.Generator], np.ndarray]] = {
    "random": random,
    "grid": lattice,
    "curvature": curvature,
    "uniform": uniform,
}
