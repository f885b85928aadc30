"""gisr-points' surface: the prior, plus the network's correction."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from dem_sr.geo.grid import Cell
from dem_sr.geo.window import Window
from dem_sr.interpolators import stamps
from dem_sr.interpolators.interface import Cells, Filler, Footprints
from dem_sr.interpolators.kriging.prior import prior_filler
from dem_sr.interpolators.kriging.scattered import LEAST_NUGGET, Kriged, Patchwork, Uncertain
from dem_sr.networks.points_terms import STRIDE
from dem_sr.restore.learned.canvas import Canvas, own_cells, resampled
from dem_sr.restore.learned.corrector import Corrector, affordable_views

_CLOSEST, _BEST, _WIDEST = 3.9, 5.0, 6.5  # the spacings, in cells, that the network knows
_THIN = 0.2  # a gap begins under this share of the usual density of points
_IN_GAPS = 0.5  # kriging's share there
_FADE = 4  # cells past the canvas's edge
_BLOCK = 1024  # canvas cells a side, so that the halo adds little


def known_cells(output: Cells, spacing: float) -> Cells:
    """The output's cells if the network knows points so far apart, and else those it knows best."""
    sizes = (
        size if _CLOSEST <= spacing / size <= _WIDEST else spacing / _BEST for size in output[2:]
    )
    return Cells(output.x, output.y, *sizes)


class Corrected(Uncertain):
    error_share = 1.0
    """Its RMSE at hidden points over that of `kriged`."""

    def __init__(
        self, kriged: Kriged, prior: Patchwork, output: Cells, corrector: Corrector
    ) -> None:
        self.kriged, self.prior, self.corrector = kriged, prior, corrector
        self.name, self.is_exact = corrector.name, prior.model.nugget <= LEAST_NUGGET
        self.canvas = Canvas.over(prior.tree, known_cells(output, prior.model.spacing), STRIDE)
        self.views = affordable_views(self.canvas.window.cells)
        finer = min(
            output.width / self.canvas.cells.width, output.height / self.canvas.cells.height
        )
        self.block = _BLOCK >> min(max(round(math.log2(finer)), 0), 3)

    @cached_property
    def footprints(self) -> Footprints:
        return Footprints(iter(self.prior.tree[:2] * 2))

    def points_in(self, window: Window) -> np.ndarray:
        """The indices of the points that bear on these cells of the canvas."""
        xs, ys = self.canvas.axes(window.grown(1))
        near = self.footprints.near(xs, ys)
        x, y = (axis[near] for axis in self.prior.tree[:2])
        return near[(xs[0] < x) & (x < xs[-1]) & (ys[0] < y) & (y < ys[-1])]

    def images(self, prior: Patchwork, points: np.ndarray, window: Window) -> dict[str, np.ndarray]:
        """What the network is shown of `prior`, whose tree `points` index."""
        x, y, z = (column[points] for column in prior.tree[:3])
        kriged = prior(*self.canvas.axes(window), np.ones(window.shape, bool))
        places = self.canvas.locate(x, y, window)
        return stamps.point_images(kriged, *places, None if self.is_exact else z)

    def standard_error(self, xs: np.ndarray, ys: np.ndarray, wanted: np.ndarray) -> np.ndarray:
        return self.error_share * self.kriged.standard_error(xs, ys, wanted)

    def __call__(self, xs: np.ndarray, ys: np.ndarray, wanted: np.ndarray) -> np.ndarray:
        canvas, needed = self.canvas, self.canvas.under(xs, ys)
        if not (needed.grown(_FADE) & canvas.window).cells:
            return self.kriged(xs, ys, wanted)
        window = (
            needed.grown(self.corrector.reach + 2).coarser(STRIDE).finer(STRIDE) & canvas.window
        )
        points, (cols, rows) = self.points_in(window), canvas.locate(xs, ys, window)
        lack: np.ndarray | float = 1.0
        if len(points):
            images = self.images(self.prior, points, window)
            own = own_cells(cols, rows, window.shape)
            heights = images["prior"][own] if own else self.prior(xs, ys, wanted)
            heights += self._correction(images, points, window, cols, rows)
            lack = self._lack(images["mask"], cols, rows)
        else:
            heights = self.prior(xs, ys, wanted)
        # Fitted kriging is the safer in wide gaps, and takes over past the canvas.
        inside = _fade(cols, window.shape[1]) * _fade(rows, window.shape[0])[:, None]
        share = 1 - inside * (1 - _IN_GAPS * lack)
        if (is_mixed := wanted & (share > 0)).any():
            kriged = self.kriged(xs, ys, is_mixed)[is_mixed]
            heights[is_mixed] += share[is_mixed] * (kriged - heights[is_mixed])
        return heights

    def _correction(
        self,
        images: dict[str, np.ndarray],
        points: np.ndarray,
        window: Window,
        cols: np.ndarray,
        rows: np.ndarray,
    ) -> np.ndarray:
        """At the crossings of `cols` and `rows`, and zero at exact points."""
        correction = self.corrector(images, self.views)
        added = resampled(correction, cols, rows)
        if self.is_exact:
            places = self.canvas.locate(
                self.prior.tree.x[points], self.prior.tree.y[points], window
            )
            stamps.pin(added, cols, rows, *places, stamps.heights_at(correction, *places))
        return added

    def _lack(self, mask: np.ndarray, cols: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """From 0 among points to 1 far from any."""
        usual = STRIDE**2 * math.prod(self.canvas.cells[2:]) / self.prior.model.spacing**2
        lack = (1 - self.corrector.crowding(mask) / (_THIN * usual)).clip(0) ** 2
        return resampled(lack, (cols + 0.5) / STRIDE - 0.5, (rows + 0.5) / STRIDE - 0.5).clip(0, 1)


def _fade(places: np.ndarray, side: int) -> np.ndarray:
    past = np.maximum(-0.5 - places, places - side + 0.5).clip(0, _FADE) / _FADE
    return ((1 - past**2) ** 2).astype(np.float32)


@dataclass
class CorrectedFiller(Filler):
    corrector: Corrector
    cell: Cell
    views: int
    margin = 24

    def __call__(self, heights: np.ndarray, wanted: np.ndarray) -> np.ndarray:
        voids, (rows, cols) = np.isnan(heights), heights.shape
        prior = prior_filler(self.cell)(heights, voids)
        if voids.all() or min(rows, cols) < STRIDE:
            return prior
        rim = (0, -rows % STRIDE), (0, -cols % STRIDE)
        padded = np.pad(prior, rim, "reflect", reflect_type="odd")
        images = stamps.void_images(padded, np.pad(~voids, rim))
        return prior + voids * self.corrector(images, self.views)[:rows, :cols]
