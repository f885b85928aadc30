"""A raster with its voids closed, each in one piece, a block at a time."""

from collections.abc import Callable

import numpy as np

from dem_sr.errors import DemError
from dem_sr.geo.dem import Surface
from dem_sr.geo.grid import Grid
from dem_sr.geo.streaming import Blocks, in_order
from dem_sr.geo.window import Window
from dem_sr.interpolators.interface import Filler, Method
from dem_sr.restore.frame import ground_cell
from dem_sr.restore.voids import WIDEST, voids_starting_in

_BLOCK = 256
_QUICKLY_SEARCHED = 2**24  # cells; a larger raster takes longer to search than to fit a method to


class _Idle(Filler):
    margin, name = 0, "no method"

    def __call__(self, heights: np.ndarray, wanted: np.ndarray) -> np.ndarray:
        return heights


class Filled(Surface):
    """`filled` and `left` count the void cells of what has been read."""

    def __init__(
        self, holed: Surface, method: Method, covers: Callable[[Grid], np.ndarray] | None
    ) -> None:
        self.holed, self.covers, self.filled, self.left = holed, covers, 0, 0
        self.grid, self.z_unit = holed.grid, holed.z_unit
        blocks = self.grid.window.blocks(_BLOCK, _BLOCK)
        is_needed = self.grid.window.cells > _QUICKLY_SEARCHED or any(
            self._starting_in(block)[1].any() for block in blocks
        )
        self.filler = method.filler(holed, ground_cell(self.grid)) if is_needed else _Idle()

    def read_inside(self, window: Window) -> np.ndarray:
        return self.read_exact(window).astype(np.float32)

    def read_exact(self, window: Window) -> np.ndarray:
        """A window by itself, which must look for voids that start in the blocks around it."""
        pieces = []
        if self._voids(window).any():
            around = window.grown(WIDEST + _BLOCK)._replace(bottom=window.bottom)
            around = around.coarser(_BLOCK).finer(_BLOCK) & self.grid.window
            for block in around.blocks(_BLOCK, _BLOCK):
                pieces += self._fill_from(block, window)[1]
        return self._patched(window, pieces)

    def count(self, result: Surface) -> None:
        """For a result that others have written."""
        blocks = list(self.grid.window.blocks(1024, 1024))
        before, self.left = (
            sum(int(np.isnan(surface.read(block)).sum()) for block in blocks)
            for surface in (self.holed, result)
        )
        self.filled = before - self.left

    def blocks(self) -> Blocks:
        """No void reaches above the row of blocks that fills it, so that row is then done."""
        whole = self.holed.grid.window
        pieces: list[tuple[Window, np.ndarray]] = []
        for block, piece in in_order(self._fill_from, whole.blocks(_BLOCK, _BLOCK)):
            pieces += piece
            if block.right == whole.right:
                for done in block._replace(left=0).blocks(_BLOCK, 8 * _BLOCK):
                    yield done, self._patched(done, pieces)
                pieces = [piece for piece in pieces if piece[0].bottom > block.bottom]

    def _patched(self, block: Window, pieces: list[tuple[Window, np.ndarray]]) -> np.ndarray:
        heights = self.holed.read_exact(block)
        voids = np.count_nonzero(np.isnan(heights))
        for window, values in pieces:
            if (shared := window & block).cells:
                part = heights[shared.within(block)]
                np.copyto(part, values[shared.within(window)], where=np.isnan(part))
        left = np.count_nonzero(np.isnan(heights))
        self.filled, self.left = self.filled + int(voids - left), self.left + int(left)
        return heights

    def _voids(self, window: Window) -> np.ndarray:
        voids = np.isnan(self.holed.read(window))
        return voids & self.covers(self.holed.grid.part(window)) if self.covers else voids

    def _starting_in(self, block: Window) -> tuple[Window, np.ndarray]:
        return voids_starting_in(block, self.grid.window, self._voids, bool(self.covers))

    def _fill_from(
        self, block: Window, only: Window | None = None
    ) -> tuple[Window, list[tuple[Window, np.ndarray]]]:
        searched, ours = self._starting_in(block)
        if not ours.any():
            return block, []
        rows = (np.flatnonzero(ours.any(1)) + searched.top).tolist()
        cols = (np.flatnonzero(ours.any(0)) + searched.left).tolist()
        box = Window(rows[0], cols[0], rows[-1] + 1, cols[-1] + 1)
        if only and not (box & only).cells:
            return block, []
        window = box.grown(self.filler.margin) & self.grid.window
        wanted = np.zeros(window.shape, bool)
        wanted[box.within(window)] = ours[box.within(searched)]
        try:
            filled = self.filler(self.holed.read(window), wanted)
        except DemError:  # too few cells on the rim for this method; they are counted as left
            return block, []
        return block, [(window, np.where(wanted, filled, np.nan).astype(np.float32))]
