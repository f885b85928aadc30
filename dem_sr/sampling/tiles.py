"""Pairs of coarse and true tiles, cut from regions."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from dem_sr.geo.ground import middle_cell
from dem_sr.geo.window import Window
from dem_sr.interpolators.filters import Phase, inner
from dem_sr.sampling.coarsen import Sampling, coarsen, footprint
from dem_sr.sampling.regions import Region

MARGIN = 2
"""Coarse cells kept around a tile: what a 5 x 5 filter needs."""

type Coarsening = Literal["lattice", "centre", "mean", "mix"]

_MIX: dict[Sampling, float] = {"mean": 0.62, "centre": 0.32, "cubic": 0.06}
_ROUNDED_SHARE, _ROUNDING_STEPS = 0.25, (0.05, 1.5)  # steps, in rises between coarse cells
_EDGE_SHARE, _HOLED_SHARE = 0.06, 0.08
_LEAST_COVER = 0.75


@dataclass(frozen=True)
class Tile:
    """`coarse` has a margin of MARGIN cells. Both arrays may have voids."""

    coarse: np.ndarray
    truth: np.ndarray
    step: float
    cell: tuple[float, float]
    """A fine cell's width and height, in the unit of the heights."""


@dataclass(frozen=True)
class Recipe:
    """How tiles are made; `TileDataModule` describes the fields."""

    side: int = 64
    coarse_side: int | None = None
    coarsening: Coarsening = "mix"
    context: bool = False

    @property
    def phase(self) -> Phase:
        return "lattice" if self.coarsening == "lattice" else "centre"

    def cells(self, scale: int) -> int:
        """Coarse cells along a tile. They may cover a little more than `side`."""
        return min(-(-self.side // scale), self.coarse_side or self.side)

    def span(self, scale: int) -> int:
        return self.cells(scale) * scale

    def fine_side(self, scale: int) -> int:
        return self.span(scale) if self.context else min(self.span(scale), self.side)

    def windows(self, region: Region, scale: int) -> Iterator[Window]:
        """Disjoint tiles over a region."""
        span, stride = self.span(scale), self.fine_side(scale)
        top, left, bottom, right = region.window
        if region.coarse:
            top, left, stride = top + -top % scale, left + -left % scale, span
        for row in range(top, bottom - span + 1, stride):
            for col in range(left, right - span + 1, stride):
                yield Window.square(row, col, span)

    def draw(
        self, region: Region, scale: int, rng: np.random.Generator, shrink: int = 1
    ) -> Tile | None:
        """A tile from anywhere in the region, flipped and turned, with cells `shrink` as wide."""
        window = region.random_square(self.span(scale) * shrink, rng, scale if region.coarse else 1)
        return window and self.cut(region, window, scale, rng, augment=True)

    def cut(
        self,
        region: Region,
        window: Window,
        scale: int,
        rng: np.random.Generator,
        augment: bool = False,
    ) -> Tile | None:
        """The tile in `window`, or None if it is dead flat or too much of it is void."""
        shrink = window.shape[0] // self.span(scale)
        around, turn = window.grown(MARGIN * scale * shrink), rng.integers(8) if augment else 0
        fine = region.read(around)
        fine = turned(coarsen(fine, shrink, "mean") if shrink > 1 else fine, turn)
        if region.coarse:
            coarse = turned(region.coarse.read(around.coarser(scale)), turn)
            step = region.coarse.step
        else:
            coarse, step = self._degrade(fine, region.surface.step / shrink**2, scale, rng)
        coarse, truth = coarse.astype(np.float32), inner(fine, MARGIN * scale).astype(np.float32)
        if not self.context:
            coarse = np.pad(inner(coarse, MARGIN), MARGIN, constant_values=np.nan)
        elif augment:
            _cut_edges_and_holes(coarse, rng)
        own = inner(coarse, MARGIN)
        truth[np.isnan(own).repeat(scale, 0).repeat(scale, 1)] = np.nan
        if np.isfinite(truth).mean() < _LEAST_COVER or np.nanmin(own) == np.nanmax(own):
            return None
        side = self.fine_side(scale)
        return Tile(coarse, truth[:side, :side], step, turned_cell(region, window, shrink, turn))

    def _degrade(
        self, fine: np.ndarray, step: float, scale: int, rng: np.random.Generator
    ) -> tuple[np.ndarray, float]:
        """Coarse heights, and the step that they are multiples of."""
        if self.coarsening != "mix":
            how: Sampling = self.coarsening
        else:
            how = list(_MIX)[rng.choice(len(_MIX), p=list(_MIX.values()))]
            how = "mean" if how == "cubic" and np.isnan(fine).any() else how
        coarse = coarsen(fine, scale, how)
        step = 0 if how == "cubic" else step / len(footprint(scale, how)) ** 2
        if self.coarsening == "mix" and rng.random() < _ROUNDED_SHARE:
            rises = np.ma.masked_invalid(np.diff(coarse)).compressed()
            share = np.exp(rng.uniform(*np.log(_ROUNDING_STEPS)))
            if rises.any() and (coarser := share * np.sqrt(np.mean(rises**2))) > step:
                coarse, step = np.round(coarse / coarser) * coarser, coarser
        return coarse, float(step)


def turned(values: np.ndarray, turn: int | np.integer) -> np.ndarray:
    return np.rot90(values[::-1] if turn >= 4 else values, int(turn))


def turned_cell(
    region: Region, window: Window, shrink: int, turn: int | np.integer
) -> tuple[float, float]:
    """A tile's cell width and height, in the unit of the heights."""
    per_unit = shrink / region.surface.unit_metres
    width, height = middle_cell(region.surface.grid.part(window))[:: -1 if turn % 2 else 1]
    return width * per_unit, height * per_unit


def _cut_edges_and_holes(coarse: np.ndarray, rng: np.random.Generator) -> None:
    """Show the network raster edges and voids, which the middle of a raster lacks."""
    for side in range(4):
        if rng.random() < _EDGE_SHARE:
            np.rot90(coarse, side)[:MARGIN] = np.nan
    if rng.random() < _HOLED_SHARE:
        rows, cols = np.indices(coarse.shape)
        for row, col in rng.uniform(0, len(coarse), (3, 2)):
            coarse[np.hypot(rows - row, cols - col) < rng.uniform(0.5, len(coarse) / 5)] = np.nan
