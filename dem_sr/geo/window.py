"""Rectangles of cells."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np


class Window(NamedTuple):
    """Rows `top` to `bottom` and columns `left` to `right`, ends excluded. It may pass an edge."""

    top: int
    left: int
    bottom: int
    right: int

    @classmethod
    def square(cls, top: int, left: int, side: int) -> Window:
        return cls(top, left, top + side, left + side)

    @classmethod
    def around(cls, cols: np.ndarray, rows: np.ndarray) -> Window:
        """The cells that hold these positions, of which any may be NaN."""
        if np.isnan(cols).all():
            return cls(0, 0, 0, 0)
        first = (math.floor(np.nanmin(axis) + 1e-6) for axis in (rows, cols))
        last = (math.ceil(np.nanmax(axis) - 1e-6) for axis in (rows, cols))
        return cls(*first, *last)

    @property
    def shape(self) -> tuple[int, int]:
        return max(self.bottom - self.top, 0), max(self.right - self.left, 0)

    @property
    def cells(self) -> int:
        return self.shape[0] * self.shape[1]

    def grown(self, by: int) -> Window:
        return Window(self.top - by, self.left - by, self.bottom + by, self.right + by)

    def moved(self, down: int, across: int) -> Window:
        return Window(self.top + down, self.left + across, self.bottom + down, self.right + across)

    def finer(self, scale: int) -> Window:
        return Window(*(edge * scale for edge in self))

    def coarser(self, scale: int) -> Window:
        """The coarse cells that this window touches."""
        top, left, bottom, right = self
        return Window(top // scale, left // scale, -(-bottom // scale), -(-right // scale))

    def __and__(self, other: Window) -> Window:
        top, left = max(self.top, other.top), max(self.left, other.left)
        return Window(top, left, min(self.bottom, other.bottom), min(self.right, other.right))

    def within(self, outer: Window) -> tuple[slice, slice]:
        """Where this window lies in an array that holds `outer`."""
        return (
            slice(self.top - outer.top, self.bottom - outer.top),
            slice(self.left - outer.left, self.right - outer.left),
        )

    def blocks(self, rows: int, cols: int) -> Iterator[Window]:
        """Cover the window, row by row. The last blocks may be smaller."""
        for top in range(self.top, self.bottom, rows):
            for left in range(self.left, self.right, cols):
                yield Window(top, left, top + rows, left + cols) & self
