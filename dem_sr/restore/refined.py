"""A coarse surface made finer by a whole factor: the method's answer, then what all must obey."""

from collections.abc import Callable

import numpy as np

from dem_sr.geo.dem import Surface
from dem_sr.geo.window import Window
from dem_sr.interpolators.filters import apply_filter, inner
from dem_sr.interpolators.kriging.regular import USUAL_MODEL, kriging_filter
from dem_sr.restore import limits
from dem_sr.restore.methods import Support
from dem_sr.sampling.coarsen import Sampling, coarsen, footprint

_SAMPLINGS: dict[Support, Sampling] = {"area": "mean", "point": "centre"}
_SPREAD = 2  # how far a cell's mismatch with the input is spread, in coarse cells


class Refined(Surface):
    """Voids stay voids, level ground stays level, and with a `support` the input is honoured.

    `restore` gives the fine heights over a window of `source`.
    """

    def __init__(
        self,
        source: Surface,
        scale: int,
        restore: Callable[[Window], np.ndarray],
        support: Support = "auto",
    ) -> None:
        self.source, self.scale, self.restore = source, scale, restore
        self.grid, self.z_unit = source.grid.finer(scale), source.z_unit
        self.source_step, self.sampling = source.step, _SAMPLINGS.get(support)

    def read_inside(self, window: Window) -> np.ndarray:
        cells = window.coarser(self.scale)
        around = self.source.read(cells.grown(limits.REACH))
        coarse = inner(around, limits.REACH)
        if np.isnan(coarse).all():
            return np.full(window.shape, np.nan, np.float32)
        fine = self._honouring(cells, self.sampling) if self.sampling else self.restore(cells)
        by_cell = fine.reshape(len(coarse), self.scale, -1, self.scale).swapaxes(1, 2)
        low, high = (inner(a, limits.REACH) for a in limits.limits(around, self.source_step))
        lines = fine.reshape(len(coarse), self.scale, -1)
        least, most = (bound.repeat(self.scale, 1)[:, None] for bound in (low, high))
        rows, cols = np.nonzero(((lines < least) | (lines > most)).any(1))
        past = np.divmod(np.unique(rows * coarse.shape[1] + cols // self.scale), coarse.shape[1])
        if len(rows):
            by_cell[past] = self._limited(by_cell[past], coarse[past], low[past], high[past])
        by_cell[np.isnan(coarse)] = np.nan
        return fine[window.within(cells.finer(self.scale))]

    def _honouring(self, cells: Window, sampling: Sampling) -> np.ndarray:
        """Krige the mismatch with the input, so that removing it leaves no steps between cells."""
        wider, scale = cells.grown(_SPREAD), self.scale
        inside = wider & self.source.grid.window
        fine, mismatch = self.restore(inside), np.zeros(wider.shape, np.float32)
        mismatch[inside.within(wider)] = self.source.read(inside) - coarsen(fine, scale, sampling)
        averaged = len(footprint(scale, sampling))
        weights = kriging_filter(USUAL_MODEL, _SPREAD, scale, averaged=averaged)
        own = fine[cells.finer(scale).within(inside.finer(scale))]
        return own + apply_filter(weights, np.nan_to_num(mismatch))

    def _limited(
        self, blocks: np.ndarray, coarse: np.ndarray, low: np.ndarray, high: np.ndarray
    ) -> np.ndarray:
        """(n, scale, scale) fine heights within their n limits, still honouring the input."""
        coarse, low, high = (values[:, None, None] for values in (coarse, low, high))
        blocks = np.clip(blocks, low, high)
        if not self.sampling:
            return blocks
        now = coarsen(blocks.reshape(-1, self.scale), self.scale, self.sampling)[:, None]
        pivot = np.where(now > coarse, low, high)  # shrink towards the limit that moved the mean
        share = np.divide(coarse - now, pivot - now, out=np.zeros_like(now), where=now != pivot)
        return blocks + share * (pivot - blocks)
