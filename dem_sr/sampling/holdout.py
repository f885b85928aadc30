"""Hiding points from a survey so that those left are as far from them as cells are from data."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from dem_sr.interpolators import quadtree, spacing
from dem_sr.interpolators.kriging.selection import HIDDEN_SHARE

_PITCH = 2.8  # point spacings between tests, so that their holes leave the survey much as it was


@dataclass(frozen=True)
class Holdout:
    """On tracks and contours, a disc as wide as the gap beside a test point is hidden with it.
    Otherwise its neighbours would give it away, and flatter every method."""

    tree: quadtree.Tree
    spacing: float

    @cached_property
    def gaps(self) -> tuple[np.ndarray, np.ndarray]:
        return spacing.gaps(self.tree)

    @cached_property
    def hidden_share(self) -> float:
        """Of a gap's width. It is 0 where a point's neighbours are as far as a cell's."""
        gaps, beside = self.gaps
        near = quadtree.query(self.tree, self.tree.x[beside], self.tree.y[beside], 2)[0][:, -1]
        closeness = np.median(near) / (np.median(gaps) + 1e-300)
        return HIDDEN_SHARE * float(np.sqrt(max(1 - closeness**4, 0)))

    def draw(
        self, box: tuple[float, float, float, float], among: np.ndarray, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        """The test points in a box of least x, least y, greatest x and greatest y, and those of
        the points `among` that are still shown."""
        pitch, (left, top, right, bottom) = (_PITCH + self.hidden_share) * self.spacing, box
        xs, ys = (
            np.arange(low + min(pitch, high - low) * rng.random(), high, pitch)
            for low, high in ((left, right), (top, bottom))
        )
        nodes = (axis.ravel() for axis in np.meshgrid(xs, ys))
        distances, tests = (found[:, 0] for found in quadtree.query(self.tree, *nodes, 1))
        is_usual = distances <= np.quantile(self.gaps[0], 0.9)
        tests, radii = tests[is_usual], self.hidden_share * distances[is_usual]
        if not len(tests):
            return tests, among
        discs = quadtree.build(self.tree.x[tests], self.tree.y[tests], np.zeros(len(tests)))
        own = quadtree.query(discs, self.tree.x[tests], self.tree.y[tests], 1)[1][:, 0]
        widths = np.zeros(len(discs.x))
        np.maximum.at(widths, own, radii + 1e-9 * self.spacing)
        apart, nearest = quadtree.query(discs, self.tree.x[among], self.tree.y[among], 2)
        return np.unique(tests), among[(apart > widths[nearest]).all(1)]
