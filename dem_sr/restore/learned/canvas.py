"""The cells that a network works on, which need not be the output's."""

import math
from dataclasses import dataclass

import numpy as np

from dem_sr.geo.window import Window
from dem_sr.interpolators.bicubic import keys
from dem_sr.interpolators.interface import Cells
from dem_sr.interpolators.quadtree import Tree


@dataclass(frozen=True)
class Canvas:
    """Cells over a survey. Positions on it are in cells, with 0 the first one's centre."""

    cells: Cells
    window: Window

    @classmethod
    def over(cls, tree: Tree, cells: Cells, multiple: int) -> Canvas:
        """With the size and phase of `cells`, and sides that are a multiple of `multiple`."""
        left, top, right, bottom = tree.boxes[0]
        x = cells.x + round((left - cells.x) / cells.width) * cells.width
        y = cells.y + round((top - cells.y) / cells.height) * cells.height
        sides = round((bottom - y) / cells.height) + 1, round((right - x) / cells.width) + 1
        rows, cols = (side + -side % multiple for side in sides)
        return cls(cells._replace(x=x, y=y), Window(0, 0, rows, cols))

    def axes(self, window: Window) -> tuple[np.ndarray, np.ndarray]:
        x, y, width, height = self.cells
        cols, rows = np.arange(window.left, window.right), np.arange(window.top, window.bottom)
        return x + cols * width, y + rows * height

    def locate(self, x: np.ndarray, y: np.ndarray, window: Window) -> tuple[np.ndarray, np.ndarray]:
        """As (cols, rows) of `window`."""
        left, top, width, height = self.cells
        return (x - left) / width - window.left, (y - top) / height - window.top

    def under(self, xs: np.ndarray, ys: np.ndarray) -> Window:
        """The cells that interpolation at these axes reads. It may pass the canvas's edge."""
        cols, rows = self.locate(xs[[0, -1]], ys[[0, -1]], self.window)
        top, left = math.floor(rows[0]) - 1, math.floor(cols[0]) - 1
        return Window(top, left, math.floor(rows[1]) + 3, math.floor(cols[1]) + 3)


def own_cells(
    cols: np.ndarray, rows: np.ndarray, shape: tuple[int, ...]
) -> tuple[slice, ...] | None:
    """The part of an image that these axes are the centres of, if they are."""
    parts = []
    for axis, side in zip((rows, cols), shape, strict=True):
        first = round(axis[0])
        is_on_centres = np.abs(axis - first - np.arange(len(axis))).max() < 1e-6
        if not is_on_centres or first < 0 or first + len(axis) > side:
            return None
        parts.append(slice(first, first + len(axis)))
    return tuple(parts)


def resampled(image: np.ndarray, cols: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """At the crossings of two axes, by cubic convolution with the edge cells repeated."""
    if own := own_cells(cols, rows, image.shape):
        return image[own].copy()
    for axis, places in ((1, cols), (0, rows)):
        taps = np.floor(places).astype(int) + np.arange(-1, 3)[:, None]
        weights = np.expand_dims(keys(places - taps), 2 - axis).astype(image.dtype)
        total = image.take(taps[0], axis, mode="clip") * weights[0]
        for tap, weight in zip(taps[1:], weights[1:], strict=True):
            part = image.take(tap, axis, mode="clip")
            total += np.multiply(part, weight, out=part)
        image = total
    return image
