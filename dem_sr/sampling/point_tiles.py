"""True tiles with points sampled from them, cut from regions."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from dem_sr.geo.window import Window
from dem_sr.interpolators.stamps import heights_at
from dem_sr.sampling import layouts
from dem_sr.sampling.coarsen import coarsen
from dem_sr.sampling.regions import Region
from dem_sr.sampling.tiles import turned, turned_cell

type Layout = Literal["uniform", "random", "mix"]

_MIX = {
    "random": 0.47,
    "clustered": 0.17,
    "lattice": 0.05,
    "tracks": 0.14,
    "contours": 0.07,
    "voids": 0.10,
}
_SPACINGS = (3.9, 4.8, 6.8)  # the least, likeliest and most, in cells
_CENTRED_SHARE, _NOISY_SHARE, _CUT_SHARE, _RIMLESS_SHARE = 0.6, 0.2, 0.1, 0.75
_NOISES = (0.08, 1.0)  # in rises between neighbouring cells
_LEAST_COVER, _FEWEST_POINTS = 0.75, 20


@dataclass(frozen=True)
class PointTile:
    """`truth` is NaN where it is unknown or not scored. Positions are in cells."""

    truth: np.ndarray
    cols: np.ndarray
    rows: np.ndarray
    z: np.ndarray
    cell: tuple[float, float]
    is_noisy: bool = False
    is_raster: bool = False
    """Whether the points are all cells but those of some voids."""


@dataclass(frozen=True)
class PointRecipe:
    """How tiles are made; `PointDataModule` describes the fields. A level is a count of points."""

    side: int = 32
    layout: Layout = "uniform"

    def span(self, count: int) -> int:
        return self.side

    fine_side = span

    def windows(self, region: Region, count: int) -> Iterator[Window]:
        blocks = region.window.blocks(self.side, self.side)
        return (block for block in blocks if block.cells == self.side**2)

    def draw(
        self, region: Region, count: int, rng: np.random.Generator, shrink: int = 1
    ) -> PointTile | None:
        """A tile from anywhere in the region, flipped and turned, with cells `shrink` as wide."""
        window = region.random_square(self.side * shrink, rng)
        return window and self.cut(region, window, count, rng, turn=int(rng.integers(8)))

    def cut(
        self, region: Region, window: Window, count: int, rng: np.random.Generator, turn: int = 0
    ) -> PointTile | None:
        """The tile in `window`, or None if it is dead flat or too much of it is void."""
        shrink, ground = window.shape[0] // self.side, turned(region.read(window), turn)
        if np.isfinite(ground).mean() < (_LEAST_COVER if self.layout == "mix" else 1):
            return None
        if shrink > 1 and rng.random() < 0.5:
            ground, shrink = coarsen(ground, shrink, "mean").astype(np.float32), 1
        truth = ground[::shrink, ::shrink].copy()
        cell = turned_cell(region, window, window.shape[0] // self.side, turn)
        if self.layout == "mix":
            tile = _surveyed(ground, truth, cell, rng)
        else:
            cols, rows = (
                layouts.paper_uniform(self.side, count)
                if self.layout == "uniform"
                else layouts.paper_random(self.side, count, rng)
            )
            tile = PointTile(truth, cols, rows, truth[rows, cols], cell)
        return tile if tile and np.ptp(tile.z) > 0 else None


def _surveyed(
    ground: np.ndarray, truth: np.ndarray, cell: tuple[float, float], rng: np.random.Generator
) -> PointTile | None:
    """`ground` may be finer than `truth`, and then has real detail between its cell centres."""
    side, layout = len(truth), list(_MIX)[rng.choice(len(_MIX), p=list(_MIX.values()))]
    if layout == "voids":
        voids = layouts.voids(side, rng)
        rows, cols = np.nonzero(~voids & np.isfinite(truth))
        hidden = np.where(voids, truth, np.float32("nan"))
        tile = PointTile(hidden, cols, rows, truth[rows, cols], cell, is_raster=True)
        return (
            tile if np.isfinite(truth).all() and voids.any() and np.ptp(truth[voids]) > 0 else None
        )

    spacing = np.exp(rng.triangular(*np.log(_SPACINGS)))
    places = np.array(layouts.LAYOUTS[layout](truth, spacing, rng))
    if layout != "contours" and rng.random() < _CENTRED_SHARE:
        places = np.rint(places)
    cols, rows = places[:, (np.abs(places - (side - 1) / 2) < side / 2).all(0)]
    if rng.random() < _CUT_SHARE:  # surveys end at any angle, not only along a tile's edge
        normal, limit = np.exp(2j * np.pi * rng.random()), rng.uniform(0.1, 0.5) * side
        middle, (down, across) = (side - 1) / 2 * (1 + 1j), np.indices(truth.shape)
        truth[
            ((across + 1j * down - middle) * normal).real > limit + spacing * rng.uniform(1, 4)
        ] = np.nan
        is_kept = ((cols + 1j * rows - middle) * normal).real < limit
        cols, rows = cols[is_kept], rows[is_kept]
    finer = len(ground) // side
    z = heights_at(ground, cols * finer, rows * finer)
    if is_noisy := rng.random() < _NOISY_SHARE:
        z += rng.normal(0, rng.uniform(*_NOISES) * np.nanstd(np.diff(truth)), len(z))
    if rng.random() < _RIMLESS_SHARE:  # or the edges' large errors would outweigh the rest
        truth = np.pad(truth[3:-3, 3:-3], 3, constant_values=np.nan)
    known = np.isfinite(z)
    if known.sum() < _FEWEST_POINTS:
        return None
    return PointTile(truth, cols[known], rows[known], z[known], cell, is_noisy)
