"""Where a job's result goes: memory, a file, or tiles."""

from collections.abc import Mapping
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np

from dem_sr.cores import one_blas_thread
from dem_sr.errors import DemError, notes
from dem_sr.geo.dem import Dem, Surface
from dem_sr.geo.format_check import check_format
from dem_sr.geo.grid import Grid
from dem_sr.geo.job import running_job, staged
from dem_sr.geo.raster_file import Location, RasterFile, refuse_huge
from dem_sr.geo.raster_writer import write_raster
from dem_sr.geo.streaming import Blocks, Progress, in_order
from dem_sr.geo.window import Window

_MOST_TILES, _MOST_CELLS_IN_MEMORY = 200_000, 2**33


@dataclass
class Output:
    """One raster of the running job. Without a `path` it is kept in memory."""

    path: Location | None
    driver: str | None = None
    co: Mapping[str, str] | None = None
    progress: Progress | None = None
    scheduler: str | None = None
    tile: int | None = None
    """The side of the tiles, for a job that may be kept as tiles."""
    _written: Dem | Path | None = field(default=None, init=False, repr=False)

    def __post_init__(self) -> None:
        if self.scheduler and self.path is None:
            raise DemError("workers write files, so a scheduler needs an output path")

    @property
    def is_vrt(self) -> bool:
        return self.tile is not None and str(self.path).lower().endswith(".vrt")

    @property
    def is_tiled(self) -> bool:
        return self.is_vrt or bool(self.scheduler)

    def written(self) -> Surface:
        """The result, which can be read back before the job moves it into place."""
        if isinstance(self._written, Path):
            return RasterFile(self._written, nodata="none")
        assert self._written
        return self._written

    def check_grid(self, grid: Grid) -> None:
        """Refuse a result that is too large, or that the format cannot hold."""
        refuse_huge("the output", grid, "Ask for larger cells.")
        if self.path is None and grid.window.cells > _MOST_CELLS_IN_MEMORY:
            raise DemError(f"{grid.window.cells:,} cells are too many for memory. Give a path.")
        tile = self.tile or 0
        if self.is_tiled and (tile < 16 or grid.window.cells > _MOST_TILES * tile**2):
            raise DemError(f"--tile is from 16, and large enough to make {_MOST_TILES:,} at most")
        if self.is_vrt and self.driver:
            raise DemError("a .vrt output takes no --driver: its tiles are GeoTIFFs")
        if self.path is not None:
            path = Path(self.path).with_suffix(".tif") if self.is_vrt else Path(self.path)
            check_format(path, grid, self.driver, self.co)

    def deliver(self, surface: Surface, side: int, **tags: str) -> Dem | Path:
        """Compute `surface` in blocks of `side` cells."""
        if self.is_tiled:
            return self._deliver_tiles(surface, side, _named(tags))
        return self.store(
            surface.grid, surface.z_unit, _blocks(surface, surface.grid.window, side), **tags
        )

    def store(self, grid: Grid, z_unit: str | None, blocks: Blocks, **tags: str) -> Dem | Path:
        with one_blas_thread(), closing(blocks):
            counted = self._counted(blocks, grid.window.cells)
            if self.path is None:
                heights = np.empty(grid.shape, np.float32)
                for window, values in counted:
                    heights[window.within(grid.window)] = values
                self._written = Dem(heights, grid, z_unit, is_screened=True)
                return self._written
            return self._write(grid, counted, z_unit, _named(tags))

    def _write(self, grid: Grid, blocks: Blocks, z_unit: str | None, tags: dict[str, str]) -> Path:
        path = Path(str(self.path))
        write_raster(path, grid, blocks, z_unit, tags, self.driver, self.co)
        self._written = running_job().draft(path)
        return path

    def _deliver_tiles(self, surface: Surface, side: int, tags: dict[str, str]) -> Path:
        from dem_sr.geo import cluster
        from dem_sr.geo.tile_store import TileStore

        out, co = Path(str(self.path)), self.co if self.is_vrt else None
        job = running_job()
        with ExitStack() as stack:
            client = self.scheduler and stack.enter_context(cluster.connected(self.scheduler))
            store = TileStore.open(out, surface.grid, self.tile or 0, job, tags)
            missing = [window for window in store.windows if not store.path(window).exists()]
            if kept := len(store.windows) - len(missing):
                notes.info("kept %d finished tile(s) of %d", kept, len(store.windows))

            def write(window: Window) -> Window:
                blocks = _blocks(surface, window, side, on_all_cores=is_local)
                grid = surface.grid.part(window)
                write_raster(store.path(window), grid, blocks, surface.z_unit, tags, options=co)
                return window

            is_local, left = not client, sum(window.cells for window in missing)
            stack.enter_context(one_blas_thread())
            for window in (
                cluster.on_workers(client, write, missing) if client else map(write, missing)
            ):
                if not store.path(window).exists():
                    raise DemError(f"the workers do not share {store.folder} with this machine")
                left -= window.cells
                if self.progress:
                    self.progress(surface.grid.window.cells - left, surface.grid.window.cells)
        job.afterwards.append(partial(store.tidy, keep_tiles=self.is_vrt))
        if not self.is_vrt:
            return self._write(surface.grid, store.blocks(), surface.z_unit, tags)
        with staged(out) as draft:
            draft.write_bytes(store.vrt(surface.z_unit, tags, out.absolute().parent))
        self._written = store.folder / "all.vrt"  # the draft cannot find its tiles until it moves
        with staged(self._written) as draft:
            draft.write_bytes(store.vrt(surface.z_unit, tags, store.folder))
        return out

    def _counted(self, blocks: Blocks, total: int) -> Blocks:
        done = 0
        for block in blocks:
            yield block
            done += block[0].cells
            if self.progress:
                self.progress(done, total)


def _named(tags: Mapping[str, str]) -> dict[str, str]:
    return {f"DEM_SR_{name.upper()}": text for name, text in tags.items() if text}


def _blocks(surface: Surface, area: Window, side: int, on_all_cores: bool = True) -> Blocks:
    """Their windows are counted from the area's corner."""

    def compute(window: Window) -> tuple[Window, np.ndarray]:
        return window.moved(-area.top, -area.left), surface.read_exact(window)

    yield from (in_order if on_all_cores else map)(compute, area.blocks(side, side))
