"""A surface read at the cell centres of any other grid, by cubic convolution."""

import math

import numpy as np

from dem_sr.compiler import compiled
from dem_sr.geo.dem import Surface
from dem_sr.geo.grid import Grid
from dem_sr.geo.window import Window
from dem_sr.interpolators import bicubic
from dem_sr.interpolators.kriging.margin import read_extended

_NODE_SPACING = 16  # positions are exact at these cells and bilinear between: projecting is slow
_keys = compiled(inline="always")(bicubic.keys)


class Resampled(Surface):
    """A cell is void if its centre is on a void. No height leaves the range of those around it."""

    def __init__(self, source: Surface, grid: Grid) -> None:
        self.source, self.grid, self.z_unit = source, grid, source.z_unit

    def read_inside(self, window: Window) -> np.ndarray:
        nodes = window.coarser(_NODE_SPACING)
        cols, rows = np.meshgrid(
            np.arange(nodes.left, nodes.right + 1), np.arange(nodes.top, nodes.bottom + 1)
        )
        cols, rows = self.source.grid.locate(
            self.grid, cols * _NODE_SPACING + 0.5, rows * _NODE_SPACING + 0.5
        )
        heights = np.full(window.shape, np.nan, np.float32)
        under = Window.around(cols, rows).grown(1) & self.source.grid.window
        if under.cells:
            needed = under.grown(bicubic.RADIUS)
            values, measured = read_extended(self.source, needed, bicubic.RADIUS)
            first = window.top % _NODE_SPACING, window.left % _NODE_SPACING
            places = rows - needed.top, cols - needed.left
            _sample(np.ascontiguousarray(values), measured, *places, *first, heights)
        return heights


@compiled(inline="always")
def _between(nodes: np.ndarray, row: int, col: int) -> float:
    i, j = row // _NODE_SPACING, col // _NODE_SPACING
    down, right = row / _NODE_SPACING - i, col / _NODE_SPACING - j
    upper = nodes[i, j] + right * (nodes[i, j + 1] - nodes[i, j])
    lower = nodes[i + 1, j] + right * (nodes[i + 1, j + 1] - nodes[i + 1, j])
    return upper + down * (lower - upper)


@compiled
def _sample(
    values: np.ndarray,
    measured: np.ndarray,
    rows: np.ndarray,
    cols: np.ndarray,
    top: int,
    left: int,
    out: np.ndarray,
) -> None:
    for row in range(out.shape[0]):
        for col in range(out.shape[1]):
            # The nudge settles centres that lie on a cell's edge the same way in every block.
            y = _between(rows, top + row, left + col) + 1e-7
            x = _between(cols, top + row, left + col) + 1e-7
            if not (2 <= y < len(values) - 2 and 2 <= x < values.shape[1] - 2):
                continue
            if not measured[int(y), int(x)]:
                continue
            i, j = math.floor(y - 0.5), math.floor(x - 0.5)
            y, x = y - 0.5 - i, x - 0.5 - j
            down = _keys(y + 1), _keys(y), _keys(y - 1), _keys(y - 2)
            across = _keys(x + 1), _keys(x), _keys(x - 1), _keys(x - 2)
            total, low, high = 0.0, np.inf, -np.inf
            for a in range(4):
                for b in range(4):
                    value = values[i - 1 + a, j - 1 + b]
                    total += down[a] * across[b] * value
                    low, high = min(low, value), max(high, value)
            out[row, col] = min(max(total, low), high)
