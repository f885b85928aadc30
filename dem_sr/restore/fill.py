"""A raster with its voids closed."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from dem_sr.errors import DemError, notes
from dem_sr.geo.dem import Dem, Surface
from dem_sr.geo.grid import Grid
from dem_sr.geo.raster_file import Location, Nodata, open_surface
from dem_sr.geo.window import Window
from dem_sr.interpolators import quadtree
from dem_sr.interpolators.interface import Method
from dem_sr.restore.frame import ground_cell
from dem_sr.restore.methods import GRIDDERS
from dem_sr.restore.output import Output
from dem_sr.restore.parameters import make_gridder
from dem_sr.restore.streaming import Blocks, Progress, in_order
from dem_sr.restore.voids import WIDEST, voids_starting_in
from dem_sr.terrain.windows import dilate

_BLOCK, _RIM = 256, 4


def fill(
    source: Location | Dem,
    out: Location | None = None,
    *,
    method: str | None = None,
    parameters: Mapping[str, object] | None = None,
    mask: Location | None = None,
    bidx: int | None = None,
    layer: str | None = None,
    nodata: Nodata = None,
    z_unit: str | None = None,
    driver: str | None = None,
    co: Mapping[str, str] | None = None,
    overwrite: bool = False,
    progress: Progress | None = None,
) -> Dem | Path:
    """Fill the voids that do not reach the edge. Valid cells stay bit for bit.

    Args:
        method, parameters: As for `grid`.
        mask: Polygons, or a raster's non-zero cells. Voids inside are filled, enclosed or not,
            and no others.
        out, bidx, layer, nodata, z_unit, driver, co, overwrite, progress: As for `upscale`.
    """
    name = method or next(iter(GRIDDERS))
    gridder = make_gridder(name, parameters)
    output = Output(out, driver, co, overwrite, progress)
    output.check_path(source, mask)
    with open_surface(source, bidx, layer, nodata, z_unit) as holed:
        output.check_grid(holed.grid)
        covers = None
        if mask:
            from dem_sr.geo.areas import open_area  # shapely and pyogrio are slow to import

            covers = open_area(mask, holed.grid.crs).covers
        filler = _Filler(holed, gridder.for_voids(_sample(holed)), covers)
        result = output.store(holed.grid, holed.z_unit, filler.blocks(), method=f"fill by {name}")
    notes.info("%s: filled %s cell(s)", name, f"{filler.filled:,}")
    if filler.left:
        why = "outside --mask" if mask else "open to the edge (--mask fills those)"
        notes.warning("left %s void cell(s), %s or over %d across", f"{filler.left:,}", why, WIDEST)
    return result


def _tree(grid: Grid, cells: np.ndarray, heights: np.ndarray) -> quadtree.Tree:
    """From the (row, col) of some cells."""
    width, height = ground_cell(grid)
    return quadtree.build(cells[:, 1] * width, cells[:, 0] * height, heights.astype(float))


def _sample(holed: Surface) -> quadtree.Tree:
    if not holed.sample:  # dead flat ground, which any model fits
        return _tree(holed.grid, np.zeros((1, 2), int), np.zeros(1))
    cells, heights = [], []
    for window in holed.sample:
        values = holed.read(window)
        cells.append(np.argwhere(np.isfinite(values)) + window[:2])
        heights.append(values[np.isfinite(values)])
    return _tree(holed.grid, np.concatenate(cells), np.concatenate(heights))


@dataclass
class _Filler:
    holed: Surface
    method: Method
    covers: Callable[[Grid], np.ndarray] | None
    filled: int = 0
    left: int = 0

    def blocks(self) -> Blocks:
        """No void reaches above the row of blocks that fills it, so that row is then done."""
        whole = self.holed.grid.window
        pieces: list[tuple[Window, np.ndarray]] = []
        for block, piece in in_order(self._fill_from, whole.blocks(_BLOCK, _BLOCK)):
            pieces += piece
            if block.right == whole.right:
                for done in Window(block.top, 0, block.bottom, whole.right).blocks(
                    _BLOCK, 8 * _BLOCK
                ):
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

    def _fill_from(self, block: Window) -> tuple[Window, list[tuple[Window, np.ndarray]]]:
        grid = self.holed.grid
        searched, ours = voids_starting_in(block, grid.window, self._voids, bool(self.covers))
        if not ours.any():
            return block, []
        rows = (np.flatnonzero(ours.any(1)) + searched.top).tolist()
        cols = (np.flatnonzero(ours.any(0)) + searched.left).tolist()
        box = Window(rows[0], cols[0], rows[-1] + 1, cols[-1] + 1)
        window, wanted = box.grown(_RIM), np.pad(ours[box.within(searched)], _RIM)
        heights = self.holed.read(window)
        rim = dilate(wanted, _RIM) & np.isfinite(heights)
        if not rim.any():
            return block, []
        width, height = ground_cell(grid)
        xs, ys = np.arange(window.shape[1]) * width, np.arange(window.shape[0]) * height
        try:
            fitted = self.method.fit(_tree(grid, np.argwhere(rim), heights[rim]))
        except DemError:  # too few cells on the rim for this method; they are counted as left
            return block, []
        return block, [
            (window, np.where(wanted, fitted(xs, ys, wanted), np.nan).astype(np.float32))
        ]
