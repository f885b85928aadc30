"""Batches of tiles as tensors. Batch number n is the same in every run, worker and process."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch.utils.data import Dataset, DistributedSampler

from dem_sr.errors import DemError
from dem_sr.geo.window import Window
from dem_sr.interpolators.bicubic import bicubic_filter
from dem_sr.interpolators.filters import apply_filter, inner
from dem_sr.interpolators.kriging.margin import extend
from dem_sr.interpolators.kriging.regular import USUAL_MODEL, kriging_filter
from dem_sr.interpolators.kriging.tiles import Kriging, tile_kriging
from dem_sr.sampling.regions import Region
from dem_sr.sampling.tiles import MARGIN, Recipe, Tile

Batch = dict[str, Any]
"""`truth`, `bicubic` and `kriged` are (n, 1, side, side); `truth` is NaN where it is unknown.
`coarse` is the tile's coarse heights, `surround` the same with a margin, both with their voids
filled, and `valid` is 1 where `surround` was measured. `step` and `cell` are as in `Tile`.
"""

_MOST_TRIES = 2000
_SHRUNK_SHARE, _ROUNDED_WEIGHT = 0.5, 0.35


@dataclass(frozen=True)
class Stacker:
    """Turns tiles into a batch, adding the classical answers."""

    recipe: Recipe
    kriging: Kriging
    cache: Path | None = None

    def __call__(self, tiles: Sequence[Tile], scale: int) -> Batch:
        surround = np.stack([_filled(tile.coarse) for tile in tiles])
        coarse, phase, side = inner(surround, MARGIN), self.recipe.phase, len(tiles[0].truth)
        if self.recipe.context:
            kriged = apply_filter(kriging_filter(USUAL_MODEL, MARGIN, scale, phase), surround)
        else:
            kriged = tile_kriging(self.kriging, coarse.shape[1], scale, phase, self.cache)(coarse)
        images = {
            "truth": np.stack([tile.truth for tile in tiles]),
            "bicubic": apply_filter(bicubic_filter(scale, phase), surround)[:, :side, :side],
            "kriged": kriged[:, :side, :side],
            "coarse": coarse,
            "surround": surround,
            "valid": np.isfinite([tile.coarse for tile in tiles]),
        }
        return {
            **{name: torch.from_numpy(a[:, None].astype(np.float32)) for name, a in images.items()},
            "step": torch.tensor([tile.step for tile in tiles], dtype=torch.float32),
            "cell": torch.tensor([tile.cell for tile in tiles], dtype=torch.float32),
            "scale": scale,
        }


def _filled(coarse: np.ndarray) -> np.ndarray:
    return extend(coarse, rings=len(coarse))


class RandomBatches(Dataset[Batch]):
    """Endless training batches, each at one of `scales`."""

    def __init__(
        self,
        regions: list[Region],
        stack: Stacker,
        scales: list[int],
        size: int,
        shrink: bool,
        seed: int,
    ) -> None:
        self.regions, self.stack, self.scales = regions, stack, scales
        self.size, self.seed = size, seed
        # The root of the area, so that one large raster does not crowd out the other places.
        shares = np.sqrt([region.window.cells for region in regions])
        whole, halved = shares, 0 * shares
        if shrink:  # rounding is noise in the truth, and halving a raster averages most of it away
            is_rounded = np.array([region.surface.step >= 0.5 for region in regions])
            whole = shares * (1 - _SHRUNK_SHARE) * np.where(is_rounded, _ROUNDED_WEIGHT, 1)
            halved = shares * _SHRUNK_SHARE * [region.coarse is None for region in regions]
        self.odds = np.cumsum([whole, halved]) / np.sum([whole, halved])

    def __getitem__(self, number: int) -> Batch:
        rng = np.random.default_rng([self.seed, number])
        scale = self.scales[rng.integers(len(self.scales))]
        return self.stack([self.tile(scale, rng) for _ in range(self.size)], scale)

    def tile(self, scale: int, rng: np.random.Generator) -> Tile:
        for _ in range(_MOST_TRIES):
            halve, index = divmod(int(self.odds[:-1].searchsorted(rng.random())), len(self.regions))
            if tile := self.stack.recipe.draw(self.regions[index], scale, rng, shrink=1 + halve):
                return tile
        raise _no_tiles("training", self.stack.recipe)


class FixedBatches(Dataset[Batch]):
    """Disjoint tiles that cover the regions, or `most` of them spread evenly, at each scale."""

    def __init__(
        self,
        name: str,
        regions: list[Region],
        stack: Stacker,
        scales: list[int],
        size: int,
        most: int | None = None,
    ) -> None:
        self.regions, self.stack = regions, stack
        self.batches: list[tuple[int, list[tuple[int, Window]]]] = []
        for scale in scales:
            places = [
                (index, window)
                for index, region in enumerate(regions)
                for window in stack.recipe.windows(region, scale)
            ]
            usable = []
            for pick in np.random.default_rng(0).permutation(len(places)):
                if self._cut(places[pick], scale):
                    usable.append(places[pick])
                if most and len(usable) >= most / len(scales):
                    break
            usable.sort()
            self.batches += [(scale, usable[i : i + size]) for i in range(0, len(usable), size)]
        if not self.batches:
            raise _no_tiles(name, stack.recipe)

    def __len__(self) -> int:
        return len(self.batches)

    def __getitem__(self, number: int) -> Batch:
        scale, places = self.batches[number]
        tiles = [tile for place in places if (tile := self._cut(place, scale))]
        return self.stack(tiles, scale) | {"number": number}

    def _cut(self, place: tuple[int, Window], scale: int) -> Tile | None:
        index, window = place
        rng = np.random.default_rng([index, window.top, window.left, scale])
        return self.stack.recipe.cut(self.regions[index], window, scale, rng)


def _no_tiles(name: str, recipe: Recipe) -> DemError:
    return DemError(
        f"the {name} rasters hold no usable tile of {recipe.side} x {recipe.side} cells: "
        "they are too small, flat or void"
    )


class BatchNumbers(DistributedSampler):
    """This process's share of `count` batches. With `fresh`, each epoch has new numbers.

    Being a DistributedSampler, it is left alone by Lightning, whose own would repeat batches to
    even out the shares and so change the test figures.
    """

    def __init__(self, count: int, rank: int, world: int, fresh: bool) -> None:
        self.count, self.rank, self.world, self.fresh, self.epoch = count, rank, world, fresh, 0
        self.shuffle = False

    def __iter__(self) -> Iterator[int]:
        first = self.epoch * self.count if self.fresh else 0
        return iter(range(first + self.rank, first + self.count, self.world))

    def __len__(self) -> int:
        return len(range(self.rank, self.count, self.world))
