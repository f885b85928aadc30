"""What every method for scattered points provides.

Positions are in a flat frame along the grid's axes, in ground units, near the origin.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import ClassVar, NamedTuple

import numpy as np

from dem_sr.errors import DemError
from dem_sr.geo.dem import Surface
from dem_sr.geo.grid import Cell
from dem_sr.interpolators.quadtree import Tree


class Cells(NamedTuple):
    """An endless grid: one cell's centre, and the size of all."""

    x: float
    y: float
    width: float
    height: float


class Described:
    name: str = ""
    """What runs, if that is not simply the method that was asked for."""
    summary: str = ""
    """What was fitted, in words."""


class Filler(Described, ABC):
    margin: int
    """How many cells around a void it needs."""

    @abstractmethod
    def __call__(self, heights: np.ndarray, wanted: np.ndarray) -> np.ndarray:
        """`heights` with the `wanted` voids filled. It is thread-safe."""


class Fitted(Described, ABC):
    block: int | None = None
    """The side of the blocks that it computes best, if that matters."""

    @abstractmethod
    def __call__(self, xs: np.ndarray, ys: np.ndarray, wanted: np.ndarray) -> np.ndarray:
        """Heights at the crossings of two evenly rising axes, as (ys, xs). It is thread-safe.

        Cells that are not `wanted` may hold anything.
        """


class Method(ABC):
    """A dataclass whose fields are the method's parameters."""

    has_errors: ClassVar[bool] = False
    """Whether what it fits is an `Uncertain`."""

    @abstractmethod
    def fit(self, tree: Tree) -> Fitted: ...

    @property
    def wants_cell_means(self) -> bool:
        """Whether many points in one output cell should be averaged first."""
        return False

    def onto(self, cells: Cells) -> Method:
        """The method as it should run for an output with these cells."""
        return self

    def filler(self, ground: Surface, cell: Cell) -> Filler:
        from dem_sr.interpolators.rims import RimFiller, sample_tree

        return RimFiller(self.for_voids(sample_tree(ground, cell)).fit, cell)

    def for_voids(self, sample: Tree) -> Method:
        """The method as it should run on the rims of voids, given a sample of whole ground."""
        return self


def require(condition: object, message: str) -> None:
    if not condition:
        raise DemError(message)


class Footprints:
    """Finds which of many boxes, in an order that keeps near ones together, touch a block."""

    _GROUP = 256

    def __init__(self, boxes: Iterator[np.ndarray]) -> None:
        """`boxes` gives the least x, least y, greatest x and greatest y, each for all boxes."""
        picks = np.minimum, np.minimum, np.maximum, np.maximum
        self.edges = []
        for pick, edge in zip(picks, boxes, strict=True):
            self.count = len(edge)
            self.edges.append(pick.reduceat(edge, np.arange(0, len(edge), self._GROUP)))

    def near(self, xs: np.ndarray, ys: np.ndarray) -> np.ndarray:
        """The indices of at least those boxes that touch the block."""
        left, top, right, bottom = self.edges
        touching = (left <= xs[-1]) & (right >= xs[0]) & (top <= ys[-1]) & (bottom >= ys[0])
        members = (np.flatnonzero(touching)[:, None] * self._GROUP + np.arange(self._GROUP)).ravel()
        return members[members < self.count]
