"""A raster with its voids closed."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import cast

import numpy as np

from dem_sr.errors import DemError, notes
from dem_sr.geo.dem import Dem, Surface
from dem_sr.geo.grid import Grid
from dem_sr.geo.inputs import Source, open_surface, raster_job
from dem_sr.geo.output import Output
from dem_sr.geo.raster_file import Location, Nodata, RasterFile
from dem_sr.geo.streaming import Blocks, Progress, in_order
from dem_sr.geo.window import Window
from dem_sr.interpolators.interface import Filler
from dem_sr.report.preview import check_preview, draw_preview
from dem_sr.restore.frame import ground_cell
from dem_sr.restore.parameters import make_gridder
from dem_sr.restore.voids import WIDEST, voids_starting_in

_BLOCK = 256


@raster_job
def fill(
    source: Source,
    out: Location | None = None,
    *,
    method: str | None = None,
    parameters: Mapping[str, object] | None = None,
    weights: Location | None = None,
    mask: Location | None = None,
    bidx: int | None = None,
    layer: str | None = None,
    nodata: Nodata = None,
    z_unit: str | None = None,
    preview: Location | None = None,
    driver: str | None = None,
    co: Mapping[str, str] | None = None,
    overwrite: bool = False,
    scheduler: str | None = None,
    tile: int = 4096,
    progress: Progress | None = None,
) -> Dem | Path:
    """Fill the voids that do not reach the edge. Valid cells stay bit for bit.

    Args:
        method, parameters, weights: As for `grid`.
        mask: Polygons, or a raster's non-zero cells. Voids inside are filled, enclosed or not,
            and no others.
        out, bidx, layer, nodata, z_unit, preview, driver, co, overwrite, scheduler, tile, progress:
            As for `upscale`.
    """
    name, gridder = make_gridder(method, parameters, weights)
    settings = {
        "source": source,
        "reading": (bidx, layer, nodata, z_unit),
        "parameters": parameters,
        "mask": mask,
    }
    output = Output(out, driver, co, overwrite, progress, scheduler, tile, settings)
    output.check_path(source, mask, weights)
    check_preview(preview, overwrite, source, mask)
    with open_surface(source, bidx, layer, nodata, z_unit) as holed:
        output.check_grid(holed.grid)
        covers = None
        if mask:
            from dem_sr.geo.areas import open_area  # shapely and pyogrio are slow to import

            covers = open_area(mask, holed.grid.crs).covers
        filler = gridder.filler(holed, ground_cell(holed.grid))
        job, name = _Job(holed, filler, covers), filler.name or name
        if output.is_tiled:
            result = output.deliver(job, tile, method=f"fill by {name}")
            job.count(cast(Path, result))
        else:
            result = output.store(holed.grid, holed.z_unit, job.blocks(), method=f"fill by {name}")
        draw_preview(preview, holed, result)
    notes.info(
        "%s: %s", name, "; ".join(filter(None, [f"filled {job.filled:,} cell(s)", filler.summary]))
    )
    if job.left:
        why = "outside --mask" if mask else "open to the edge (--mask fills those)"
        notes.warning("left %s void cell(s), %s or over %d across", f"{job.left:,}", why, WIDEST)
    return result


@dataclass
class _Job(Surface):
    holed: Surface
    filler: Filler
    covers: Callable[[Grid], np.ndarray] | None
    filled: int = 0
    left: int = 0

    def __post_init__(self) -> None:
        self.grid, self.z_unit = self.holed.grid, self.holed.z_unit

    def read_inside(self, window: Window) -> np.ndarray:
        return self.read_exact(window).astype(np.float32)

    def read_exact(self, window: Window) -> np.ndarray:
        """A window by itself, which must look for voids that start in the blocks around it."""
        pieces = []
        if self._voids(window).any():
            around = window.grown(WIDEST + _BLOCK)._replace(bottom=window.bottom)
            for block in (around.coarser(_BLOCK).finer(_BLOCK) & self.grid.window).blocks(
                _BLOCK, _BLOCK
            ):
                pieces += self._fill_from(block, window)[1]
        return self._patched(window, pieces)

    def count(self, result: Path) -> None:
        """For a result that others have written."""
        self.left = self.grid.window.cells - RasterFile(result, nodata="none").count
        blocks = self.grid.window.blocks(1024, 1024)
        self.filled = sum(int(np.isnan(self.holed.read(b)).sum()) for b in blocks) - self.left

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

    def _fill_from(
        self, block: Window, only: Window | None = None
    ) -> tuple[Window, list[tuple[Window, np.ndarray]]]:
        grid = self.holed.grid
        searched, ours = voids_starting_in(block, grid.window, self._voids, bool(self.covers))
        if not ours.any():
            return block, []
        rows = (np.flatnonzero(ours.any(1)) + searched.top).tolist()
        cols = (np.flatnonzero(ours.any(0)) + searched.left).tolist()
        box = Window(rows[0], cols[0], rows[-1] + 1, cols[-1] + 1)
        if only and not (box & only).cells:
            return block, []
        window = box.grown(self.filler.margin) & grid.window
        wanted = np.zeros(window.shape, bool)
        wanted[box.within(window)] = ours[box.within(searched)]
        try:
            filled = self.filler(self.holed.read(window), wanted)
        except DemError:  # too few cells on the rim for this method; they are counted as left
            return block, []
        return block, [(window, np.where(wanted, filled, np.nan).astype(np.float32))]
