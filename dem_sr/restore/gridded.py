"""A method's surface through a survey, on the cells of an output."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from dem_sr.geo.dem import Surface
from dem_sr.geo.window import Window
from dem_sr.interpolators import quadtree
from dem_sr.restore.extent import Extent
from dem_sr.restore.survey import Blunders

_CROWD = 4  # this many points in a cell are averaged: it cannot show their detail


@dataclass
class Gridded(Surface):
    extent: Extent
    compute: Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]
    """As a `Fitted` is called."""

    def __post_init__(self) -> None:
        self.grid, self.z_unit = self.extent.grid, self.extent.survey.points.z_unit

    def read_inside(self, window: Window) -> np.ndarray:
        wanted = self.extent.wanted(window)
        heights = self.compute(*self.extent.axes(window), wanted) if wanted.any() else np.nan
        return np.where(wanted, heights, np.nan).astype(np.float32)


def points_to_fit(extent: Extent, blunders: Blunders, by_cell: bool) -> quadtree.Tree:
    survey = extent.survey
    x, y, z = survey.tree[:3]
    if len(left_out := survey.left_out(blunders)):
        x, y, z = (np.delete(column, left_out) for column in (x, y, z))
    if by_cell:
        left, top, width, height = extent.cells
        cells = np.rint((y - top) / height).astype(np.int64) << 32
        cells += np.rint((x - left) / width).astype(np.int64)
        _, *means = quadtree.merged(cells, x, y, z, fewest=_CROWD)
        x, y, z = means if len(means[0]) >= 30 else (x, y, z)
    return survey.tree if len(x) == len(survey.tree.x) else quadtree.build(x, y, z)
