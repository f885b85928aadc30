"""The DataModule of coarse and true tiles."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from dem_sr.errors import DemError
from dem_sr.geo.collection import open_collection
from dem_sr.geo.dem import Surface
from dem_sr.interpolators.bicubic import bicubic_filter
from dem_sr.interpolators.filters import apply_filter, inner
from dem_sr.interpolators.kriging.margin import extend
from dem_sr.interpolators.kriging.regular import USUAL_MODEL, kriging_filter
from dem_sr.interpolators.kriging.tiles import TileKriging, tile_kriging
from dem_sr.networks.fast_terms import SCALES
from dem_sr.networks.layers import Network
from dem_sr.sampling.pairs import pair
from dem_sr.sampling.regions import Region
from dem_sr.sampling.tiles import MARGIN, Coarsening, Recipe, Tile
from dem_sr.training.batches import Batch, tensors
from dem_sr.training.ground_data import GroundDataModule


@dataclass(frozen=True)
class Stacker:
    """Turns tiles into a batch, adding the classical answers `bicubic` and `kriged`.

    `coarse` is the tile's coarse heights, `surround` the same with a margin, both with their voids
    filled, and `valid` is 1 where `surround` was measured. `step` is as in `Tile`.
    """

    recipe: Recipe
    kriging: TileKriging
    cache: Path | None = None

    def __call__(self, tiles: Sequence[Tile], scale: int, is_scored: bool) -> Batch:
        surround = np.stack([extend(tile.coarse, rings=len(tile.coarse)) for tile in tiles])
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
        facts: Batch = {
            "step": [tile.step for tile in tiles],
            "cell": [tile.cell for tile in tiles],
        }
        return tensors(images, facts) | {"scale": scale}


class TileDataModule(GroundDataModule):
    """Kriged tiles from real DEMs.

    Args:
        root: A file, folder or glob of true rasters. Without it, the embedded DEM.
        val_root: Separate ground for validation. Without it, part of `root` is held out.
        test_root: The same, for testing.
        coarse_root: Real coarse rasters of the same ground, used instead of coarsening.
        scale: The factor (2, 3, 4, 6 or 8), or a list from which each batch draws one.
        coarsening: How coarse heights come from the true ones.
        kriging: A bank of solved models, or PyKrige's own fits, which are cached.
        tile: A tile's side, in fine cells.
        coarse_tile: A further limit on a tile's side, in coarse cells.
        context: Give tiles their true surroundings, for networks that run on whole rasters.
        shrink: Also train on the rasters at half their resolution.
        batch_size: Tiles in a batch, in each process.
        epoch_tiles: Tiles in an epoch, over all processes.
        val_tiles: The most tiles used for validation.
        test_tiles: The most tiles used for testing. Without it, all.
        num_workers: Loading processes. With 0 the training process loads.
        cache_dir: Where PyKrige's tiles are kept.
        seed: Fixes the splits and every tile.
        block: The least side of held-out ground. It gives other tile sizes the same splits.
    """

    task = "rasters"
    baselines: ClassVar = {"bicubic": "bicubic", "kriging": "kriged"}
    recipe: Recipe

    def __init__(
        self,
        root: str | None = None,
        val_root: str | None = None,
        test_root: str | None = None,
        coarse_root: str | None = None,
        scale: int | list[int] = 4,
        coarsening: Coarsening = "mix",
        kriging: TileKriging = "bank",
        tile: int = 64,
        coarse_tile: int | None = None,
        context: bool = False,
        shrink: bool = False,
        batch_size: int = 16,
        epoch_tiles: int = 10_000,
        val_tiles: int = 512,
        test_tiles: int | None = None,
        num_workers: int = 0,
        cache_dir: str = "runs/kriging-cache",
        seed: int = 0,
        block: int | None = None,
    ) -> None:
        scales = scale if isinstance(scale, list) else [scale]
        counts = batch_size, epoch_tiles, val_tiles, test_tiles
        super().__init__(
            root, val_root, test_root, scales, shrink, *counts, num_workers, seed, block
        )
        if not scales or set(scales) - set(SCALES):
            raise DemError(f"--data.scale is one of {', '.join(map(str, SCALES))}, not {scale}")
        if coarse_root and (len(self.levels) > 1 or coarsening == "lattice"):
            raise DemError("--data.coarse_root needs one --data.scale, and no lattice coarsening")
        self.recipe, self.coarse_root = Recipe(tile, coarse_tile, coarsening, context), coarse_root
        if self.recipe.cells(max(scales)) < 4:
            raise DemError("a tile needs 4 coarse cells a side")
        self.stack, self.kriging = Stacker(self.recipe, kriging, Path(cache_dir)), kriging

    def check_suits(self, name: str, network: Network) -> None:
        if ("surround" in network.inputs) != self.recipe.context:
            raise DemError(f"{name} needs --data.context {str(not self.recipe.context).lower()}")
        if network.only_scale and self.levels != [network.only_scale]:
            raise DemError(
                f"this {name} makes only x{network.only_scale}. Give one --data.scale, and the "
                f"same in --model.network_args '{{scale: {self.levels[0]}}}'."
            )

    @property
    def facts(self) -> dict[str, Any]:
        return {"phase": self.recipe.phase, "kriging": self.kriging}

    @property
    def least_block(self) -> int:
        slack = self.levels[0] - 1 if self.coarse_root else 0  # tiles start on a coarse cell
        return super().least_block + slack

    def prepared(self, regions: list[Region]) -> list[Region]:
        return pair(regions, self._coarse_rasters, self.levels[0]) if self.coarse_root else regions

    @cached_property
    def _coarse_rasters(self) -> list[Surface]:
        return list(open_collection(str(self.coarse_root)).values())
