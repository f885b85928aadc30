"""A surface read at the cell centres of any other grid, by cubic convolution."""

import math

import numpy as np

from dem_sr.compiler import compiled
from dem_sr.geo.dem import Surface
from dem_sr.geo.grid import Grid
from dem_sr.geo.window import Window
from dem_sr.interpolators import bicubic
from dem_sr.interpolators.kriging.margin import read_extended

_NODE_BITS = 4  # positions are exact every 16 cells and bilinear between: projecting is slow
_MOST_MISPLACED = 0.02  # cells of the source
_keys = compiled(inline="always")(bicubic.keys)


class Resampled(Surface):
    """A cell is void if its centre is on a void. No height leaves the range of those around it."""

    def __init__(self, source: Surface, grid: Grid) -> None:
        self.source, self.grid, self.z_unit = source, grid, source.z_unit
        self.bits = _NODE_BITS if self._is_nearly_linear(1 << _NODE_BITS) else 0

    def _is_nearly_linear(self, spacing: int) -> bool:
        """It is not near a pole, across the date line, or over cells many kilometres wide."""
        cols, rows = np.meshgrid(*(np.linspace(0, side, 33) for side in self.grid.shape[::-1]))
        before, here, after, above, below = (
            np.array(self.source.grid.locate(self.grid, cols + across, rows + down))
            for across, down in spacing / 2 * np.array([[-1, 0], [0, 0], [1, 0], [0, -1], [0, 1]])
        )
        bends = np.abs([(before + after) / 2 - here, (above + below) / 2 - here])
        jumps = [np.abs(np.diff(here[0], axis=axis)).ravel() for axis in (0, 1)]
        crs = self.source.grid.crs
        half_turn = 180 / self.source.grid.res[0] if crs and crs.is_geographic else np.inf
        return not ((bends > _MOST_MISPLACED).any() or (np.concatenate(jumps) > half_turn).any())

    def read_inside(self, window: Window) -> np.ndarray:
        nodes = window.coarser(spacing := 1 << self.bits)
        cols, rows = np.meshgrid(
            np.arange(nodes.left, nodes.right + 1), np.arange(nodes.top, nodes.bottom + 1)
        )
        cols, rows = self.source.grid.locate(self.grid, cols * spacing + 0.5, rows * spacing + 0.5)
        heights = np.full(window.shape, np.nan, np.float32)
        under = Window.around(cols, rows).grown(1) & self.source.grid.window
        if under.cells:
            needed = under.grown(bicubic.RADIUS)
            values, measured = read_extended(self.source, needed, bicubic.RADIUS)
            first = window.top % spacing, window.left % spacing
            places = rows - needed.top, cols - needed.left
            _sample(np.ascontiguousarray(values), measured, *places, *first, self.bits, heights)
        return heights


@compiled(inline="always")
def _between(nodes: np.ndarray, row: int, col: int, bits: int) -> float:
    i, j = row >> bits, col >> bits
    down, right = row * (1 / (1 << bits)) - i, col * (1 / (1 << bits)) - j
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
    bits: int,
    out: np.ndarray,
) -> None:
    for row in range(out.shape[0]):
        for col in range(out.shape[1]):
            # The nudge settles centres that lie on a cell's edge the same way in every block.
            y = _between(rows, top + row, left + col, bits) + 1e-7
            x = _between(cols, top + row, left + col, bits) + 1e-7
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
