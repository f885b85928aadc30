"""Where a job's result goes: a file, or memory."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from dem_sr.geo.dem import Dem, Surface
from dem_sr.geo.grid import Grid
from dem_sr.geo.raster_file import Location, refuse_huge
from dem_sr.geo.raster_writer import driver_for, write_raster
from dem_sr.geo.staging import check_target
from dem_sr.restore.streaming import Blocks, Progress, in_order


@dataclass(frozen=True)
class Output:
    path: Location | None
    driver: str | None = None
    co: Mapping[str, str] | None = None
    overwrite: bool = False
    progress: Progress | None = None

    def check_path(self, *inputs: object) -> None:
        if self.path is not None:
            check_target(Path(self.path), self.overwrite, *inputs)

    def check_grid(self, grid: Grid) -> None:
        refuse_huge("the output", grid, "Ask for larger cells.")
        if self.path is not None:
            driver_for(Path(self.path), grid, self.driver)

    def deliver(self, surface: Surface, side: int, **tags: str) -> Dem | Path:
        """Compute `surface` in blocks of `side` cells."""
        windows = surface.grid.window.blocks(side, side)
        blocks = in_order(lambda window: (window, surface.read(window)), windows)
        return self.store(surface.grid, surface.z_unit, blocks, **tags)

    def store(self, grid: Grid, z_unit: str | None, blocks: Blocks, **tags: str) -> Dem | Path:
        # Blocks are already spread over the cores; BLAS's own threads would only contend.
        with threadpool_limits(1, "blas"), closing(blocks):
            counted = self._counted(blocks, grid.window.cells)
            if self.path is None:
                heights = np.empty(grid.shape, np.float32)
                for window, values in counted:
                    heights[window.within(grid.window)] = values
                return Dem(heights, grid, z_unit)
            named = {f"DEM_SR_{name.upper()}": text for name, text in tags.items() if text}
            write_raster(Path(self.path), grid, counted, z_unit, named, self.driver, self.co)
            return Path(self.path)

    def _counted(self, blocks: Blocks, total: int) -> Blocks:
        done = 0
        for block in blocks:
            yield block
            done += block[0].cells
            if self.progress:
                self.progress(done, total)
